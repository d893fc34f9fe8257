//! The packed form of a row's calls: five numbers each, in as few bytes as they need. It is stored, so it cannot change.

use super::Measures;

const MORE: u8 = 0x80;

/// An id and a time are written as the step from the call before, so a call takes some six bytes.
#[derive(Default)]
pub struct Packer {
    pub bytes: Vec<u8>,
    time: i64,
}

impl Packer {
    pub fn push(&mut self, id_step: i64, Measures { time, micros, request_bytes, result_bytes }: Measures) {
        let time_step = time.wrapping_sub(std::mem::replace(&mut self.time, time));
        for number in [id_step, time_step, micros, request_bytes, result_bytes] {
            // The sign goes to the lowest bit, so that a small step back is short too.
            let mut rest = ((number << 1) ^ (number >> 63)).cast_unsigned();
            while rest >= MORE.into() {
                self.bytes.push(rest as u8 | MORE);
                rest >>= 7;
            }
            self.bytes.push(rest as u8);
        }
    }
}

/// Each call with its id, in rising order. Damaged bytes end the list.
pub fn unpack(first_id: i64, mut bytes: &[u8]) -> impl Iterator<Item = (i64, Measures)> {
    let (mut id, mut time) = (first_id, 0_i64);
    std::iter::from_fn(move || {
        let mut next = || take_number(&mut bytes);
        (id, time) = (id.wrapping_add(next()?), time.wrapping_add(next()?));
        Some((id, Measures { time, micros: next()?, request_bytes: next()?, result_bytes: next()? }))
    })
}

fn take_number(bytes: &mut &[u8]) -> Option<i64> {
    let mut folded = 0_u64;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        folded |= u64::from(byte & !MORE) << shift;
        if byte < MORE {
            return Some((folded >> 1).cast_signed() ^ -(folded & 1).cast_signed());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_numbers_come_back_and_damage_only_ends_the_list() {
        let numbers = [0, 63, 64, -1, -65, 1_800_000_000_000, i64::MAX, i64::MIN];
        let calls = numbers.map(|n| Measures { time: n, micros: n, request_bytes: n, result_bytes: n });
        let mut packer = Packer::default();
        calls.iter().for_each(|call| packer.push(2, *call));
        assert!(unpack(5, &packer.bytes).eq((7..).step_by(2).zip(calls)));
        assert_eq!(unpack(5, &packer.bytes[..packer.bytes.len() - 1]).count(), calls.len() - 1);
        assert_eq!(unpack(5, &[0xff; 100]).count(), 0);
    }
}
