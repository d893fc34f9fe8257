-- A config source identifies a config file: empty for the home's own, otherwise a digest of the path.

-- The profile names that each config file had when it was last read, by which a deletion is detected.
CREATE TABLE config_profiles (
    config_source TEXT PRIMARY KEY,
    names         TEXT NOT NULL -- a sorted JSON array
);

-- The config file with which the key was created.
ALTER TABLE keys ADD COLUMN config_source TEXT NOT NULL DEFAULT '';

-- A digest of the config source and the server's name. The number of identities per entry is bounded.
ALTER TABLE catalogs ADD COLUMN config_entry TEXT;
CREATE INDEX catalogs_by_config_entry ON catalogs (config_entry, saved_at, identity);
ALTER TABLE watched_servers ADD COLUMN config_entry TEXT;
