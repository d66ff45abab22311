-- Audit rows have a retention of their own, so they no longer go with their run.
CREATE TABLE lasting_audit_entries (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    run_id   INTEGER NOT NULL,
    at       TIMESTAMP NOT NULL,
    kind     TEXT NOT NULL,
    summary  TEXT NOT NULL,
    refused  BOOLEAN NOT NULL,
    reason   TEXT NOT NULL
);

INSERT INTO lasting_audit_entries SELECT * FROM audit_entries;
DROP TABLE audit_entries;
ALTER TABLE lasting_audit_entries RENAME TO audit_entries;
CREATE INDEX audit_by_agent ON audit_entries (agent_id, id);

-- With these, expiring costs what it removes and not what is kept.
CREATE INDEX audit_by_age ON audit_entries (at);
CREATE INDEX messages_by_age ON messages (admitted_at);
CREATE INDEX announcements_by_age ON posts (created_at) WHERE message_id IS NULL AND content <> '{}';
