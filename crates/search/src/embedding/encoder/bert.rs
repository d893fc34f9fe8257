//! BERT's forward pass, for one sequence with no padding.

use fearless_simd::{Level, dispatch};

use super::{
    attention::attend,
    linear::{self, Linear},
    math::LayerNorm,
    settings::Shape,
    tensors::{Tensor, Tensors},
};

pub struct Bert {
    level: Level,
    width: usize,
    heads: usize,
    /// Kept open for the words' rows, which are most of a model, and of which a text needs few.
    tensors: Tensors,
    words: Tensor,
    /// With the first token type added, the only one in use.
    positions: Vec<f32>,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

struct Layer {
    /// Query, key and value side by side.
    project: Linear,
    merge: Linear,
    attention_norm: LayerNorm,
    expand: Linear,
    contract: Linear,
    output_norm: LayerNorm,
}

/// Memory that a thread uses again from one text to the next.
#[derive(Default)]
pub struct Scratch {
    states: Vec<f32>,
    projected: Vec<f32>,
    attended: Vec<f32>,
    expanded: Vec<f32>,
    updates: Vec<f32>,
    linear: linear::Scratch,
}

impl Bert {
    pub fn load(tensors: Tensors, shape: &Shape) -> Result<Self, String> {
        let (level, width, inner) = (Level::new(), shape.hidden_size, shape.intermediate_size);
        let norm = |name: &str| -> Result<_, String> {
            let part = |part| tensors.read(&format!("{name}.LayerNorm.{part}"), 1, width);
            Ok(LayerNorm {
                weight: part("weight")?,
                bias: part("bias")?,
                epsilon: shape.layer_norm_eps.unwrap_or(1e-12),
            })
        };
        let layer = |index| -> Result<_, String> {
            let linear = |names: &[&str], inputs, outputs| -> Result<_, String> {
                let (mut weights, mut biases) = (Vec::new(), Vec::new());
                for name in names {
                    weights.extend(tensors.read(&format!("encoder.layer.{index}.{name}.weight"), outputs, inputs)?);
                    biases.extend(tensors.read(&format!("encoder.layer.{index}.{name}.bias"), 1, outputs)?);
                }
                Ok(Linear::new(level, weights, biases))
            };
            Ok(Layer {
                project: linear(&["attention.self.query", "attention.self.key", "attention.self.value"], width, width)?,
                merge: linear(&["attention.output.dense"], width, width)?,
                attention_norm: norm(&format!("encoder.layer.{index}.attention.output"))?,
                expand: linear(&["intermediate.dense"], width, inner)?,
                contract: linear(&["output.dense"], inner, width)?,
                output_norm: norm(&format!("encoder.layer.{index}.output"))?,
            })
        };
        let layers = (0..shape.num_hidden_layers).map(layer).collect::<Result<_, _>>()?;
        let words = tensors.find("embeddings.word_embeddings.weight", width)?;
        let mut positions =
            tensors.read("embeddings.position_embeddings.weight", shape.max_position_embeddings, width)?;
        let mut first_type = vec![0.0; width];
        tensors.read_rows(&tensors.find("embeddings.token_type_embeddings.weight", width)?, 0, &mut first_type)?;
        positions.iter_mut().zip(first_type.iter().cycle()).for_each(|(position, addend)| *position += addend);
        let norm = norm("embeddings")?;
        Ok(Self { level, width, heads: shape.num_attention_heads, tensors, words, positions, norm, layers })
    }

    /// A row a token, for no more tokens than the model has positions.
    pub fn run<'a>(&self, tokens: &[u32], scratch: &'a mut Scratch) -> Result<&'a [f32], String> {
        let (level, Scratch { states, projected, attended, expanded, updates, linear }) = (self.level, scratch);
        states.resize(tokens.len() * self.width, 0.0);
        attended.resize(states.len(), 0.0);
        for (&token, row) in tokens.iter().zip(states.chunks_exact_mut(self.width)) {
            self.tensors.read_rows(&self.words, token as usize, row)?;
        }
        dispatch!(level, simd => self.norm.add_and_apply(simd, states, &self.positions));
        for layer in &self.layers {
            layer.project.apply::<false>(level, states, projected, linear)?;
            dispatch!(level, simd => attend(simd, projected, self.width, self.heads, attended));
            layer.merge.apply::<false>(level, attended, updates, linear)?;
            dispatch!(level, simd => layer.attention_norm.add_and_apply(simd, states, updates));
            layer.expand.apply::<true>(level, states, expanded, linear)?;
            layer.contract.apply::<false>(level, expanded, updates, linear)?;
            dispatch!(level, simd => layer.output_norm.add_and_apply(simd, states, updates));
        }
        Ok(states)
    }
}
