//! A call's arguments. Models quote numbers and send null for "none", so both are taken as they are meant.

use toolbay_wire::{Json, Object};

pub struct Arguments(pub Object);

impl Arguments {
    pub fn text(&self, name: &str) -> Result<String, String> {
        self.optional_text(name)?.ok_or_else(|| missing(name))
    }

    pub fn optional_text(&self, name: &str) -> Result<Option<String>, String> {
        let read = |value: &Json| match value.as_str() {
            Some(text) => Ok(text.into_owned()),
            None if value.is_number() => Ok(value.to_string()),
            None if value.is_string() => Err(format!("`{name}` holds half of a surrogate pair, which is not text.")),
            None => Err(format!("`{name}` must be a string.")),
        };
        self.given(name).map(read).transpose()
    }

    /// A string, or else the JSON text of whatever was sent, digit for digit.
    pub fn text_or_json(&self, name: &str) -> Result<String, String> {
        match self.0.get(name) {
            // Chinese that a client sent as escapes could be neither read nor searched.
            Some(value) if !value.is_string() && value.mentions("\\u") => Ok(value.canonical().to_string()),
            Some(value) if !value.is_string() => Ok(value.to_string()),
            _ => self.text(name),
        }
    }

    pub fn number(&self, name: &str) -> Result<Option<f64>, String> {
        let read = |value: &Json| value.as_number().or_else(|| value.as_str()?.trim().parse().ok());
        let read = |value| read(value).filter(|number: &f64| number.is_finite());
        self.given(name).map(|value| read(value).ok_or_else(|| format!("`{name}` must be a number."))).transpose()
    }

    pub fn count(&self, name: &str, least: u32) -> Result<Option<u64>, String> {
        match self.number(name)? {
            Some(number) if number.fract() != 0.0 || number < f64::from(least) => {
                Err(format!("`{name}` must be a whole number, {least} or more."))
            }
            number => Ok(number.map(|number| number as u64)),
        }
    }

    /// For a tool that could do harm by passing over, say, a `workdir` that was meant as its `cwd`.
    pub fn allow_only(&self, names: &[&str]) -> Result<(), String> {
        match self.0.iter().find(|(name, _)| !names.contains(&&**name)) {
            Some((name, _)) => {
                Err(format!("There is no argument `{name:.100}`: this tool takes {}.", names.join(", ")))
            }
            None => Ok(()),
        }
    }

    /// Those of `names` that were given, for a person to read.
    pub fn summary(&self, names: &[&str]) -> Option<String> {
        let given = names.iter().filter_map(|name| Some(format!("{name}={}", self.number(name).ok()??)));
        given.reduce(|all, one| all + ", " + &one)
    }

    fn given(&self, name: &str) -> Option<&Json> {
        self.0.get(name).filter(|value| !value.is_null())
    }
}

fn missing(name: &str) -> String {
    format!("`{name}` is required.")
}
