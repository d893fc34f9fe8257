//! A MiniMax key that its region rejects.

use toolbay_testkit::Asked;

use super::{
    chat::{enter, leave},
    *,
};

async fn reject(asked: Asked) {
    asked.respond(401, "", json!({ "error": { "message": "invalid api key (2049)" } })).await;
}

#[tokio::test]
async fn a_rejected_minimax_key_is_offered_the_other_region_and_the_choice_is_saved() {
    let (home, mut model) = keys::minimax_home().await;
    let mut terminal = home.in_terminal(&["chat"]);
    enter(&mut terminal, "hello").await;
    reject(model.asked().await).await;
    assert_has(terminal.until("[y/n]").await, "Try http://api.minimaxi.com/v1");
    terminal.type_in("y\n").await;
    let in_china = async |model: &mut FakeModel, task| {
        let asked = model.asked().await;
        assert_eq!(
            (&*asked.headers["host"], &*asked.headers["authorization"]),
            ("api.minimaxi.com", "Bearer sk-minimax-secret")
        );
        assert_eq!(asked.said_by("user"), [task]);
        asked.say("ok").await;
    };
    in_china(&mut model, "hello").await;
    leave(terminal).await;
    assert_answered(&run(&home, &[], in_china(&mut model, "the task")).await, "ok");
    assert_has(home.run(&["tools"]).await.stdout, "devops__run_shell_command");
}

#[tokio::test]
async fn the_other_region_is_not_kept_unproven_nor_offered_once_this_one_has_answered() {
    let (home, mut model) = keys::minimax_home().await;
    let mut terminal = home.in_terminal(&["chat"]);
    for interrupts in [false, true] {
        enter(&mut terminal, "hello").await;
        let asked = model.asked().await;
        assert_eq!(asked.headers["host"], "api.minimax.io");
        reject(asked).await;
        terminal.until("[y/n]").await;
        terminal.type_in("y\n").await;
        let asked = model.asked().await;
        if interrupts {
            terminal.type_in("\x03").await;
            asked.hung_up().await;
        } else {
            asked.respond(402, "", "{}").await;
        }
    }
    enter(&mut terminal, "save it").await;
    let asked = model.asked().await;
    assert_eq!(asked.headers["host"], "api.minimax.io");
    asked.call(&[("memory__save_variable", save("k", "v").1)]).await;
    reject(model.asked().await).await;
    assert!(!terminal.until("hint:").await.contains("[y/n]"));
    leave(terminal).await;
}
