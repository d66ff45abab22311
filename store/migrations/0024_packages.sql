ALTER TABLE agents ADD COLUMN packages TEXT;
ALTER TABLE agents ADD COLUMN pending_packages TEXT;
ALTER TABLE agents ADD COLUMN packages_note TEXT NOT NULL DEFAULT '';
