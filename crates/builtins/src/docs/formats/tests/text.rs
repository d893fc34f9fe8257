use super::*;

#[test]
fn markdown_is_cut_at_its_headings() {
    let text =
        "Intro\n\n# A\n## B *b*\none\n\n```sh\n# comment\n```\n> # quoted\n\n### C\ntwo\n\nD\n---\nthree\n# E\nfour";
    let found = document(Format::Markdown, text);
    let expected = [
        ("", "Intro"),
        ("A > B b", "# A\n## B *b*\none\n\n```sh\n# comment\n```\n> # quoted"),
        ("A > B b > C", "### C\ntwo"),
        ("A > D", "D\n---\nthree"),
        ("E", "# E\nfour"),
    ];
    assert_eq!(sections(&found), expected);
    assert_eq!((found.title.as_deref(), found.chunks[1].lines), (Some("A"), Some((3, 10))));
}

#[test]
fn front_matter_gives_the_title_and_joins_what_follows() {
    for front in ["---\ntags: x\n# no\ntitle: \"On: call\"\n---\n", "+++\ntitle = 'On: call'\n+++\n"] {
        let text = format!("{front}# A\nbody");
        let found = document(Format::Markdown, &text);
        assert_eq!((found.title.as_deref(), sections(&found)), (Some("On: call"), vec![("A", &*text)]));
    }
    assert_eq!(document(Format::Markdown, "no heading").title, None);
}

#[test]
fn underlined_lines_are_headings_in_text_but_not_in_code() {
    let text = "===\nTop\n===\none\n\nSub\n---\ntwo\n\nno heading\n---";
    let expected = [("Top", "===\nTop\n===\none"), ("Top > Sub", "Sub\n---\ntwo\n\nno heading\n---")];
    assert_eq!(sections(&document(Format::Text, text)), expected);
    assert_eq!(sections(&document(Format::Code, text)), [("", text)]);
}

#[test]
fn a_long_section_is_shared_out_evenly_in_whole_sentences() {
    for sentence in ["Ask Dr. Li, e.g. On Monday,\nabout it. ", "他说：“先重启，再检查。”"] {
        for times in 1..120 {
            let chunks = document(Format::Text, &sentence.repeat(times)).chunks;
            assert!(chunks.iter().all(|chunk| chunk.text.ends_with(sentence.trim_end())), "{chunks:?}");
            let lengths = || chunks.iter().map(|chunk| chunk.text.len());
            assert!(lengths().min().unwrap() * 2 >= lengths().max().unwrap(), "{chunks:?}");
        }
    }
}

#[test]
fn code_is_cut_between_definitions() {
    let function = "def f(x):\n    y = x + 1\n\n    return y\n\n";
    let chunks = document(Format::Code, &function.repeat(100)).chunks;
    assert!(chunks.len() > 1 && chunks.iter().all(|chunk| chunk.text.starts_with("def ")));
}

#[test]
fn a_file_gives_the_same_chunks_however_it_was_saved() {
    let text = "# 数据库故障处理\n\n先检查连接，然后重启服务。\n\n## Steps\nRestart it.\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
    let forms: [Vec<u8>; 5] = [
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        text.replace('\n', "\r").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        encoding_rs::GBK.encode(text).0.into(),
    ];
    for bytes in forms {
        assert_eq!(read(Format::Markdown, &bytes), Ok(document(Format::Markdown, text)));
    }
}

#[test]
fn a_binary_file_is_refused_but_a_log_with_colours_or_holes_is_not() {
    assert_refused(Format::Text, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", "binary");
    assert_refused(Format::Code, &[0; 4096], "binary");
    let (line, hole) = ("\x1b[31mfailed\x1b[0m\n", "\0".repeat(4096));
    let lines = line.repeat(9);
    assert_eq!(document(Format::Code, &format!("{hole}{lines}{hole}{line}")), document(Format::Code, &line.repeat(10)));
}
