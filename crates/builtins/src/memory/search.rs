//! Ranks variables by the words of a query that they hold. Rare words count for more, and so do words in the key.

use rust_stemmers::{Algorithm, Stemmer};
use toolbay_search::is_unspaced;

/// One bit of a mask stands for each.
const MAX_TERMS: usize = u32::BITS as usize;
/// A term of fewer letters would be found inside too many other words, so it must start one.
const SHORT_TERM: usize = 4;
const KEY_WEIGHT: f64 = 1.5;

pub struct Search {
    terms: Vec<String>,
    /// The whole query, which counts as one more term if it is found as it stands.
    phrase: String,
    candidates: Vec<Candidate>,
}

struct Candidate {
    key: String,
    in_key: u32,
    anywhere: u32,
    has_phrase: bool,
}

impl Search {
    /// Gives nothing for a blank query.
    pub fn new(query: &str) -> Option<Self> {
        let phrase = query.trim().to_lowercase();
        let mut terms = Vec::new();
        let split_query = split_camel_case(query).to_lowercase();
        for term in terms_of(&phrase).chain(terms_of(&split_query)) {
            if terms.len() == MAX_TERMS {
                break;
            }
            if !terms.contains(&term) {
                terms.push(term);
            }
        }
        if terms.is_empty() {
            terms.push(phrase.chars().take(100).collect());
        }
        (!phrase.is_empty()).then_some(Self { terms, phrase, candidates: Vec::new() })
    }

    /// A wider search, if the query has characters that may be words by themselves, as 猫 is in 猫的名字.
    pub fn by_single_characters(&self) -> Option<Self> {
        let spaced: String =
            self.phrase.chars().filter(|character| is_unspaced(*character)).flat_map(|one| [one, ' ']).collect();
        Self::new(&spaced)
    }

    /// Texts of which a match holds at least one, apart from the case of ASCII letters. None, if that cannot be said.
    pub fn clues(&self) -> Vec<String> {
        let has_other_case = |character: char| !character.is_ascii() && character.is_lowercase();
        if self.phrase.contains(has_other_case) { Vec::new() } else { self.terms.clone() }
    }

    pub fn consider(&mut self, key: String, value: &str) {
        let (lower_key, lower_value) = (key.to_lowercase(), value.to_lowercase());
        let in_key = self.mask(&key, &lower_key);
        let anywhere = in_key | self.mask(value, &lower_value);
        if anywhere != 0 {
            let has_phrase = lower_key.contains(&self.phrase) || lower_value.contains(&self.phrase);
            self.candidates.push(Candidate { key, in_key, anywhere, has_phrase });
        }
    }

    /// The keys of the best matches, and how many matches there are.
    pub fn best(self, limit: usize) -> (Vec<String>, usize) {
        let total = self.candidates.len();
        let rarity = |bit: usize| {
            let holders = self.candidates.iter().filter(|candidate| candidate.anywhere >> bit & 1 == 1).count();
            (total as f64 / holders.max(1) as f64).ln_1p()
        };
        let rarities: Vec<_> = (0..self.terms.len()).map(rarity).collect();
        let sum = |mask: u32| -> f64 {
            rarities.iter().enumerate().filter(|(bit, _)| mask >> bit & 1 == 1).map(|(_, rarity)| rarity).sum()
        };
        let score = |one: &Candidate| {
            sum(one.anywhere) + sum(one.in_key) * (KEY_WEIGHT - 1.0) + f64::from(u8::from(one.has_phrase))
        };
        let mut scored: Vec<_> =
            self.candidates.into_iter().map(|candidate| (score(&candidate), candidate.key)).collect();
        // Of equals, the shortest key is the nearest to the query.
        let order = |a: &(f64, String), b: &(f64, String)| {
            b.0.total_cmp(&a.0).then_with(|| (a.1.len(), &a.1).cmp(&(b.1.len(), &b.1)))
        };
        if total > limit {
            scored.select_nth_unstable_by(limit, order);
            scored.truncate(limit);
        }
        scored.sort_by(order);
        (scored.into_iter().map(|(_, key)| key).collect(), total)
    }

    fn mask(&self, text: &str, lowercase: &str) -> u32 {
        let is_found =
            |term: &str| lowercase.contains(term) && (holds(lowercase, term) || starts_camel_case_word(text, term));
        self.terms.iter().enumerate().filter(|(_, term)| is_found(term)).map(|(bit, _)| 1 << bit).sum()
    }
}

