use secrecy::ExposeSecret;

use super::*;

/// Takes `NAME=VALUE` words, with `--` before a flag and `.` before a key of the config. Gives `URL KEY MODEL`.
fn chosen(words: &str) -> String {
    let long = |name: &str| {
        name.replace("MK", "MINIMAX_API_KEY")
            .replace("OK", "OPENAI_API_KEY")
            .replace("MU", "MINIMAX_BASE_URL")
            .replace("OU", "OPENAI_BASE_URL")
    };
    let get = |name: &str| {
        words
            .split(' ')
            .filter_map(|word| word.split_once('='))
            .find(|(own, _)| long(own) == name)
            .map(|(_, value)| value.to_owned())
    };
    let choices = |lead: &str| Choices {
        model: get(&format!("{lead}model")),
        base_url: get(&format!("{lead}url")),
        api_key: get(&format!("{lead}key")),
    };
    match Endpoint::choose(&choices("--"), &choices("."), &get) {
        Ok(found) => {
            let key = found.key.as_ref().map_or("-", |key| key.expose_secret());
            format!("{} {key} {}", found.shown(), found.model.as_deref().unwrap_or("-"))
        }
        Err(cause) => cause.lines().next().unwrap().into(),
    }
}

#[test]
fn a_key_goes_with_its_own_url_or_with_one_that_has_no_key() {
    for (words, expected) in [
        ("", "no model is set up"),
        ("MK=m", "https://api.minimax.io/v1 m MiniMax-M3"),
        ("MK= OK=o", "https://api.openai.com/v1 o -"),
        ("MK=m OK=o OU=http://o/v1", "https://api.minimax.io/v1 m MiniMax-M3"),
        ("MK=m OK=o MU=http://m/v1/ OU=http://o", "http://m/v1 m MiniMax-M3"),
        ("MK=m OU=http://o/v1/chat/completions", "http://o/v1 m -"),
        ("MK=m OU=https://api.minimaxi.com/v1", "https://api.minimaxi.com/v1 m MiniMax-M3"),
        ("MK=m OU=https://api.openai.com/v1", "https://api.minimax.io/v1 m MiniMax-M3"),
        ("OK=o MU=http://m", "http://m o MiniMax-M3"),
        ("OK=o MU=https://api.minimax.io/v1", "MINIMAX_BASE_URL is set, but only OPENAI_API_KEY"),
        ("OK=o OU=https://api.minimax.io/v1", "https://api.minimax.io/v1 o MiniMax-M3"),
        ("OU=http://localhost:1 MCP_CORE_HUB_MODEL=x", "http://localhost:1 - x"),
        ("OU=localhost:1", "OPENAI_BASE_URL must be a URL that starts with http:// or https://"),
    ] {
        assert_eq!(chosen(words), expected, "{words}");
    }
}

#[test]
fn a_named_url_gets_only_the_key_that_belongs_to_its_host() {
    for (words, expected) in [
        (".url=https://api.openai.com/v1 MK=m OK=o", "https://api.openai.com/v1 o -"),
        (".url=https://api.minimaxi.com/v1 MK=m OK=o", "https://api.minimaxi.com/v1 m MiniMax-M3"),
        (".url=https://api.minimaxi.com/v1 MK=m OU=http://localhost:1", "https://api.minimaxi.com/v1 m MiniMax-M3"),
        (".url=https://api.openai.com/v1 MK=m", "there is no key for api.openai.com"),
        (".url=https://api.openai.com/v1 OK=o OU=https://api.deepseek.com", "there is no key for api.openai.com"),
        (".url=https://api.deepseek.com MK=m OK=o DEEPSEEK_API_KEY=d", "https://api.deepseek.com d -"),
        (".url=https://api.minimax.io.example.com MK=m OK=o", "https://api.minimax.io.example.com - -"),
        (".url=http://o:1/v2 MK=m OK=o OU=http://o:1/v1", "http://o:1/v2 o -"),
        (".url=http://o:2 OK=o OU=http://o:1", "http://o:2 - -"),
        (".url=http://u:secret@c?key=secret .key=c .model=a MK=m MCP_CORE_HUB_MODEL=x", "http://c c a"),
        ("--url=http://f --model=b .url=http://c .key=c .model=a", "http://f - b"),
        ("--url=http://f --key=f .key=c", "http://f f -"),
    ] {
        assert_eq!(chosen(words), expected, "{words}");
    }
}

#[test]
fn a_key_without_a_url_is_never_tried_at_a_guess() {
    for (words, expected) in [
        (".key=c MK=m", "a key is given, but not whose it is"),
        (".key=c .model=gpt-5 MK=m MU=https://api.minimax.io/v1", "https://api.openai.com/v1 c gpt-5"),
        (".key=c .model=MiniMax-M2.7", "https://api.minimax.io/v1 c MiniMax-M2.7"),
        (".key=o MK=m OK=o", "https://api.openai.com/v1 o -"),
        (".key=c OU=http://o", "http://o c -"),
        (".key=c OK=o OU=http://o", "a key is given, but not whose it is"),
        (".key=c .model=gpt-5 OK=o OU=http://o", "http://o c gpt-5"),
        (".key=c .model=deepseek-chat OK=o OU=http://o", "https://api.deepseek.com/v1 c deepseek-chat"),
        (".key=c .model=gpt-5 --url=https://api.minimax.io/v1", "there is no key for api.minimax.io"),
    ] {
        assert_eq!(chosen(words), expected, "{words}");
    }
}
