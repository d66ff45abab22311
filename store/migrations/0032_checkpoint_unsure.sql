-- The files of a checkpoint that a preview may have written, as a JSON array.
ALTER TABLE checkpoints ADD COLUMN unsure TEXT;
