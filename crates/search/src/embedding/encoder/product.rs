//! Multiplies rows of unsigned bytes by a matrix of signed ones, which is where most of the time goes.

use fearless_simd::Level;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::Matrix;

#[cfg(target_arch = "x86_64")]
use super::vnni;

thread_local! {
    /// Making one asks the processor about itself, which is slow in a virtual machine.
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

/// Weights, laid out for the code that reads them.
pub enum Weights {
    #[cfg(target_arch = "x86_64")]
    Vnni(vnni::Panels),
    Portable(PackedBMatrix<i8>),
}

impl Weights {
    /// `bytes` has a row an output. No pair of them may add up to more than 128 either way, as processors without
    /// VNNI add two products in 16 bits.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn new(level: Level, bytes: &[i8], inputs: usize) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(panels) = vnni::Panels::new(level, bytes, inputs) {
            return Self::Vnni(panels);
        }
        let matrix = Matrix::from_data([bytes.len() / inputs, inputs], bytes);
        Self::Portable(GEMM.with(|gemm| gemm.prepack_b(matrix.transposed())))
    }

    pub fn multiply(&self, rows: &[u8], inputs: usize, out: &mut [i32]) -> Result<(), String> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Vnni(panels) => panels.multiply(rows, inputs, out),
            Self::Portable(packed) => {
                let rows = GemmInputA::Unpacked(Matrix::from_data([rows.len() / inputs, inputs], rows));
                GEMM.with(|gemm| gemm.gemm(out, rows, GemmInputB::Packed(packed), GemmOptions::default()))
                    .map_err(|error| format!("the embedding model failed: {error}"))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_exact_for_every_layout_even_at_the_limits() {
        // Only the first shape suits the AVX-512 code.
        for (inputs, outputs) in [(48, 128), (1040, 48)] {
            let pairs = [[127, 1], [-64, -64], [127, -127], [3, -90], [64, 64]];
            let bytes: Vec<i8> = (0..inputs * outputs / 2).flat_map(|at| pairs[at % 7 % 5]).collect();
            let weights = Weights::new(Level::new(), &bytes, inputs);
            for count in 1..=13 {
                let rows: Vec<u8> = (0..count * inputs).map(|at| if at % 5 == 0 { at as u8 } else { 255 }).collect();
                let dot = |row: &[u8], column: &[i8]| -> i32 {
                    row.iter().zip(column).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
                };
                let expected =
                    rows.chunks(inputs).flat_map(|row| bytes.chunks(inputs).map(move |column| dot(row, column)));
                let mut out = vec![-1; count * outputs];
                weights.multiply(&rows, inputs, &mut out).unwrap();
                assert_eq!(out, expected.collect::<Vec<_>>());
            }
        }
    }
}
