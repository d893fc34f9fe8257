//! Applies SentencePiece's table of replacements, which makes full-width letters plain, among much else.

use base64::{Engine, prelude::BASE64_STANDARD};

pub struct CharMap {
    /// A double-array trie of what to replace, as the darts-clone library lays it out.
    nodes: Vec<u32>,
    /// The replacements, each ended by a zero.
    replacements: String,
}

impl CharMap {
    /// The bytes are the trie's length, the trie, and the replacements.
    pub fn decode(base64: &str) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(base64).ok()?;
        let (length, rest) = bytes.split_first_chunk()?;
        let (trie, replacements) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        let nodes = trie.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        Some(Self { nodes, replacements: String::from_utf8(replacements.to_vec()).ok()? })
    }

    pub fn apply<'a>(&'a self, mut text: &'a str) -> String {
        let mut out = String::with_capacity(text.len());
        while let Some(first) = text.chars().next() {
            let (replacement, rest) = self.replace_start(text).unwrap_or_else(|| text.split_at(first.len_utf8()));
            out.push_str(replacement);
            text = rest;
        }
        out
    }

    /// The replacement for the longest start of `text` that has one, and the text after it.
    fn replace_start<'a>(&'a self, text: &'a str) -> Option<(&'a str, &'a str)> {
        const IS_VALUE: u32 = 1 << 31;
        const ENDS_KEY: u32 = 1 << 8;
        let children = |node: u32| ((node >> 10) << ((node & (1 << 9)) >> 6)) as usize;
        let (mut at, mut longest) = (children(*self.nodes.first()?), None);
        for (index, byte) in text.bytes().enumerate().take_while(|&(_, byte)| byte != 0) {
            at ^= usize::from(byte);
            let Some(&node) = self.nodes.get(at).filter(|&node| node & (IS_VALUE | 0xFF) == u32::from(byte)) else {
                break;
            };
            at ^= children(node);
            if node & ENDS_KEY != 0 {
                longest = Some((self.nodes.get(at)? & !IS_VALUE, index + 1));
            }
        }
        let (start, length) = longest?;
        Some((self.replacements.get(start as usize..)?.split('\0').next()?, text.get(length..)?))
    }
}
