//! The text of a Word document, which is a zip archive of XML files.

mod body;
mod styles;
mod xml;

use std::io::{Cursor, Read};

use memchr::memmem;
use zip::ZipArchive;
use zip::result::ZipError;

use super::Document;
use body::Body;
use styles::Styles;
use xml::Step;

/// The XML of a thousand pages takes a fifth of this.
const LARGEST_PART: u64 = 128 << 20;
const DAMAGED: &str = "the Word document is damaged or truncated";
const PROTECTED: &str = "the Word document is protected by a password; save a copy without it";
const OLD_OFFICE: &[u8] = b"\xD0\xCF\x11\xE0";

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub fn read(bytes: &[u8]) -> Result<Document, String> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| what_else(bytes))?;
    let name = main_part(&mut archive)?;
    let main = part(&mut archive, &name)?.filter(|_| name.starts_with("word/"));
    let main = main.ok_or("it is a zip archive, but no Word document")?;
    let styles = Styles::read(&part(&mut archive, "word/styles.xml")?.unwrap_or_default())?;
    let mut body = Body::new(&styles);
    body.read(&main)?;
    for notes in ["word/footnotes.xml", "word/endnotes.xml"] {
        body.read(&part(&mut archive, notes)?.unwrap_or_default())?;
    }
    Ok(body.document())
}

/// Why a file is no zip archive.
fn what_else(bytes: &[u8]) -> &'static str {
    // With a password, Word wraps the archive in the container of its old format.
    let stream: Vec<_> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    match bytes.starts_with(OLD_OFFICE) {
        true if memmem::find(bytes, &stream).is_some() => PROTECTED,
        true => "it is an old .doc file under a new name; open it and save it as .docx",
        false if bytes.starts_with(b"PK") => DAMAGED,
        false => "it is not a Word document, despite its name",
    }
}

/// Word on the web calls it `document2.xml`.
fn main_part(archive: &mut Archive<'_>) -> Result<String, &'static str> {
    let mut name = None;
    xml::walk(&part(archive, "_rels/.rels")?.unwrap_or_default(), |step| {
        if let Step::Open("Relationship", tag) = step
            && xml::attribute(tag, "Type").is_some_and(|kind| kind.ends_with("/officeDocument"))
        {
            name = xml::attribute(tag, "Target");
        }
    })?;
    Ok(name.as_deref().unwrap_or("word/document.xml").trim_start_matches('/').into())
}

fn part(archive: &mut Archive<'_>, name: &str) -> Result<Option<String>, &'static str> {
    let file = match archive.by_name(name) {
        Ok(file) => file,
        Err(ZipError::FileNotFound) => return Ok(None),
        Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => return Err(PROTECTED),
        Err(_) => return Err(DAMAGED),
    };
    let size = file.size();
    if size > LARGEST_PART {
        return Err("the Word document unpacks to more than 128 MB of text, as a zip bomb would");
    }
    // An archive that understates the size fails its checksum or leaves its XML unfinished.
    let mut bytes = Vec::new();
    file.take(size + 1).read_to_end(&mut bytes).map_err(|_| DAMAGED)?;
    Ok(Some(crate::text::decode(&bytes)))
}
