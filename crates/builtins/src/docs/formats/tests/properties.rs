use proptest::prelude::*;

use super::*;

/// Runs of what the cutting looks for, and of what gives it nothing to go by.
fn texts() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        4 => "[a-zA-Z0-9]{1,9}[ .,\n]{0,2}",
        2 => "[数据é😀。；”\u{3000}\u{a0}\t ]{1,4}",
        2 => "\n{1,3} {0,5}",
        1 => "\n(#{1,3} [a-z]{0,3}|```|---|===|title: a|- )\n",
    ];
    let times = prop_oneof![12 => Just(1usize), 3 => 1..200usize, 1 => 1..3000usize];
    prop::collection::vec((piece, times), 0..40)
        .prop_map(|runs| runs.iter().map(|(piece, times)| piece.repeat(*times)).collect())
}

fn assert_faithful(format: Format, text: &str) {
    let (mut rest, mut line) = (text, 1);
    for chunk in document(format, text).chunks {
        assert!(!chunk.text.trim().is_empty() && size::of(&chunk.text) <= CHUNK_TOKENS * size::TOKEN, "{chunk:?}");
        let (gap, after) = rest.split_at(rest.len() - rest.trim_start().len());
        let first = line + gap.matches('\n').count() as u32;
        line = first + chunk.text.matches('\n').count() as u32;
        assert_eq!(chunk.lines, Some((first, line)));
        assert!(gap.ends_with(&chunk.text[..chunk.text.len() - chunk.text.trim_start().len()]));
        rest = after.strip_prefix(chunk.text.trim_start()).unwrap();
    }
    assert_eq!(rest.trim(), "");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn chunks_fit_and_hold_all_of_the_text_with_its_line_numbers(text in texts()) {
        for format in [Format::Markdown, Format::Text, Format::Code] {
            assert_faithful(format, &text);
        }
    }

    #[test]
    fn appending_to_a_log_changes_only_its_last_chunk(log in texts(), more in texts()) {
        let mut before = document(Format::Code, &log).chunks;
        before.pop();
        assert!(document(Format::Code, &(log + &more)).chunks.starts_with(&before));
    }

    #[test]
    fn no_markup_is_too_broken_to_read(html in "(</?(h1|h2|p|td|tr|li|pre|svg|title|script)/?>|[a <&上]){0,40}") {
        document(Format::Html, &html);
    }
}

#[test]
fn a_huge_line_without_spaces_is_cut_too() {
    for format in [Format::Markdown, Format::Text, Format::Code] {
        for unit in ["a", "上", "=", "aB3"] {
            assert_faithful(format, &unit.repeat(50_000));
        }
    }
}
