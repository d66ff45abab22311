ALTER TABLE agents ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE agents ADD COLUMN channel_pending BOOLEAN NOT NULL DEFAULT FALSE;

-- The channels of deleted agents that the chat is yet to delete.
CREATE TABLE vacancies (
    id         INTEGER PRIMARY KEY,
    channel_id TEXT NOT NULL,
    name       TEXT NOT NULL,
    created_at TIMESTAMP NOT NULL
);

CREATE TRIGGER conversations_on_move AFTER UPDATE OF conversation ON messages BEGIN
    DELETE FROM conversations WHERE agent_id = old.agent_id AND conversation = old.conversation;
    INSERT INTO conversations VALUES (new.agent_id, new.conversation, new.id)
    ON CONFLICT DO UPDATE SET newest_id = max(newest_id, new.id);
END;
