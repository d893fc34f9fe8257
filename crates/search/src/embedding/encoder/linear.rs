//! A dense layer that multiplies bytes: weights rounded once with a scale an output, inputs with a scale a token.

use fearless_simd::{Level, dispatch, prelude::*};

use super::{
    math::{ROUNDER, gelu, load},
    product::Weights,
};

pub struct Linear {
    inputs: usize,
    /// What each input is multiplied by, and its weights were divided by.
    gains: Vec<f32>,
    weights: Weights,
    scales: Vec<f32>,
    /// Each output's rounded weights added up, which is what an input's offset contributes.
    totals: Vec<f32>,
    biases: Vec<f32>,
}

#[derive(Default)]
pub struct Scratch {
    bytes: Vec<u8>,
    /// For each token, the step and the offset that turn its bytes back into numbers.
    grids: Vec<(f32, f32)>,
    products: Vec<i32>,
}

impl Linear {
    /// `weights` has a row an output.
    pub fn new(level: Level, mut weights: Vec<f32>, biases: Vec<f32>) -> Self {
        let inputs = weights.len() / biases.len();
        let gains = gains_for(&weights, inputs);
        let mut bytes = vec![0; weights.len()];
        let (mut scales, mut totals) = (Vec::new(), Vec::new());
        for (row, bytes) in weights.chunks_exact_mut(inputs).zip(bytes.chunks_exact_mut(inputs)) {
            row.iter_mut().zip(&gains).for_each(|(weight, gain)| *weight /= gain);
            // Bounding pairs, as `Weights` asks, costs next to nothing, so it is done on every machine.
            let pairs = row.as_chunks().0.iter().map(|[a, b]| a.abs().max(b.abs()).max((a + b).abs()));
            let scale = (pairs.fold(0.0, f32::max) / 127.0).max(f32::MIN_POSITIVE);
            bytes.iter_mut().zip(row).for_each(|(byte, weight)| *byte = (*weight / scale + ROUNDER).to_bits() as i8);
            scales.push(scale);
            totals.push(bytes.iter().map(|&byte| i32::from(byte)).sum::<i32>() as f32 * scale);
        }
        Self { inputs, gains, weights: Weights::new(level, &bytes, inputs), scales, totals, biases }
    }

    /// Replaces `out` with a row for each of `input`'s, passed through GELU if asked.
    pub fn apply<const GELU: bool>(
        &self,
        level: Level,
        input: &[f32],
        out: &mut Vec<f32>,
        scratch: &mut Scratch,
    ) -> Result<(), String> {
        let rows = input.len() / self.inputs;
        out.resize(rows * self.biases.len(), 0.0);
        let (bytes, products) = (at_least(&mut scratch.bytes, input.len()), at_least(&mut scratch.products, out.len()));
        let grids = at_least(&mut scratch.grids, rows);
        dispatch!(level, simd => self.round(simd, input, bytes, grids));
        self.weights.multiply(bytes, self.inputs, products)?;
        dispatch!(level, simd => self.restore::<_, GELU>(simd, products, grids, out));
        Ok(())
    }

    #[inline(always)]
    fn round<S: Simd>(&self, simd: S, input: &[f32], bytes: &mut [u8], grids: &mut [(f32, f32)]) {
        for ((row, bytes), grid) in input.chunks_exact(self.inputs).zip(bytes.chunks_exact_mut(self.inputs)).zip(grids)
        {
            let (mut low, mut high) = (S::f32s::splat(simd, f32::MAX), S::f32s::splat(simd, f32::MIN));
            for (value, gain) in row.chunks_exact(S::f32s::LEN).zip(self.gains.chunks_exact(S::f32s::LEN)) {
                let value = load(simd, value) * load(simd, gain);
                (low, high) = (low.min(value), high.max(value));
            }
            let low = low.reduce_min();
            let step = ((high.reduce_max() - low) / 255.0).max(f32::MIN_POSITIVE);
            let factor = step.recip();
            for ((byte, value), gain) in bytes.iter_mut().zip(row).zip(&self.gains) {
                *byte = ((value * gain - low) * factor + ROUNDER).to_bits() as u8;
            }
            *grid = (step, low);
        }
    }

    #[inline(always)]
    fn restore<S: Simd, const GELU: bool>(&self, simd: S, products: &[i32], grids: &[(f32, f32)], out: &mut [f32]) {
        let (width, lanes) = (self.biases.len(), S::f32s::LEN);
        for ((row, products), &(step, offset)) in
            out.chunks_exact_mut(width).zip(products.chunks_exact(width)).zip(grids)
        {
            let slots = row.chunks_exact_mut(lanes).zip(products.chunks_exact(lanes));
            let constants = self.totals.chunks_exact(lanes).zip(self.biases.chunks_exact(lanes));
            for (((slot, product), scale), (total, bias)) in slots.zip(self.scales.chunks_exact(lanes)).zip(constants) {
                let product: S::f32s = S::i32s::from_slice(simd, product).to_float();
                let value =
                    product.mul_add(load(simd, scale) * step, load(simd, total).mul_add(offset, load(simd, bias)));
                (if GELU { gelu::<S>(value) } else { value }).store_slice(slot);
            }
        }
    }
}

/// An input with small weights tends to be large, and would use up its token's 256 steps for little effect. Meeting
/// half way, at the root of the weights' size, cuts MiniLM's worst errors by a third.
fn gains_for(weights: &[f32], inputs: usize) -> Vec<f32> {
    let mut squares = vec![0.0_f32; inputs];
    for row in weights.chunks_exact(inputs) {
        squares.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * weight);
    }
    squares.iter().map(|sum| sum.max(1e-12).sqrt().sqrt()).collect()
}

/// A buffer that never shrinks is never filled again.
fn at_least<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    buffer.resize(buffer.len().max(length), T::default());
    &mut buffer[..length]
}
