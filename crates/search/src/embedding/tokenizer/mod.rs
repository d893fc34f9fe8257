//! Cuts text into a model's tokens, as its `tokenizer.json` says, for the two kinds that BERT models have.
//!
//! The file's padding and truncation are ignored: the encoder does not pad, and chooses its own windows.

mod charmap;
mod normalizer;
mod unigram;
mod wordpiece;

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use self::{normalizer::Normalizer, unigram::Unigram, wordpiece::WordPiece};

pub struct Tokenizer {
    /// The tokens that begin and end a sequence.
    pub first: u32,
    pub last: u32,
    /// Matched in the text as it is, longest first.
    added: Vec<AddedToken>,
    starts_added: [bool; 256],
    normalizers: Vec<Normalizer>,
    model: Model,
}

enum Model {
    WordPiece(WordPiece),
    Unigram(Unigram),
}

#[derive(Deserialize)]
struct AddedToken {
    id: u32,
    content: String,
}

#[derive(Deserialize)]
struct File<'a> {
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
    #[serde(default)]
    normalizer: Value,
    #[serde(default)]
    pre_tokenizer: Value,
    #[serde(default)]
    post_processor: Value,
    #[serde(borrow)]
    model: ModelEntry<'a>,
}

#[derive(Deserialize)]
struct ModelEntry<'a> {
    /// Up to 250,000 entries, so they are not made into a `Value` on the way.
    #[serde(borrow)]
    vocab: &'a RawValue,
    merges: Option<serde::de::IgnoredAny>,
    unk_token: Option<String>,
    unk_id: Option<u32>,
    continuing_subword_prefix: Option<String>,
    max_input_chars_per_word: Option<usize>,
}

impl Tokenizer {
    pub fn parse(json: &str) -> Result<Self, String> {
        let file: File = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let splitters: Vec<&str> = steps(&file.pre_tokenizer, "pretokenizers").iter().map(kind).collect();
        // Older files do not name their model's type.
        let model = match (splitters.as_slice(), file.model.merges) {
            (["BertPreTokenizer"], None) => Model::WordPiece(WordPiece::new(file.model)?),
            (["Metaspace"] | ["WhitespaceSplit", "Metaspace"], None) => Model::Unigram(Unigram::new(file.model)?),
            _ => return Err("only BERT's WordPiece and SentencePiece's Unigram tokenizers are supported".into()),
        };
        let normalizers = steps(&file.normalizer, "normalizers").iter().map(Normalizer::parse);
        let normalizers = normalizers.filter_map(Result::transpose).collect::<Result<_, _>>()?;
        let (first, last) = ends(&file.post_processor).ok_or("it names no tokens to begin and end a text with")?;
        let mut added = file.added_tokens;
        added.retain(|token| !token.content.is_empty());
        added.sort_by_key(|token| std::cmp::Reverse(token.content.len()));
        let mut starts_added = [false; 256];
        added.iter().for_each(|token| starts_added[usize::from(token.content.as_bytes()[0])] = true);
        Ok(Self { first, last, added, starts_added, normalizers, model })
    }

    /// Without `first` and `last`.
    pub fn tokens(&self, mut text: &str) -> Vec<u32> {
        let mut tokens = Vec::new();
        while let Some((at, added)) = self.find_added(text) {
            self.push_plain(&text[..at], &mut tokens);
            tokens.push(added.id);
            text = &text[at + added.content.len()..];
        }
        self.push_plain(text, &mut tokens);
        tokens
    }

    fn find_added(&self, text: &str) -> Option<(usize, &AddedToken)> {
        let mut candidates = text.bytes().enumerate().filter(|&(_, byte)| self.starts_added[usize::from(byte)]);
        candidates
            .find_map(|(at, _)| Some((at, self.added.iter().find(|token| text[at..].starts_with(&token.content))?)))
    }

    fn push_plain(&self, text: &str, tokens: &mut Vec<u32>) {
        let text = self.normalizers.iter().fold(text.to_owned(), |text, normalizer| normalizer.apply(&text));
        for word in text.split_whitespace() {
            match &self.model {
                Model::WordPiece(model) => model.push(word, tokens),
                Model::Unigram(model) => model.push(word, tokens),
            }
        }
    }
}

/// A stage is absent, one step, or a list of them under `key`.
fn steps<'a>(stage: &'a Value, key: &str) -> &'a [Value] {
    match stage[key].as_array() {
        Some(steps) => steps,
        None if stage.is_null() => &[],
        None => std::slice::from_ref(stage),
    }
}

fn kind(step: &Value) -> &str {
    step["type"].as_str().unwrap_or_default()
}

fn ends(processor: &Value) -> Option<(u32, u32)> {
    let id = |name: &str, position: usize| {
        let in_template = processor["single"][position]["SpecialToken"]["id"].as_str();
        let id = in_template.map_or(&processor[name][1], |token| &processor["special_tokens"][token]["ids"][0]);
        u32::try_from(id.as_u64()?).ok()
    };
    id("cls", 0).zip(id("sep", 2))
}
