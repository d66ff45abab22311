-- A server that an agent has started for people to look at. The row outlasts its container.
CREATE TABLE previews (
    id             TEXT PRIMARY KEY,
    agent_id       INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    tree           INTEGER NOT NULL UNIQUE,
    channel_id     TEXT NOT NULL,
    command        TEXT NOT NULL,
    port           INTEGER NOT NULL,
    profile_hash   TEXT NOT NULL,
    needed_consent BOOLEAN NOT NULL,
    failure        TEXT NOT NULL,
    output         TEXT NOT NULL,
    started_at     TIMESTAMP NOT NULL
);

CREATE INDEX previews_by_agent ON previews (agent_id);
