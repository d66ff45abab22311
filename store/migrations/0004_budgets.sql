-- The ledger outlasts runs and agents, so that deleting them refills no budget. It is kept by
-- quarter of an hour because midnight falls on one in every time zone.
CREATE TABLE spending (
    quarter            INTEGER NOT NULL, -- Unix time, rounded down
    agent_id           INTEGER REFERENCES agents ON DELETE SET NULL,
    runs               INTEGER NOT NULL,
    input_tokens       INTEGER NOT NULL,
    output_tokens      INTEGER NOT NULL,
    cache_read_tokens  INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    usd                REAL NOT NULL,
    UNIQUE (agent_id, quarter)
);

CREATE INDEX spending_by_time ON spending (quarter);

-- When a run's figures last changed. What they grew by is booked then, so a past quarter is final.
ALTER TABLE runs ADD COLUMN counted_at INTEGER NOT NULL DEFAULT 0; -- Unix time

CREATE TRIGGER spending_on_begin AFTER INSERT ON runs BEGIN
    INSERT INTO spending VALUES (new.counted_at / 900 * 900, new.agent_id, 1, 0, 0, 0, 0, 0)
    ON CONFLICT DO UPDATE SET runs = runs + 1;
END;

-- A run's cost is its container's word, so it counts as $0 to $1,000 whatever it says.
CREATE TRIGGER spending_on_update AFTER UPDATE OF counted_at ON runs BEGIN
    INSERT INTO spending VALUES (
        new.counted_at / 900 * 900, new.agent_id, 0,
        new.input_tokens - old.input_tokens, new.output_tokens - old.output_tokens,
        new.cache_read_tokens - old.cache_read_tokens, new.cache_write_tokens - old.cache_write_tokens,
        min(max(CAST(new.cost_usd AS REAL), 0), 1000) - min(max(CAST(old.cost_usd AS REAL), 0), 1000)
    ) ON CONFLICT DO UPDATE SET
        input_tokens       = input_tokens + excluded.input_tokens,
        output_tokens      = output_tokens + excluded.output_tokens,
        cache_read_tokens  = cache_read_tokens + excluded.cache_read_tokens,
        cache_write_tokens = cache_write_tokens + excluded.cache_write_tokens,
        usd                = usd + excluded.usd;
END;
