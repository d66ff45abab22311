-- Set by a restore, until the watch has fired for the changes that the old installation may have reported.
ALTER TABLE watches ADD COLUMN restored_at TIMESTAMP;
