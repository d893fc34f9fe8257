//! Self-attention. Each lane of a register serves one token's query, so that softmax needs no sums across lanes and
//! the scores never leave the processor's cache.

use std::f32::consts::LOG2_E;

use fearless_simd::prelude::*;

use super::math::exp2;

/// How many keys, or columns of values, are worked on at once: with two registers each, enough to keep the
/// multipliers busy.
pub const TILE: usize = 4;

/// One number for each of a block of tokens.
type Block<S> = [<S as Simd>::f32s; 2];

/// `projected` has a row a token: its query, key and value, each `width` long. `out` gets a row a token.
#[inline(always)]
pub fn attend<S: Simd>(simd: S, projected: &[f32], width: usize, heads: usize, out: &mut [f32]) {
    let (tokens, depth, lanes) = (out.len() / width, width / heads, S::f32s::LEN);
    let zero = [S::f32s::splat(simd, 0.0); 2];
    // In powers of 2, which are cheaper than those of e.
    let scale = LOG2_E / (depth as f32).sqrt();
    let padded = tokens.next_multiple_of(TILE);
    let (mut queries, mut scores) = (vec![zero; depth], vec![zero; padded]);
    let (mut keys, mut values) = (vec![[0.0; TILE]; padded / TILE * depth], vec![[0.0; TILE]; depth / TILE * tokens]);
    for head in (0..width).step_by(depth) {
        // Laid out in the order in which they are read.
        for (token, row) in projected.chunks_exact(3 * width).enumerate() {
            for (slot, &key) in keys[token / TILE * depth..].iter_mut().zip(&row[width + head..][..depth]) {
                slot[token % TILE] = key;
            }
            for (tile, value) in row[2 * width + head..][..depth].as_chunks().0.iter().enumerate() {
                values[tile * tokens + token] = *value;
            }
        }
        for (rows, out) in projected.chunks(2 * lanes * 3 * width).zip(out.chunks_mut(2 * lanes * width)) {
            for (lane, row) in rows.chunks_exact(3 * width).enumerate() {
                for (query, value) in queries.iter_mut().zip(&row[head..]) {
                    query[lane / lanes][lane % lanes] = value * scale;
                }
            }
            for (scores, keys) in scores.as_chunks_mut().0.iter_mut().zip(keys.chunks_exact(depth)) {
                *scores = weighted_sums(simd, &queries, keys);
            }
            let factors = exponentiate(simd, &mut scores[..tokens]);
            for (tile, values) in values.chunks_exact(tokens).enumerate() {
                let mut sums = weighted_sums(simd, &scores, values);
                for sum in &mut sums {
                    *sum = [sum[0] * factors[0], sum[1] * factors[1]];
                }
                for (lane, row) in out.chunks_exact_mut(width).enumerate() {
                    for (slot, sum) in row[head + tile * TILE..][..TILE].iter_mut().zip(&sums) {
                        *slot = sum[lane / lanes][lane % lanes];
                    }
                }
            }
        }
    }
}

/// For each column of `weights`, the sum of the blocks, each times its weight.
#[inline(always)]
fn weighted_sums<S: Simd>(simd: S, blocks: &[Block<S>], weights: &[[f32; TILE]]) -> [Block<S>; TILE] {
    let mut sums = [[S::f32s::splat(simd, 0.0); 2]; TILE];
    for (block, weights) in blocks.iter().zip(weights) {
        for (sum, &weight) in sums.iter_mut().zip(weights) {
            *sum = [block[0].mul_add(weight, sum[0]), block[1].mul_add(weight, sum[1])];
        }
    }
    sums
}

/// Softmax, but for its last step: returns what the results are still to be multiplied by.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, scores: &mut [Block<S>]) -> Block<S> {
    let mut top = [S::f32s::splat(simd, f32::MIN); 2];
    for score in &*scores {
        top = [top[0].max(score[0]), top[1].max(score[1])];
    }
    let mut total = [S::f32s::splat(simd, 0.0); 2];
    for score in scores {
        *score = [exp2::<S>(score[0] - top[0]), exp2::<S>(score[1] - top[1])];
        total = [total[0] + score[0], total[1] + score[1]];
    }
    [total[0].recip(), total[1].recip()]
}
