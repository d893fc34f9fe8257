//! Reads what a model's small files say about how to run it, and refuses what would be run wrongly.

use std::{fs, io::ErrorKind, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{attention::TILE, files, math::MAX_LANES};

/// Attention takes time by the square of it, and passages are short.
const MAX_WINDOW: usize = 512;

#[derive(Serialize)]
pub struct Settings {
    pub shape: Shape,
    /// The most tokens in a sequence, counting the two at its ends.
    pub window: usize,
    pub lowercases: bool,
    pub pooling: Pooling,
    pub query_prompt: String,
    pub passage_prompt: String,
}

#[derive(Deserialize, Serialize)]
pub struct Shape {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    pub max_position_embeddings: usize,
    pub layer_norm_eps: Option<f32>,
}

/// Which tokens' vectors make the text's.
#[derive(Clone, Copy, Serialize)]
pub enum Pooling {
    First,
    Mean,
    /// Without the prompt's.
    MeanOfText,
}

impl Settings {
    pub fn read(folder: &Path) -> Result<Self, String> {
        let read = |name| match fs::read(folder.join(name)) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| format!("{name}: {error}")),
            Err(error) if error.kind() == ErrorKind::NotFound && files::OPTIONAL.contains(&name) => Ok(Value::Null),
            Err(error) => Err(format!("{name}: {error}")),
        };
        let (config, limits) = (read(files::CONFIG)?, read(files::WINDOW)?);
        let shape = shape_in(&config)?;
        check_modules(&read(files::MODULES)?)?;
        let asked = limits["max_seq_length"].as_u64().map_or(MAX_WINDOW, |length| length as usize);
        let window = asked.min(shape.max_position_embeddings).min(MAX_WINDOW);
        if window < 4 {
            return Err(format!("its window of {window} tokens is too small"));
        }
        let prompts = &read(files::PROMPTS)?["prompts"];
        let is_e5 = is_e5(folder, &config);
        let prompt = |names: &[&str], for_e5| {
            let declared = names.iter().find_map(|name| prompts[name].as_str().filter(|prompt| !prompt.is_empty()));
            declared.unwrap_or(if is_e5 { for_e5 } else { "" }).to_owned()
        };
        Ok(Self {
            shape,
            window,
            lowercases: limits["do_lower_case"] == true,
            pooling: pooling_in(&read(files::POOLING)?)?,
            query_prompt: prompt(&["query"], "query: "),
            passage_prompt: prompt(&["document", "passage", "corpus"], "passage: "),
        })
    }
}

fn shape_in(config: &Value) -> Result<Shape, String> {
    let supported: [(&str, &[&str]); 3] = [
        ("model_type", &["bert"]),
        ("hidden_act", &["gelu", "gelu_new", "gelu_pytorch_tanh"]),
        ("position_embedding_type", &["absolute"]),
    ];
    for (key, values) in supported {
        if let Some(value) = config[key].as_str().filter(|value| !values.contains(value)) {
            return Err(format!(
                "its {key} is `{value}`, and only plain BERT models run in process\n\
                 hint: serve it at an OpenAI-compatible endpoint, and set `embedding` to that"
            ));
        }
    }
    let shape = Shape::deserialize(config).map_err(|error| format!("{}: {error}", files::CONFIG))?;
    let is_made_of = |size: usize, part: usize| size > 0 && size.is_multiple_of(part);
    let fits = is_made_of(shape.hidden_size, MAX_LANES)
        && is_made_of(shape.intermediate_size, MAX_LANES)
        && is_made_of(shape.hidden_size, shape.num_attention_heads.saturating_mul(TILE));
    if !fits {
        return Err(format!("its layers' widths must be multiples of {MAX_LANES}, and its heads' of {TILE}"));
    }
    Ok(shape)
}

fn check_modules(modules: &Value) -> Result<(), String> {
    let kinds =
        modules.as_array().into_iter().flatten().filter_map(|module| module["type"].as_str()?.rsplit('.').next());
    let mut unknown = kinds.filter(|kind| !["Transformer", "Pooling", "Normalize"].contains(kind));
    unknown.next().map_or(Ok(()), |kind| Err(format!("its `{kind}` module is not supported")))
}

/// Older files have a flag for each mode, newer ones its name.
fn pooling_in(config: &Value) -> Result<Pooling, String> {
    let flags = config.as_object().into_iter().flatten().filter(|(_, value)| **value == true);
    let flagged = flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    let modes: Vec<&str> = config["pooling_mode"].as_str().map_or_else(|| flagged.collect(), |mode| vec![mode]);
    match modes.as_slice() {
        ["cls" | "cls_token"] => Ok(Pooling::First),
        [] | ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => {
            Ok(if config["include_prompt"] == false { Pooling::MeanOfText } else { Pooling::Mean })
        }
        _ => Err(format!("its pooling, {}, is not supported", modes.join(" and "))),
    }
}

/// The e5 models need prompts that they do not declare, so only a name can tell.
fn is_e5(folder: &Path, config: &Value) -> bool {
    let in_cache = folder.parent().filter(|parent| parent.ends_with("snapshots")).and_then(Path::parent);
    let folder = in_cache.unwrap_or(folder).file_name().and_then(|name| name.to_str());
    let names = [folder, config["_name_or_path"].as_str()];
    names.into_iter().flatten().flat_map(|name| name.split(['-', '_', '/'])).any(|part| part.eq_ignore_ascii_case("e5"))
}
