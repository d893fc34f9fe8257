//! Keeps an instance up: starts it, starts it again whenever it ends, and stops it when nobody needs it any more.

use std::{future::pending, sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, sleep_until};

use super::{
    Instance, Trouble,
    freshness::Freshness,
    instance::{Phase, Tenant},
    lists,
    opening::{self, Opened},
};
use crate::{Launch, backoff::Backoff};

/// However many calls are waiting, a failing server is started no more often than this.
const LEAST_PAUSE_ON_DEMAND: Duration = Duration::from_secs(1);
/// A login replaces the server, so one that needs it is tried again only in case it has changed its mind.
const LEAST_PAUSE_FOR_LOGIN: Duration = Duration::from_secs(30);
const PAUSE_FOR_LOGIN: Duration = Duration::from_secs(900);
const DRAIN_PAUSE: Duration = Duration::from_millis(100);
const REPORTED_LINES: usize = 10;

pub async fn supervise(instance: Arc<Instance>) {
    tokio::select! {
        () = keep_up_unless_resting(&instance) => {}
        () = instance.context.stopping.cancelled() => {}
        () = until_unneeded(&instance) => {}
        () = until_drained(&instance) => {}
    }
    // A retired copy has left the table, where its successor may be by now.
    if let Some(Tenant::Clients { vacate, .. }) = &instance.tenant
        && !instance.retired.is_cancelled()
    {
        vacate();
    }
    instance.state.send_modify(|state| state.phase = Phase::Stopped);
}

async fn keep_up_unless_resting(instance: &Arc<Instance>) {
    let launch = match &instance.settings.launch {
        Ok(launch) => launch,
        Err(cause) => return report(instance, cause.clone(), true),
    };
    loop {
        tokio::select! {
            () = keep_up(instance, launch) => {}
            () = instance.until_due_to_rest() => instance.note("stopped, as it was not in use (idleTimeout)"),
        }
        instance.state.send_modify(|state| (state.phase, state.lists) = (Phase::Resting, Default::default()));
        let mut state = instance.state.subscribe();
        let _called = state.wait_for(|state| !matches!(state.phase, Phase::Resting)).await.is_ok();
    }
}

/// Returns only when a lazy server has ended by itself, and nobody needs it now.
async fn keep_up(instance: &Arc<Instance>, launch: &Launch) {
    let mut backoff = Backoff::default();
    loop {
        let opened = opening::open(instance, launch).await;
        let (since, was_up) = (Instant::now(), opened.is_ok());
        match opened {
            Ok(opened) => report(instance, serve(instance, opened).await, false),
            Err(cause) => report(instance, cause, true),
        }
        instance.tally.lock().restarts += 1;
        let (least_pause, pause) = match instance.state.borrow().needs_login() {
            true => (LEAST_PAUSE_FOR_LOGIN, PAUSE_FOR_LOGIN),
            false => (LEAST_PAUSE_ON_DEMAND, backoff.after(since)),
        };
        let on_demand = async {
            sleep(least_pause).await;
            instance.wanted.notified().await;
        };
        tokio::select! {
            () = sleep(pause) => {}
            () = on_demand => {}
        }
        instance.errands.clear();
        if was_up && instance.may_rest() {
            return;
        }
    }
}

/// Puts the link into service until it ends, and returns why it did.
async fn serve(instance: &Arc<Instance>, Opened { link, about }: Opened) -> String {
    tracing::debug!("server `{}` speaks {}", instance.settings.name, about.revision);
    instance.revise_offer(|offer| (offer.about.as_ref() != Some(&about)).then(|| offer.with_about(about)));
    if instance.settings.is_self_named {
        instance.context.rename_servers();
    }
    instance.state.send_modify(|state| {
        if state.trouble.take().is_some() {
            tracing::info!("server `{}` is up again", instance.settings.name);
        }
        state.phase = Phase::Up(link.clone());
    });
    instance.renew_lists();
    tokio::select! {
        biased;
        cause = link.ended() => cause,
        never = lists::keep_fresh(instance, &link) => never,
    }
}

fn report(instance: &Instance, cause: String, at_start: bool) {
    let trouble =
        Trouble::new((instance.settings.conceal)(&cause), instance.concealed(instance.log.last_words(REPORTED_LINES)));
    if instance.state.borrow().trouble.as_ref().is_none_or(|before| before.cause != trouble.cause) {
        tracing::warn!("server `{}` {trouble}", instance.settings.name);
        if let Some(server_log) = &instance.server_log {
            format!("[toolbay] a copy {trouble}").lines().for_each(|line| server_log.write_line(line));
        }
    }
    instance.state.send_modify(|state| {
        state.phase = Phase::Down;
        state.failed_starts += u64::from(at_start);
        state.trouble = Some(trouble);
        state.lists.iter_mut().for_each(Freshness::stop_waiting);
    });
}

async fn until_unneeded(instance: &Arc<Instance>) {
    if instance.is_scout() {
        return instance.wait_for_catalog().await;
    }
    let Some(Tenant::Clients { sole_client, .. }) = &instance.tenant else { return pending().await };
    match sole_client.as_ref().and_then(|client| client.ended()) {
        Some(ended) => ended.cancelled().await,
        None => until_idle(instance).await,
    }
}

/// A call that is parked for its client's answer outlives its hold on the server, but not its deadline.
async fn until_drained(instance: &Instance) {
    instance.retired.cancelled().await;
    while instance.live_link().is_some_and(|link| link.has_calls()) {
        sleep(DRAIN_PAUSE).await;
    }
}

async fn until_idle(instance: &Instance) {
    let mut last_used = Instant::now();
    loop {
        sleep_until(last_used + instance.context.limits().session_idle).await;
        let used = if instance.topics.is_empty() {
            instance.live_link().and_then(|link| link.last_used())
        } else {
            Some(Instant::now())
        };
        match used {
            Some(used) if used > last_used => last_used = used,
            _ => return,
        }
    }
}
