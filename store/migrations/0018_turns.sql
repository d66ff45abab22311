-- A message's turn: the agent's words, in chunks that begin at byte `at`, and its other steps.
CREATE TABLE turn_words (
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    at         INTEGER NOT NULL,
    text       BLOB NOT NULL,
    PRIMARY KEY (message_id, at)
);

CREATE TABLE turn_steps (
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    position   INTEGER NOT NULL,
    kind       TEXT NOT NULL,
    at         INTEGER NOT NULL,
    summary    TEXT NOT NULL,
    PRIMARY KEY (message_id, position)
) WITHOUT ROWID;

-- An earlier version that was killed left the words of its runs only in their drafts.
INSERT INTO turn_words
SELECT m.id, 0, CAST(group_concat(p.content ->> 'text', char(10, 10) ORDER BY p.id) AS BLOB)
FROM messages m JOIN posts p ON p.message_id = m.id
WHERE m.state = 'running' AND p.in_reply AND p.key GLOB '*[0-9]' AND p.content ->> 'text' <> ''
GROUP BY m.id;

-- The newest post when the run began. Its conversation has been told of those up to it.
ALTER TABLE runs ADD COLUMN newest_post_id INTEGER NOT NULL DEFAULT 0;
