use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;

fn archive(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(xml.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

fn styled(style: &str, text: &str) -> String {
    paragraph(&format!(r#"<w:pStyle w:val="{style}"/>"#), text)
}

#[test]
fn headings_are_known_by_name_base_or_outline_level() {
    let styles = r#"<w:style w:styleId="a3"><w:name w:val="Title"/><w:outlineLvl w:val="0"/></w:style>
        <w:style w:styleId="1"><w:name w:val="heading 1"/></w:style>
        <w:style w:styleId="mine"><w:name w:val="章"/><w:basedOn w:val="1"/></w:style>
        <w:style w:styleId="loop"><w:basedOn w:val="loop"/></w:style>"#;
    let level = |level, text| paragraph(&format!(r#"<w:outlineLvl w:val="{level}"/>"#), text);
    let body = [styled("a3", "手册"), styled("1", "一"), styled("loop", "a"), level(1, "二"), level(9, "b")].concat()
        + &styled("mine", "三");
    let notes = format!("<w:footnotes>{}</w:footnotes>", paragraph("", "note"));
    let body = body + &paragraph("", "c");
    let parts = [("word/document.xml", &*body), ("word/styles.xml", styles), ("word/footnotes.xml", &notes)];
    let found = read(Format::Docx, &archive(&parts)).unwrap();
    let expected =
        [("手册 > 一", "手册\n\n一\n\na"), ("手册 > 一 > 二", "二\n\nb"), ("手册 > 三", "三\n\nc"), ("", "note")];
    assert_eq!((found.title.as_deref(), sections(&found)), (Some("手册"), expected.into()));
}

#[test]
fn the_text_is_what_word_shows_with_all_changes_accepted() {
    let runs = r#"<w:p><w:pPr><w:tabs><w:tab/></w:tabs><w:rPr><w:del/></w:rPr></w:pPr>
        <w:r><w:t>R&amp;</w:t></w:r><w:r><w:t>D</w:t><w:tab/><w:instrText>PAGE</w:instrText></w:r>
        <w:del><w:r><w:br/><w:delText>old</w:delText></w:r></w:del><w:moveFrom><w:t>moved</w:t></w:moveFrom>
        <w:ins><w:r><w:t>new</w:t><w:br/><w:t>&#x4e0a;</w:t></w:r></w:ins></w:p>"#;
    let item = |text| paragraph(r#"<w:numPr><w:numId w:val="2"/></w:numPr>"#, text);
    let cell = |text| format!("<w:tc>{}</w:tc>", paragraph("", text));
    let row = format!("<w:tr>{}{}</w:tr>", cell("a"), cell("b"));
    let body = format!("{runs}{}{}<w:tbl>{row}{row}</w:tbl>", item("one"), item("two"));
    let links = r#"<Relationship Type="a/officeDocument" Target="/word/document2.xml"/>"#;
    let found = read(Format::Docx, &archive(&[("_rels/.rels", links), ("word/document2.xml", &body)])).unwrap();
    assert_eq!(sections(&found), [("", "R&D\tnew\n上\n\n- one\n- two\n\n| a | b\n| a | b")]);
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let good = archive(&[("word/document.xml", &paragraph("", "text"))]);
    assert_refused(Format::Docx, &good[..good.len() / 2], "truncated");
    assert_refused(Format::Docx, &archive(&[("word/document.xml", "<w:p>")]), "damaged");
    assert_refused(Format::Docx, &archive(&[("xl/workbook.xml", "")]), "no Word document");
    assert_refused(Format::Docx, b"{\\rtf1", "not a Word document");
    assert_refused(Format::Docx, b"\xD0\xCF\x11\xE0 W\0o\0r\0d\0", "old .doc");
    assert_refused(Format::Docx, b"\xD0\xCF\x11\xE0E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e\0", "password");

    let mut bomb = good;
    let size = memchr::memmem::find(&bomb, b"PK\x01\x02").unwrap() + 24;
    bomb[size..size + 4].copy_from_slice(&(1u32 << 30).to_le_bytes());
    assert_refused(Format::Docx, &bomb, "zip bomb");
}
