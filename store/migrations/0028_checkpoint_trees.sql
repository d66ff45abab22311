-- So far every checkpoint was of an agent's own tree.
ALTER TABLE checkpoints ADD COLUMN tree INTEGER NOT NULL DEFAULT 0;
UPDATE checkpoints SET tree = agent_id;
CREATE INDEX checkpoints_by_tree ON checkpoints (tree, id);

-- Set on an undo that reaches the work of a private thread other than its own.
ALTER TABLE checkpoints ADD COLUMN private BOOLEAN NOT NULL DEFAULT FALSE;
