-- The questions that are open. A row goes when its question closes.
CREATE TABLE questions (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    place      TEXT NOT NULL,
    content    TEXT NOT NULL,
    expires_at TIMESTAMP NOT NULL
);

CREATE TABLE grants (
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    key        TEXT NOT NULL,
    granted_by TEXT NOT NULL,
    granted_at TIMESTAMP NOT NULL,
    PRIMARY KEY (agent_id, key)
) WITHOUT ROWID;

CREATE TABLE audit_entries (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    run_id   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    at       TIMESTAMP NOT NULL,
    kind     TEXT NOT NULL,
    summary  TEXT NOT NULL,
    refused  BOOLEAN NOT NULL,
    reason   TEXT NOT NULL
);

CREATE INDEX audit_by_agent ON audit_entries (agent_id, id);
CREATE INDEX audit_by_run ON audit_entries (run_id, id);
