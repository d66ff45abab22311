-- A task is a thread with a tree of its own. Its tree is its id negated, so it is never an agent's.
CREATE TABLE task_trees (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    thread_id  TEXT NOT NULL,
    name       TEXT NOT NULL,
    project    TEXT NOT NULL,
    repository TEXT NOT NULL,
    branch     TEXT NOT NULL,
    base       TEXT NOT NULL,
    state      TEXT NOT NULL,
    created_at TIMESTAMP NOT NULL,
    UNIQUE (agent_id, thread_id),
    UNIQUE (agent_id, name)
);

ALTER TABLE agents ADD COLUMN threads TEXT NOT NULL DEFAULT '';
