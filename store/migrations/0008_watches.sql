CREATE TABLE watches (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    glob         TEXT NOT NULL,
    prompt       TEXT NOT NULL,
    author_id    TEXT NOT NULL,
    author_name  TEXT NOT NULL,
    author_roles TEXT,
    author_owner BOOLEAN NOT NULL,
    busy_at      TIMESTAMP,
    firings      INTEGER NOT NULL,
    outgoing     TEXT,
    gathered     TEXT,
    files        TEXT
);

CREATE INDEX watches_by_agent ON watches (agent_id);
