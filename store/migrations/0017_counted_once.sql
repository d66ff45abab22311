-- A message can be queued again after a run, so its state alone does not say whether the agent has had it.
ALTER TABLE messages ADD COLUMN began BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE messages ADD COLUMN edited BOOLEAN NOT NULL DEFAULT FALSE;

UPDATE messages SET began = TRUE WHERE id IN (SELECT message_id FROM runs);

-- Only a message's first run counts towards a budget of runs. The others are DisClaw's own retries.
DROP TRIGGER spending_on_begin;

CREATE TRIGGER spending_on_begin AFTER INSERT ON runs
WHEN NOT EXISTS (SELECT 1 FROM runs WHERE message_id = new.message_id AND id <> new.id) BEGIN
    INSERT INTO spending VALUES (new.counted_at / 900 * 900, new.agent_id, 1, 0, 0, 0, 0, 0)
    ON CONFLICT DO UPDATE SET runs = runs + 1;
END;
