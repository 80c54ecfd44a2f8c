-- The tables are those of SQLite, whose migrations explain them. Text is compared byte by byte, as it is there.
CREATE TABLE catalogs (
    hash text COLLATE "C" PRIMARY KEY,
    body bytea NOT NULL
);

CREATE TABLE runs (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text COLLATE "C" NOT NULL UNIQUE,
    title text COLLATE "C" NOT NULL,
    catalog text COLLATE "C" NOT NULL REFERENCES catalogs,
    status text COLLATE "C" NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    wake_at bigint,
    asks bigint NOT NULL,
    -- The number of an advisory lock.
    owner text COLLATE "C",
    epoch bigint NOT NULL DEFAULT 0,
    -- The workers that could not advance it when `updated_at` was `refused_at`.
    refused_by text[],
    refused_at bigint
);

CREATE INDEX runs_by_status ON runs (status, key);
CREATE INDEX runs_by_wake ON runs (wake_at, key) WHERE wake_at IS NOT NULL;
CREATE INDEX runs_by_owner ON runs (owner) WHERE owner IS NOT NULL;
CREATE INDEX runs_that_ask ON runs (key, asks) WHERE asks > 0;
CREATE INDEX runs_by_change ON runs (updated_at);

CREATE TABLE journal (
    run bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
    number bigint NOT NULL,
    logs bytea,
    entries bytea NOT NULL,
    PRIMARY KEY (run, number)
);

CREATE TABLE snapshots (
    run bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind text COLLATE "C" NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (run, kind)
);

CREATE TABLE inbox (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
    body bytea NOT NULL
);

CREATE INDEX inbox_by_run ON inbox (run);

CREATE TABLE notices (
    run bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
    batches bigint NOT NULL,
    attempts bigint NOT NULL,
    due_at bigint NOT NULL,
    PRIMARY KEY (run, batches)
);

CREATE INDEX notices_by_time ON notices (due_at, run, batches);

CREATE TABLE settings (
    -- How many migrations this database has had.
    format bigint NOT NULL,
    notices_until bigint NOT NULL,
    identity text PRIMARY KEY
);

INSERT INTO settings VALUES (0, 0, gen_random_uuid());

-- How far the runs of each SQLite file have been moved here, by their keys there.
CREATE TABLE arrivals (
    source text PRIMARY KEY,
    last_key bigint NOT NULL
);

-- Gives each of these runs the one job that its row calls for, or none. The caller has locked the rows.
CREATE FUNCTION schedule(keys bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    jobs planscript_jobs.job_spec[];
BEGIN
    IF cardinality(keys) = 0 THEN
        RETURN;
    END IF;
    -- A job is never changed in place, since a worker that was taken for dead may yet delete it as done.
    PERFORM planscript_jobs.remove_job(key::text) FROM unnest(keys) AS key;
    jobs := ARRAY(
        SELECT ROW(
            'advance', to_json(key), NULL,
            CASE
                -- In case its owner dies.
                WHEN owner IS NOT NULL THEN now() + interval '2 seconds'
                -- Its writer's clock may be ahead.
                WHEN status = 'running' THEN least(due, now())
                ELSE due
            END,
            32767, key::text, 0, CASE WHEN refused_at = updated_at THEN refused_by END
        )::planscript_jobs.job_spec
        FROM planscript.runs, to_timestamp(least(greatest(wake_at, 0), 250000000000000) / 1000.0) AS due
        WHERE key = ANY (keys) AND wake_at IS NOT NULL
    );
    IF cardinality(jobs) > 0 THEN
        PERFORM planscript_jobs.add_jobs(jobs);
    END IF;
END $$;

-- Replaces the job of a run that a worker has not advanced. A worker that is named gets it no more until it changes.
CREATE FUNCTION hand_back(run bigint, refuser text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM planscript.runs WHERE key = run FOR NO KEY UPDATE;
    UPDATE planscript.runs
    SET refused_by = ARRAY[refuser] || CASE WHEN refused_at = updated_at THEN refused_by[:255] END,
        refused_at = updated_at
    WHERE key = run AND refuser IS NOT NULL;
    PERFORM planscript.schedule(ARRAY[run]);
END $$;

-- As triggers, so that no change to a run can be committed without its job.
CREATE FUNCTION schedule_listed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM planscript.schedule(ARRAY(SELECT key FROM listed WHERE wake_at IS NOT NULL));
    RETURN NULL;
END $$;

CREATE FUNCTION schedule_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- Those with a new time, and those that were released. A run that was only claimed keeps its job.
    PERFORM planscript.schedule(ARRAY(
        SELECT key FROM (SELECT key, wake_at FROM new_runs EXCEPT SELECT key, wake_at FROM old_runs) AS retimed
        UNION
        (SELECT key FROM new_runs WHERE owner IS NULL EXCEPT SELECT key FROM old_runs WHERE owner IS NULL)
    ));
    RETURN NULL;
END $$;

CREATE TRIGGER created AFTER INSERT ON runs REFERENCING NEW TABLE AS listed EXECUTE FUNCTION schedule_listed();
CREATE TRIGGER deleted AFTER DELETE ON runs REFERENCING OLD TABLE AS listed EXECUTE FUNCTION schedule_listed();
CREATE TRIGGER changed AFTER UPDATE ON runs REFERENCING OLD TABLE AS old_runs NEW TABLE AS new_runs
    EXECUTE FUNCTION schedule_changed();
