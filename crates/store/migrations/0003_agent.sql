-- A conversation is a chain of entries. Two processes that go on from the same one make two branches, and lose nothing.
CREATE TABLE conversation_entries (
    id        TEXT PRIMARY KEY,
    previous  TEXT,
    position  BIGINT NOT NULL, -- how many entries come before it
    user_name TEXT NOT NULL,
    folder    TEXT NOT NULL,
    saved_at  BIGINT NOT NULL,
    document  TEXT NOT NULL    -- JSON
);

CREATE INDEX conversation_entries_by_time ON conversation_entries (user_name, saved_at, position);
