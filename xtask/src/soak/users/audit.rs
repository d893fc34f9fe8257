//! Checks the clients' transcripts and the servers' events after a scenario.

use super::{
    MockServer,
    marker::{OWNER, find_users, get_client, get_user},
    server::{Event, EventKind, LATE_PREFIX},
    workload::{TEAM_USERS, UserClient},
};
use crate::soak::check_no_violations;
use anyhow::{Result, ensure};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

pub struct Audit<'a> {
    servers: &'a [MockServer],
    events: Vec<Event>,
    transcripts: Vec<(&'a UserClient<'a>, Vec<String>)>,
}

impl<'a> Audit<'a> {
    pub async fn load(event_log: &Path, servers: &'a [MockServer], clients: &'a [UserClient<'a>]) -> Result<Self> {
        let events = fs::read_to_string(event_log)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        let mut transcripts = Vec::new();
        for client in clients {
            transcripts.push((client, client.client.take_transcript().await));
        }
        Ok(Self { servers, events, transcripts })
    }

    fn get_received_lines(&self) -> impl Iterator<Item = (&UserClient<'a>, &String)> {
        self.transcripts.iter().flat_map(|(client, lines)| lines.iter().map(move |line| (*client, line)))
    }

    fn count_events(&self, predicate: impl Fn(&Event) -> bool) -> usize {
        self.events.iter().filter(|event| predicate(event)).count()
    }

    fn count_delivered_late_messages(&self) -> usize {
        self.get_received_lines().filter(|(_, line)| line.contains(LATE_PREFIX)).count()
    }

    pub fn check_transcripts(&self) -> Result<()> {
        check_no_violations(self.get_received_lines().filter_map(|(client, line)| {
            let other_user = find_users(line).find(|user| *user != client.user)?;
            Some(format!("{}'s {:?} client received a marker of {other_user}: {line:.300}", client.user, client.kind))
        }))
    }

    pub fn check_elicitation_answers(&self) -> Result<()> {
        check_no_violations(self.events.iter().filter_map(|Event { server, marker, kind, .. }| match kind {
            EventKind::ElicitationAnswered { answer } if get_user(answer) != get_user(marker) => {
                Some(format!("{server} received the answer {answer} to the elicitation of {marker}"))
            }
            _ => None,
        }))
    }

    pub fn check_instances(&self) -> Result<()> {
        let mut callers = BTreeMap::<_, BTreeSet<_>>::new();
        for server in self.servers.iter().filter(|server| !server.is_shared()) {
            let get_caller = if server.scope == Some("session") { get_client } else { get_user };
            for event in self.events.iter().filter(|event| event.server == server.name) {
                callers.entry((&server.name, &event.instance_id)).or_default().insert(get_caller(&event.marker));
            }
        }
        let violations = callers.iter().filter(|(_, callers)| callers.len() > 1);
        check_no_violations(violations.map(|((server, id), callers)| format!("{server} {id} served {callers:?}")))
    }

    /// Fails if the other checks had nothing to detect, or would pass because the gateway delivers nothing.
    pub fn check_coverage(&self) -> Result<()> {
        for server @ MockServer { name, .. } in self.servers.iter().filter(|server| !server.is_private) {
            let elicitation = (!server.transport.is_stateless()).then_some("elicitation/create");
            for method in ["message", "progress"].into_iter().chain(elicitation) {
                let expected = EventKind::LateMessage { method: method.into(), is_contended: server.is_shared() };
                let event_count = self.count_events(|event| event.server == *name && event.kind == expected);
                ensure!(event_count > 0, "{name} logged no {expected:?}");
            }
        }
        ensure!(self.count_delivered_late_messages() > 0, "no client received a late message");
        for user in [OWNER].into_iter().chain(TEAM_USERS) {
            let is_answer = |event: &Event| matches!(&event.kind, EventKind::ElicitationAnswered { answer } if get_user(answer) == user);
            ensure!(self.count_events(is_answer) > 0, "no server received an elicitation answer from {user}");
            for pattern in ["notifications/message", "notifications/progress", r#""resources":"#] {
                let mut lines = self.get_received_lines().filter(|(client, _)| client.user == user);
                let has_own_marker =
                    lines.any(|(_, line)| line.contains(pattern) && find_users(line).any(|own| own == user));
                ensure!(has_own_marker, "{user} received no own marker in a message with {pattern}");
            }
        }
        Ok(())
    }

    pub fn format_summary(&self) -> String {
        let instance_ids: BTreeSet<_> = self.events.iter().map(|event| &event.instance_id).collect();
        format!(
            "{} calls ran on {} instances; {} late messages sent, {} during another user's call, {} delivered; \
             {} elicitations answered, {} refused; {} bytes scanned",
            self.count_events(|event| event.kind == EventKind::Call),
            instance_ids.len(),
            self.count_events(|event| matches!(event.kind, EventKind::LateMessage { .. })),
            self.count_events(|event| matches!(event.kind, EventKind::LateMessage { is_contended: true, .. })),
            self.count_delivered_late_messages(),
            self.count_events(|event| matches!(event.kind, EventKind::ElicitationAnswered { .. })),
            self.count_events(|event| event.kind == EventKind::ElicitationRefused),
            self.get_received_lines().map(|(_, line)| line.len()).sum::<usize>(),
        )
    }
}
