use super::*;

/// Pages drawn in Courier, whose letters are 6 points wide, or with `/C` in a Chinese font that is not embedded.
fn pdf(title: &str, pages: &[&str]) -> Vec<u8> {
    let fonts = "/L << /Type /Font /Subtype /Type1 /BaseFont /Courier >> \
        /C << /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H /DescendantFonts [<< \
        /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light /FontDescriptor << /Flags 6 >> \
        /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >> >>] >>";
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 4 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} /Resources << /Font << {fonts} >> >> >>", pages.len()),
        format!("<< /Title {title} >>"),
    ];
    for page in pages {
        let content = format!("BT /L 10 Tf 12 TL 50 700 Td {page} ET");
        objects.push(format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R >>", objects.len() + 2));
        objects.push(format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, file.len());
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R /Info 3 0 R >>\nstartxref\n{start}\n%%EOF\n");
    format!("{file}xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}").into()
}

fn text(page: &str) -> String {
    read(Format::Pdf, &pdf("()", &[page])).unwrap().chunks.remove(0).text
}

#[test]
fn chunks_carry_their_page() {
    let chunks = read(Format::Pdf, &pdf("()", &["(one) Tj", "", "(three) Tj"])).unwrap().chunks;
    let found: Vec<_> = chunks.iter().map(|chunk| (&*chunk.text, chunk.page, chunk.lines)).collect();
    assert_eq!(found, [("one", Some(1), None), ("three", Some(3), None)]);
}

#[test]
fn wrapped_lines_are_joined_and_others_are_not() {
    let page = "(There is only one good exam-) ' (ple of a disk that is read-) ' (only, and it is wrapped at) ' \
        (spaces.) ' (A short line.) ' T* (Another paragraph.) '";
    let joined = "There is only one good example of a disk that is read-only, and it is wrapped at spaces.";
    assert_eq!(text(page), format!("{joined}\nA short line.\n\nAnother paragraph."));
    assert_eq!(text(&format!("/C 10 Tf <{}> ' <706f5854> '", "4e0a".repeat(20))), "上".repeat(20) + "灯塔");
}

#[test]
fn glyphs_become_the_words_that_a_reader_sees() {
    assert_eq!(text("[(ker) 30 (ned) -300 (apart)] TJ"), "kerned apart");
    assert_eq!(text("(bold) Tj 0.3 0 Td (bold) Tj"), "bold");
    assert_eq!(text("3 Tr (recognised) Tj"), "recognised");
    assert_eq!(text("(o) Tj /Span << /ActualText <feff0066fb01> >> BDC (XY) Tj EMC (ce) Tj"), "office");
}

#[test]
fn only_a_sensible_title_is_taken() {
    let title = |title| read(Format::Pdf, &pdf(title, &["(text) Tj"])).unwrap().title;
    assert_eq!(title("<feff706f5854>").as_deref(), Some("灯塔"));
    for useless in ["()", "(Untitled)", "(Microsoft Word - a)", "(a.DOCX)", "(Document 1)", "(https://a.example)"] {
        assert_eq!(title(useless), None);
    }
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let good = pdf("()", &["(one) Tj", "(two) Tj"]);
    assert_refused(Format::Pdf, &good[..good.len() - 300], "truncated");
    assert_refused(Format::Pdf, &pdf("()", &["BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"]), "scanned");
    assert_refused(Format::Pdf, &pdf("()", &[""]), "blank");
    assert_refused(Format::Pdf, b"<html>Sign in</html>", "not a PDF");
    assert_refused(Format::Pdf, b"%PDF-1.4\n%%EOF", "damaged");
    assert_refused(Format::Pdf, include_bytes!("encrypted.pdf"), "encrypted");
}

#[test]
fn a_file_that_opens_without_a_password_is_read() {
    let found = read(Format::Pdf, include_bytes!("restricted.pdf")).unwrap();
    assert_eq!((found.title.as_deref(), &*found.chunks[0].text), (Some("Notes"), "open to all"));
}
