//! A client on `rmcp`, the official Rust SDK, in either era.

#![expect(deprecated, reason = "sampling, roots and `resources/subscribe` are still in use")]

use super::sdk::{Operation, Sdk, Setup, Transport};
use crate::e2e::STATELESS;
use anyhow::{Context, Result, bail};
use rmcp::{
    ClientHandler, ErrorData, RoleClient,
    model::{
        CallToolRequest, ClientConfig, CreateMessageRequestParams, CreateMessageResult, ElicitRequestParams,
        ElicitResult, ListRootsResult, ProgressNotificationParam, ProtocolVersion, ResourceUpdatedNotificationParam,
        ServerNotification,
    },
    service::{
        ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions, RequestContext, RunningService,
    },
    transport::{
        StreamableHttpClientTransport, TokioChildProcess, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};
use std::fs::File;
use tokio::{process::Command, sync::watch};

pub struct RustSdk {
    client: RunningService<RoleClient, Handler>,
    stateless: bool,
}

struct Handler {
    config: ClientConfig,
    answers: Value,
    progress: watch::Sender<Vec<f64>>,
    updated_uris: watch::Sender<Vec<String>>,
}

impl RustSdk {
    pub async fn connect(setup: &Setup) -> Result<Self> {
        let config = from_value(json!({
            "protocolVersion": setup.revision,
            "capabilities": { "elicitation": { "form": {} }, "sampling": {}, "roots": {} },
            "clientInfo": { "name": "toolbay-e2e", "version": "1.0.0" },
        }))?;
        let answers = setup.answers.clone();
        let handler = Handler { config, answers, progress: Default::default(), updated_uris: Default::default() };
        let stateless = setup.revision == STATELESS;
        let lifecycle = if stateless {
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::V_2026_07_28], legacy_version: None }
        } else {
            ClientLifecycleMode::Initialize
        };
        let client = if setup.transport == Transport::Stdio {
            let mut command = Command::new(&setup.launch.command);
            command.args(&setup.launch.args).envs(&setup.launch.env);
            let log = File::create(setup.folder.join("toolbay.log"))?;
            let (transport, _) = TokioChildProcess::builder(command).stderr(log).spawn()?;
            handler.serve_with_lifecycle(transport, lifecycle).await?
        } else {
            let config = StreamableHttpClientTransportConfig::with_uri(setup.url.as_str()).auth_header(&setup.key);
            handler.serve_with_lifecycle(StreamableHttpClientTransport::from_config(config), lifecycle).await?
        };
        Ok(Self { client, stateless })
    }

    async fn subscribe(&self, params: Value) -> Result<()> {
        if !self.stateless {
            return Ok(self.client.subscribe(from_value(params)?).await?);
        }
        let mut updates = self.client.listen(from_value(json!({ "resourceSubscriptions": [params["uri"]] }))?).await?;
        let updated_uris = self.client.service().updated_uris.clone();
        // Ends with the connection.
        tokio::spawn(async move {
            while let Ok(Some(notification)) = updates.next().await {
                if let ServerNotification::ResourceUpdatedNotification(update) = notification {
                    updated_uris.send_modify(|uris| uris.push(update.params.uri));
                }
            }
        });
        Ok(())
    }

    async fn call_for_progress(&self, params: Value) -> Result<Vec<f64>> {
        let progress = &self.client.service().progress;
        progress.send_replace(Vec::new());
        self.client.call_tool(from_value(params)?).await?;
        Ok(progress.borrow().clone())
    }

    async fn call_and_cancel(&self, params: Value) -> Result<()> {
        let mut progress = self.client.service().progress.subscribe();
        let request = CallToolRequest::new(from_value(params)?).into();
        let call = self.client.send_cancellable_request(request, PeerRequestOptions::no_options()).await?;
        progress.changed().await?;
        Ok(call.cancel(None).await?)
    }
}

impl Sdk for RustSdk {
    async fn perform(&mut self, operation: Operation) -> Result<Value> {
        let client = &self.client;
        let server = client.peer_info().context("nothing is known of the server")?;
        Ok(match operation {
            Operation::Revision => json!(server.protocol_version),
            Operation::Instructions => json!(server.instructions),
            Operation::ListTools => json!(client.list_tools(None).await?),
            Operation::ListPrompts => json!(client.list_prompts(None).await?),
            Operation::ListResources => json!(client.list_resources(None).await?),
            Operation::ListTemplates => json!(client.list_resource_templates(None).await?),
            Operation::GetPrompt(params) => json!(client.get_prompt(from_value(params)?).await?),
            Operation::Complete(params) => json!(client.complete(from_value(params)?).await?),
            Operation::ReadResource(params) => json!(client.read_resource(from_value(params)?).await?),
            Operation::Subscribe(params) => json!(self.subscribe(params).await?),
            Operation::UpdatedUris => json!(*client.service().updated_uris.borrow()),
            Operation::CallTool(params) => json!(client.call_tool(from_value(params)?).await?),
            Operation::CallForProgress(params) => json!(self.call_for_progress(params).await?),
            Operation::CallAndCancel(params) => json!(self.call_and_cancel(params).await?),
            Operation::CallAsTask(_) => bail!("rmcp has no handshake-era tasks"),
        })
    }

    async fn close(self) -> Result<()> {
        self.client.cancel().await?;
        Ok(())
    }
}

impl Handler {
    fn answer<T: DeserializeOwned>(&self, kind: &str) -> Result<T, ErrorData> {
        T::deserialize(&self.answers[kind]).map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }
}

type Asked = RequestContext<RoleClient>;
type Told = NotificationContext<RoleClient>;

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        self.config.clone()
    }

    async fn create_elicitation(&self, _: ElicitRequestParams, _: Asked) -> Result<ElicitResult, ErrorData> {
        self.answer("elicitation")
    }

    async fn create_message(&self, _: CreateMessageRequestParams, _: Asked) -> Result<CreateMessageResult, ErrorData> {
        self.answer("sampling")
    }

    async fn list_roots(&self, _: Asked) -> Result<ListRootsResult, ErrorData> {
        self.answer("roots")
    }

    async fn on_progress(&self, update: ProgressNotificationParam, _: Told) {
        self.progress.send_modify(|steps| steps.push(update.progress));
    }

    async fn on_resource_updated(&self, update: ResourceUpdatedNotificationParam, _: Told) {
        self.updated_uris.send_modify(|uris| uris.push(update.uri));
    }
}
