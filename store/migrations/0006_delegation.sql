CREATE TABLE links (
    asker_id    INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    receiver_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    PRIMARY KEY (asker_id, receiver_id)
) WITHOUT ROWID;

-- Only chains under way have rows. Ids name messages, so they must never be used again.
CREATE TABLE delegations (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    chain        TEXT NOT NULL,
    parent_id    INTEGER REFERENCES delegations ON DELETE SET NULL,
    depth        INTEGER NOT NULL,
    asker_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    place        TEXT NOT NULL,
    place_name   TEXT NOT NULL,
    author_id    TEXT NOT NULL,
    author_name  TEXT NOT NULL,
    author_roles TEXT,
    author_owner BOOLEAN NOT NULL,
    receiver_id  INTEGER REFERENCES agents ON DELETE SET NULL,
    receiver     TEXT NOT NULL,
    returned     BOOLEAN NOT NULL,
    spent        BOOLEAN NOT NULL,
    stop_reason  TEXT NOT NULL
);
