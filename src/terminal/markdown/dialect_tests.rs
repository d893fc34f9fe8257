//! Markdown as models write it.

use super::render;

/// Bold is between `<` and `>`, and italics between `{` and `>`.
fn shown(markdown: &str) -> String {
    let lines: Vec<_> = render(markdown, 1000).iter().map(|line| line.render(true)).collect();
    lines.join("\n").replace("\x1b[0;1m", "<").replace("\x1b[0;3m", "{").replace("\x1b[0m", ">")
}

#[test]
fn paths_and_commands_keep_their_characters() {
    let texts = [
        "src/pkg/__init__.py",
        "__init__ and _private_",
        r"C:\logs\*.txt",
        r"\\nas\backup",
        "rm *.log *.tmp",
        "rm a/*.log b/*.tmp, *.c,*.h",
        "src/**/*.rs and lib/**/*.rs",
        r"find -name '*core*' -exec rm {} \;",
        "2*3*4 and 2**3**4",
        "cp ~/a b~ in 1~2 or 3~4 s",
        "make \\\nall",
    ];
    for text in texts.into_iter().chain([&*texts.join(" ")]) {
        assert_eq!(shown(text), text);
    }
}

#[test]
fn emphasis_is_still_shown_and_needs_no_spaces_in_chinese() {
    for (markdown, expected) in [
        ("**注意：**这是中文", "<注意：>这是中文"),
        ("这是**“重点”**内容，**甲**、**乙**。", "这是<“重点”>内容，<甲>、<乙>。"),
        ("a *b c*. **/etc/hosts**, **A**/**B**", "a {b c>. </etc/hosts>, <A>/<B>"),
        ("`：**这`", "\x1b[0;36m：**这>"),
    ] {
        assert_eq!(shown(markdown), expected);
    }
}
