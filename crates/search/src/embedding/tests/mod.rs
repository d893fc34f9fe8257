//! Tests that need no network: a tiny model, and stand-ins on loopback for the hub and for an endpoint.

mod encoder;
mod endpoint;
mod hub;
mod reference;
mod server;
mod tiny_model;
mod tokenizer;
mod vectors;

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// Leaves redirects to the caller, as the gateway's does.
fn http(_: &reqwest::Url) -> std::pin::Pin<Box<dyn Future<Output = Result<reqwest::Client, String>> + Send>> {
    let builder = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    Box::pin(async { Ok(builder.redirect(reqwest::redirect::Policy::none()).build().unwrap()) })
}
