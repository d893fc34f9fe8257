use encoding_rs::{GBK, ISO_8859_15, KOI8_R, WINDOWS_1252};
use proptest::prelude::*;

use super::*;

#[test]
fn a_declared_charset_decides_what_the_bytes_cannot() {
    for (markup, encoding, body) in [
        ("<meta charset=big5>", BIG5, "錯誤"),
        ("<META HTTP-EQUIV='Content-Type' CONTENT='text/html; Charset=KOI8-R'>", KOI8_R, "да"),
        ("<?xml version='1.0' encoding='ISO-8859-15'?>", ISO_8859_15, "5 €"),
        ("<meta charset=gb2312>", UTF_8, "saved again as UTF-8: 错误"),
        ("<meta charset=utf-16>", UTF_8, "错误"),
    ] {
        let text = format!("{markup}<p>{body}</p>");
        assert_eq!(decode(&encoding.encode(&text).0), text);
    }
}

#[test]
fn text_is_decoded_after_any_amount_of_ascii_or_control_characters() {
    for prefix in ["INFO start\n".repeat(60_000), "x".repeat(600_000), "\0".repeat(4096), "\x1b(B\x1b[m".into()] {
        for (encoding, line) in [
            (UTF_8, "错误：数据库连接失败"),
            (GBK, "错误：数据库连接失败"),
            (WINDOWS_1252, "Die Prüfung der Größe schlägt für alle Einträge fehl"),
        ] {
            let text = format!("{prefix}\n{line}\n");
            assert!(decode(&encoding.encode(&text).0) == text, "{} after {prefix:.12?}", encoding.name());
        }
    }
}

proptest! {
    #[test]
    fn valid_utf8_is_unchanged(text in "[ -~é-ÿā-žа-я一-龥ぁ-ん가-힣─-▟😀-🙏\n\t\x1b]{0,12}", count in 1..200usize) {
        let text = text.repeat(count);
        prop_assert_eq!(decode(text.as_bytes()), text);
    }

    #[test]
    fn any_bytes_are_decoded_with_their_line_breaks(bytes: Vec<u8>) {
        let bytes = [b"x", &bytes[..]].concat();
        prop_assert_eq!(decode(&bytes).matches('\n').count(), memchr::memchr_iter(b'\n', &bytes).count());
    }
}
