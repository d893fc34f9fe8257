//! Files in, chunks out.

mod docx;
mod html;
mod pdf;
mod properties;
mod text;

use std::path::Path;

use super::*;

fn document(format: Format, text: &str) -> Document {
    read(format, text.as_bytes()).unwrap()
}

/// Each chunk's path of headings and its text.
fn sections(document: &Document) -> Vec<(&str, &str)> {
    document.chunks.iter().map(|chunk| (chunk.heading.as_deref().unwrap_or(""), chunk.text.as_str())).collect()
}

#[track_caller]
fn assert_refused(format: Format, bytes: &[u8], reason: &str) {
    let error = read(format, bytes).unwrap_err();
    assert!(error.contains(reason), "{error}");
}

#[test]
fn a_name_gives_the_format() {
    for (names, format) in [
        ("a.md A.MDX b.v2.markdown", Some(Format::Markdown)),
        ("a.txt a.rst README README.Debian", Some(Format::Text)),
        (
            "a.rs a.csv Makefile Dockerfile.dev a.log a.log.1 a.log-20270102 a.log.2027-01-02T10 a.log.old catalina.out",
            Some(Format::Code),
        ),
        ("a.HTM", Some(Format::Html)),
        ("手册.PDF", Some(Format::Pdf)),
        ("a.docx", Some(Format::Docx)),
        ("a.png a.log.2.gz Cargo.lock package-lock.json a.min.js ~$a.docx a.doc libc.so.6", None),
    ] {
        for name in names.split(' ') {
            assert_eq!(Format::of(&Path::new("in.md").join(name)), format, "{name}");
        }
    }
}

#[test]
fn only_documents_are_reported_as_unsupported() {
    let is_reported = |name| Format::unsupported(Path::new(name)).is_some();
    assert!(["a.DOC", "a.pptx", "a.xlsx", "a.epub"].into_iter().all(is_reported));
    assert!(!["a.docx", "a.png", "~$a.xlsx", "doc"].into_iter().any(is_reported));
}

#[test]
fn an_empty_file_has_no_chunks() {
    for format in [Format::Markdown, Format::Text, Format::Code, Format::Html, Format::Pdf, Format::Docx] {
        assert_eq!(document(format, ""), Document::default());
    }
    assert_eq!(document(Format::Markdown, "\u{feff} \r\n"), Document::default());
}
