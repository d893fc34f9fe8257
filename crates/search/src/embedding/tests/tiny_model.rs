//! Makes a tiny BERT with random weights, always the same. It knows no meanings: texts are alike if their letters are.
//!
//! It needs only `serde_json`, so that other crates' tests can include it with `#[path]`.

use std::{collections::BTreeMap, fs, io, path::Path};

use serde_json::{Map, json};

pub const WIDTH: usize = 64;
pub const HEADS: usize = 4;
pub const LAYERS: usize = 2;
/// In tokens. Each letter or digit is one.
pub const WINDOW: usize = 128;
const INNER: usize = 80;

pub fn write(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder.join("1_Pooling"))?;
    files().into_iter().try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))
}

pub fn files() -> BTreeMap<&'static str, Vec<u8>> {
    let vocab: Map<_, _> = vocabulary().into_iter().zip(0..).map(|(token, id)| (token, json!(id))).collect();
    let config = json!({
        "model_type": "bert", "hidden_size": WIDTH, "intermediate_size": INNER, "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS, "max_position_embeddings": WINDOW,
    });
    let tokenizer = json!({
        "normalizer": { "type": "BertNormalizer" },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2] },
        "model": { "type": "WordPiece", "unk_token": "[UNK]", "vocab": vocab },
    });
    let pooling = json!({ "pooling_mode_mean_tokens": true });
    let texts = [("config.json", config), ("tokenizer.json", tokenizer), ("1_Pooling/config.json", pooling)];
    let texts = texts.into_iter().map(|(name, json)| (name, json.to_string().into_bytes()));
    texts.chain([("model.safetensors", safetensors())]).collect()
}

pub fn vocabulary() -> Vec<String> {
    let letters = ('a'..='z').chain('0'..='9').flat_map(|letter| [format!("{letter}"), format!("##{letter}")]);
    ["[UNK]", "[CLS]", "[SEP]"].map(String::from).into_iter().chain(letters).collect()
}

/// Each tensor's shape and values, by name.
pub fn tensors() -> BTreeMap<String, (Vec<usize>, Vec<f32>)> {
    let (mut tensors, mut state) = (BTreeMap::new(), 1_u32);
    let mut add = |name: String, shape: &[usize], middle: f32, spread: f32| {
        let random = |_| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            middle + spread * (state.cast_signed() as f32 / i32::MAX as f32)
        };
        tensors.insert(name, (shape.to_vec(), (0..shape.iter().product::<usize>()).map(random).collect()));
    };
    for (name, rows, spread) in [("word", vocabulary().len(), 1.0), ("position", WINDOW, 0.3), ("token_type", 2, 0.1)] {
        add(format!("embeddings.{name}_embeddings.weight"), &[rows, WIDTH], 0.0, spread);
    }
    let mut norms = vec!["embeddings".to_owned()];
    for layer in (0..LAYERS).map(|index| format!("encoder.layer.{index}")) {
        let square = ["self.query", "self.key", "self.value", "output.dense"];
        let square = square.map(|name| (format!("attention.{name}"), WIDTH, WIDTH));
        let oblong = [("intermediate.dense".into(), INNER, WIDTH), ("output.dense".into(), WIDTH, INNER)];
        for (name, outputs, inputs) in square.into_iter().chain(oblong) {
            add(format!("{layer}.{name}.weight"), &[outputs, inputs], 0.0, 0.2);
            add(format!("{layer}.{name}.bias"), &[outputs], 0.0, 0.1);
        }
        norms.extend([format!("{layer}.attention.output"), format!("{layer}.output")]);
    }
    for name in norms {
        add(format!("{name}.LayerNorm.weight"), &[WIDTH], 1.0, 0.3);
        add(format!("{name}.LayerNorm.bias"), &[WIDTH], 0.0, 0.1);
    }
    tensors
}

fn safetensors() -> Vec<u8> {
    let (mut header, mut data) = (Map::new(), Vec::new());
    for (name, (shape, values)) in tensors() {
        let start = data.len();
        data.extend(values.into_iter().flat_map(f32::to_le_bytes));
        header.insert(name, json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, data.len()] }));
    }
    let header = json!(header).to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}
