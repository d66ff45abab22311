-- AUTOINCREMENT, because an id is part of its firings' source ids and must never return.
CREATE TABLE schedules (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id       INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    author_id      TEXT NOT NULL,
    author_name    TEXT NOT NULL,
    author_roles   TEXT,
    author_owner   BOOLEAN NOT NULL,
    timing         TEXT NOT NULL,
    prompt         TEXT NOT NULL,
    keep_session   BOOLEAN NOT NULL,
    may_stay_quiet BOOLEAN NOT NULL,
    created_at     TIMESTAMP NOT NULL,
    next_at        TIMESTAMP,
    awaited        TEXT NOT NULL,
    failures       INTEGER NOT NULL,
    paused_for     TEXT NOT NULL
);

CREATE INDEX schedules_by_agent ON schedules (agent_id);
