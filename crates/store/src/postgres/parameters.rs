//! The connection parameters that toolbay interprets itself, as libpq documents them.

use std::{collections::HashMap, net::IpAddr, path::PathBuf, time::Duration};

use sqlx::postgres::PgSslMode;

use super::{
    CONNECT_TIME,
    authentication::ChannelBinding,
    tls::{Roots, TlsSettings},
};
use crate::{Error, Result};

/// Each with the environment variable that supplies it when the URL does not.
pub const INTERPRETED: [(&str, &str); 7] = [
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("hostaddr", "PGHOSTADDR"),
];
/// A larger `connect_timeout` is reduced to this.
const MAX_CONNECT_SECONDS: u64 = 3600;

/// By name, without empty values.
pub struct Parameters(pub HashMap<String, String>);

pub enum Encryption {
    Disabled,
    /// TLS if the server offers it, with no verification.
    Opportunistic,
    Required(TlsSettings),
}

impl Parameters {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// In libpq a value of zero or less is the same as none.
    pub fn get_connect_timeout(&self) -> Result<Duration> {
        let seconds = self.get("connect_timeout").map_or(Ok(0), |value| value.trim().parse::<i64>());
        let seconds = seconds.map_err(|_| reject("`connect_timeout` must be a whole number of seconds"))?;
        let seconds = u64::try_from(seconds).ok().filter(|seconds| *seconds > 0);
        Ok(seconds.map_or(CONNECT_TIME, |seconds| Duration::from_secs(seconds.min(MAX_CONNECT_SECONDS))))
    }

    /// `host` is `None` for a Unix socket. `default_root_file` is libpq's `root.crt`, if that exists.
    pub fn get_encryption(&self, host: Option<&str>, default_root_file: Option<PathBuf>) -> Result<Encryption> {
        let channel_binding = match self.get("channel_binding") {
            Some("disable") => ChannelBinding::Disable,
            Some("prefer") | None => ChannelBinding::Prefer,
            Some("require") => ChannelBinding::Require,
            Some(_) => return Err(reject("`channel_binding` must be disable, prefer or require")),
        };
        let requires_binding = channel_binding == ChannelBinding::Require;
        let root_certificate = self.get("sslrootcert");
        let mode = match (self.get_ssl_mode(host)?, host) {
            (PgSslMode::Disable, _) | (_, None) if requires_binding => {
                return Err(reject(
                    "`channel_binding=require` needs TLS, so neither `sslmode=disable` nor a Unix socket",
                ));
            }
            (_, None) => return Ok(Encryption::Disabled),
            (mode, _) if root_certificate == Some("system") && !matches!(mode, PgSslMode::VerifyFull) => {
                return Err(reject("`sslrootcert=system` needs `sslmode=verify-full`"));
            }
            (PgSslMode::Disable, _) => return Ok(Encryption::Disabled),
            (PgSslMode::Allow | PgSslMode::Prefer, _) if !requires_binding => return Ok(Encryption::Opportunistic),
            (mode, _) => mode,
        };
        let verifies_host = matches!(mode, PgSslMode::VerifyFull);
        let roots = match root_certificate.map(PathBuf::from).or(default_root_file) {
            _ if root_certificate == Some("system") => Roots::System,
            Some(file) => Roots::File { file, verifies_host },
            None if verifies_host || matches!(mode, PgSslMode::VerifyCa) => Roots::System,
            None => Roots::None,
        };
        let client_certificate = match (self.get("sslcert"), self.get("sslkey")) {
            (Some(certificate_file), Some(key_file)) => Some((certificate_file.into(), key_file.into())),
            (None, None) => None,
            _ => return Err(reject("`sslcert` and `sslkey` must be given together")),
        };
        Ok(Encryption::Required(TlsSettings { roots, client_certificate, channel_binding }))
    }

    fn get_ssl_mode(&self, host: Option<&str>) -> Result<PgSslMode> {
        if let Some(mode) = self.get("sslmode") {
            let cause = "`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full";
            return mode.parse().map_err(|_| reject(cause));
        }
        let is_loopback = |host: &str| {
            host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        };
        Ok(match self.get("sslrootcert") {
            Some("system") => PgSslMode::VerifyFull,
            None if self.get("hostaddr").or(host).is_none_or(is_loopback) => PgSslMode::Prefer,
            _ => PgSslMode::Require,
        })
    }
}

fn reject(cause: &str) -> Error {
    Error::Refused(format!("its {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_query(query: &str) -> Parameters {
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        Parameters(pairs.map(|(name, value)| (name.into(), value.into())).collect())
    }

    fn describe_encryption(query: &str, host: Option<&str>, default_root_file: Option<&str>) -> String {
        match parse_query(query).get_encryption(host, default_root_file.map(Into::into)) {
            Ok(Encryption::Disabled) => "disabled".into(),
            Ok(Encryption::Opportunistic) => "opportunistic".into(),
            Ok(Encryption::Required(settings)) => format!("required: {:?}", settings.roots),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn tls_is_required_by_default_unless_the_host_is_local() {
        for (query, host, expected) in [
            ("", Some("db.example.com"), "required: None"),
            ("", Some("192.0.2.7"), "required: None"),
            ("hostaddr=192.0.2.7", Some("localhost"), "required: None"),
            ("sslmode=disable", Some("db.example.com"), "disabled"),
            ("sslmode=prefer", Some("db.example.com"), "opportunistic"),
            ("sslmode=verify-ca", Some("db.example.com"), "required: System"),
            ("", Some("localhost"), "opportunistic"),
            ("", Some("::1"), "opportunistic"),
            ("channel_binding=require", Some("localhost"), "required: None"),
            ("sslrootcert=system", Some("localhost"), "required: System"),
            ("sslmode=require", None, "disabled"),
        ] {
            assert_eq!(describe_encryption(query, host, None), expected, "{query} {host:?}");
        }
    }

    #[test]
    fn the_default_root_file_applies_unless_sslrootcert_is_given() {
        let describe = |query| describe_encryption(query, Some("db.example.com"), Some("root.crt"));
        assert_eq!(describe("sslmode=require"), r#"required: File { file: "root.crt", verifies_host: false }"#);
        assert_eq!(describe("sslrootcert=system"), "required: System");
    }

    #[test]
    fn connect_timeout_is_in_seconds_and_never_unbounded() {
        for (value, expected_seconds) in [("30", 30), ("0", 5), ("-1", 5), ("9223372036854775807", 3600)] {
            let timeout = parse_query(&format!("connect_timeout={value}")).get_connect_timeout().unwrap();
            assert_eq!(timeout.as_secs(), expected_seconds);
        }
        assert!(parse_query("connect_timeout=5s").get_connect_timeout().is_err());
    }
}
