//! Document search and `read_local_file` give the same, correct text for each encoding.

use encoding_rs::{BIG5, EUC_JP, EUC_KR, GBK, SHIFT_JIS, WINDOWS_1251};

use super::*;

#[tokio::test]
async fn legacy_encodings_declared_charsets_and_a_cut_character_are_read_correctly() {
    let samples = [
        ("gbk.txt", GBK, "数据库连接失败时，请先检查哨兵节点。\n", "哨兵"),
        ("big5.txt", BIG5, "資料庫連線失敗時，請先檢查網路設定。\n", "網路"),
        ("sjis.txt", SHIFT_JIS, "データベースへの接続に失敗しました。証明書を確認してください。\n", "証明書"),
        (
            "eucjp.txt",
            EUC_JP,
            "ディスクの空き容量が不足しています。\n古いログを削除してから、もう一度実行してください。\n",
            "容量",
        ),
        ("euckr.txt", EUC_KR, "데이터베이스 연결에 실패했습니다. 인증서 만료를 확인하십시오.\n", "인증서"),
        ("cp1251.txt", WINDOWS_1251, "Не удалось подключиться к базе данных.\n", "подключиться"),
        ("page.html", BIG5, "<meta charset=\"big5\"><p>逾時</p>\n", "逾時"),
    ];
    let home = home_with(json!({}));
    samples.iter().for_each(|(name, encoding, text, _)| put(&home, name, encoding.encode(text).0));
    put(&home, "cut.log", ["ERROR 支付".as_bytes(), &"超".as_bytes()[..2], "\nERROR 订单回滚\n".as_bytes()].concat());
    let cut_log = ("cut.log", "ERROR 支付\u{fffd}\nERROR 订单回滚\n", "回滚");

    let mut docs = plain_client(&home, BY_KEYWORD).await;
    let mut devops = plain_client(&home, &["devops"]).await;
    for (name, text, word) in samples.map(|(name, _, text, word)| (name, text, word)).into_iter().chain([cut_log]) {
        let hit = search(&mut docs, word).await["structuredContent"]["results"][0].take();
        assert_eq!(name_of(&hit["source"]), name, "{word}");
        assert_eq!(hit["text"], if name.ends_with(".html") { word } else { text.trim_end() });
        let file = devops.call_with("read_local_file", json!({ "filepath": format!("docs/{name}") })).await;
        assert_eq!(text_of(&file), text);
    }
}
