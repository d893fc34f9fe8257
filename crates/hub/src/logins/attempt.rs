//! A sign-in under way. It ends when the browser comes back, or when a person pastes the address that it ended on.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Error, Result, anyhow, ensure};
use futures_util::future::OptionFuture;
use reqwest::Url;
use tokio::{
    sync::{SetOnce, mpsc},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    Grant, Target,
    authorizer::{Authorizer, Query, query_of},
    callback::Callback,
};
use crate::{Hub, printed::concealer};

const ATTEMPT_TIME: Duration = Duration::from_secs(600);
const START_WAIT: Duration = Duration::from_secs(15);
const DISCOVERY_TIME: Duration = Duration::from_secs(60);

pub struct LoginAttempt {
    authorizer: Authorizer,
    pasted: mpsc::Sender<Query>,
    cancelled: CancellationToken,
    outcome: SetOnce<Result<(), String>>,
}

impl Hub {
    /// It takes the place of any that is under way for this server. The old login stays until it succeeds.
    pub async fn begin_login(&self, server: &str) -> Result<Arc<LoginAttempt>> {
        let target = self.login_target(server)?;
        if let Some(earlier) = self.login_attempt(server) {
            earlier.cancel().await;
        }
        // Its refusal says where to sign in, and for what.
        self.gateway.settle_server(server, START_WAIT).await;
        let (store, vault) = (&self.store, &self.logins.keeping.vault);
        let stored = store.login(target.key()).await?;
        let before = stored.as_ref().filter(|stored| !stored.id.is_empty());
        let before = OptionFuture::from(before.map(|stored| Grant::open(&target, stored, vault))).await.transpose();
        let before = before.map_err(|cause| anyhow!("server `{server}` {cause}"))?;
        let preparing = async {
            let callback = Callback::open(target.oauth.callback_port).await?;
            let authorizer = Authorizer::begin(&target, stored.as_ref(), before, callback.address.as_str());
            let authorizer =
                timeout(DISCOVERY_TIME, authorizer).await.context("its authorization server is too slow")??;
            // A key that is of no use shows now, and not after the person has done their part.
            Grant::default().seal(&target, vault).await?;
            Ok((callback, authorizer))
        };
        let (callback, authorizer) =
            preparing.await.map_err(|error| Error::msg(self.cannot_sign_in(server, &error)))?;

        let ((pasted, pastings), cancelled) = (mpsc::channel(1), self.live.closing.child_token());
        let attempt = Arc::new(LoginAttempt { authorizer, pasted, cancelled, outcome: SetOnce::new() });
        self.logins.attempts.lock().insert(server.into(), attempt.clone());
        self.logins.keeping.requests.spawn(self.clone().attend_login(
            server.into(),
            target,
            attempt.clone(),
            callback,
            pastings,
        ));
        Ok(attempt)
    }

    /// The latest that this process has begun.
    pub fn login_attempt(&self, server: &str) -> Option<Arc<LoginAttempt>> {
        self.logins.attempts.lock().get(server).cloned()
    }

    async fn attend_login(
        self,
        server: String,
        target: Target,
        attempt: Arc<LoginAttempt>,
        callback: Callback,
        mut pastings: mpsc::Receiver<Query>,
    ) {
        let (authorizer, mut visit) = (&attempt.authorizer, None);
        let answer = tokio::select! {
            own = callback.visit(|query| authorizer.is_answered_by(query)) => Ok(visit.insert(own).query.clone()),
            Some(query) = pastings.recv() => Ok(query),
            () = attempt.cancelled.cancelled() => Err(anyhow!("the sign-in was cancelled")),
            () = sleep(ATTEMPT_TIME) => Err(anyhow!("the browser did not come back in {} minutes", ATTEMPT_TIME.as_secs() / 60)),
        };
        drop(callback);
        let saving = async {
            let grant = authorizer.finish(&answer?).await?;
            self.store
                .save_login(target.key(), &grant.issuer, &grant.seal(&target, &self.logins.keeping.vault).await?)
                .await?;
            Ok(self.apply_logins().await?)
        };
        let outcome = saving.await.map_err(|error| self.cannot_sign_in(&server, &error));
        if let Some(visit) = visit {
            visit.show(&outcome).await;
        }
        let _set_only_here = attempt.outcome.set(outcome);
    }

    /// The library's errors quote addresses and whole error pages.
    fn cannot_sign_in(&self, server: &str, error: &Error) -> String {
        let cause = concealer(self.config().document[toolbay_config::SERVERS][server].clone())(&format!("{error:#}"));
        format!("cannot sign in to server `{server}`: {:.700}", cause.replace(char::is_control, " "))
    }
}

impl LoginAttempt {
    /// For the browser. It is `https`, or `http` if the server is.
    pub fn link(&self) -> &str {
        self.authorizer.link.as_str()
    }

    /// Takes the address that the browser ended on. After a wrong one the attempt goes on.
    pub fn paste(&self, address: &str) -> Result<()> {
        let address = address.trim().trim_matches(['"', '\'']);
        let query =
            address.split_once('?').and_then(|(_, query)| Url::parse(&format!("http://localhost/?{query}")).ok());
        let query = query.as_ref().map(query_of).unwrap_or_default();
        ensure!(
            self.authorizer.is_answered_by(&query),
            "that is not the address that this sign-in ends on: open its link, and copy the one at localhost that follows"
        );
        let _it_has_its_answer = self.pasted.try_send(query);
        Ok(())
    }

    /// Nothing while it waits.
    pub fn outcome(&self) -> Option<&Result<(), String>> {
        self.outcome.get()
    }

    pub async fn ended(&self) -> Result<()> {
        self.outcome.wait().await.clone().map_err(Error::msg)
    }

    pub async fn cancel(&self) {
        self.cancelled.cancel();
        self.outcome.wait().await;
    }
}
