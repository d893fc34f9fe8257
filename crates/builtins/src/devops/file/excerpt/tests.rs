use proptest::prelude::*;

use super::*;

fn read(bytes: &[u8], skipped: u64, lines: u64, from_end: bool) -> io::Result<Excerpt> {
    Source::new(Cursor::new(bytes), bytes.len() as u64, &CancellationToken::new())?.excerpt(Span {
        skipped,
        lines,
        from_end,
    })
}

fn saved(text: &str, form: u8) -> Vec<u8> {
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
    match form {
        0 => text.into(),
        1 => format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        2 => utf16(u16::to_le_bytes),
        _ => utf16(u16::to_be_bytes),
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    /// In UTF-16, both U+4E0A and U+0A05 hold the byte of a line break.
    #[test]
    fn paging_from_either_end_gives_every_line_once(
        pieces in prop::collection::vec(("[a上\u{a05}Ā]{0,2}", prop_oneof![Just(1usize), 1..9000usize]), 0..30),
        ends_its_last_line: bool, form in 0..4u8, lines in prop_oneof![1..9u64, Just(u64::MAX)], from_end: bool,
    ) {
        let all: Vec<_> = pieces.iter().map(|(piece, times)| piece.repeat(*times)).collect();
        let text = all.join("\n") + if ends_its_last_line { "\n" } else { "" };
        let (bytes, mut skipped, mut pages) = (saved(&text, form), 0, Vec::new());
        loop {
            let page = read(&bytes, skipped, lines, from_end).unwrap();
            let count = page.text.lines().count() as u64;
            assert!(count <= lines && (count > 0 || !page.has_more));
            skipped += count;
            pages.insert(if from_end { 0 } else { pages.len() }, page.text);
            if !page.has_more {
                break;
            }
        }
        assert!(pages.concat() == text);
    }
}

#[test]
fn a_line_over_the_limit_is_cut_between_characters_and_can_be_skipped() {
    let text = format!("first\n{}\nlast", "好".repeat(50_000));
    for (from_end, beyond) in [(false, "last"), (true, "first\n")] {
        let long = read(text.as_bytes(), 1, 5, from_end).unwrap();
        assert!(long.is_part_of_a_line && long.text.trim_end().chars().all(|character| character == '好'));
        assert_eq!(read(text.as_bytes(), 2, 5, from_end).unwrap().text, beyond);
    }
}

#[test]
fn holes_in_a_log_are_passed_over_and_binary_files_are_not() {
    let log = [b"one\n", &[0; 200_000][..], b"two\nthree\n"].concat();
    assert_eq!(read(&log, 0, 5, true).unwrap().text, "two\nthree\n");
    assert_eq!(read(&log, 1, 1, false).unwrap().text, "two\n");
    let preallocated = [b"one\ntwo\n", &[0; 200_000][..]].concat();
    assert_eq!(read(&preallocated, 0, 1, true).unwrap().text, "two\n");
    assert_eq!(read(("line\n".repeat(99) + "a\0b").as_bytes(), 0, 1, true).unwrap().text, "a\0b");
    for binary in [&b"\x7fELF\x02\0\0\x01\ntext\n"[..], b"a\0", &[0; 4096]] {
        assert!(read(binary, 0, 1, true).is_err_and(|error| error.to_string().contains("binary")));
    }
}
