-- Format 1 of the result store. Columns exist for what is searched; `record` is the whole value
-- as it appears in result JSON.
CREATE TABLE runs (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    started TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX runs_by_time ON runs (started);

CREATE TABLE environments (
    run INTEGER NOT NULL REFERENCES runs,
    name TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run, name)
);

CREATE TABLE locks (
    digest TEXT PRIMARY KEY,
    text TEXT NOT NULL
);

-- A case in one column of the matrix, across all runs.
CREATE TABLE cells (
    number INTEGER PRIMARY KEY,
    scenario TEXT NOT NULL,
    source TEXT NOT NULL,
    case_name TEXT NOT NULL,
    column_name TEXT NOT NULL,
    device TEXT NOT NULL,
    UNIQUE (scenario, source, case_name, column_name, device)
);

CREATE TABLE results (
    number INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    position INTEGER NOT NULL,
    cell INTEGER NOT NULL REFERENCES cells,
    started TEXT NOT NULL,
    outcome TEXT NOT NULL,
    key TEXT,
    record TEXT NOT NULL
);
CREATE INDEX results_by_run ON results (run, position);
CREATE INDEX results_by_cell ON results (cell, outcome, started);
CREATE INDEX results_by_key ON results (key) WHERE key IS NOT NULL;

-- A result's attempts with their logs, as JSON compressed with zlib.
CREATE TABLE logs (
    result INTEGER PRIMARY KEY REFERENCES results,
    attempts BLOB NOT NULL
);
