//! The commands that need no question: plain lists of words that start with an allowed prefix.

pub struct AllowList(Vec<Vec<String>>);

impl AllowList {
    pub fn new(prefixes: &[String]) -> Result<Self, String> {
        let read = |prefix: &String| {
            plain_words(prefix)
                .ok_or_else(|| format!("has {prefix:?} under `allow`, which takes plain words such as \"git status\""))
        };
        prefixes.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    /// The words of a command that the list covers.
    pub fn covering(&self, line: &str) -> Option<Vec<String>> {
        plain_words(line).filter(|words| self.strip_prefix(words).is_some())
    }

    /// The words after the longest prefix that covers them: those that the caller, not the config, has chosen.
    pub fn strip_prefix<'a>(&self, words: &'a [String]) -> Option<&'a [String]> {
        let remainders = self.0.iter().filter_map(|prefix| words.strip_prefix(prefix.as_slice()));
        remainders.min_by_key(|remainder| remainder.len())
    }
}

/// The words of a line in which a shell would do nothing but split and unquote. Any character that could mean more
/// rules a line out even between quotes, so that being right does not hang on reading quotes as the shell does.
fn plain_words(line: &str) -> Option<Vec<String>> {
    let line = line.trim_matches([' ', '\n']);
    let is_plain = |(before, character): (char, char)| match character {
        // As in `HEAD~2`. Elsewhere it stands for the home folder.
        '~' => before.is_alphanumeric(),
        _ => character.is_alphanumeric() || " '\"-_./:=@%+,^".contains(character),
    };
    let mut characters = std::iter::once(' ').chain(line.chars()).zip(line.chars());
    characters.all(is_plain).then(|| shlex::split(line)).flatten().filter(|words| !words.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covering(line: &str) -> Option<Vec<String>> {
        AllowList::new(&["git log".into(), "ls".into()]).unwrap().covering(line)
    }

    #[test]
    fn a_prefix_covers_plain_words_after_it() {
        assert_eq!(
            covering(" git  log HEAD~2 --author='张 三'\n").unwrap(),
            ["git", "log", "HEAD~2", "--author=张 三"]
        );
        assert_eq!(covering("ls").unwrap(), ["ls"]);
        for other in ["git", "git logs", "git -c x=y log", "lsof", "X=1 ls", "/bin/ls", "'ls -l'", ""] {
            assert_eq!(covering(other), None, "{other}");
        }
    }

    #[test]
    fn nothing_that_a_shell_would_act_on_is_covered() {
        let endings =
            "; x|&& x|& x|\nx|\rx|> x|< x|$(x)|`x`|<(x)|$X|*|?|[a]|{a,b}|~|a=~|#x|\\x|!x|'x|\"$(x)\"|\u{202e}x|\tx";
        for ending in endings.split('|').chain(["| x"]) {
            assert_eq!(covering(&format!("ls {ending}")), None, "{ending}");
        }
    }

    #[test]
    fn a_prefix_that_is_not_plain_words_is_an_error() {
        for prefix in ["", " ", "git *", "ls; ls"] {
            assert!(AllowList::new(&[prefix.into()]).is_err(), "{prefix}");
        }
    }
}
