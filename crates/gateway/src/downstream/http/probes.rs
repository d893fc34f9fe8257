//! `/healthz`, `/readyz` and `/metrics`.

use futures_util::future::BoxFuture;
use http::{HeaderValue, Method, StatusCode, header, request::Parts};
use toolbay_wire::{Frame, Json, Object};

use super::{
    HttpServer, bearer_token,
    response::{Body, Refusal, Response, typed},
};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const WHO_MAY_SCRAPE: &str = "send the token in TOOLBAY_METRICS_TOKEN, or an admin key, as `Authorization: Bearer …`";

/// What only the gateway's surroundings can tell. Neither wait may be long.
pub trait Vitals: Send + Sync {
    fn has_database(&self) -> BoxFuture<'_, bool>;

    /// Returns the cause if this process alone has lost its database, and rejects every key. Call it after
    /// [`Self::has_database`], which detects that.
    fn get_database_fault(&self) -> Option<String>;

    /// In the OpenMetrics text format.
    fn metrics(&self) -> BoxFuture<'_, String>;

    /// Whether this token opens the metrics, and nothing else.
    fn is_scraper(&self, token: &str) -> bool;
}

impl HttpServer {
    pub(super) async fn probe(&self, route: &str, head: &Parts) -> Result<Response, Refusal> {
        self.hosts.check_probe(&head.headers)?;
        if !matches!(head.method, Method::GET | Method::HEAD) {
            return Err(Refusal::method_not_allowed("GET, HEAD"));
        }
        let mut response = match route {
            "healthz" => report(StatusCode::OK, Object::new().with("status", "ok")),
            "readyz" => self.readiness().await,
            _ => {
                self.check_scraper(head).await?;
                typed(StatusCode::OK, OPEN_METRICS, Body::Whole(Frame::from(&*self.vitals.metrics().await)))
            }
        };
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        Ok(response)
    }

    /// All replicas lose the database together, and most calls need none. Leaving the balancer would fail those too.
    async fn readiness(&self) -> Response {
        if self.gateway.is_draining() {
            return report(StatusCode::SERVICE_UNAVAILABLE, Object::new().with("status", "draining"));
        }
        let (status, database) = if self.vitals.has_database().await { ("ok", "up") } else { ("degraded", "down") };
        if let Some(cause) = self.vitals.get_database_fault() {
            let facts = Object::new().with("status", "failed").with("database", "down").with("cause", &*cause);
            return report(StatusCode::SERVICE_UNAVAILABLE, facts);
        }
        report(StatusCode::OK, Object::new().with("status", status).with("database", database))
    }

    /// The metrics name every profile's servers and tools, so an ordinary key is not enough.
    async fn check_scraper(&self, head: &Parts) -> Result<(), Refusal> {
        let token = bearer_token(&head.headers)
            .ok_or_else(|| self.access.challenge(head, StatusCode::UNAUTHORIZED, WHO_MAY_SCRAPE))?;
        if self.vitals.is_scraper(token) || self.access.caller(head).await?.is_admin {
            return Ok(());
        }
        Err(Refusal::new(StatusCode::FORBIDDEN, WHO_MAY_SCRAPE))
    }
}

fn report(status: StatusCode, facts: Object) -> Response {
    typed(status, "application/json", Body::Whole(Json::from(facts).bytes().clone().into()))
}
