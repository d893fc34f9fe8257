//! Conversations with the agent. Each turn is one event stream.

use std::{
    collections::{HashMap, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
    response::Response,
};
use futures_util::stream;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::sync::{mpsc, oneshot};
use toolbay_agent::{Agent, Event};
use toolbay_gateway::Caller;
use toolbay_hub::{AgentOptions, Config, random_hex};
use toolbay_wire::{self as wire, Object};

use crate::{
    Manager,
    client::Client,
    error::{Body, Error, Result},
    sign_in::Admin,
    tools::as_events,
};

const KEPT_CHATS: usize = 32;
const QUEUED_EVENTS: usize = 64;
/// How long a turn that was stopped has to end, before the next is refused.
const ENDING_TIME: Duration = Duration::from_secs(2);

/// The one last used comes last.
#[derive(Default)]
pub struct Chats(Mutex<VecDeque<Arc<Chat>>>);

struct Chat {
    id: String,
    owner: Arc<Caller>,
    agent: Arc<tokio::sync::Mutex<Agent>>,
    /// The config whose `model` the agent has.
    config: Mutex<Arc<Config>>,
    /// The servers' questions that are open, by number.
    questions: Mutex<HashMap<u64, oneshot::Sender<Object>>>,
    /// Counts through all turns, so that a late answer cannot reach a later turn's question.
    question_count: AtomicU64,
}

#[derive(Deserialize)]
pub struct Turn {
    message: String,
}

#[derive(Deserialize)]
pub struct Answer {
    question: u64,
    result: Map<String, Value>,
}

pub async fn begin(
    State(manager): State<Manager>,
    Admin(owner): Admin,
    Client(client): Client,
) -> Result<(StatusCode, Json<Value>)> {
    // The calls are the model's, so the person whose key this is may approve them.
    let caller = Caller { name: format!("{}, in chat", owner.name), is_delegate: true, ..Caller::clone(&owner) };
    let client = client.conversing_as(Arc::new(caller), true);
    let config = Mutex::new(manager.hub.config());
    let agent = Arc::new(manager.hub.agent(client, &AgentOptions::default(), false).await?.into());
    let (id, mut chats) = (random_hex::<12>()?, manager.chats.0.lock());
    if chats.len() >= KEPT_CHATS {
        chats.pop_front();
    }
    let (questions, question_count) = Default::default();
    chats.push_back(Arc::new(Chat { id: id.clone(), owner, agent, config, questions, question_count }));
    Ok((StatusCode::CREATED, Json(json!({ "id": id }))))
}

pub async fn turn(
    State(manager): State<Manager>,
    Admin(caller): Admin,
    Path(id): Path<String>,
    body: Body<Turn>,
) -> Result<Response> {
    let (chat, message) = (manager.chats.find(&id, &caller)?, body?.0.message);
    if message.trim().is_empty() {
        return Err(Error::bad_request("the message is empty"));
    }
    let agent = tokio::time::timeout(ENDING_TIME, chat.agent.clone().lock_owned()).await;
    let mut agent = agent.map_err(|_| Error::new(StatusCode::CONFLICT, "a turn is under way"))?;
    let config = manager.hub.config();
    if chat.config.lock().model != config.model {
        agent.replace_settings(manager.hub.build_agent_settings(&AgentOptions::default()).await?);
    }
    *chat.config.lock() = config;
    chat.questions.lock().clear();
    let (stop, (sender, events)) = (caller.revoked.child_token(), mpsc::channel(QUEUED_EVENTS));
    let stops_with_the_stream = stop.clone().drop_guard();
    // In a task of its own, a turn that is stopped still mends and saves the conversation.
    tokio::spawn(async move { agent.turn(message.trim(), sender, &stop).await });
    let state = (events, chat, stops_with_the_stream);
    Ok(as_events(stream::unfold(state, async |(mut events, chat, guard)| {
        Some((chat.describe(events.recv().await?), (events, chat, guard)))
    })))
}

pub async fn answer(
    State(manager): State<Manager>,
    Admin(caller): Admin,
    Path(id): Path<String>,
    body: Body<Answer>,
) -> Result<StatusCode> {
    let Json(Answer { question, result }) = body?;
    let asker = manager.chats.find(&id, &caller)?.questions.lock().remove(&question);
    let result = wire::Json::from(Value::from(result)).as_object().unwrap_or_default();
    let is_heard = asker.is_some_and(|asker| asker.send(result).is_ok());
    if is_heard {
        Ok(StatusCode::NO_CONTENT)
    } else {
        Err(Error::new(StatusCode::CONFLICT, "that question is not open"))
    }
}

impl Chats {
    fn find(&self, id: &str, caller: &Caller) -> Result<Arc<Chat>> {
        let mut chats = self.0.lock();
        chats.retain(|chat| !chat.owner.revoked.is_cancelled());
        let place = chats.iter().position(|chat| chat.id == id && chat.owner.key_id == caller.key_id);
        let chat = place.and_then(|place| chats.remove(place));
        chats.extend(chat.clone());
        chat.ok_or_else(|| Error::new(StatusCode::NOT_FOUND, "this chat is gone: begin a new one"))
    }
}

impl Chat {
    fn describe(&self, event: Event) -> wire::Json {
        let described = event.to_json();
        let Event::Question(question) = event else { return described };
        let number = self.question_count.fetch_add(1, Ordering::Relaxed);
        self.questions.lock().insert(number, question.answer);
        described.as_object().unwrap_or_default().with("question", number).with("params", question.params).into()
    }
}
