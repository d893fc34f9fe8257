//! Rewrites each client's variables as ours, keeps literal text literal, and names the variables that a server is given.

use std::{fs, path::Path};

use serde_json::Value;

use super::{
    Client,
    entry::Translation,
    program::{suggested_name, words_of},
};
use crate::{
    ExpandError, escape,
    expand::{is_placeholder, is_variable_name},
    file::decode,
    variables_in,
};

const EXPANDED_KEYS: [&str; 9] =
    ["command", "args", "env", "cwd", "url", "headers", "oauth", "envFile", "bearer_token"];
/// A `${…}` under these is never meant literally, even if the client sends it so.
const HTTP_KEYS: [&str; 3] = ["url", "headers", "bearer_token"];

impl Translation<'_> {
    pub(super) fn rewrite_variables(&mut self) {
        for key in EXPANDED_KEYS {
            if let Some(mut value) = self.entry.remove(key) {
                self.rewrite_value(&mut value, HTTP_KEYS.contains(&key));
                self.set(key, value);
            }
        }
    }

    fn rewrite_value(&mut self, value: &mut Value, is_http: bool) {
        match value {
            Value::String(text) => *text = self.rewrite(text, is_http),
            Value::Array(items) => items.iter_mut().for_each(|item| self.rewrite_value(item, is_http)),
            Value::Object(members) => members.values_mut().for_each(|member| self.rewrite_value(member, is_http)),
            _ => {}
        }
    }

    fn rewrite(&mut self, text: &str, is_http: bool) -> String {
        let (mut done, mut literal_from, mut at) = (String::new(), 0, 0);
        // In a file that may be our own, `$${` is an escape already.
        let is_ours = self.origin.client.is_none();
        let literal = |text: &str| if is_ours { text.into() } else { escape(text) };
        while let Some(start) = text[at..].find('$').map(|offset| at + offset) {
            at = start + 1;
            let is_escaped = text[..start].ends_with('$');
            let Some((ours, length)) = (!is_escaped).then(|| self.reference(&text[at..], text, is_http)).flatten()
            else {
                continue;
            };
            done += &(literal(&text[literal_from..start]) + &ours);
            at += length;
            literal_from = at;
        }
        done + &literal(&text[literal_from..])
    }

    /// What we write for the reference that follows a `$` in `text`, and its length. Nothing if the client takes it literally.
    fn reference(&mut self, rest: &str, text: &str, is_http: bool) -> Option<(String, usize)> {
        let Some(braced) = rest.strip_prefix('{') else {
            let name = rest.split(|one: char| !one.is_ascii_alphanumeric() && one != '_').next()?;
            // Gemini CLI leaves alone one that is not set, such as the end of a password.
            let is_meant = self.origin.machine.variables.contains_key(name) || !name.contains(char::is_lowercase);
            let is_variable = self.is_from(Client::Gemini) && is_variable_name(name) && is_meant;
            return is_variable.then(|| (format!("${{{name}}}"), name.len()));
        };
        let (inside, _) = braced.split_once('}')?;
        let meaning = self.meaning(inside, text).or_else(|| is_http.then(|| self.keep_http_reference(inside)));
        Some((meaning?, inside.len() + 2))
    }

    /// For a reference in a URL or a header that the client does not expand.
    fn keep_http_reference(&mut self, inside: &str) -> String {
        let reference = format!("${{{inside}}}");
        if variables_in(&reference).is_empty() {
            return self.keep_placeholder(reference);
        }
        self.note(format!("its client does not expand {reference}, but toolbay does: set that variable"));
        reference
    }

    fn meaning(&mut self, inside: &str, text: &str) -> Option<String> {
        use Client::*;
        let (client, project, machine) = (self.origin.client, self.origin.project, self.origin.machine);
        let is_editor = matches!(client, None | Some(Cursor | VsCode));
        // A README's `${TOKEN}` is there to be filled in, whichever client it is written for.
        let takes_plain = matches!(client, None | Some(ClaudeCode | Gemini)) || self.origin.folder.is_none();
        let (as_path, as_written) = (|path: &Path| escape(&path.to_string_lossy()), format!("${{{inside}}}"));
        let is_our_variable = !variables_in(&as_written).is_empty();
        let means_project = match inside {
            "workspaceFolder" | "workspaceRoot" | "workspaceFolderBasename" => is_editor,
            _ => inside == "CLAUDE_PROJECT_DIR" && client == Some(ClaudeCode),
        };
        Some(match (inside.split_once(':'), project) {
            (_, Some(project)) if means_project && inside.ends_with("name") => as_path(project.file_name()?.as_ref()),
            (_, Some(project)) if means_project => as_path(project),
            // Pasted, it fails by name as any unset variable does.
            _ if means_project && self.origin.folder.is_none() => as_written,
            _ if means_project => {
                self.switch_off(&format!(
                    "{as_written} is whichever project the client has open: write a folder there"
                ));
                as_written
            }
            _ if inside == "userHome" && is_editor => as_path(&machine.home),
            _ if matches!(inside, "pathSeparator" | "/") && is_editor => std::path::MAIN_SEPARATOR.into(),
            (Some(("env", name)), _) if is_editor || matches!(client, Some(Windsurf | Cline)) => {
                is_variable_name(name.split(":-").next()?.trim()).then(|| format!("${{{}}}", name.trim()))?
            }
            (Some(("input", _)), _) if is_editor => {
                self.note(format!("the editor asks for {as_written}: write its value there, or a ${{VARIABLE}}"));
                as_written
            }
            (Some(("config" | "command" | "workspaceFolder", _)), _) if is_editor => {
                self.switch_off(&format!("only the editor knows {as_written}"));
                as_written
            }
            (Some(("file", path)), _) if client == Some(Windsurf) => match self.copy_of(path) {
                Some(content) => escape(content.trim()),
                None => self.keep_placeholder(as_written),
            },
            _ if !is_our_variable && is_placeholder(&as_written, text) => self.keep_placeholder(as_written),
            _ => (takes_plain && is_variable_name(inside.split(":-").next()?)).then_some(as_written)?,
        })
    }

    /// Leaves it unescaped, so that the server fails to start and does not receive it as a value.
    fn keep_placeholder(&mut self, placeholder: String) -> String {
        self.note(format!("it {}", ExpandError::Placeholder(placeholder.clone())));
        placeholder
    }

    /// toolbay gives a server only a few variables unasked, so whatever else it is meant to have is named in `env`.
    pub(super) fn gather_variables(&mut self) {
        let if_set = |name: &str| format!("${{{name}:-}}");
        let token = self.entry.remove("bearer_token_env_var").and_then(|name| Some(format!("${{{}}}", name.as_str()?)));
        if let Some(token) =
            token.or(self.entry.remove("bearer_token").and_then(|token| token.as_str().map(Into::into)))
        {
            self.supply("headers", "Authorization", format!("Bearer {token}"));
        }
        for (header, name) in self.entry.remove("env_http_headers").iter().filter_map(Value::as_object).flatten() {
            name.as_str().into_iter().for_each(|name| self.supply("headers", header, if_set(name)));
        }
        if !self.entry.contains_key("command") {
            return;
        }
        self.extend_path();
        self.read_env_file();
        let (listed, words) = (self.entry.remove("env_vars"), words_of(&self.entry));
        let listed =
            listed.iter().filter_map(Value::as_array).flatten().filter_map(|one| one.as_str().or(one["name"].as_str()));
        let is_container =
            ["docker", "podman"].iter().any(|engine| words.first().is_some_and(|first| first.contains(engine)));
        let passed_on =
            words.windows(2).filter(|pair| is_container && matches!(&*pair[0], "-e" | "--env")).map(|pair| &*pair[1]);
        listed
            .chain(passed_on)
            .filter(|name| is_variable_name(name))
            .for_each(|name| self.supply("env", name, if_set(name)));
        self.point_out_inherited();
    }

    /// VS Code adds an entry's `PATH` to its own.
    fn extend_path(&mut self) {
        let (is_added, separator) = (self.is_from(Client::VsCode), if cfg!(windows) { ';' } else { ':' });
        if let Some(Value::String(path)) = self.entry.get_mut("env").and_then(|env| env.get_mut("PATH"))
            && is_added
            && !path.contains("${PATH}")
        {
            *path = format!("${{PATH}}{separator}{path}");
        }
    }

    fn read_env_file(&mut self) {
        let Some(Value::String(path)) = self.origin.folder.and_then(|_| self.entry.remove("envFile")) else { return };
        let path = crate::expand(&path, |name| self.origin.machine.variables.get(name).cloned()).unwrap_or(path);
        for (name, value) in self.copy_of(&path).unwrap_or_default().lines().filter_map(assignment) {
            self.supply("env", name, escape(&value));
        }
    }

    fn copy_of(&mut self, path: &str) -> Option<String> {
        let (home, base) = (&self.origin.machine.home, self.origin.project.or(self.origin.folder)?);
        let path = path.strip_prefix("~/").map_or_else(|| base.join(path), |rest| home.join(rest));
        let bytes = path.is_file().then(|| fs::read(&path).ok()).flatten();
        let text = bytes.and_then(|bytes| decode(&bytes, encoding_rs::UTF_8, &path).ok());
        match text {
            Some(_) => {
                self.note(format!("{} is copied into its entry, and later changes to it do not count", path.display()))
            }
            None => self.note(format!("not carried over: {}, which cannot be read", path.display())),
        }
        text
    }

    /// Such as `GITHUB_TOKEN`, for a server named for GitHub.
    fn point_out_inherited(&mut self) {
        let prefix = format!("{}_", suggested_name(&self.entry).split('-').next().unwrap_or_default().to_uppercase());
        let is_lost =
            |name: &&String| name.starts_with(&prefix) && self.entry.get("env").is_none_or(|env| env[name].is_null());
        let lost = self.origin.machine.variables.keys().filter(is_lost).min();
        if let Some(name) = lost.filter(|_| self.origin.client.is_some_and(Client::passes_all_variables)) {
            self.note(format!("it no longer inherits variables such as {name}: if it needs one, add \"{name}\": \"${{{name}}}\" to its `env`"));
        }
    }
}

/// A line of an env file. Editors expand nothing in it, where the `dotenv` libraries would.
fn assignment(line: &str) -> Option<(&str, String)> {
    let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
    let quoted = |quote: char| value.trim().strip_prefix(quote)?.rsplit_once(quote).map(|(inside, _)| inside);
    let bare = || value.split(" #").next().unwrap_or_default().trim();
    let value =
        quoted('"').map_or_else(|| quoted('\'').unwrap_or_else(bare).into(), |inside| inside.replace("\\n", "\n"));
    is_variable_name(name.trim()).then_some((name.trim(), value))
}
