-- Whether a key may have the launch settings of its profile's servers. No older key may.
ALTER TABLE keys ADD COLUMN may_read_config BIGINT NOT NULL DEFAULT 0;
