-- Who may use DisClaw, beside those named in the settings.
CREATE TABLE permits (
    who        TEXT NOT NULL,
    admin      BOOLEAN NOT NULL,
    agent_id   INTEGER REFERENCES agents ON DELETE CASCADE,
    granted_by TEXT NOT NULL,
    granted_at TIMESTAMP NOT NULL,
    CHECK (NOT admin OR agent_id IS NULL)
);

CREATE UNIQUE INDEX permits_once ON permits (who, admin, ifnull(agent_id, 0));
