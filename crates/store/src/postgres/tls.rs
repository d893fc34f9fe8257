//! Verifies PostgreSQL's certificate as libpq does: `sslrootcert` replaces the system's roots.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::Arc,
};

use sha2::{Digest, Sha256, Sha384, Sha512};
use tokio_rustls::rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, alg_id, pem::PemObject},
    server::ParsedCertificate,
};

use super::authentication::ChannelBinding;

#[derive(Clone)]
pub struct TlsSettings {
    pub roots: Roots,
    /// `sslcert` and `sslkey`.
    pub client_certificate: Option<(PathBuf, PathBuf)>,
    pub channel_binding: ChannelBinding,
}

#[derive(Clone, Debug)]
pub enum Roots {
    /// Any certificate is accepted.
    None,
    /// The host name is always verified, since anyone can get a certificate from a public CA.
    System,
    File {
        file: PathBuf,
        verifies_host: bool,
    },
}

#[derive(Debug)]
struct Verifier {
    /// `None` accepts any certificate.
    certificates: Option<Vec<CertificateDer<'static>>>,
    verifies_host: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl TlsSettings {
    /// It blocks, since it reads the certificate files.
    pub fn build_config(&self) -> sqlx::Result<ClientConfig> {
        let (certificates, verifies_host) = match &self.roots {
            Roots::None => (None, false),
            Roots::System => (Some(rustls_native_certs::load_native_certs().certs), true),
            Roots::File { file, verifies_host } => (Some(read_certificates("sslrootcert", file)?), *verifies_host),
        };
        let provider = Arc::new(aws_lc_rs::default_provider());
        let verifier = Verifier { certificates, verifies_host, algorithms: provider.signature_verification_algorithms };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| sqlx::Error::Tls(error.into()))?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let Some((certificate_file, key_file)) = &self.client_certificate else {
            return Ok(builder.with_no_client_auth());
        };
        let key = PrivateKeyDer::from_pem_file(key_file).map_err(|error| reject_file("sslkey", key_file, error))?;
        let config = builder.with_client_auth_cert(read_certificates("sslcert", certificate_file)?, key);
        config.map_err(|error| reject_file("sslcert", certificate_file, error))
    }

    pub fn describe_failure(&self, error: &impl Display) -> String {
        let roots = match &self.roots {
            Roots::None => return format!("the TLS handshake failed: {error}"),
            Roots::System => "the system's root certificates".into(),
            Roots::File { file, .. } => file.display().to_string(),
        };
        format!(
            "the TLS handshake failed: {error}\n\
             hint: the server's certificate is verified against {roots}. `sslrootcert` in the URL names the file of its CA"
        )
    }
}

fn read_certificates(parameter: &str, file: &Path) -> sqlx::Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(certificates) if certificates.is_empty() => Err(reject_file(parameter, file, "it has no PEM certificate")),
        result => result.map_err(|error| reject_file(parameter, file, error)),
    }
}

fn reject_file(parameter: &str, file: &Path, cause: impl Display) -> sqlx::Error {
    sqlx::Error::Tls(format!("its `{parameter}` {file:?} cannot be used: {cause}").into())
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        server_name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(certificates) = &self.certificates else { return Ok(ServerCertVerified::assertion()) };
        let (parsed, mut roots) = (ParsedCertificate::try_from(end_entity)?, RootCertStore::empty());
        roots.add_parsable_certificates(certificates.iter().cloned());
        match verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, self.algorithms.all) {
            // A self-signed certificate is usually marked as a CA, which webpki rejects after checking its dates.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if certificates.contains(end_entity) => {}
            result => result?,
        }
        if self.verifies_host {
            verify_server_name(&parsed, server_name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// Computes `tls-server-end-point` (RFC 5929): the certificate's hash, by the hash function of its signature. Returns
/// `None` for a signature algorithm that has none, such as Ed25519, or that is not supported.
pub fn compute_certificate_hash(certificate: &[u8]) -> Option<Vec<u8>> {
    // Certificate ::= SEQUENCE { tbsCertificate, signatureAlgorithm, signatureValue }
    let (fields, _) = split_der_value(certificate)?;
    let (algorithm, _) = split_der_value(split_der_value(fields)?.1)?;
    let is_one_of = |ids: [alg_id::AlgorithmIdentifier; 3]| ids.iter().any(|id| id.as_ref() == algorithm);
    if is_one_of([alg_id::RSA_PKCS1_SHA256, alg_id::RSA_PSS_SHA256, alg_id::ECDSA_SHA256]) {
        Some(Sha256::digest(certificate).to_vec())
    } else if is_one_of([alg_id::RSA_PKCS1_SHA384, alg_id::RSA_PSS_SHA384, alg_id::ECDSA_SHA384]) {
        Some(Sha384::digest(certificate).to_vec())
    } else if is_one_of([alg_id::RSA_PKCS1_SHA512, alg_id::RSA_PSS_SHA512, alg_id::ECDSA_SHA512]) {
        Some(Sha512::digest(certificate).to_vec())
    } else {
        None
    }
}

/// Returns the content of the first DER value, and the bytes after that value.
fn split_der_value(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let ([_tag, first_length_byte], rest) = bytes.split_first_chunk()?;
    let Some(byte_count) = first_length_byte.checked_sub(0x80) else {
        return rest.split_at_checked((*first_length_byte).into());
    };
    let (length_bytes, rest) = rest.split_at_checked(byte_count.into())?;
    rest.split_at_checked(length_bytes.iter().fold(0, |length, byte| length << 8 | usize::from(*byte)))
}
