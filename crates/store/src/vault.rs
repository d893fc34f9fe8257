//! Seals the secrets that go into the database, with a key that is kept outside it.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};

use crate::{Error, Result, random_hex};

pub const KEY_VARIABLE: &str = "TOOLBAY_SECRET_KEY";
/// What is sealed is this, and then the nonce and the ciphertext in hex.
const FORMAT: &str = "v1:";
const NONCE_BYTES: usize = 24;

/// It reads the key at each use, so that a process which seals nothing never needs one.
#[derive(Clone)]
pub struct Vault {
    given: Option<String>,
    file: PathBuf,
}

impl Vault {
    /// `given` is the value of [`KEY_VARIABLE`]. Without it the key is in `file`, which the first sealing makes.
    pub fn new(given: Option<String>, file: PathBuf) -> Self {
        Self { given: given.filter(|key| !key.trim().is_empty()), file }
    }

    /// A database that machines share needs a key that they share.
    pub(crate) fn check_given(&self) -> Result<()> {
        if self.given.is_some() {
            return self.cipher().map(drop);
        }
        Err(Error::Refused(format!(
            "{KEY_VARIABLE} is not set, and the secrets in PostgreSQL are sealed with it\n\
             hint: use the team's key. For a new database, make one with `openssl rand -hex 32` and keep it safe"
        )))
    }

    /// The result opens only for the same `purpose`, so it is of no use in another row.
    pub fn seal(&self, purpose: &str, secret: &[u8]) -> Result<String> {
        if self.given.is_none() && !self.file.exists() {
            create_key(&self.file, &random_hex::<32>()?).map_err(|error| self.unusable(error))?;
        }
        let mut nonce = [0; NONCE_BYTES];
        getrandom::fill(&mut nonce).map_err(Error::Random)?;
        let sealed = self.cipher()?.encrypt(&nonce.into(), Payload { msg: secret, aad: purpose.as_bytes() });
        let sealed = sealed.map_err(|_| io::Error::other("the secret is too long to seal"))?;
        Ok(format!("{FORMAT}{}{}", hex::encode(nonce), hex::encode(sealed)))
    }

    pub fn open(&self, purpose: &str, sealed: &str) -> Result<Vec<u8>> {
        let cipher = self.cipher()?;
        let bytes = sealed.strip_prefix(FORMAT).and_then(|digits| hex::decode(digits).ok()).unwrap_or_default();
        let opened = bytes.split_first_chunk::<NONCE_BYTES>().and_then(|(nonce, rest)| {
            cipher.decrypt(&(*nonce).into(), Payload { msg: rest, aad: purpose.as_bytes() }).ok()
        });
        opened.ok_or_else(|| self.unusable("it is not the one that this was sealed with"))
    }

    fn cipher(&self) -> Result<XChaCha20Poly1305> {
        let digits = self.given.clone().map_or_else(|| fs::read_to_string(&self.file), Ok);
        let digits = digits.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => self.unusable(format!("the file is missing, and {KEY_VARIABLE} is not set")),
            _ => self.unusable(error),
        })?;
        let mut key = [0; 32];
        let digits = digits.trim_start_matches('\u{feff}').trim();
        hex::decode_to_slice(digits, &mut key).map_err(|_| self.unusable("it must be 64 hex digits"))?;
        Ok(XChaCha20Poly1305::new(&key.into()))
    }

    fn unusable(&self, cause: impl ToString) -> Error {
        let place = if self.given.is_some() { KEY_VARIABLE.into() } else { self.file.display().to_string() };
        Error::SealingKey { place, cause: cause.to_string() }
    }
}

/// The file appears whole, for its owner alone. Of processes that race to make it, the first wins.
fn create_key(file: &Path, key: &str) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    writeln!(draft, "{key}")?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_opens_only_whole_with_its_key_and_for_its_purpose() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("key");
        let vault = Vault::new(None, file.clone());
        assert!(vault.open("a", "v1:00").unwrap_err().to_string().contains("the file is missing"));
        assert!(!file.exists(), "only sealing makes a key");

        let sealed = vault.seal("a", b"secret").unwrap();
        assert_ne!(sealed, vault.seal("a", b"secret").unwrap());
        let moved = Vault::new(Some(fs::read_to_string(&file).unwrap()), "elsewhere".into());
        assert_eq!(moved.open("a", &sealed).unwrap(), b"secret");
        assert!(vault.open("b", &sealed).is_err());
        assert!((0..sealed.len()).all(|length| vault.open("a", &sealed[..length]).is_err()));
        assert!(Vault::new(Some("0".repeat(64)), file).open("a", &sealed).is_err());
    }
}
