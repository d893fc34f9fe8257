//! Text becomes the tokens that Hugging Face's library gives.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value, json};

use super::super::tokenizer::Tokenizer;

fn check(mut file: Value, pieces: &[&str], cases: &[(&str, &str)]) {
    file["added_tokens"] = json!([{ "id": 1, "content": pieces[1] }]);
    file["post_processor"] = json!({
        "single": [{ "SpecialToken": { "id": "end" } }, { "Sequence": {} }, { "SpecialToken": { "id": "end" } }],
        "special_tokens": { "end": { "ids": [1] } },
    });
    let tokenizer = Tokenizer::parse(&file.to_string()).unwrap();
    for (text, expected) in cases {
        let tokens: Vec<&str> = tokenizer.tokens(text).into_iter().map(|id| pieces[id as usize]).collect();
        assert_eq!(tokens.join(" "), *expected, "{text}");
    }
}

#[test]
fn wordpiece_takes_the_longest_pieces_of_cleaned_words() {
    let pieces = ["?", "[SEP]", "re", "res", "##start", "##tart", "cafe", "中", "文", "$", "。"];
    let vocab: Map<_, _> = pieces.iter().zip(0..).map(|(piece, id)| (piece.to_string(), json!(id))).collect();
    let file = json!({
        "normalizer": { "type": "BertNormalizer" },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "model": { "unk_token": "?", "vocab": vocab },
    });
    let cases = [
        ("Restart\tCAFÉ", "res ##tart cafe"),
        ("restarts re", "? re"),
        ("re中文。$re", "re 中 文 。 $ re"),
        ("ca\u{200b}f\0e", "cafe"),
        ("re[SEP]re[", "re [SEP] re ?"),
        (" \n", ""),
    ];
    check(file, &pieces, &cases);
}

#[test]
fn unigram_takes_the_likeliest_pieces_after_the_character_map() {
    let pieces = ["?", "</s>", "▁", "▁a", "▁ab", "bc", "c"];
    let vocab: Vec<_> = pieces.iter().zip([0, 0, -1, -2, -3, -2, -5]).collect();
    // A trie with the one key `X`, whose value is the first replacement.
    let mut trie = [0_u32; 256];
    trie[usize::from(b'X')] = 1 << 10 | 1 << 8 | u32::from(b'X');
    trie[usize::from(b'X') ^ 1] = 1 << 31;
    let map = [&1024_u32.to_le_bytes(), trie.map(u32::to_le_bytes).as_flattened(), b"ab\0"].concat();
    let file = json!({
        "normalizer": { "type": "Precompiled", "precompiled_charsmap": BASE64_STANDARD.encode(map) },
        "pre_tokenizer": { "type": "Metaspace" },
        "model": { "unk_id": 0, "vocab": vocab },
    });
    check(file, &pieces, &[("abc  ab", "▁a bc ▁ab"), ("Xc", "▁a bc"), ("a中文c", "▁a ? c"), ("c</s>", "▁ c </s>")]);
}
