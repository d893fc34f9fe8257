//! The words in which a person is asked, in a terminal or by their client.

use super::{Kind, Request};

/// A subject beyond this may have scrolled out of sight, so its size is stated and its start repeated.
const LONG_SUBJECT: usize = 240;
const REPEATED_START: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    English,
    Chinese,
}

impl Language {
    /// On macOS and Windows the system's setting says nothing of a terminal's variables, so both are looked at.
    pub fn of_locale() -> Self {
        let variables = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().filter_map(|name| std::env::var(name).ok());
        let mut locales = variables.filter(|value| !value.is_empty()).take(1).chain(sys_locale::get_locale());
        if locales.any(|locale| locale.starts_with("zh")) { Self::Chinese } else { Self::English }
    }

    pub fn pick<T>(self, english: T, chinese: T) -> T {
        if self == Self::Chinese { chinese } else { english }
    }
}

impl Request {
    /// The warning, with the whole subject. Each further line of it is marked, so that none can pass for ours.
    pub fn warning(&self, language: Language) -> String {
        let (subject, tool) = (shown(&self.proposal.subject).replace('\n', "\n  | "), shown(&self.tool));
        let attempt = match self.proposal.kind {
            Kind::Command => language.pick("run a command", "执行敏感命令").into(),
            Kind::File => language.pick("read a file", "读取敏感文件").into(),
            Kind::Call => format!("{} {tool}", language.pick("call", "调用工具")),
        };
        format!(
            "{}{attempt}: {subject}",
            language.pick("[⚠️ Approval needed] An agent wants to ", "[⚠️ 拦截报警] Agent 试图")
        )
    }

    /// What follows the warning: a line for each further fact.
    pub fn details(&self, language: Language) -> String {
        let subject = &self.proposal.subject;
        let (lines, characters) = (subject.split('\n').count(), subject.chars().count());
        let size = language
            .pick(format!("{characters} characters on {lines} line(s)"), format!("{lines} 行，{characters} 个字符"));
        let is_long = lines > 1 || shown(subject).len() > LONG_SUBJECT;
        let words =
            subject.split([' ', '\n']).filter(|word| !word.is_empty()).flat_map(|word| word.chars().chain([' ']));
        let facts = [
            (language.pick("Length", "长度"), is_long.then_some(size)),
            (language.pick("Starts", "开头"), is_long.then(|| words.take(REPEATED_START).chain(['…']).collect())),
            (language.pick("Folder", "目录"), self.proposal.folder.clone()),
            (language.pick("With", "参数"), self.proposal.options.clone()),
            (language.pick("From", "来自"), Some(self.caller.clone())),
        ];
        let line =
            |(label, value): (&str, Option<String>)| Some(format!("\n  {label}: {}", shown(&value?).replace('\n', "")));
        facts.into_iter().filter_map(line).collect()
    }

    pub fn question(&self, language: Language) -> &'static str {
        match self.proposal.kind {
            Kind::Command => language.pick("Run this command?", "允许执行该命令吗?"),
            Kind::File => language.pick("Read this file?", "允许读取该文件吗?"),
            Kind::Call => language.pick("Make this call?", "允许该调用吗?"),
        }
    }
}

/// Text in which nothing hides: whatever is invisible, or steers a terminal or the direction of writing, is escaped.
/// A line break is both escaped and kept.
pub fn shown(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\\' | '\'' | '"' => shown.push(character),
            '\n' => shown.push_str("\\n\n"),
            // Letters to Unicode, but blanks on a screen.
            '\u{115f}' | '\u{1160}' | '\u{2800}' | '\u{3164}' | '\u{ffa0}' => shown.extend(character.escape_unicode()),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_hides_in_shown_text() {
        assert_eq!(super::shown(r#"grep '中文' "a\b" é"#), r#"grep '中文' "a\b" é"#);
        assert_eq!(
            super::shown("a\r\x1b[2K\x08\u{9b}\u{202e}\u{200b}\u{a0}\u{2028}\u{e0041}\u{3164}\t\nb"),
            r"a\r\u{1b}[2K\u{8}\u{9b}\u{202e}\u{200b}\u{a0}\u{2028}\u{e0041}\u{3164}\t\n".to_owned() + "\nb"
        );
    }
}
