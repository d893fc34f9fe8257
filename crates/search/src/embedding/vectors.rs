//! Holds many vectors at a byte a number, and compares a query with them all.

use fearless_simd::{Level, dispatch, prelude::*};

/// Rows are padded to whole registers of the widest kind.
const ROW_STEP: usize = 64;

#[derive(Default)]
pub struct Vectors {
    /// 0 until the first row is set.
    width: usize,
    values: Vec<i8>,
    /// What brings each row to length 1; NaN for a row never set.
    scales: Vec<f32>,
}

impl Vectors {
    /// The stored form: the scale, little-endian, and then the numbers.
    pub fn pack(vector: &[f32]) -> Vec<u8> {
        let (values, scale) = quantize(vector, i8::MAX.into());
        scale.to_le_bytes().into_iter().chain(values.into_iter().map(|value| value as u8)).collect()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Returns false, and changes nothing, if the width is not the first row's.
    pub fn set(&mut self, row: usize, packed: &[u8]) -> bool {
        let Some((scale, values)) = packed.split_first_chunk() else { return false };
        if values.is_empty() || (self.width != 0 && values.len() != self.width) {
            return false;
        }
        self.width = values.len();
        let stride = self.width.next_multiple_of(ROW_STEP);
        if row >= self.scales.len() {
            self.scales.resize(row + 1, f32::NAN);
            self.values.resize((row + 1) * stride, 0);
        }
        self.scales[row] = f32::from_le_bytes(*scale);
        self.values[row * stride..].iter_mut().zip(values).for_each(|(slot, value)| *slot = value.cast_signed());
        true
    }

    /// Replaces `out` with a cosine a row: NaN for a row never set, and for all if the query has another width.
    pub fn similarities(&self, query: &[f32], out: &mut Vec<f32>) {
        out.clear();
        if query.len() != self.width || self.width == 0 {
            return out.resize(self.scales.len(), f32::NAN);
        }
        // As fine as it can be without a sum overflowing.
        let limit = (i32::MAX as usize / 128 / self.width).min(i16::MAX as usize);
        let (mut query, scale) = quantize(query, limit as i16);
        query.resize(self.width.next_multiple_of(ROW_STEP), 0);
        out.extend(self.scales.iter().map(|row_scale| row_scale * scale));
        dispatch!(Level::new(), simd => multiply_by_products(simd, &self.values, &query, out));
    }
}

/// Whole numbers up to `limit`, and what brings them to length 1.
fn quantize(vector: &[f32], limit: i16) -> (Vec<i16>, f32) {
    let factor = f32::from(limit) / vector.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let values: Vec<i16> = vector.iter().map(|value| ((value * factor).round() as i16).clamp(-limit, limit)).collect();
    let length = values.iter().map(|&value| f32::from(value).powi(2)).sum::<f32>().sqrt();
    (values, if length > 0.0 { length.recip() } else { 0.0 })
}

#[inline(always)]
fn multiply_by_products<S: Simd>(simd: S, rows: &[i8], query: &[i16], out: &mut [f32]) {
    for (row, out) in rows.chunks_exact(query.len()).zip(out) {
        let mut sum = S::i32s::splat(simd, 0);
        for (row, query) in row.chunks_exact(S::i8s::LEN).zip(query.chunks_exact(S::i8s::LEN)) {
            let (low, high) = S::i8s::from_slice(simd, row).widen();
            let (query_low, query_high) = query.split_at(S::i16s::LEN);
            sum += low.pairwise_dot_product(S::i16s::from_slice(simd, query_low))
                + high.pairwise_dot_product(S::i16s::from_slice(simd, query_high));
        }
        *out *= sum.reduce_sum() as f32;
    }
}
