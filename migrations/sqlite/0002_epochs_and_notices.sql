-- Rises whenever a run gets a new owner. Every commit names the epoch that its owner was given.
ALTER TABLE runs ADD COLUMN epoch INTEGER NOT NULL DEFAULT 0;

-- How many of its calls wait for a person.
ALTER TABLE runs ADD COLUMN asks INTEGER NOT NULL DEFAULT 0;

CREATE INDEX runs_that_ask ON runs (key, asks) WHERE asks > 0;
CREATE INDEX runs_by_change ON runs (updated_at);

-- The outbox: commits that left a run waiting or ended, and that someone has yet to be told of.
CREATE TABLE notices (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    -- The length of the journal after that commit.
    batches INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    UNIQUE (run, batches)
) STRICT;

CREATE INDEX notices_by_time ON notices (due_at, run, batches);

-- One row.
CREATE TABLE settings (
    -- Notices are stored up to this time.
    notices_until INTEGER NOT NULL,
    -- Tell this database from all others, and name the one that its runs have moved to.
    identity TEXT NOT NULL,
    moved_to TEXT
) STRICT;

INSERT INTO settings VALUES (0, lower(hex(randomblob(16))), NULL);
