-- What a turn's steps took and gave. The long texts come last, so that SQLite reads the rest without them.
CREATE TABLE step_details (
    message_id  INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    position    INTEGER NOT NULL,
    parent      INTEGER NOT NULL,
    status      TEXT NOT NULL,
    started_at  TEXT NOT NULL,
    duration_ms INTEGER NOT NULL,
    person      TEXT NOT NULL,
    input_cut   INTEGER NOT NULL,
    result_cut  INTEGER NOT NULL,
    withheld    INTEGER NOT NULL,
    files       TEXT,
    input       TEXT,
    result      TEXT NOT NULL,
    PRIMARY KEY (message_id, position)
);
