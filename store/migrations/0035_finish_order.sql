-- Numbers the messages in the order in which they finish. Those that finished earlier keep 0, and go by their id.
ALTER TABLE messages ADD COLUMN finish_order INTEGER NOT NULL DEFAULT 0;
CREATE INDEX messages_finished ON messages (finish_order, id) WHERE state NOT IN ('queued', 'running', 'offered');

CREATE TRIGGER finish_order_on_update AFTER UPDATE OF state ON messages
WHEN old.state IN ('queued', 'running', 'offered') AND new.state NOT IN ('queued', 'running', 'offered') BEGIN
    UPDATE messages SET finish_order = 1 + (
        SELECT max(finish_order) FROM messages WHERE state NOT IN ('queued', 'running', 'offered')
    ) WHERE id = new.id;
END;

CREATE TRIGGER finish_order_on_insert AFTER INSERT ON messages
WHEN new.finish_order = 0 AND new.state NOT IN ('queued', 'running', 'offered') BEGIN
    UPDATE messages SET finish_order = 1 + (
        SELECT max(finish_order) FROM messages WHERE state NOT IN ('queued', 'running', 'offered')
    ) WHERE id = new.id;
END;
