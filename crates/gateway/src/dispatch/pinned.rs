//! Keeps a call from reaching a pinned server before its tools have been looked at.

use std::sync::Arc;

use toolbay_wire::Fault;

use crate::{
    Gateway, Health,
    catalog::{Kind, Route},
    client::Client,
    upstream::Patience,
};

impl Gateway {
    /// The route as it stands once the server runs and has listed its tools. Before that, it is only remembered.
    pub(super) async fn confirm_pinned(&self, client: &Arc<Client>, route: &Route) -> Result<Arc<Route>, Fault> {
        let instance = route.server.serving(client)?;
        instance.connect_for(&client.caller).await?;
        let is_listed = instance.health() == Health::Ready && instance.has_current_tools();
        instance.listed(Kind::Tools, if is_listed { Patience::List } else { Patience::Call }).await;
        if instance.health() != Health::Ready || !instance.has_current_tools() {
            return Err(instance.fault("is pinned, and has not listed its tools for them to be checked"));
        }
        self.find_route(client, Kind::Tools, &route.exposed).await
    }
}
