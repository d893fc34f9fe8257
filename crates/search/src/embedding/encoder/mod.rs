//! Runs a sentence-transformers model of the BERT type, from its folder, on the calling thread.

mod attention;
mod bert;
mod linear;
mod math;
mod product;
mod settings;
mod tensors;
#[cfg(target_arch = "x86_64")]
mod vnni;

use std::{fs, path::Path};

use sha2::{Digest, Sha256};

use self::{bert::Bert, settings::Pooling, tensors::Tensors};
pub use self::{bert::Scratch, settings::Settings};
use super::{tokenizer::Tokenizer, unit};

/// Raise it with any change here that moves vectors by more than rounding, so that indexes are rebuilt.
const REVISION: u32 = 1;
const MAX_TEXT_BYTES: usize = 256 << 10;

/// The files of a model that are read.
pub mod files {
    pub const CONFIG: &str = "config.json";
    pub const TOKENIZER: &str = "tokenizer.json";
    pub const WEIGHTS: &str = "model.safetensors";
    pub const MODULES: &str = "modules.json";
    pub const POOLING: &str = "1_Pooling/config.json";
    pub const WINDOW: &str = "sentence_bert_config.json";
    pub const PROMPTS: &str = "config_sentence_transformers.json";

    pub const REQUIRED: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];
    pub const OPTIONAL: [&str; 4] = [MODULES, POOLING, WINDOW, PROMPTS];
}

pub struct Encoder {
    pub identity: String,
    settings: Settings,
    tokenizer: Tokenizer,
    bert: Bert,
}

#[derive(Clone, Copy)]
pub enum Role {
    Query,
    Passage,
}

impl Encoder {
    /// `version` pins the files' contents. Without one, their sizes and times have to.
    pub fn load(folder: &Path, version: Option<String>) -> Result<Self, String> {
        let settings = Settings::read(folder)?;
        let stamps = [files::TOKENIZER, files::WEIGHTS].map(|name| {
            let file = fs::metadata(folder.join(name)).ok().filter(|_| version.is_none())?;
            Some((file.len(), file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos()))
        });
        let digest = Sha256::digest(serde_json::to_vec(&(REVISION, &settings, stamps)).unwrap_or_default());
        let identity = format!("{} {}", version.as_deref().unwrap_or("folder"), hex::encode(&digest[..8]));
        let tokenizer = fs::read_to_string(folder.join(files::TOKENIZER))
            .map_err(|error| error.to_string())
            .and_then(|json| Tokenizer::parse(&json))
            .map_err(|cause| format!("{}: {cause}", files::TOKENIZER))?;
        let bert = Tensors::open(&folder.join(files::WEIGHTS))
            .and_then(|tensors| Bert::load(tensors, &settings.shape))
            .map_err(|cause| format!("{}: {cause}", files::WEIGHTS))?;
        Ok(Self { identity, settings, tokenizer, bert })
    }

    /// A text too long for the model is the mean of equal windows; a huge one, of some spread evenly over it.
    pub fn embed(&self, text: &str, role: Role, scratch: &mut Scratch) -> Result<Vec<f32>, String> {
        let (prompt, max_windows) = match role {
            Role::Query => (&self.settings.query_prompt, 4),
            Role::Passage => (&self.settings.passage_prompt, 32),
        };
        let (mut prompt, tokens) = (self.tokens(prompt), self.tokens(text));
        let room = self.settings.window - 2;
        prompt.truncate(room / 2);
        let windows = tokens.len().div_ceil(room - prompt.len()).max(1);
        let used = windows.min(max_windows);
        let mut sum = vec![0.0; self.settings.shape.hidden_size];
        for window in (0..used).map(|index| index * windows / used) {
            let part = &tokens[window * tokens.len() / windows..(window + 1) * tokens.len() / windows];
            let sequence = [&[self.tokenizer.first], prompt.as_slice(), part, &[self.tokenizer.last]].concat();
            let rows = self.bert.run(&sequence, scratch)?.chunks_exact(sum.len());
            let pooled = match self.settings.pooling {
                Pooling::First => 0..1,
                Pooling::MeanOfText if !prompt.is_empty() => 1 + prompt.len()..sequence.len(),
                Pooling::Mean | Pooling::MeanOfText => 0..sequence.len(),
            };
            for row in rows.take(pooled.end).skip(pooled.start) {
                sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
            }
        }
        unit(sum).ok_or_else(|| format!("the embedding model gave no vector: its {} is damaged", files::WEIGHTS))
    }

    fn tokens(&self, text: &str) -> Vec<u32> {
        let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
        if self.settings.lowercases { self.tokenizer.tokens(&text.to_lowercase()) } else { self.tokenizer.tokens(text) }
    }
}
