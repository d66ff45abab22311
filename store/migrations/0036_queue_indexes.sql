-- Starting a message reads neither every running message nor every agent.
CREATE INDEX messages_queued ON messages (tree) WHERE state = 'queued';
CREATE INDEX agents_by_served_at ON agents (served_at);
