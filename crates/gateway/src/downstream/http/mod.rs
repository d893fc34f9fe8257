//! The HTTP server: accepts connections, checks each request, and hands it to its transport.

mod access;
mod answer;
mod draining;
mod hosts;
mod meter;
mod posted;
mod probes;
mod resource;
mod response;
mod sessions;
mod sse;
mod streamable;
mod throttle;

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

pub use access::{Access, bearer_token};
use bytes::Bytes;
use futures_util::{StreamExt, future::BoxFuture, stream::BoxStream};
pub use hosts::parse_public_url;
use http::{HeaderValue, Method, header};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
pub use probes::Vitals;
use tokio::{
    net::{TcpListener, TcpStream},
    time::sleep,
};
use tokio_io_timeout::TimeoutWriter;
use toolbay_wire::Frame;

use self::{
    draining::Connections,
    hosts::Hosts,
    response::{Body, Refusal, Response},
    sessions::Sessions,
    throttle::Throttle,
};
use crate::Gateway;

/// How long a connection may make no headway: between requests, inside one, or while we write to it.
const STALL_TIME: Duration = Duration::from_secs(120);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// Also the limit on a request's head. An idle connection keeps its buffer, which hyper would let grow to 400 KB.
const CONNECTION_BUFFER_BYTES: usize = 64 << 10;

/// Answers whatever is not for MCP, once `Host` and `Origin` have been checked. Signing in is its own business.
pub type Pages = Box<dyn Fn(http::Request<Incoming>) -> BoxFuture<'static, http::Response<PageBody>> + Send + Sync>;
pub type PageBody = BoxStream<'static, Bytes>;

pub struct HttpServer {
    gateway: Arc<Gateway>,
    access: Access,
    pages: Pages,
    vitals: Box<dyn Vitals>,
    hosts: Hosts,
    sessions: Sessions,
    connections: Connections,
    throttle: Throttle,
}

impl HttpServer {
    /// `host` is the name or address that the listener was bound by.
    pub fn new(
        gateway: Arc<Gateway>,
        access: Access,
        pages: Pages,
        vitals: Box<dyn Vitals>,
        listener: &TcpListener,
        host: &str,
    ) -> io::Result<Self> {
        let hosts = Hosts::new(listener.local_addr()?.ip(), host, access.public_url.clone());
        Ok(Self {
            gateway,
            access,
            pages,
            vitals,
            hosts,
            sessions: Sessions::default(),
            connections: Connections::default(),
            throttle: Throttle::default(),
        })
    }

    /// Serves until the gateway stops, or has drained.
    pub async fn run(self, listener: TcpListener) {
        let (gateway, server) = (self.gateway.clone(), Arc::new(self));
        let accept = async {
            loop {
                match listener.accept().await {
                    Ok((socket, _)) => server.take_in(socket),
                    Err(error) => {
                        // Mostly a lack of descriptors, which passes as connections close.
                        tracing::warn!("could not accept a connection: {error}");
                        sleep(ACCEPT_PAUSE).await;
                    }
                }
            }
        };
        let serve = async { tokio::join!(accept, server.sessions.expire(&gateway)) };
        let is_drained = tokio::select! {
            _ = gateway.context.stopping.run_until_cancelled(serve) => false,
            () = server.until_drained() => true,
        };
        if is_drained {
            server.close_port(listener).await;
        }
        server.sessions.end_streams();
    }

    fn take_in(self: &Arc<Self>, socket: TcpStream) {
        self.gateway.context.tasks.spawn(self.clone().serve_connection(socket));
    }

    async fn serve_connection(self: Arc<Self>, socket: TcpStream) {
        let _counted = self.connections.enter(self.gateway.is_draining());
        let _only_slower = socket.set_nodelay(true);
        let mut socket = TimeoutWriter::new(socket);
        socket.set_timeout(Some(STALL_TIME));
        let server = &self;
        // A large body grows the read buffer, which an idle connection would keep.
        let has_grown = &AtomicBool::new(false);
        let service = service_fn(|request| async move {
            let mut response =
                server.respond(request, has_grown).await.unwrap_or_else(|refusal| server.refuse(refusal));
            if has_grown.load(Ordering::Relaxed) || server.gateway.is_draining() {
                response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, !>(response)
        });
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(STALL_TIME).max_buf_size(CONNECTION_BUFFER_BYTES);
        let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(Box::pin(socket)), service));
        if self.gateway.context.stopping.run_until_cancelled(&mut connection).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _broken = connection.await;
        }
    }

    fn refuse(&self, refusal: Refusal) -> Response {
        let response = refusal.into_response();
        *self.gateway.context.tally.lock().refusals.entry(response.status().as_u16()).or_default() += 1;
        response
    }

    async fn respond(
        self: &Arc<Self>,
        request: http::Request<Incoming>,
        has_grown: &AtomicBool,
    ) -> Result<Response, Refusal> {
        let (head, body) = request.into_parts();
        let path = head.uri.path().trim_matches('/');
        if matches!(path, "healthz" | "readyz" | "metrics") {
            return Box::pin(self.probe(path, &head)).await;
        }
        self.hosts.check(&head.headers)?;
        let (route, profile) = path.split_once('/').map_or((path, None), |(route, profile)| (route, Some(profile)));
        if !matches!(route, "mcp" | "sse" | "messages") {
            if let Some(metadata) = self.access.metadata(&head) {
                return Ok(metadata);
            }
            return Ok(Box::pin(self.page(http::Request::from_parts(head, body))).await);
        }
        let caller = self.access.caller(&head).await?;
        if (route, &head.method) == ("messages", &Method::POST) {
            let posted = self.read_posted(&caller, &head, body, has_grown).await?;
            return self.post_to_stream(&caller, &head, posted).await;
        }
        let profile = &self.access.profile(&self.gateway, &caller, &head, profile)?;
        if head.method != Method::POST {
            self.check_not_draining(&caller, &head, None)?;
        }
        match (route, head.method.clone()) {
            ("mcp", Method::POST) => {
                let posted = self.read_posted(&caller, &head, body, has_grown).await?;
                self.check_not_draining(&caller, &head, Some(&posted.body))?;
                self.post(caller, profile, head.headers, posted).await
            }
            ("mcp", Method::GET) => self.get(&caller, profile, &head.headers),
            ("mcp", Method::DELETE) => self.delete(&caller, profile, &head.headers),
            ("mcp", _) => Err(Refusal::method_not_allowed("GET, POST, DELETE")),
            ("sse", Method::GET) => self.open_stream(caller, profile),
            ("sse", _) => Err(Refusal::method_not_allowed("GET")),
            _ => Err(Refusal::method_not_allowed("POST")),
        }
    }

    async fn page(&self, request: http::Request<Incoming>) -> Response {
        let stopping = self.gateway.context.stopping.clone().cancelled_owned();
        (self.pages)(request).await.map(|body| Body::Stream(body.map(Frame::from).take_until(stopping).boxed()))
    }
}
