//! Replies as providers really stream them, and what is sent back.

use toolbay_testkit::tool;

use super::*;

#[tokio::test]
async fn thoughts_are_hidden_from_the_answer_and_all_reasoning_goes_back_unchanged() {
    let (home, mut model) = setup(json!({})).await;
    let detail = |text: &str| json!({ "type": "reasoning.text", "id": "r", "index": 0, "text": text });
    let (sealed, signature) =
        (json!({ "type": "reasoning.encrypted", "data": "x" }), json!({ "google": { "thought_signature": "s" } }));
    let output = run(&home, &[], async {
        let mut asked = model.asked().await;
        asked.delta(json!({ "role": "", "reasoning_content": "a", "reasoning_details": [detail("a")], "content": "<thi" })).await;
        asked.delta(json!({ "reasoning_content": "and", "reasoning_details": [detail("and"), sealed], "content": "nk>想</th" })).await;
        let call = json!({ "id": "1", "function": { "name": "export_variables", "arguments": {} }, "extra_content": signature });
        asked.delta(json!({ "content": "ink>Looking.", "reasoning_content": null, "tool_calls": [call] })).await;
        asked.finish("stop").await;

        let asked = model.asked().await;
        let call = json!({ "id": "1", "type": "function", "function": { "name": "export_variables", "arguments": "{}" }, "extra_content": signature });
        let expected = json!({
            "role": "assistant", "content": "<think>想</think>Looking.", "reasoning_content": "aand",
            "reasoning_details": [detail("aand"), sealed], "tool_calls": [call],
        });
        assert_eq!((&asked.messages()[2], asked.last()), (&expected, "{}"));
        asked.say("<think>secret</think>\n\n答案\u{1b}[2J").await;
    })
    .await;
    assert_answered(&output, "答案\\u{1b}[2J");
    assert!(!output.stderr.contains("secret"));
}

#[tokio::test]
async fn a_reply_counts_without_its_end_mark_or_its_reason_or_any_streaming() {
    let (home, mut model) = setup(json!({})).await;
    let chunk = |reason: Value| json!({ "choices": [{ "delta": { "content": "ok" }, "finish_reason": reason }], "base_resp": { "status_code": 0 } });
    for events in [vec![chunk("tool_calls".into()).to_string()], vec![chunk(Value::Null).to_string(), "[DONE]".into()]]
    {
        let script = async {
            let mut asked = model.asked().await;
            for event in events {
                asked.send(event).await;
            }
        };
        assert_answered(&run(&home, &[], script).await, "ok");
    }
    let held_open = async {
        let mut asked = model.asked().await;
        asked.send(chunk("stop".into())).await;
        asked.hung_up().await;
    };
    assert_answered(&run(&home, &[], held_open).await, "ok");
    let whole = json!({ "choices": [{ "message": { "content": "ok" }, "finish_reason": "stop" }] });
    assert_answered(&run(&home, &[], async { model.asked().await.respond(200, "", whole).await }).await, "ok");
}

