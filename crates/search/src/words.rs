//! Splits text into the words by which it is found, in any script.

use icu_normalizer::ComposingNormalizerBorrowed;

/// They join the parts of one name, as in `ERR_CONN-42` and `db.host`.
const JOINERS: [char; 3] = ['_', '-', '.'];
/// Anything longer is data, by which nobody searches whole.
const LONGEST_WORD: usize = 80;
/// French, German and Spanish have more than this share of letters outside ASCII.
const FOREIGN_LETTERS_PER_MILLE: usize = 12;

/// Thai, kana and Chinese characters, which stand without spaces between their words.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

pub fn looks_english(text: &str) -> bool {
    let foreign =
        if text.is_ascii() { 0 } else { text.chars().filter(|one| !one.is_ascii() && one.is_alphabetic()).count() };
    foreign < 2 || foreign * 1000 < text.bytes().filter(u8::is_ascii_alphabetic).count() * FOREIGN_LETTERS_PER_MILLE
}

/// As `E507` and `ECONN_RESET` are, which mean nothing to a model and one thing to a person.
pub fn is_code(word: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| word.as_bytes().iter().any(kind);
    has(u8::is_ascii_alphabetic) && (has(u8::is_ascii_digit) || word.contains('_'))
}

/// Gives each word in its own case. A name of several parts is given whole and in its parts, and unspaced text as each
/// character and each pair.
pub fn split(text: &str, mut take: impl FnMut(&str)) {
    // Full-width letters, ligatures, and accents as macOS writes them.
    let text = &*if text.is_ascii() { text.into() } else { ComposingNormalizerBorrowed::new_nfkc().normalize(text) };
    let take = &mut take;
    let (mut name_start, mut last_unspaced) = (None, None);
    let mut characters = text.char_indices().chain([(text.len(), ' ')]);
    while let Some((at, character)) = characters.next() {
        let is_letter = character.is_alphanumeric();
        let unspaced = is_letter && !character.is_ascii() && is_unspaced(character);
        if (is_letter && !unspaced) || JOINERS.contains(&character) {
            name_start.get_or_insert(at);
        } else if let Some(start) = name_start.take() {
            split_name(text[start..at].trim_matches(JOINERS), take);
        }
        if unspaced {
            let end = at + character.len_utf8();
            last_unspaced.into_iter().chain([at]).for_each(|start| take(&text[start..end]));
        }
        last_unspaced = unspaced.then_some(at);
        // A log's colour code would become the start of the next word.
        if character == '\x1b' {
            characters.find(|(_, one)| !matches!(one, '[' | '0'..='9' | ';'));
        }
    }
}

fn split_name(name: &str, take: &mut impl FnMut(&str)) {
    let mut take = |word: &str| {
        if (1..=LONGEST_WORD).contains(&word.len()) {
            take(word);
        }
    };
    take(name);
    for part in name.split(JOINERS) {
        if part.len() < name.len() {
            take(part);
        }
        let (bytes, mut start) = (part.as_bytes(), 0);
        for hump in (1..bytes.len()).filter(|at| bytes[at - 1].is_ascii_lowercase() && bytes[*at].is_ascii_uppercase())
        {
            take(&part[std::mem::replace(&mut start, hump)..hump]);
        }
        if start > 0 {
            take(&part[start..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_whole_and_in_parts_and_chinese_by_pairs() {
        for (text, expected) in [
            ("See ERR_CONN-42.", "See ERR_CONN-42 ERR CONN 42"),
            ("\x1b[1;31mfailed\x1b[0m now", "failed now"),
            ("--getUserName(e\u{301})", "getUserName get User Name é"),
            ("连Redis超时，Ｅ５０７", "连 Redis 超 超时 时 E507"),
        ] {
            let mut words = Vec::new();
            split(text, |word| words.push(word.to_owned()));
            assert_eq!(words.join(" "), expected);
        }
    }

    #[test]
    fn a_stray_foreign_word_is_still_english() {
        assert!(looks_english(&("We met at the café for a naïve chat. ".to_owned() + &"It was long. ".repeat(30))));
        assert!(
            !looks_english("Die Verbindung zur Datenbank wurde für länger unterbrochen.")
                && !looks_english("restart nginx 服务")
        );
    }
}
