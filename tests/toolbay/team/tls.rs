//! TLS to PostgreSQL. The certificates are made with `openssl`.

use std::{fs, path::Path, process::Command};

use toolbay_testkit::{Postgres, eventually};

use super::replica;
use crate::*;

const HOST_BASED_AUTHENTICATION: &str = "hostssl all scram 127.0.0.1/32 scram-sha-256
                                         hostssl all md5 127.0.0.1/32 md5
                                         hostssl all plain 127.0.0.1/32 password
                                         hostssl all client 127.0.0.1/32 cert
                                         hostssl all toolbay 127.0.0.1/32 trust\n";
const LEAF: &str = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE";

/// Writes `NAME.crt` and `NAME.key`, for the host `localhost`.
fn create_certificate(directory: &Path, name: &str, options: &str) {
    let arguments = format!(
        "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN={name} -out {name}.crt \
         -keyout {name}.key -addext subjectAltName=DNS:localhost {options}"
    );
    let output = Command::new("openssl").args(arguments.split_whitespace()).current_dir(directory).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// The server has the certificate `server.crt`, made with `options`. The home's working directory has all the files.
fn start_with_tls(options: &str) -> (Postgres, Home) {
    let database = Postgres::start();
    let mut home = replica(&database, json!({ "mcpServers": { "m": { "builtin": "memory" } } }));
    home.env.push(("HOME", home.work().to_str().unwrap().into()));
    for (name, options) in [("ca", ""), ("other-ca", ""), ("client", LEAF), ("server", options)] {
        create_certificate(&home.work(), name, options);
    }
    database.execute(
        "CREATE ROLE scram LOGIN SUPERUSER PASSWORD 'p@ss'; CREATE ROLE plain LOGIN SUPERUSER PASSWORD 'p@ss';
         CREATE ROLE client LOGIN SUPERUSER; SET password_encryption = md5; CREATE ROLE md5 LOGIN SUPERUSER PASSWORD 'p@ss'",
    );
    database.halt();
    for name in ["server.crt", "server.key", "ca.crt"] {
        database.write_data_file(name, fs::read(home.work().join(name)).unwrap());
    }
    database.write_data_file("postgresql.auto.conf", "ssl = on\nssl_ca_file = 'ca.crt'\n");
    database.write_data_file("pg_hba.conf", HOST_BASED_AUTHENTICATION);
    database.resume();
    (database, home)
}

fn set_url(home: &mut Home, database: &Postgres, authority: &str, query: &str) {
    let url = database.url.replace("toolbay@127.0.0.1", authority);
    home.env.push(("TOOLBAY_DATABASE_URL", format!("{url}?{query}")));
}

/// Each case is the URL's user and host, its query, and part of the expected error, or `""` for success.
async fn check_cases(home: &mut Home, database: &Postgres, cases: &[(&str, &str, &str)]) {
    for (authority, query, expected_error) in cases {
        set_url(home, database, authority, query);
        let output = home.run(&["key", "list"]).await;
        assert_eq!(output.code == 0, expected_error.is_empty(), "{authority}?{query}: {}", output.stderr);
        assert_has(&output.stderr, expected_error);
        assert!(!output.stderr.contains("p@ss") && !output.stderr.contains("p%40ss"));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_certificate_is_verified_against_sslrootcert_alone() {
    let (database, mut home) = start_with_tls(LEAF);
    let (by_name, by_address) = ("toolbay@localhost", "toolbay@127.0.0.1");
    check_cases(&mut home, &database, &[(by_name, "sslrootcert=system", "UnknownIssuer")]).await;
    home.env.push(("SSL_CERT_FILE", "ca.crt".into()));
    let cases = [
        (by_address, "", ""),
        (by_address, "sslmode=require", ""),
        (by_address, "sslmode=require&sslrootcert=ca.crt", ""),
        (by_address, "sslmode=require&sslrootcert=other-ca.crt", "verified against other-ca.crt"),
        (by_address, "sslrootcert=other-ca.crt", "UnknownIssuer"),
        (by_name, "sslmode=verify-full&sslrootcert=other-ca.crt", "UnknownIssuer"),
        (by_name, "sslmode=verify-full&sslrootcert=ca.crt", ""),
        (by_address, "sslmode=verify-full&sslrootcert=ca.crt", "not valid for name"),
        (by_name, "sslmode=verify-full&hostaddr=127.0.0.1", ""),
        (by_name, "sslrootcert=system", ""),
        (by_address, "sslrootcert=system", "not valid for name"),
        (by_name, "sslrootcert=system&sslmode=require", "needs `sslmode=verify-full`"),
        (by_name, "sslrootcert=ca.key", "has no PEM certificate"),
        (by_name, "sslmode=requir", "`sslmode` must be"),
        (by_name, "sslmode=disable", "no pg_hba.conf entry"),
        ("client@localhost", "sslrootcert=ca.crt&sslcert=client.crt&sslkey=client.key", ""),
        ("client@localhost", "sslrootcert=ca.crt", "requires a valid client certificate"),
    ];
    check_cases(&mut home, &database, &cases).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn required_channel_binding_accepts_only_scram_and_a_self_signed_certificate_can_be_the_root() {
    let (database, mut home) = start_with_tls("-sha384");
    let binding = "sslmode=require&channel_binding=require";
    let cases = [
        ("scram:p%40ss@localhost", binding, ""),
        ("scram:wrong@localhost", binding, "password authentication failed"),
        ("md5:p%40ss@localhost", binding, "SCRAM-SHA-256-PLUS"),
        ("plain:p%40ss@localhost", binding, "SCRAM-SHA-256-PLUS"),
        ("toolbay@localhost", binding, "SCRAM-SHA-256-PLUS"),
        ("scram:p%40ss@localhost", "sslmode=disable&channel_binding=require", "needs TLS"),
        ("scram:p%40ss@localhost", "sslmode=require&channel_binding=disable", ""),
        ("md5:p%40ss@localhost", "sslmode=require", ""),
        ("plain:p%40ss@localhost", "sslmode=verify-full&sslrootcert=server.crt", ""),
        ("plain:p%40ss@localhost", "sslmode=require&sslrootcert=ca.crt", "handshake failed"),
    ];
    check_cases(&mut home, &database, &cases).await;
    home.env.push(("PGPASSWORD", "p@ss".into()));
    check_cases(&mut home, &database, &[("scram@localhost", binding, "")]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_gateway_reconnects_and_receives_changes_over_tls() {
    let (database, mut home) = start_with_tls(LEAF);
    set_url(&mut home, &database, "scram:p%40ss@localhost", "sslrootcert=ca.crt&channel_binding=require");
    let gateway = home.serve().await;
    let (mut client, value) = (gateway.client(STATELESS).await, "v".repeat(60_000));
    database.halt();
    database.resume();
    assert_has(text_of(&client.call_with("m__save_variable", json!({ "key": "k", "value": value })).await), "Saved");
    assert!(text_of(&client.call_with("m__get_variable", json!({ "key": "k" })).await) == value);
    assert_eq!(home.run(&["key", "revoke", "test"]).await.code, 0);
    let request = || gateway.http().http(reqwest::Method::POST).body(HELLO);
    eventually("the revocation", async || operation::fetch(request()).await.0 == 401).await;
}

#[tokio::test]
async fn connect_timeout_bounds_the_wait_for_a_silent_server() {
    let silent_server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url =
        format!("postgres://toolbay@{}/db?connect_timeout=1&sslmode=require", silent_server.local_addr().unwrap());
    let mut home = home_with(json!({}));
    home.env.extend([("TOOLBAY_DATABASE_URL", url), ("TOOLBAY_SECRET_KEY", "5e".repeat(32))]);
    assert_has(home.run(&["key", "list"]).await.stderr, "no answer in 1 s");
}
