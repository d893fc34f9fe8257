//! The lines of a page joined into the paragraphs that they were wrapped from.

use std::collections::HashSet;

use super::glyphs::{Line, Page, is_unspaced};

/// Between the lines of one paragraph, in heights of its font.
const WIDEST_SPACING: f64 = 2.6;

/// The words of a document, less the first of each line, which may be the half of one.
pub fn words(pages: &[Page]) -> HashSet<&str> {
    let lines = pages.iter().flat_map(|page| &page.lines);
    lines.flat_map(|line| line.text.split(|c: char| !c.is_alphabetic()).skip(1)).collect()
}

pub fn text(lines: &[Line], words: &HashSet<&str>) -> String {
    let spacing = usual_spacing(lines);
    let mut text = lines.first().map_or("", |line| line.text.trim()).to_owned();
    for (index, pair) in lines.windows(2).enumerate() {
        let [above, line] = pair else { continue };
        let next = line.text.trim();
        let (step, is_same_font) = (descent(above, line), (above.size / line.size - 1.0).abs() < 0.12);
        let is_wrapped = is_wrapped(above, line, &lines[index.saturating_sub(1)]);
        // An unfinished sentence goes on where lines are further apart than usual, and at the head of the next column.
        let goes_on = is_wrapped
            && !text.ends_with(['.', '!', '?', ':', '。', '！', '？', '：'])
            && step < WIDEST_SPACING
            && (next.starts_with(char::is_lowercase) || next.starts_with(is_unspaced) || text.ends_with(is_unspaced));
        if !(is_same_font && (goes_on || (0.0..spacing * 1.2).contains(&step))) {
            text.push_str("\n\n");
        } else if !is_wrapped {
            text.push('\n');
        } else if is_hyphenated(&text, next, words) {
            text.pop();
        } else if !(text.ends_with(is_unspaced) || next.starts_with(is_unspaced) || ends_with_hyphen(&text)) {
            text.push(' ');
        }
        text.push_str(next);
    }
    text
}

/// How far a line is below another, in heights of its font.
fn descent(above: &Line, line: &Line) -> f64 {
    (line.start - above.start).cross(above.direction) / line.size
}

/// Among the smaller steps from line to line, since the larger ones are between paragraphs.
fn usual_spacing(lines: &[Line]) -> f64 {
    let steps = lines.iter().zip(lines.iter().skip(1)).map(|(above, line)| descent(above, line));
    let mut steps: Vec<_> = steps.filter(|step| (0.9..WIDEST_SPACING).contains(step)).collect();
    steps.sort_by(f64::total_cmp);
    steps.get(steps.len() / 3).map_or(1.4, |step| step.max(1.2))
}

/// Whether `above` ended only because the first word of `line` had no room. Its neighbours show where the margin is.
fn is_wrapped(above: &Line, line: &Line, before: &Line) -> bool {
    let beyond = |other: &Line| above.direction.dot(other.end - above.end);
    let is_same_column = descent(above, line) > 0.0;
    let room = beyond(before).max(if is_same_column { beyond(line) } else { 0.0 }) / above.size;
    let word = line.text.chars().take_while(|c| *c != ' ' && !is_unspaced(*c)).count();
    let is_long = above.start.distance(above.end) > 12.0 * above.size;
    // The longest line of a listing looks full too, but there are seldom words on both sides of its end.
    let is_prose = line.text.starts_with(|c: char| c.is_alphabetic() || is_unspaced(c) || c == '(')
        || above.text.trim_end().ends_with(|c: char| c.is_alphabetic() || is_unspaced(c) || c == ',');
    let is_entry = above.is_row || line.is_row || starts_item(&line.text);
    is_long && room < 0.6 * word as f64 + 2.0 && is_prose && !is_entry
}

fn starts_item(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    match line.len() - rest.len() {
        0 => line.starts_with(['•', '●', '◦', '▪', '■']) || line.starts_with("- "),
        1 | 2 => [". ", ") ", "、"].iter().any(|mark| rest.starts_with(mark)),
        _ => false,
    }
}

fn ends_with_hyphen(text: &str) -> bool {
    text.strip_suffix(['-', '‐']).is_some_and(|rest| rest.ends_with(char::is_alphanumeric))
}

/// Whether a last hyphen is only there to break a word. The rest of the document tells `exam-ple` from `read-only`.
fn is_hyphenated(text: &str, next: &str, words: &HashSet<&str>) -> bool {
    let Some(rest) = text.strip_suffix(['-', '‐']) else { return text.ends_with('\u{ad}') };
    let is_border = |c: char| !c.is_alphabetic();
    let (head, tail) = (rest.rsplit(is_border).next().unwrap_or(rest), next.split(is_border).next().unwrap_or(next));
    let is_one_word = words.contains(format!("{head}{tail}").as_str()) || !words.contains(tail);
    head.ends_with(char::is_lowercase) && tail.starts_with(char::is_lowercase) && is_one_word
}
