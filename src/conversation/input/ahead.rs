//! What is typed or pasted while no editor takes it, kept for the next prompt.

const ESCAPE: char = '\x1b';
const CTRL_U: char = '\x15';

#[derive(Default)]
pub struct TypedAhead {
    keys: Vec<u8>,
    needs_a_look: bool,
}

impl TypedAhead {
    pub fn push(&mut self, keys: &[u8]) {
        self.keys.extend(keys);
    }

    /// Keeps what is there from being sent unseen: it may have been meant for a question, or been thought better of.
    pub fn hold(&mut self) {
        self.needs_a_look |= !self.keys.is_empty();
    }

    /// The one line that was typed and entered, if that is all there is.
    pub fn entered_line(&self) -> Option<String> {
        let text = self.text();
        let line = text.trim_end_matches('\n');
        (!self.needs_a_look && line.len() < text.len() && !line.is_empty() && !line.contains('\n')).then(|| line.into())
    }

    pub fn text(&self) -> String {
        let typed = with_newlines(&String::from_utf8_lossy(&self.keys));
        let (mut keys, mut text) = (typed.chars().peekable(), String::new());
        while let Some(key) = keys.next() {
            match key {
                // An arrow key, or the bracket of a paste.
                ESCAPE if keys.next_if(|next| matches!(next, '[' | 'O')).is_some() => {
                    keys.find(|last| ('@'..='~').contains(last));
                }
                '\x7f' | '\x08' => drop(text.pop()),
                CTRL_U => text.truncate(text.rfind('\n').map_or(0, |end| end + 1)),
                _ if key.is_control() && !matches!(key, '\n' | '\t') => {}
                _ => text.push(key),
            }
        }
        text.trim_start_matches('\n').into()
    }
}

/// A terminal sends the end of a line in any of three ways.
pub fn with_newlines(keys: &str) -> String {
    keys.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_entered_line_is_sent_and_anything_else_waits_in_the_editor() {
        for (keys, text, is_sent) in [
            ("no\x15你好吗\x7f\x1b[D\r", "你好\n", true),
            ("half", "half", false),
            ("\r", "", false),
            ("\x1b[200~a\r\n\tb\r\x1b[201~", "a\n\tb\n", false),
        ] {
            let mut ahead = TypedAhead::default();
            keys.bytes().for_each(|byte| ahead.push(&[byte]));
            assert_eq!((&*ahead.text(), ahead.entered_line().is_some()), (text, is_sent));
            ahead.hold();
            assert_eq!(ahead.entered_line(), None);
        }
    }
}
