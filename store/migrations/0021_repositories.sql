ALTER TABLE agents ADD COLUMN added_repositories TEXT;
ALTER TABLE agents ADD COLUMN pending_repository TEXT NOT NULL DEFAULT '';
