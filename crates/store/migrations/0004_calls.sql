-- A row holds the calls of one batch that have the same labels. When calls are few, that is a row a call.
CREATE TABLE calls (
    last_id   BIGINT NOT NULL, -- the rows of one batch interleave, so ids between these two may be another row's
    first_id  BIGINT NOT NULL,
    tags      BIGINT NOT NULL, -- a few bits of a digest of each label that can be filtered by
    earliest  BIGINT NOT NULL,
    latest    BIGINT NOT NULL,
    bytes     BIGINT NOT NULL, -- about how much room the row takes
    user_name TEXT NOT NULL,   -- a label that does not apply is empty
    key_id    TEXT NOT NULL,
    caller    TEXT NOT NULL,
    profile   TEXT NOT NULL,
    kind      TEXT NOT NULL,
    server    TEXT NOT NULL,
    tool      TEXT NOT NULL,
    outcome   TEXT NOT NULL,
    approver  TEXT NOT NULL,
    measures  BYTEA NOT NULL,  -- each call's id, time, duration and sizes, packed
    arguments TEXT,            -- a call with these has its row to itself
    result    TEXT
);

-- The one index serves every mix of filters, and a write only appends to it.
CREATE UNIQUE INDEX calls_in_order ON calls (last_id, tags, latest, earliest, first_id);

-- One row. Every writer changes it first, so writers take turns and ids rise in the order of commits.
CREATE TABLE call_counters (
    last_id BIGINT NOT NULL,
    bytes   BIGINT NOT NULL
);

INSERT INTO call_counters VALUES (0, 0);

CREATE TABLE call_totals (
    span       BIGINT NOT NULL,
    start      BIGINT NOT NULL,
    server     TEXT NOT NULL,
    calls      BIGINT NOT NULL,
    errors     BIGINT NOT NULL,
    sum_micros BIGINT NOT NULL,
    max_micros BIGINT NOT NULL,
    PRIMARY KEY (span, start, server)
);

-- Calls that were made while the database could not be written, and did not fit in memory.
CREATE TABLE call_gaps (
    after_id BIGINT PRIMARY KEY,
    earliest BIGINT NOT NULL,
    latest   BIGINT NOT NULL,
    lost     BIGINT NOT NULL
);
