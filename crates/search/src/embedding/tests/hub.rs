//! A model is fetched once, into Python's layout, and a download that goes wrong leaves nothing behind.

use std::{fs, path::PathBuf, time::Duration};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::sync::Notify;

use super::{
    super::hub::Hub,
    http,
    server::{Reply, Request, Server, serve},
    tiny_model::files,
};

const WEIGHTS: &str = "model.safetensors";

/// A hub with the tiny model, which sends those who want its weights to a store at another origin.
struct Rig {
    hub: Server,
    store: Server,
    home: TempDir,
}

impl Rig {
    /// `spoil` changes what the store answers.
    async fn new(spoil: fn(&mut Reply)) -> Self {
        let (files, weights) = (files(), files().remove(WEIGHTS).unwrap());
        let store = serve(move |request| {
            let from =
                request.headers.get("range").map(|range| range["bytes=".len()..range.len() - 1].parse().unwrap());
            let rest = |from: usize| Reply::new(206, &weights[from..]).with("content-range", format!("bytes {from}-"));
            let mut reply = from.map_or_else(|| Reply::new(200, weights.clone()), rest);
            spoil(&mut reply);
            reply
        })
        .await;
        let location = format!("{}/signed", store.url);
        let hub = serve(move |request| {
            let name = request.path.strip_prefix("/us/tiny/resolve/").and_then(|rest| rest.split_once('/'));
            let reply = match name.and_then(|(_, name)| files.get_key_value(name)) {
                Some((&WEIGHTS, bytes)) => (Reply::new(302, "").with("location", &location))
                    .with("x-linked-etag", format!("\"{}\"", hash(bytes)))
                    .with("x-linked-size", bytes.len()),
                Some((_, bytes)) => {
                    Reply::new(200, bytes.clone()).with("etag", format!("W/\"{}\"", &hash(bytes)[..40]))
                }
                None => Reply::new(404, ""),
            };
            reply.with("x-repo-commit", "c0ffee")
        })
        .await;
        Self { hub, store, home: TempDir::new().unwrap() }
    }

    fn client(&self, model: &str, endpoint: Option<&str>, more: &[(&str, &str)]) -> Result<Hub, String> {
        let home = self.home.path().to_str().unwrap();
        let variables = [more, &[("HF_HOME", home), ("HF_ENDPOINT", &self.hub.url), ("HF_TOKEN", "hf_42")]].concat();
        Hub::new(model, endpoint, http, |name| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into()))
    }

    async fn fetch(&self, variables: &[(&str, &str)]) -> Result<PathBuf, String> {
        self.client("us/tiny", None, variables)?.snapshot(&|_, _| {}).await
    }

    fn path(&self, inside: &str) -> PathBuf {
        self.home.path().join("hub/models--us--tiny").join(inside)
    }

    fn has_partial(&self) -> bool {
        let mut blobs = fs::read_dir(self.path("blobs")).into_iter().flatten();
        blobs.any(|blob| blob.unwrap().path().extension().is_some())
    }

    /// A partial file is removed by another thread.
    async fn assert_nothing_is_kept(&self) {
        while self.has_partial() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        assert!(!self.path("snapshots/c0ffee").join(WEIGHTS).exists());
        assert!(self.fetch(&[("HF_HUB_OFFLINE", "1")]).await.unwrap_err().contains("offline mode"));
    }
}

fn hash(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

#[tokio::test]
async fn a_model_is_fetched_with_progress_and_then_found_without_the_network() {
    let (rig, heard) = (Rig::new(|_| {}).await, Mutex::new(Vec::new()));
    let hub = rig.client("us/tiny", None, &[]).unwrap();
    let snapshot = hub.snapshot(&|done, total| heard.lock().push((done, total))).await.unwrap();
    assert_eq!(snapshot, rig.path("snapshots/c0ffee"));
    assert_eq!(fs::read_to_string(rig.path("refs/main")).unwrap(), "c0ffee");
    assert!(rig.path(".no_exist/c0ffee/modules.json").exists());
    files().iter().for_each(|(name, bytes)| assert_eq!(fs::read(snapshot.join(name)).unwrap(), *bytes));
    let (heard, total) = (heard.into_inner(), files().values().map(|bytes| bytes.len() as u64).sum());
    assert!(heard.is_sorted() && heard[0] == (0, 0) && heard.last() == Some(&(total, total)));

    rig.hub.requests.lock().clear();
    assert_eq!(hub.snapshot(&|_, _| panic!("nothing to download")).await, Ok(snapshot));
    assert!(rig.hub.requests.lock().is_empty());
}

#[tokio::test]
async fn a_mirror_gets_only_its_own_token_and_a_redirect_target_gets_none() {
    let get_authorization = |request: &Request| request.headers.get("authorization").cloned();
    for (variables, expected) in [(&[][..], None), (&[("TOOLBAY_HF_MIRROR_TOKEN", "m_7")], Some("Bearer m_7"))] {
        let rig = Rig::new(|_| {}).await;
        rig.fetch(variables).await.unwrap();
        assert!(rig.hub.requests.lock().iter().all(|request| get_authorization(request).as_deref() == expected));
        assert!(rig.store.requests.lock().iter().all(|request| get_authorization(request).is_none()));
    }
}

#[test]
fn hf_token_is_chosen_only_for_the_origin_of_hugging_face() {
    use crate::embedding::hub::choose_token_variable;
    for endpoint in ["https://huggingface.co", "https://HuggingFace.co:443/"] {
        assert_eq!(choose_token_variable(endpoint), "HF_TOKEN");
    }
    for endpoint in ["http://huggingface.co", "https://huggingface.co.example", "https://huggingface.co@e.example", ""]
    {
        assert_eq!(choose_token_variable(endpoint), "TOOLBAY_HF_MIRROR_TOKEN");
    }
}

#[tokio::test]
async fn offline_mode_asks_nothing() {
    let rig = Rig::new(|_| {}).await;
    for variable in ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"] {
        assert!(rig.fetch(&[(variable, "True")]).await.unwrap_err().contains("offline mode"));
    }
    assert!(rig.hub.requests.lock().is_empty());
}