#[tokio::test]
async fn the_model_is_told_of_each_bad_call_and_goes_on() {
    let (home, mut model) = setup(json!({})).await;
    let output = run(&home, &[], async {
        let mut asked = model.asked().await;
        let calls = [
            ("save_variable", "{key: 1"),
            ("memory.get_variable", "{}"),
            ("", "[]"),
            ("get_variable", r#"{"key":"x"}"#),
        ];
        for (index, (name, arguments)) in calls.into_iter().enumerate() {
            asked
                .delta(
                    json!({ "tool_calls": [{ "index": index, "function": { "name": name, "arguments": arguments } }] }),
                )
                .await;
        }
        asked.finish("tool_calls").await;
        let asked = model.asked().await;
        let told = ["not valid JSON", "Did you mean `get_variable`?", "must be a JSON object", "Error: Not found"];
        asked.said_by("tool").into_iter().zip(told).for_each(|(result, part)| assert_has(result, part));
        asked.say("done").await;
    })
    .await;
    assert_answered(&output, "done");
}

#[tokio::test]
async fn the_model_sees_the_profiles_tools_repaired_and_a_prompt_that_says_where_it_is() {
    let mut odd = tool("odd");
    odd["description"] = Value::Null;
    odd["inputSchema"] = json!({ "type": "object", "properties": { "a": { "$ref": "#/$defs/A" } }, "$defs": { "A": { "type": "string", "pattern": "\\d" } } });
    let mut script = Script { tools: vec![odd, tool("bare"), tool("secret")], ..Script::new(HANDSHAKE) };
    script.greeting["instructions"] = "Mind the gap.".into();
    let server = FakeServer::stdio(script).await;
    let profiles = json!({ "default": { "tools": { "s__secret": "deny" } }, "none": { "servers": [] } });
    let model = json!({ "instructions": "Be terse.", "temperature": 0.5, "model": "named" });
    let (home, mut model) =
        setup(json!({ "mcpServers": { "s": server.entry }, "profiles": profiles, "model": model })).await;
    let script = async {
        let asked = model.asked().await;
        let function = |name, properties| json!({ "type": "function", "function": { "name": name, "description": name, "parameters": { "type": "object", "properties": properties } } });
        let repaired = json!({ "a": { "type": "string", "description": "(pattern: \\d)" } });
        assert_eq!(asked.json["tools"], json!([function("s__odd", repaired), function("s__bare", json!({}))]));
        for part in [
            "System: ",
            "Shell: ",
            "Date: 2",
            "Mind the gap.",
            "Be terse.",
            "language",
            home.work().file_name().unwrap().to_str().unwrap(),
        ] {
            assert_has(asked.said_by("system")[0], part);
        }
        assert_eq!((&asked.json["model"], &asked.json["temperature"]), (&json!("named"), &json!(0.5)));
        asked.call(&[("s__secret", json!({}))]).await;
        model.asked().await.say("ok").await;
    };
    assert_answered(&run(&home, &[], script).await, "ok");
    let script = async {
        let asked = model.asked().await;
        assert_eq!((asked.json.get("tools"), &asked.json["model"]), (None, &json!("flag")));
        asked.say("ok").await;
    };
    assert_answered(&run(&home, &["--profile", "none", "--model", "flag"], script).await, "ok");
    assert_eq!({ server }.count("tools/call"), 0);
}

#[tokio::test]
async fn a_result_reaches_the_model_as_text_and_never_as_base64() {
    let mut server = server(HANDSHAKE).await;
    let (home, mut model) = setup_with(&server).await;
    let (data, image) = ("iVBORw0K".repeat(500), "[image image/png: not shown]");
    let picture = json!({ "type": "image", "mimeType": "image/png", "data": data });
    let results = [
        (json!({ "content": [], "structuredContent": { "n": 1 } }).to_string(), r#"{"n":1}"#.to_owned()),
        (json!({ "content": [picture] }).to_string(), image.into()),
        (
            json!({ "content": [picture], "structuredContent": { "d": data } }).to_string(),
            format!("{image}\n{{\"d\":\"[4000 characters of base64: not shown]\"}}"),
        ),
        (json!({ "content": [] }).to_string(), "(no output)".into()),
        (r#"{"content":[{"type":"text","text":"cut \ud83d"}],"isError":true}"#.into(), "Error: cut \u{fffd}".into()),
    ];
    let output = run(&home, &[], async {
        let mut asked = model.asked().await;
        for (number, (result, expected)) in results.into_iter().enumerate() {
            asked.call(&[("s__work", json!({ "n": number }))]).await;
            server.call().await.reply_text(&result);
            asked = model.asked().await;
            assert_eq!(asked.last(), expected);
        }
        asked.say("ok").await;
    })
    .await;
    assert_answered(&output, "ok");
}

#[tokio::test]
async fn json_gives_each_event_on_a_line_and_the_task_may_come_from_stdin() {
    let (home, mut model) = setup(json!({})).await;
    let (output, ()) =
        tokio::join!(home.run_with_input(&["run", "--json", "explain", "-"], "\u{feff}日志\r\n"), async {
            let asked = model.asked().await;
            assert_eq!(asked.last(), "explain\n\n日志");
            asked.call(&[save("k", "v")]).await;
            model.asked().await.say("ok").await;
        });
    let events: Vec<Value> = output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let types: Vec<_> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    assert_eq!(types, ["step", "usage", "tool_call", "tool_result", "step", "text", "usage", "answer"]);
    assert_eq!(
        (&events[2]["arguments"], &events[3]["text"], &events[7]["text"]),
        (&save("k", "v").1, &json!("Saved key 'k'."), &json!("ok"))
    );
    assert_failed(&home.run(&["run"]).await, "the task is empty");
}
