//! The tiny model's forward pass, written as plainly as possible, to check the fast one against.

use super::tiny_model::{HEADS, LAYERS, WIDTH, tensors, vocabulary};

type Rows = Vec<Vec<f32>>;

/// A row a token, for words of small letters.
pub fn run(text: &str) -> Rows {
    let (tensors, vocabulary) = (tensors(), vocabulary());
    let get = |name: String| tensors[&name].1.as_slice();
    let dense = |rows: &Rows, name: String| -> Rows {
        let (weights, biases) = (get(format!("{name}.weight")), get(format!("{name}.bias")));
        let apply = |row: &Vec<f32>| weights.chunks(row.len()).zip(biases).map(|(w, b)| dot(row, w) + b).collect();
        rows.iter().map(apply).collect()
    };
    let add_and_norm = |rows: Rows, more: Rows, name: String| -> Rows {
        let (weights, biases) = (get(format!("{name}.LayerNorm.weight")), get(format!("{name}.LayerNorm.bias")));
        let norm = |row: Vec<f32>| {
            let mean = row.iter().sum::<f32>() / WIDTH as f32;
            let deviation = (row.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / WIDTH as f32).sqrt();
            (0..WIDTH).map(|at| (row[at] - mean) / deviation * weights[at] + biases[at]).collect()
        };
        rows.iter().zip(&more).map(|(a, b)| norm(add(a, b))).collect()
    };
    let piece = |(at, letter)| if at == 0 { format!("{letter}") } else { format!("##{letter}") };
    let pieces = text.split_whitespace().flat_map(|word| word.char_indices().map(piece));
    let pieces = ["[CLS]".to_owned()].into_iter().chain(pieces).chain(["[SEP]".to_owned()]);
    let row = |table, index: usize| &get(format!("embeddings.{table}_embeddings.weight"))[index * WIDTH..][..WIDTH];
    let words: Rows =
        pieces.map(|piece| row("word", vocabulary.iter().position(|p| *p == piece).unwrap()).into()).collect();
    let places = (0..words.len()).map(|at| add(row("position", at), row("token_type", 0))).collect();
    let mut states = add_and_norm(words, places, "embeddings".into());
    for layer in (0..LAYERS).map(|index| format!("encoder.layer.{index}")) {
        let [queries, keys, values] =
            ["query", "key", "value"].map(|n| dense(&states, format!("{layer}.attention.self.{n}")));
        let attended = queries.iter().map(|query| attend(query, &keys, &values)).collect();
        let update = dense(&attended, format!("{layer}.attention.output.dense"));
        states = add_and_norm(states, update, format!("{layer}.attention.output"));
        let mut inner = dense(&states, format!("{layer}.intermediate.dense"));
        inner.iter_mut().flatten().for_each(|x| *x *= 0.5 + 0.5 * (0.797_884_6 * (*x + 0.044_715 * x.powi(3))).tanh());
        states = add_and_norm(states, dense(&inner, format!("{layer}.output.dense")), format!("{layer}.output"));
    }
    states
}

/// Points the same way as the mean.
pub fn sum(rows: &[Vec<f32>]) -> Vec<f32> {
    rows.iter().fold(vec![0.0; WIDTH], |sum, row| add(&sum, row))
}

fn attend(query: &[f32], keys: &Rows, values: &Rows) -> Vec<f32> {
    let (depth, mut out) = (WIDTH / HEADS, Vec::new());
    for head in (0..WIDTH).step_by(depth) {
        let score = |key: &Vec<f32>| (dot(&query[head..][..depth], &key[head..]) / (depth as f32).sqrt()).exp();
        let scores: Vec<f32> = keys.iter().map(score).collect();
        let mix = |at: usize| scores.iter().zip(values).map(|(score, value)| score * value[at]).sum::<f32>();
        out.extend((head..head + depth).map(|at| mix(at) / scores.iter().sum::<f32>()));
    }
    out
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}