#[tokio::test]
async fn a_cut_download_is_resumed() {
    let rig = Rig::new(|reply| reply.cut_at = Some(100_000)).await;
    assert_eq!(fs::read(rig.fetch(&[]).await.unwrap().join(WEIGHTS)).unwrap(), files()[WEIGHTS]);
    assert!(rig.store.requests.lock().len() > 1);
}

#[tokio::test]
async fn a_failed_download_leaves_nothing_and_tells_of_mirrors() {
    let cases: [(fn(&mut Reply), _); 6] = [
        (|reply| (reply.cut_at, reply.headers) = (Some(1000), Vec::new()), "was cut"),
        (|reply| (reply.cut_at, reply.stalls) = (Some(0), true), "sent nothing for 2 s"),
        (|reply| reply.body[5000] ^= 1, "SHA-256"),
        (|reply| reply.body.truncate(5000), "size"),
        (|reply| *reply = Reply::new(503, "later"), "503"),
        (|reply| *reply = Reply::new(302, "").with("location", "/again"), "without end"),
    ];
    for (spoil, expected) in cases {
        let rig = Rig::new(spoil).await;
        let error = rig.fetch(&[("HF_HUB_DOWNLOAD_TIMEOUT", "2")]).await.unwrap_err();
        assert!([expected, "HF_ENDPOINT", "hf_endpoint"].iter().all(|part| error.contains(part)), "{error}");
        rig.assert_nothing_is_kept().await;
    }
}

#[tokio::test]
async fn a_dropped_download_leaves_nothing() {
    let (rig, under_way) = (Rig::new(|reply| (reply.cut_at, reply.stalls) = (Some(50_000), true)).await, Notify::new());
    let hub = rig.client("us/tiny", None, &[]).unwrap();
    let on_download = |done, _| {
        if done >= 50_000 {
            under_way.notify_one();
        }
    };
    tokio::select! {
        outcome = hub.snapshot(&on_download) => panic!("{outcome:?}"),
        () = under_way.notified() => {}
    }
    rig.assert_nothing_is_kept().await;
}

#[tokio::test]
async fn two_at_once_download_once_and_clear_what_a_kill_left() {
    let rig = Rig::new(|_| {}).await;
    fs::create_dir_all(rig.path("blobs")).unwrap();
    fs::write(rig.path("blobs").join(format!("{}.77.incomplete", hash(&files()[WEIGHTS]))), "half").unwrap();
    let (first, second) = tokio::join!(rig.fetch(&[]), rig.fetch(&[]));
    assert_eq!(first.unwrap(), second.unwrap());
    assert!(rig.store.requests.lock().len() == 1 && !rig.has_partial());
}

#[tokio::test]
async fn wrong_names_and_servers_that_are_no_hub_are_refused() {
    let rig = Rig::new(|_| {}).await;
    for name in ["../tiny", "a/b/c", "", "us/ti ny"] {
        assert!(rig.client(name, None, &[]).is_err());
    }
    let portal = serve(|_| Reply::new(200, "<html>").with("etag", "1").with("x-repo-commit", "../out")).await;
    let cases = [
        ("us/other", None, "no such model"),
        ("us/tiny", Some(portal.url.as_str()), "does not answer as"),
        ("us/tiny", Some("no-scheme"), "https://"),
    ];
    for (model, endpoint, expected) in cases {
        let error = rig.client(model, endpoint, &[]).unwrap().snapshot(&|_, _| {}).await.unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}
