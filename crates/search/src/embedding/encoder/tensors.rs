//! Reads tensors from a safetensors file, whole or a row at a time, trusting nothing that its header says.

use std::{collections::HashMap, fs::File, io, path::Path};

use serde::Deserialize;
use serde_json::Value;

const MAX_HEADER_BYTES: u64 = 16 << 20;
const DAMAGED: &str = "the file is damaged or cut short";

pub struct Tensors {
    file: File,
    header: HashMap<String, Value>,
    /// The place and length of what follows the header.
    data_start: u64,
    data_length: u64,
}

/// A matrix, or a vector as one row, that is known to lie within the file.
pub struct Tensor {
    pub rows: usize,
    columns: usize,
    start: u64,
    number: Number,
}

#[derive(Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

#[derive(Clone, Copy)]
enum Number {
    F32,
    F16,
    Bf16,
}

impl Tensors {
    pub fn open(path: &Path) -> Result<Self, String> {
        let file = File::open(path).map_err(|error| error.to_string())?;
        let size = file.metadata().map_err(|error| error.to_string())?.len();
        let mut length = [0; 8];
        read_at(&file, &mut length, 0).map_err(|_| DAMAGED)?;
        let length = Some(u64::from_le_bytes(length)).filter(|&length| length <= MAX_HEADER_BYTES).ok_or(DAMAGED)?;
        let mut header = vec![0; length as usize];
        read_at(&file, &mut header, 8).map_err(|_| DAMAGED)?;
        let header = serde_json::from_slice(&header).map_err(|_| DAMAGED)?;
        Ok(Self { file, header, data_start: 8 + length, data_length: size.saturating_sub(8 + length) })
    }

    /// All of a tensor that must have this shape.
    pub fn read(&self, name: &str, rows: usize, columns: usize) -> Result<Vec<f32>, String> {
        let tensor = self.find(name, columns)?;
        if tensor.rows != rows {
            return Err(misshapen(name));
        }
        let mut values = vec![0.0; rows * columns];
        self.read_rows(&tensor, 0, &mut values)?;
        Ok(values)
    }

    pub fn find(&self, name: &str, columns: usize) -> Result<Tensor, String> {
        // A model saved with a task's head has a prefix, and the oldest have other names for a norm's parts.
        let old = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let mut names = [name, &old].into_iter().flat_map(|name| [name.to_owned(), format!("bert.{name}")]);
        let entry = names.find_map(|name| self.header.get(&name)).ok_or_else(|| format!("it has no tensor {name}"))?;
        let Entry { dtype, shape, data_offsets: (start, end) } = Entry::deserialize(entry).map_err(|_| DAMAGED)?;
        let number = match dtype.as_str() {
            "F32" => Number::F32,
            "F16" => Number::F16,
            "BF16" => Number::Bf16,
            _ => return Err(format!("numbers of type {dtype} are not supported")),
        };
        let rows = match shape[..] {
            [width] if width == columns => 1,
            [rows, width] if width == columns => rows,
            _ => return Err(misshapen(name)),
        };
        let bytes = rows.checked_mul(columns).and_then(|count| count.checked_mul(number.size())).ok_or(DAMAGED)?;
        if end > self.data_length || end.checked_sub(start) != Some(bytes as u64) {
            return Err(DAMAGED.into());
        }
        Ok(Tensor { rows, columns, start: self.data_start + start, number })
    }

    /// Fills `out` with the rows from `first` on.
    pub fn read_rows(&self, tensor: &Tensor, first: usize, out: &mut [f32]) -> Result<(), String> {
        if first.saturating_add(out.len() / tensor.columns) > tensor.rows {
            return Err("the model's tokenizer or config.json does not fit its weights".into());
        }
        let mut bytes = vec![0; out.len() * tensor.number.size()];
        let start = tensor.start + (first * tensor.columns * tensor.number.size()) as u64;
        read_at(&self.file, &mut bytes, start)
            .map_err(|error| format!("could not read the model's weights: {error}"))?;
        match tensor.number {
            Number::F32 => convert(&bytes, out, f32::from_le_bytes),
            Number::F16 => convert(&bytes, out, |bytes| from_half(u16::from_le_bytes(bytes))),
            Number::Bf16 => convert(&bytes, out, |[low, high]| f32::from_le_bytes([0, 0, low, high])),
        }
        Ok(())
    }
}

impl Number {
    fn size(self) -> usize {
        if matches!(self, Self::F32) { 4 } else { 2 }
    }
}

fn misshapen(name: &str) -> String {
    format!("{name} is not of the shape that config.json gives")
}

fn convert<const N: usize>(bytes: &[u8], out: &mut [f32], number: impl Fn([u8; N]) -> f32) {
    out.iter_mut().zip(bytes.as_chunks().0).for_each(|(out, bytes)| *out = number(*bytes));
}

/// Moves the bits to their places, then makes up for the exponents' biases, 127 and 15.
fn from_half(bits: u16) -> f32 {
    let bits = u32::from(bits);
    f32::from_bits((bits & 0x8000) << 16 | (bits & 0x7FFF) << 13) * f32::from_bits((127 + 127 - 15) << 23)
}

/// Threads share the file, so reads carry their own position.
#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], start: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, start)
}

#[cfg(windows)]
fn read_at(file: &File, bytes: &mut [u8], start: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut bytes[done..], start + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}
