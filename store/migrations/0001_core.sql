CREATE TABLE facts (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

-- Tells this installation's containers from those of another on the same engine.
INSERT INTO facts VALUES ('install', lower(hex(randomblob(8))));

CREATE TABLE agents (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    name         TEXT NOT NULL UNIQUE,
    display_name TEXT NOT NULL,
    role         TEXT NOT NULL,
    profile      TEXT NOT NULL,
    model        TEXT NOT NULL,
    repository   TEXT NOT NULL,
    private      BOOLEAN NOT NULL,
    budget       TEXT,
    channel_id   TEXT UNIQUE,
    state        TEXT NOT NULL,
    created_at   TIMESTAMP NOT NULL,
    served_at    TIMESTAMP
);

CREATE TABLE sessions (
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    engine_id    TEXT NOT NULL,
    context_used INTEGER NOT NULL,
    context_size INTEGER NOT NULL,
    PRIMARY KEY (agent_id, conversation)
) WITHOUT ROWID;

CREATE TABLE messages (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id    TEXT NOT NULL UNIQUE,
    origin       TEXT NOT NULL,
    via          TEXT NOT NULL,
    kind         TEXT NOT NULL,
    heading      TEXT NOT NULL,
    fresh_session BOOLEAN NOT NULL,
    may_stay_quiet BOOLEAN NOT NULL,
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    place        TEXT NOT NULL,
    place_name   TEXT NOT NULL,
    author_id    TEXT NOT NULL,
    author_name  TEXT NOT NULL,
    author_roles TEXT,
    author_owner BOOLEAN NOT NULL,
    text         TEXT NOT NULL,
    parts        TEXT,
    sent_at      TIMESTAMP NOT NULL,
    admitted_at  TIMESTAMP NOT NULL,
    state        TEXT NOT NULL,
    not_before   TIMESTAMP,
    held_for     TEXT NOT NULL,
    stop_requested BOOLEAN NOT NULL,
    attempts     INTEGER NOT NULL,
    overloads    INTEGER NOT NULL,
    called_tool  BOOLEAN NOT NULL,
    answer       TEXT NOT NULL,
    mark         TEXT NOT NULL,
    shown_mark   TEXT NOT NULL
);

-- The partial indexes keep the queue's cost apart from the size of the history.
CREATE INDEX messages_unfinished ON messages (agent_id, id) WHERE state IN ('queued', 'running');
CREATE UNIQUE INDEX messages_running ON messages (agent_id) WHERE state = 'running';
CREATE INDEX messages_offered ON messages (place, id) WHERE state = 'offered';
CREATE INDEX messages_unmarked ON messages (place, id) WHERE mark <> shown_mark;
CREATE INDEX messages_history ON messages (agent_id, conversation, id);

CREATE TABLE runs (
    id                 INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id           INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    message_id         INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    started_at         TIMESTAMP NOT NULL,
    duration_ms        INTEGER NOT NULL,
    outcome            TEXT NOT NULL,
    input_tokens       INTEGER NOT NULL,
    output_tokens      INTEGER NOT NULL,
    cache_read_tokens  INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    cost_usd           REAL NOT NULL
);

CREATE INDEX runs_by_message ON runs (message_id);
CREATE INDEX runs_by_agent ON runs (agent_id, started_at);

CREATE TABLE posts (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    key           TEXT NOT NULL UNIQUE,
    place         TEXT NOT NULL,
    message_id    INTEGER REFERENCES messages ON DELETE CASCADE,
    in_reply      BOOLEAN NOT NULL,
    content       TEXT NOT NULL,
    revision      INTEGER NOT NULL,
    sent_revision INTEGER NOT NULL,
    chat_id       TEXT NOT NULL,
    position      INTEGER NOT NULL,
    held          BOOLEAN NOT NULL,
    edited_at     TIMESTAMP,
    created_at    TIMESTAMP NOT NULL
);

CREATE INDEX posts_unsent ON posts (place, id) WHERE revision > sent_revision;
CREATE INDEX posts_sent ON posts (place, position);
CREATE INDEX posts_by_message ON posts (message_id);
