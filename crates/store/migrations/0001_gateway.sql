-- Every statement here must run on both SQLite and PostgreSQL. Times are milliseconds since 1970.

CREATE TABLE keys (
    id         TEXT PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE, -- SHA-256 of the key, which itself is never stored
    name       TEXT NOT NULL,
    user_name  TEXT NOT NULL,
    profiles   TEXT NOT NULL,        -- a JSON array of names; empty for all
    is_admin   BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT
);

CREATE TABLE catalogs (
    identity TEXT PRIMARY KEY,       -- a digest of the server's launch settings
    document TEXT NOT NULL,
    saved_at BIGINT NOT NULL
);

CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- The change feed: a topic's version rises in the transaction that changes it.
CREATE TABLE changes (
    topic   TEXT PRIMARY KEY,
    version BIGINT NOT NULL
);
