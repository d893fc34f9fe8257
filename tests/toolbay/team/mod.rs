//! Several toolbays on one PostgreSQL.

mod company;
mod config;
mod database;
mod manager;
mod routing;
mod tls;

use toolbay_testkit::Postgres;

use crate::*;

/// A machine of the team, whose own file has this config.
pub fn replica(database: &Postgres, config: Value) -> Home {
    let mut home = home_with(config);
    home.env.extend([("TOOLBAY_DATABASE_URL", database.url.clone()), ("TOOLBAY_SECRET_KEY", "5e".repeat(32))]);
    home
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_key_and_a_memory_made_on_one_replica_hold_on_another() {
    let (database, config) = (Postgres::start(), json!({ "mcpServers": { "m": { "builtin": "memory" } } }));
    let (first, second) = (replica(&database, config.clone()), replica(&database, config));
    let (key, gateway) = tokio::join!(first.key(&["ann"]), second.serve());
    assert_eq!(first.run(&["call", "m__save_variable", "key=color", "value=blue"]).await.code, 0);
    let mut client = gateway.http_as(&key, "/mcp").open(STATELESS).await;
    assert_eq!(text_of(&client.call_with("m__get_variable", json!({ "key": "color" })).await), "blue");
}
