//! Brings text to the form that a vocabulary was made from.

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use icu_properties::{CodePointMapData, props::GeneralCategory};
use serde_json::Value;

use super::{charmap::CharMap, kind};

pub enum Normalizer {
    Bert { cleans: bool, spaces_chinese: bool, strips_accents: bool, lowercases: bool },
    CharMap(CharMap),
    Lowercase,
    Nfc,
    Nfkc,
}

impl Normalizer {
    /// `None` for a step that only tidies spaces, at which the text is split anyway.
    pub fn parse(step: &Value) -> Result<Option<Self>, String> {
        let flag = |name: &str| step[name].as_bool().unwrap_or(true);
        Ok(Some(match kind(step) {
            "BertNormalizer" => Self::Bert {
                cleans: flag("clean_text"),
                spaces_chinese: flag("handle_chinese_chars"),
                strips_accents: step["strip_accents"].as_bool().unwrap_or(flag("lowercase")),
                lowercases: flag("lowercase"),
            },
            "Precompiled" => {
                let map = step["precompiled_charsmap"].as_str().and_then(CharMap::decode);
                Self::CharMap(map.ok_or("its character map is damaged")?)
            }
            "Lowercase" => Self::Lowercase,
            "NFC" => Self::Nfc,
            "NFKC" => Self::Nfkc,
            "Strip" => return Ok(None),
            "Replace" if step["pattern"]["Regex"] == " {2,}" => return Ok(None),
            other => return Err(format!("the normalizer `{other}` is not supported")),
        }))
    }

    pub fn apply(&self, text: &str) -> String {
        match *self {
            Self::Bert { cleans, spaces_chinese, strips_accents, lowercases } => {
                let mut out = String::with_capacity(text.len());
                for c in text.chars().filter(|&c| !(cleans && is_noise(c))) {
                    if spaces_chinese && is_chinese(c) { out.extend([' ', c, ' ']) } else { out.push(c) }
                }
                if strips_accents && !out.is_ascii() {
                    let parts = DecomposingNormalizerBorrowed::new_nfd().normalize_iter(out.chars());
                    out = parts.filter(|&c| category(c) != GeneralCategory::NonspacingMark).collect();
                }
                if lowercases { Self::Lowercase.apply(&out) } else { out }
            }
            Self::CharMap(ref map) => map.apply(text),
            // Letter by letter, unlike `str::to_lowercase`, which gives a final sigma its own form.
            Self::Lowercase => text.chars().flat_map(char::to_lowercase).collect(),
            Self::Nfc => ComposingNormalizerBorrowed::new_nfc().normalize(text).into_owned(),
            Self::Nfkc => ComposingNormalizerBorrowed::new_nfkc().normalize(text).into_owned(),
        }
    }
}

pub fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

fn is_noise(c: char) -> bool {
    use GeneralCategory::{Control, Format, PrivateUse};
    c == char::REPLACEMENT_CHARACTER
        || (matches!(category(c), Control | Format | PrivateUse) && !matches!(c, '\t' | '\n' | '\r'))
}

/// The blocks of ideographs that BERT was trained to see as a word each.
fn is_chinese(c: char) -> bool {
    matches!(
        u32::from(c),
        0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x2A6DF | 0x2A700..=0x2CEAF | 0x2F800..=0x2FA1F
    )
}
