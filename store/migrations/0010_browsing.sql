-- Each conversation's newest message, so that listing conversations costs a page and not the history.
CREATE TABLE conversations (
    agent_id     INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    newest_id    INTEGER NOT NULL,
    PRIMARY KEY (agent_id, conversation)
) WITHOUT ROWID;

CREATE INDEX conversations_by_use ON conversations (agent_id, newest_id);

INSERT INTO conversations SELECT agent_id, conversation, max(id) FROM messages GROUP BY agent_id, conversation;

CREATE TRIGGER conversations_on_insert AFTER INSERT ON messages BEGIN
    INSERT INTO conversations VALUES (new.agent_id, new.conversation, new.id)
    ON CONFLICT DO UPDATE SET newest_id = new.id;
END;

CREATE TRIGGER conversations_on_delete AFTER DELETE ON messages BEGIN
    DELETE FROM conversations WHERE agent_id = old.agent_id AND conversation = old.conversation AND newest_id = old.id;
    INSERT OR IGNORE INTO conversations SELECT agent_id, conversation, id FROM messages
    WHERE agent_id = old.agent_id AND conversation = old.conversation ORDER BY id DESC LIMIT 1;
END;

CREATE INDEX audit_by_run ON audit_entries (run_id, id);
