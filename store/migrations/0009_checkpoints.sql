-- The snapshots themselves lie outside the database. message_id may outlive its message.
CREATE TABLE checkpoints (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    key        TEXT NOT NULL UNIQUE,
    turn       TEXT NOT NULL,
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    message_id INTEGER NOT NULL,
    place      TEXT NOT NULL,
    turn_at    TIMESTAMP NOT NULL,
    before     TEXT NOT NULL,
    after      TEXT NOT NULL,
    takes_back BOOLEAN NOT NULL,
    undone     BOOLEAN NOT NULL,
    gap        TEXT NOT NULL DEFAULT ''
);

CREATE INDEX checkpoints_by_agent ON checkpoints (agent_id, id);

-- What a session has yet to be told.
CREATE TABLE undo_notes (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id     INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    text         TEXT NOT NULL,
    FOREIGN KEY (agent_id, conversation) REFERENCES sessions ON DELETE CASCADE
);

CREATE INDEX undo_notes_by_session ON undo_notes (agent_id, conversation, id);
