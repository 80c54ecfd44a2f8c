-- Tool declarations, stored once however many runs use them.
CREATE TABLE catalogs (
    hash TEXT PRIMARY KEY,
    body BLOB NOT NULL
) STRICT;

-- What is needed to find a run. Everything else about it follows from its journal.
CREATE TABLE runs (
    -- Never reused, so a late write cannot reach a newer run.
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    catalog TEXT NOT NULL,
    status TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    -- When a worker should advance it. NULL if only a person or an event can.
    wake_at INTEGER,
    -- Names a lock that dies with the process that is advancing it.
    owner TEXT
) STRICT;

CREATE INDEX runs_by_status ON runs (status, key);
CREATE INDEX runs_by_wake ON runs (wake_at, key) WHERE wake_at IS NOT NULL;
CREATE INDEX runs_by_owner ON runs (owner) WHERE owner IS NOT NULL;

-- One row for each commit of a run. Of two owners that write the same number, the second is refused.
CREATE TABLE journal (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    -- Before `entries`, so that reading logs does not walk through large results.
    logs BLOB,
    entries BLOB NOT NULL,
    UNIQUE (run, number)
) STRICT;

-- Short cuts through the journal. Any of them may be deleted at any time.
CREATE TABLE snapshots (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind TEXT NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (run, kind)
) STRICT;

-- Messages for a run that another process owns.
CREATE TABLE inbox (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    body BLOB NOT NULL
) STRICT;

CREATE INDEX inbox_by_run ON inbox (run);
