CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    request    TEXT NOT NULL,   -- JSON
    asked_at   BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    holder     TEXT NOT NULL,   -- the process whose call waits
    held_until BIGINT NOT NULL, -- renewed by the holder, so it lapses if that is killed
    decision   TEXT,            -- JSON
    decided_at BIGINT
);

CREATE INDEX approvals_by_time ON approvals (decided_at);

-- Terminals and pages that show what is waiting. Each renews its own row.
CREATE TABLE watchers (
    id         TEXT PRIMARY KEY,
    held_until BIGINT NOT NULL
);

CREATE TABLE variables (
    user_name TEXT NOT NULL,
    name      TEXT NOT NULL,
    value     TEXT NOT NULL,
    PRIMARY KEY (user_name, name)
);
