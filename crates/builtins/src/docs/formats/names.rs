//! What a file's name says about its format.

use std::path::Path;

use super::Format;

const CODE: &str = "asm astro awk bash bat bazel bib bzl c cc cfg cjs clj cljs cmake cmd cnf conf config cpp cs csproj \
    css csv cts cu cue cxx dart diff dockerfile el elm erl err ex exs f90 fish fs go gql gradle graphql groovy h hcl \
    hh hpp hrl hs ini j2 java jinja jl js json json5 jsonc jsonl jsx kt kts less lisp log lua m mjs mk ml mli mm mts \
    ndjson nim nix nomad out patch php pl pm properties proto ps1 psm1 py pyi r rb rego rs sass sbt scala scm scss service \
    sh sol sql svelte swift tcl tf thrift timer toml ts tsv tsx vb vim vue xml xsd yaml yml zig zsh";

/// Written by programs for programs, under the endings of source code.
const GENERATED: &[&str] =
    &[".min.js", ".min.mjs", ".min.css", ".bundle.js", ".chunk.js", "-lock.json", "-lock.yaml", ".lock.json"];

const IMAGES: [&str; 4] = ["png", "jpg", "gif", "svg"];

impl Format {
    /// None for what is no document. A name without an ending may still turn out to be binary.
    pub fn of(path: &Path) -> Option<Self> {
        let name = candidate(path)?;
        let Some((stem, ending)) = name.rsplit_once('.') else {
            let is_prose = ["readme", "license", "licence", "copying", "notice", "notes", "faq"].contains(&&*name);
            return Some(if is_prose { Self::Text } else { Self::Code });
        };
        match ending {
            "md" | "mdx" | "markdown" => Some(Self::Markdown),
            "txt" | "text" | "rst" | "adoc" | "asciidoc" | "org" | "tex" => Some(Self::Text),
            "html" | "htm" | "xhtml" => Some(Self::Html),
            "pdf" => Some(Self::Pdf),
            "docx" | "docm" => Some(Self::Docx),
            _ if CODE.split(' ').any(|known| known == ending) => Some(Self::Code),
            _ if Self::unsupported(path).is_some() => None,
            _ if stem == "readme" && !IMAGES.contains(&ending) => Some(Self::Text),
            _ => (is_rotated_log(&name) || matches!(stem, "dockerfile" | "makefile")).then_some(Self::Code),
        }
    }

    /// What to tell someone who would expect this file to be searched, if we cannot read its format.
    pub fn unsupported(path: &Path) -> Option<&'static str> {
        match candidate(path)?.rsplit_once('.')?.1 {
            "doc" => Some("the old Word format is not supported; save it as .docx"),
            "odt" | "rtf" | "pages" | "wps" => Some("this format is not supported; save it as .docx or PDF"),
            "ppt" | "pptx" | "odp" | "dps" => Some("slides are not supported; export them as PDF"),
            "xls" | "xlsx" | "xlsm" | "ods" | "numbers" => Some("spreadsheets are not supported; export it as CSV"),
            "epub" | "mobi" | "azw3" | "chm" | "djvu" => Some("e-books are not supported; convert it to PDF or text"),
            "mht" | "mhtml" | "xps" | "ofd" | "one" => Some("this format is not supported; print it to PDF"),
            "gz" | "xz" | "bz2" | "zst" | "zip" => Some("compressed files are not supported; unpack it"),
            "ipynb" => Some("notebooks are not supported; export it as Markdown"),
            _ => None,
        }
    }
}

/// Whether the name is that of a file that programs only append to.
pub fn is_log(path: &Path) -> bool {
    let has_log_extension =
        |name: &str| [".out", ".err", ".jsonl", ".ndjson"].iter().any(|extension| name.ends_with(extension));
    candidate(path).is_some_and(|name| is_rotated_log(&name) || has_log_extension(&name))
}

/// The name in lower case, unless it is that of a lock file or a bundle.
fn candidate(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let is_generated = name == "npm-shrinkwrap.json" || GENERATED.iter().any(|ending| name.ends_with(ending));
    (!is_generated && !name.starts_with("~$")).then_some(name)
}

/// As in `app.log.1`, `app.log-20270102` and `syslog.1`.
fn is_rotated_log(name: &str) -> bool {
    let base = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-' | '_'));
    name.contains(".log.")
        || base.ends_with(".log")
        || base.ends_with("_log")
        || matches!(base, "log" | "syslog" | "messages")
}
