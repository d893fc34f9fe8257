-- Why the calls of a row did not succeed. Empty for a success, and for calls logged before this migration.
ALTER TABLE calls ADD COLUMN cause TEXT NOT NULL DEFAULT '';
