-- The ledger summed over all agents. The month's budget is checked several times for each model request,
-- which must not take longer the more agents are at work.
CREATE TABLE total_spending (
    quarter            INTEGER PRIMARY KEY,
    runs               INTEGER NOT NULL,
    input_tokens       INTEGER NOT NULL,
    output_tokens      INTEGER NOT NULL,
    cache_read_tokens  INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    usd                REAL NOT NULL
);

INSERT INTO total_spending
SELECT quarter, sum(runs), sum(input_tokens), sum(output_tokens), sum(cache_read_tokens), sum(cache_write_tokens), total(usd)
FROM spending GROUP BY quarter;

CREATE TRIGGER total_spending_on_insert AFTER INSERT ON spending BEGIN
    INSERT INTO total_spending
    VALUES (new.quarter, new.runs, new.input_tokens, new.output_tokens, new.cache_read_tokens, new.cache_write_tokens, new.usd)
    ON CONFLICT DO UPDATE SET
        runs               = runs + excluded.runs,
        input_tokens       = input_tokens + excluded.input_tokens,
        output_tokens      = output_tokens + excluded.output_tokens,
        cache_read_tokens  = cache_read_tokens + excluded.cache_read_tokens,
        cache_write_tokens = cache_write_tokens + excluded.cache_write_tokens,
        usd                = usd + excluded.usd;
END;

CREATE TRIGGER total_spending_on_update AFTER UPDATE ON spending BEGIN
    UPDATE total_spending SET
        runs               = runs + (new.runs - old.runs),
        input_tokens       = input_tokens + (new.input_tokens - old.input_tokens),
        output_tokens      = output_tokens + (new.output_tokens - old.output_tokens),
        cache_read_tokens  = cache_read_tokens + (new.cache_read_tokens - old.cache_read_tokens),
        cache_write_tokens = cache_write_tokens + (new.cache_write_tokens - old.cache_write_tokens),
        usd                = usd + (new.usd - old.usd)
    WHERE quarter = new.quarter;
END;
