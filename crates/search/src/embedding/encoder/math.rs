//! The arithmetic between matrix products, for whichever vector instructions the processor has.
//!
//! All of it is inlined by force, since only code inside `dispatch!` is compiled with those instructions.

use fearless_simd::prelude::*;

/// Rows are multiples of this, so that no loop has a remainder.
pub const MAX_LANES: usize = 16;
/// Added to a smaller number, it rounds that and leaves it in the lowest bits.
pub const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

pub struct LayerNorm {
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
    pub epsilon: f32,
}

impl LayerNorm {
    /// Replaces each row of `states` with the norm of its sum with that of `updates`.
    #[inline(always)]
    pub fn add_and_apply<S: Simd>(&self, simd: S, states: &mut [f32], updates: &[f32]) {
        let (width, lanes) = (self.weight.len(), S::f32s::LEN);
        for (row, update) in states.chunks_exact_mut(width).zip(updates.chunks_exact(width)) {
            let (mut sum, mut squares) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 0.0));
            for (slot, update) in row.chunks_exact_mut(lanes).zip(update.chunks_exact(lanes)) {
                let value = load(simd, slot) + load(simd, update);
                value.store_slice(slot);
                sum += value;
                squares = value.mul_add(value, squares);
            }
            let mean = sum.reduce_sum() / width as f32;
            let variance = (squares.reduce_sum() / width as f32 - mean * mean).max(0.0);
            let factor = (variance + self.epsilon).sqrt().recip();
            let parameters = self.weight.chunks_exact(lanes).zip(self.bias.chunks_exact(lanes));
            for (slot, (weight, bias)) in row.chunks_exact_mut(lanes).zip(parameters) {
                ((load(simd, slot) - mean) * factor).mul_add(load(simd, weight), load(simd, bias)).store_slice(slot);
            }
        }
    }
}

/// The form with tanh, as a sigmoid. It is within 0.0005 of the exact one, far less than rounding to a byte.
#[inline(always)]
pub fn gelu<S: Simd>(x: S::f32s) -> S::f32s {
    let power = (x * x).mul_add(-0.102_943_24, -2.302_208_2) * x;
    x / (exp2::<S>(power.min(60.0)) + 1.0)
}

/// 2 to the power of `x`, to four digits, for `x` up to 60. It stays clear of subnormal numbers, which are slow.
#[inline(always)]
pub fn exp2<S: Simd>(x: S::f32s) -> S::f32s {
    let x = x.max(-60.0);
    let rounded = x + ROUNDER;
    let rest = x - (rounded - ROUNDER);
    let power = rest.mul_add(0.055_171_67, 0.242_611_12).mul_add(rest, 0.693_261).mul_add(rest, 0.999_928_07);
    (power.bitcast::<S::u32s>() + (rounded.bitcast::<S::u32s>() << 23)).bitcast()
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32]) -> S::f32s {
    S::f32s::from_slice(simd, values)
}