/// The byte offset of each word but the first in names such as `stripeApiKey` and `AWSKeyID`.
fn find_camel_case_boundaries(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    (1..bytes.len()).filter(move |&index| {
        let follows_acronym =
            bytes[index - 1].is_ascii_uppercase() && bytes.get(index + 1).is_some_and(u8::is_ascii_lowercase);
        bytes[index].is_ascii_uppercase() && (bytes[index - 1].is_ascii_lowercase() || follows_acronym)
    })
}

fn starts_camel_case_word(text: &str, term: &str) -> bool {
    let mut prefixes = find_camel_case_boundaries(text).filter_map(|start| text.get(start..start + term.len()));
    prefixes.any(|prefix| prefix.eq_ignore_ascii_case(term))
}

fn split_camel_case(text: &str) -> String {
    let mut start = 0;
    let ends = find_camel_case_boundaries(text).chain([text.len()]);
    ends.map(|end| &text[std::mem::replace(&mut start, end)..end]).collect::<Vec<_>>().join(" ")
}

fn holds(text: &str, term: &str) -> bool {
    let is_letter = |character: char| character.is_ascii_alphabetic();
    let may_be_inside = term.len() >= SHORT_TERM || !term.starts_with(is_letter);
    text.match_indices(term).any(|(start, _)| may_be_inside || !text[..start].ends_with(is_letter))
}

/// The words of a text, without their English endings. Where words have no spaces between them, each pair of characters.
fn terms_of(text: &str) -> impl Iterator<Item = String> {
    let stemmer = Stemmer::create(Algorithm::English);
    text.split(|character: char| !character.is_alphanumeric()).flat_map(move |word| {
        let characters: Vec<_> = word.chars().collect();
        let runs = characters.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b));
        let terms = runs.flat_map(|run| match run {
            [first, _, ..] if is_unspaced(*first) => run.windows(2).map(String::from_iter).collect(),
            _ => vec![without_ending(&String::from_iter(run), &stemmer)],
        });
        terms.collect::<Vec<_>>()
    })
}

/// What a word shares with its stem: "policies" gives "polici", but "policy" must be found by it too.
fn without_ending(word: &str, stemmer: &Stemmer) -> String {
    let stem = stemmer.stem(word);
    let stem = if stem.len() > SHORT_TERM { stem.strip_suffix('i').unwrap_or(&stem) } else { &stem };
    let shared: String =
        word.chars().zip(stem.chars()).take_while(|(a, b)| a == b).map(|(character, _)| character).collect();
    if shared.len() < 3 { word.into() } else { shared }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VARIABLES: [(&str, &str); 7] = [
        ("db.host", "生产数据库的地址是10.0.0.5"),
        ("dbPassword.location", "in the vault"),
        ("deploy.policy", "the team deploys on Fridays"),
        ("incident.41", "ERR_AUTH-42 in the proxy"),
        ("incident.42", "连接Redis超时，错误码ERR_CONN-42"),
        ("用户.偏好", "the CAFÉ 🚀"),
        ("feedback", "the end"),
    ];

    fn found(query: &str) -> Vec<String> {
        let mut search = Search::new(query).unwrap();
        VARIABLES.into_iter().for_each(|(key, value)| search.consider(key.into(), value));
        search.best(5).0
    }

    #[test]
    fn the_variable_that_was_meant_comes_first() {
        for (query, key) in [
            ("超时", "incident.42"),
            ("redis", "incident.42"),
            ("Redis连不上", "incident.42"),
            ("ERR_CONN-42", "incident.42"),
            ("数据库地址在哪里", "db.host"),
            ("库", "db.host"),
            ("偏好", "用户.偏好"),
            ("where is the password", "dbPassword.location"),
            ("the policies for deploying", "deploy.policy"),
            ("café", "用户.偏好"),
            ("🚀", "用户.偏好"),
        ] {
            assert_eq!(found(query)[0], key, "{query}");
        }
    }

    #[test]
    fn a_short_word_is_not_found_inside_another() {
        assert_eq!(found("db"), ["db.host", "dbPassword.location"]);
        assert_eq!(found("%"), [""; 0]);
    }
}
