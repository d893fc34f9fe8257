//! The text of a PDF, page by page, or the reason why it has none to give.

mod glyphs;
mod paragraphs;

use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use memchr::memmem;

use super::outline::{Outline, label};
use super::{Chunk, Document};

pub fn read(bytes: &[u8]) -> Result<Document, String> {
    let pdf = open(bytes)?;
    let pages = glyphs::pages(&pdf);
    let known: usize = pages.iter().map(|page| page.known).sum();
    if pages.iter().map(|page| page.unknown).sum::<usize>() > known {
        return Err("the PDF's fonts do not say which characters they draw; run it through OCR".into());
    }
    let words = paragraphs::words(&pages);
    let mut chunks = Vec::new();
    for (page, number) in pages.iter().zip(1..) {
        let text = paragraphs::text(&page.lines, &words);
        let found = Outline::of(&text, Vec::new()).document().chunks;
        chunks.extend(found.into_iter().map(|chunk| Chunk { lines: None, page: Some(number), ..chunk }));
    }
    if chunks.is_empty() {
        return Err(match pages.iter().any(|page| page.has_image) {
            true => "the PDF is scanned: it has pictures but no text; run it through OCR".into(),
            false => "the PDF has no text: it is blank or damaged, or its letters are drawn as shapes".into(),
        });
    }
    let title = pdf.metadata().title.as_deref().and_then(|title| label(&crate::text::decode(title)));
    Ok(Document { title: title.filter(|title| is_sensible(title)), chunks })
}

fn open(bytes: &[u8]) -> Result<Pdf, &'static str> {
    if memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-").is_none() {
        return Err("it is not a PDF, despite its name");
    }
    // The parser would salvage some pages and say nothing of the others. A PDF may have several ends, one per revision.
    if memmem::rfind(bytes, b"%%EOF").is_none_or(|end| memmem::find(&bytes[end..], b" obj").is_some()) {
        return Err("the PDF is truncated; copy or download it again");
    }
    Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => {
            "the PDF is encrypted; save a copy without the password"
        }
        LoadPdfError::Decryption(_) => "the PDF is encrypted in a way that is not supported",
        LoadPdfError::Invalid => "the PDF is damaged",
    })
}

/// Programs fill the title in with a placeholder or the name of the file that was printed.
fn is_sensible(title: &str) -> bool {
    const STARTS: [&str; 9] =
        ["untitled", "(anonymous)", "about:", "microsoft word", "powerpoint ", "无标题", "未命名", "/", "幻灯片 "];
    const ENDINGS: &str = "doc docx dvi htm html indd md odt pdf ppt pptx ps qxd rtf tex tmp txt wps xls xlsx";
    let title = title.to_lowercase();
    let is_file = title.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.split(' ').any(|known| known == ending));
    let is_placeholder = STARTS.iter().any(|start| title.starts_with(start))
        || matches!(title.trim_end_matches(|c: char| c.is_numeric() || c == ' '), "document" | "slide" | "title");
    let is_garbled = title.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER);
    title.contains(char::is_alphabetic) && !(is_file || is_placeholder || is_garbled || title.contains("://"))
}
