-- A session's history is a chain of messages, each of which names the one before it. Chains share their
-- beginning after a rewind or a fork. previous_message_id is 0 at the start, and may outlive its message.
CREATE TABLE session_entries (
    message_id          INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    previous_message_id INTEGER NOT NULL,
    -- The engine's session that the message ran in, and where in it the turn ended. Empty is unknown.
    engine_id           TEXT NOT NULL,
    position            TEXT NOT NULL,
    -- When a conversation last left its session at this message.
    left_at             TIMESTAMP
);

CREATE INDEX session_entries_by_previous ON session_entries (previous_message_id);

ALTER TABLE sessions ADD COLUMN last_message_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN target TEXT NOT NULL DEFAULT '';
-- The turn of the rewind that took this one back along with others.
ALTER TABLE checkpoints ADD COLUMN rewind TEXT NOT NULL DEFAULT '';

-- So far a session was all the messages since its conversation last started afresh.
WITH numbered AS (
    SELECT id, agent_id, conversation, kind,
        sum(kind = 'reset' OR fresh_session) OVER (PARTITION BY agent_id, conversation ORDER BY id) AS session,
        sum(kind = 'reset' OR fresh_session) OVER (PARTITION BY agent_id, conversation) AS newest_session
    FROM messages WHERE kind <> 'answer' AND (began OR called_tool OR state = 'answered'))
INSERT INTO session_entries (message_id, previous_message_id, engine_id, position)
SELECT id, lag(id, 1, 0) OVER (PARTITION BY agent_id, conversation, session ORDER BY id),
    coalesce((SELECT engine_id FROM sessions s WHERE s.agent_id = n.agent_id AND s.conversation = n.conversation AND session = newest_session), ''), ''
FROM numbered n WHERE kind <> 'reset';

UPDATE sessions SET last_message_id = coalesce((
    SELECT id FROM messages m JOIN session_entries e ON e.message_id = m.id
    WHERE m.agent_id = sessions.agent_id AND m.conversation = sessions.conversation AND e.engine_id = sessions.engine_id ORDER BY id DESC LIMIT 1), 0);
