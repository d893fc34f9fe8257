//! Recognizes from its token count that Ollama has truncated a prompt. Ollama reports no error: it drops the oldest
//! messages, and then the tokens after the first few, and counts only what is left as `prompt_tokens`.

/// The smallest context window that Ollama has had as its default.
pub const MIN_WINDOW_TOKENS: usize = 2048;
/// No ordinary text has more bytes per token.
const MAX_BYTES_PER_TOKEN: usize = 8;

/// Returns the context window, if `reported_tokens` shows that a prompt of `prompt_bytes` was truncated to fit it.
/// `known_window` is the one that Ollama reports. Without it, the windows tried are the powers of two.
pub fn detect_truncation(prompt_bytes: usize, reported_tokens: usize, known_window: Option<usize>) -> Option<usize> {
    // English has about 4 bytes per token.
    let is_undercounted = prompt_bytes * 2 > reported_tokens * 9;
    // Earlier versions fill the window. Current ones keep 4 or 5 tokens and half of the rest: 2,050 or 2,051 of 4,096.
    let fills_window = |window: usize| (window.saturating_sub(1)..=window).contains(&reported_tokens);
    let fills_half = |window: usize| is_undercounted && (window / 2 + 2..=window / 2 + 3).contains(&reported_tokens);
    match known_window {
        Some(window) => {
            let has_dropped_messages =
                prompt_bytes > window * 3 && prompt_bytes > reported_tokens * MAX_BYTES_PER_TOKEN;
            (fills_window(window) || fills_half(window) || has_dropped_messages).then_some(window)
        }
        None => {
            let mut windows = (0..8).map(|exponent| MIN_WINDOW_TOKENS << exponent);
            windows.find(|&window| (is_undercounted && fills_window(window)) || fills_half(window))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_count_that_truncation_explains_is_reported() {
        for (prompt_bytes, reported_tokens, known_window, expected) in [
            (60_000, 4096, None, Some(4096)),
            (60_000, 2050, None, Some(4096)),
            (60_000, 2048, None, Some(2048)),
            (13_000, 4096, Some(4096), Some(4096)),
            (60_000, 3003, Some(6000), Some(6000)),
            (60_000, 900, Some(4096), Some(4096)),
            // These are whole. Some providers count only the tokens that were not cached.
            (16_000, 4096, None, None),
            (8200, 2050, Some(4096), None),
            (15_000, 3700, Some(4096), None),
            (60_000, 900, None, None),
        ] {
            assert_eq!(detect_truncation(prompt_bytes, reported_tokens, known_window), expected, "{reported_tokens}");
        }
    }
}
