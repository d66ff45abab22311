-- What people have chosen for one conversation. message_id is the message whose answer waits for approval.
CREATE TABLE conversation_options (
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    model        TEXT NOT NULL,
    effort       TEXT NOT NULL,
    mode         TEXT NOT NULL,
    message_id   INTEGER,
    PRIMARY KEY (agent_id, conversation)
) WITHOUT ROWID;

-- An admin's new choice holds in every conversation, since it may be meant to cut the cost.
CREATE TRIGGER conversation_models_on_agent_change AFTER UPDATE OF model, profile ON agents
WHEN new.model <> old.model OR new.profile <> old.profile BEGIN
    UPDATE conversation_options SET model = '' WHERE agent_id = new.id;
END;

ALTER TABLE messages ADD COLUMN mode TEXT NOT NULL DEFAULT '';
