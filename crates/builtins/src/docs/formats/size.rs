//! How many WordPiece tokens a text will take, estimated without a tokenizer.

/// Sizes are counted in this many parts of a token.
pub const TOKEN: usize = 32;

#[derive(Clone, Copy)]
enum Kind {
    Space,
    Vowel,
    Consonant,
    Capital,
    Digit,
    Sign,
    /// The first byte of an accented, Greek, Cyrillic or Arabic letter.
    Foreign,
    /// The first byte of a Chinese character, or of anything else as long.
    Wide,
    /// Any later byte of a character.
    Rest,
}

/// What a byte adds, by the kind of the byte before it (rows) and its own (columns). Pairs tell words from hashes.
/// Fitted by least squares to 7% more than all-MiniLM-L6-v2's tokenizer counts, on English, Chinese, logs and code.
/// No character is free, which bounds a chunk's bytes too.
const COSTS: [[u8; 9]; 9] = [
    [1, 24, 24, 24, 38, 32, 32, 32, 0], // Space
    [1, 1, 3, 48, 48, 32, 32, 32, 0],   // Vowel
    [1, 1, 9, 48, 48, 32, 32, 32, 0],   // Consonant
    [1, 1, 5, 13, 48, 32, 32, 32, 0],   // Capital
    [1, 48, 13, 13, 9, 32, 32, 32, 0],  // Digit
    [1, 24, 24, 24, 38, 32, 32, 32, 0], // Sign
    [1, 24, 24, 24, 38, 32, 32, 32, 0], // Foreign
    [1, 24, 24, 24, 38, 32, 32, 32, 0], // Wide
    [1, 24, 24, 24, 38, 32, 32, 32, 0], // Rest
];

const KINDS: [Kind; 256] = {
    let (mut kinds, mut byte) = ([Kind::Space; 256], 0);
    while byte < kinds.len() {
        kinds[byte] = match byte as u8 {
            0..=b' ' => Kind::Space,
            b'a' | b'e' | b'i' | b'o' | b'u' | b'y' => Kind::Vowel,
            b'a'..=b'z' => Kind::Consonant,
            b'A'..=b'Z' => Kind::Capital,
            b'0'..=b'9' => Kind::Digit,
            0x80..0xC0 => Kind::Rest,
            0xC0..0xE0 => Kind::Foreign,
            0xE0.. => Kind::Wide,
            _ => Kind::Sign,
        };
        byte += 1;
    }
    kinds
};

pub fn of(text: &str) -> usize {
    costs(text).sum()
}

/// The length of the longest beginning that is no larger than `size`. It ends with a whole character, since only the
/// first byte of one costs anything.
pub fn reach(text: &str, size: usize) -> usize {
    let mut total = 0;
    let excess = costs(text).position(|cost| {
        total += cost;
        total > size
    });
    excess.unwrap_or(text.len())
}

fn costs(text: &str) -> impl Iterator<Item = usize> {
    let mut before = Kind::Space;
    text.bytes().map(move |byte| {
        let kind = KINDS[usize::from(byte)];
        usize::from(COSTS[std::mem::replace(&mut before, kind) as usize][kind as usize])
    })
}
