-- A pull request whose comments and failed checks come to a conversation.
CREATE TABLE follows (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    repository   TEXT NOT NULL,
    branch       TEXT NOT NULL,
    number       INTEGER NOT NULL,
    channel_id   TEXT NOT NULL,
    conversation TEXT NOT NULL,
    channel_name TEXT NOT NULL,
    author_id    TEXT NOT NULL,
    author_name  TEXT NOT NULL,
    author_roles TEXT,
    author_owner BOOLEAN NOT NULL,
    state        TEXT NOT NULL,
    since        TIMESTAMP NOT NULL,
    active_at    TIMESTAMP NOT NULL,
    rounds       INTEGER NOT NULL,
    unattended   INTEGER NOT NULL,
    seen         TEXT,
    outgoing     TEXT,
    written      TEXT
);

CREATE INDEX follows_by_agent ON follows (agent_id);
