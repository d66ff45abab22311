-- Written by `go test ./store -run TestFixtures -update`. Once released, it never changes.
CREATE TABLE facts (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE agents (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    name         TEXT NOT NULL UNIQUE,
    display_name TEXT NOT NULL,
    role         TEXT NOT NULL,
    profile      TEXT NOT NULL,
    model        TEXT NOT NULL,
    repository   TEXT NOT NULL,
    private      BOOLEAN NOT NULL,
    budget       TEXT,
    channel_id   TEXT UNIQUE,
    state        TEXT NOT NULL,
    created_at   TIMESTAMP NOT NULL,
    served_at    TIMESTAMP
, project TEXT NOT NULL DEFAULT '', channel_pending BOOLEAN NOT NULL DEFAULT FALSE, deleted_at TIMESTAMP, added_repositories TEXT, pending_repository TEXT NOT NULL DEFAULT '', packages TEXT, pending_packages TEXT, packages_note TEXT NOT NULL DEFAULT '', threads TEXT NOT NULL DEFAULT '', tokenless_repositories TEXT);
CREATE TABLE sessions (
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    engine_id    TEXT NOT NULL,
    context_used INTEGER NOT NULL,
    context_size INTEGER NOT NULL, last_message_id INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (agent_id, conversation)
) WITHOUT ROWID;
CREATE TABLE messages (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id    TEXT NOT NULL UNIQUE,
    origin       TEXT NOT NULL,
    via          TEXT NOT NULL,
    kind         TEXT NOT NULL,
    heading      TEXT NOT NULL,
    fresh_session BOOLEAN NOT NULL,
    may_stay_quiet BOOLEAN NOT NULL,
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    place        TEXT NOT NULL,
    place_name   TEXT NOT NULL,
    author_id    TEXT NOT NULL,
    author_name  TEXT NOT NULL,
    author_roles TEXT,
    author_owner BOOLEAN NOT NULL,
    text         TEXT NOT NULL,
    parts        TEXT,
    sent_at      TIMESTAMP NOT NULL,
    admitted_at  TIMESTAMP NOT NULL,
    state        TEXT NOT NULL,
    not_before   TIMESTAMP,
    stop_requested BOOLEAN NOT NULL,
    attempts     INTEGER NOT NULL,
    overloads    INTEGER NOT NULL,
    called_tool  BOOLEAN NOT NULL,
    answer       TEXT NOT NULL,
    shown_mark   TEXT NOT NULL
, reason TEXT NOT NULL DEFAULT '{}', tree INTEGER NOT NULL DEFAULT 0, mark TEXT GENERATED ALWAYS AS (CASE state
    WHEN 'answered' THEN iif(reason ->> 'kind' = 'failed', 'failed', 'done')
    WHEN 'cancelled' THEN 'stopped'
    WHEN 'failed' THEN 'failed'
    WHEN 'refused' THEN iif(reason ->> 'kind' IN ('throttled', 'too_long'), reason ->> 'kind', 'failed')
    ELSE iif(reason ->> 'kind' = 'waiting', 'waiting', 'seen')
END) VIRTUAL, began BOOLEAN NOT NULL DEFAULT FALSE, edited BOOLEAN NOT NULL DEFAULT FALSE, mode TEXT NOT NULL DEFAULT '', target TEXT NOT NULL DEFAULT '', finish_order INTEGER NOT NULL DEFAULT 0);
CREATE TABLE runs (
    id                 INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id           INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    message_id         INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    started_at         TIMESTAMP NOT NULL,
    duration_ms        INTEGER NOT NULL,
    outcome            TEXT NOT NULL,
    input_tokens       INTEGER NOT NULL,
    output_tokens      INTEGER NOT NULL,
    cache_read_tokens  INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    cost_usd           REAL NOT NULL
, counted_at INTEGER NOT NULL DEFAULT 0, newest_post_id INTEGER NOT NULL DEFAULT 0);
CREATE TABLE posts (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    key           TEXT NOT NULL UNIQUE,
    place         TEXT NOT NULL,
    message_id    INTEGER REFERENCES messages ON DELETE CASCADE,
    in_reply      BOOLEAN NOT NULL,
    content       TEXT NOT NULL,
    revision      INTEGER NOT NULL,
    sent_revision INTEGER NOT NULL,
    chat_id       TEXT NOT NULL,
    position      INTEGER NOT NULL,
    held          BOOLEAN NOT NULL,
    edited_at     TIMESTAMP,
    created_at    TIMESTAMP NOT NULL
);
CREATE TABLE questions (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    place      TEXT NOT NULL,
    content    TEXT NOT NULL,
    expires_at TIMESTAMP NOT NULL
);
CREATE TABLE grants (
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    key        TEXT NOT NULL,
    granted_by TEXT NOT NULL,
    granted_at TIMESTAMP NOT NULL, subject TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (agent_id, key)
) WITHOUT ROWID;
CREATE TABLE permits (
    who        TEXT NOT NULL,
    admin      BOOLEAN NOT NULL,
    agent_id   INTEGER REFERENCES agents ON DELETE CASCADE,
    granted_by TEXT NOT NULL,
    granted_at TIMESTAMP NOT NULL,
    CHECK (NOT admin OR agent_id IS NULL)
);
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
CREATE TABLE "audit_entries" (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    run_id   INTEGER NOT NULL,
    at       TIMESTAMP NOT NULL,
    kind     TEXT NOT NULL,
    summary  TEXT NOT NULL,
    refused  BOOLEAN NOT NULL,
    reason   TEXT NOT NULL
, requester_id TEXT NOT NULL DEFAULT '', requester_name TEXT NOT NULL DEFAULT '', requester_origin TEXT NOT NULL DEFAULT '', requester_via TEXT NOT NULL DEFAULT '', requester_steered_by TEXT NOT NULL DEFAULT '');
CREATE TABLE links (
    asker_id    INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    receiver_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    PRIMARY KEY (asker_id, receiver_id)
) WITHOUT ROWID;
CREATE TABLE delegations (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    chain        TEXT NOT NULL,
    parent_id    INTEGER REFERENCES delegations ON DELETE SET NULL,
    depth        INTEGER NOT NULL,
    asker_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    place        TEXT NOT NULL,
    place_name   TEXT NOT NULL,
    author_id    TEXT NOT NULL,
    author_name  TEXT NOT NULL,
    author_roles TEXT,
    author_owner BOOLEAN NOT NULL,
    receiver_id  INTEGER REFERENCES agents ON DELETE SET NULL,
    receiver     TEXT NOT NULL,
    returned     BOOLEAN NOT NULL,
    spent        BOOLEAN NOT NULL,
    stop_reason  TEXT NOT NULL
);
CREATE TABLE schedules (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id       INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    author_id      TEXT NOT NULL,
    author_name    TEXT NOT NULL,
    author_roles   TEXT,
    author_owner   BOOLEAN NOT NULL,
    timing         TEXT NOT NULL,
    prompt         TEXT NOT NULL,
    keep_session   BOOLEAN NOT NULL,
    may_stay_quiet BOOLEAN NOT NULL,
    created_at     TIMESTAMP NOT NULL,
    next_at        TIMESTAMP,
    awaited        TEXT NOT NULL,
    failures       INTEGER NOT NULL,
    paused_for     TEXT NOT NULL
, by_agent BOOLEAN NOT NULL DEFAULT FALSE);
CREATE TABLE watches (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    glob         TEXT NOT NULL,
    prompt       TEXT NOT NULL,
    author_id    TEXT NOT NULL,
    author_name  TEXT NOT NULL,
    author_roles TEXT,
    author_owner BOOLEAN NOT NULL,
    busy_at      TIMESTAMP,
    firings      INTEGER NOT NULL,
    outgoing     TEXT,
    gathered     TEXT,
    files        TEXT
, restored_at TIMESTAMP);
CREATE TABLE checkpoints (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    key        TEXT NOT NULL UNIQUE,
    turn       TEXT NOT NULL,
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    message_id INTEGER NOT NULL,
    place      TEXT NOT NULL,
    turn_at    TIMESTAMP NOT NULL,
    before     TEXT NOT NULL,
    after      TEXT NOT NULL,
    takes_back BOOLEAN NOT NULL,
    undone     BOOLEAN NOT NULL,
    gap        TEXT NOT NULL DEFAULT ''
, rewind TEXT NOT NULL DEFAULT '', tree INTEGER NOT NULL DEFAULT 0, private BOOLEAN NOT NULL DEFAULT FALSE, unsure TEXT);
CREATE TABLE undo_notes (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id     INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    text         TEXT NOT NULL,
    FOREIGN KEY (agent_id, conversation) REFERENCES sessions ON DELETE CASCADE
);
CREATE TABLE conversations (
    agent_id     INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    newest_id    INTEGER NOT NULL,
    PRIMARY KEY (agent_id, conversation)
) WITHOUT ROWID;
CREATE TABLE vacancies (
    id         INTEGER PRIMARY KEY,
    channel_id TEXT NOT NULL,
    name       TEXT NOT NULL,
    created_at TIMESTAMP NOT NULL
, deleted_at TIMESTAMP);
CREATE TABLE pushes (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    message_id INTEGER NOT NULL,
    run_id     INTEGER NOT NULL,
    at         TIMESTAMP NOT NULL,
    repository TEXT NOT NULL,
    ref        TEXT NOT NULL,
    old_commit TEXT NOT NULL,
    new_commit TEXT NOT NULL
);
CREATE TABLE addresses (
    id       INTEGER PRIMARY KEY,
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    source   TEXT NOT NULL,
    digest   TEXT NOT NULL,
    UNIQUE (agent_id, digest, source)
);
CREATE TABLE set_asides (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    key      TEXT NOT NULL UNIQUE,
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    place    TEXT NOT NULL,
    told     BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE TABLE uploads (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    path     TEXT NOT NULL,
    digest   TEXT NOT NULL,
    size     INTEGER NOT NULL,
    place    TEXT NOT NULL,
    -- The engine's id of the session that has the file.
    session  TEXT,
    UNIQUE (agent_id, path)
);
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
CREATE TABLE conversation_options (
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    model        TEXT NOT NULL,
    effort       TEXT NOT NULL,
    mode         TEXT NOT NULL,
    message_id   INTEGER,
    PRIMARY KEY (agent_id, conversation)
) WITHOUT ROWID;
CREATE TABLE session_entries (
    message_id          INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    previous_message_id INTEGER NOT NULL,
    -- The engine's session that the message ran in, and where in it the turn ended. Empty is unknown.
    engine_id           TEXT NOT NULL,
    position            TEXT NOT NULL,
    -- When a conversation last left its session at this message.
    left_at             TIMESTAMP
);
CREATE TABLE task_trees (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    thread_id  TEXT NOT NULL,
    name       TEXT NOT NULL,
    project    TEXT NOT NULL,
    repository TEXT NOT NULL,
    branch     TEXT NOT NULL,
    base       TEXT NOT NULL,
    state      TEXT NOT NULL,
    created_at TIMESTAMP NOT NULL, removing BOOLEAN NOT NULL DEFAULT FALSE, thread_lost BOOLEAN NOT NULL DEFAULT FALSE,
    UNIQUE (agent_id, thread_id),
    UNIQUE (agent_id, name)
);
CREATE TABLE task_branches (
    task_id      INTEGER PRIMARY KEY REFERENCES task_trees ON DELETE CASCADE,
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    repository   TEXT NOT NULL,
    first_commit TEXT NOT NULL DEFAULT '',
    may_open     BOOLEAN NOT NULL DEFAULT FALSE,
    pull_request INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE follows (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    repository   TEXT NOT NULL,
    branch       TEXT NOT NULL,
    number       INTEGER NOT NULL,
    channel_id   TEXT NOT NULL,
    conversation TEXT NOT NULL,
    channel_name TEXT NOT NULL,
    author_id    TEXT NOT NULL,
    author_name  TEXT NOT NULL,
    author_roles TEXT,
    author_owner BOOLEAN NOT NULL,
    state        TEXT NOT NULL,
    since        TIMESTAMP NOT NULL,
    active_at    TIMESTAMP NOT NULL,
    rounds       INTEGER NOT NULL,
    unattended   INTEGER NOT NULL,
    seen         TEXT,
    outgoing     TEXT,
    written      TEXT
);
CREATE TABLE previews (
    id             TEXT PRIMARY KEY,
    agent_id       INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    tree           INTEGER NOT NULL UNIQUE,
    channel_id     TEXT NOT NULL,
    command        TEXT NOT NULL,
    port           INTEGER NOT NULL,
    profile_hash   TEXT NOT NULL,
    needed_consent BOOLEAN NOT NULL,
    failure        TEXT NOT NULL,
    output         TEXT NOT NULL,
    started_at     TIMESTAMP NOT NULL
);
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
CREATE VIRTUAL TABLE message_index USING fts5(words, tokenize = 'ascii', columnsize = 0);
CREATE TABLE unindexed (id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
CREATE TABLE total_spending (
    quarter            INTEGER PRIMARY KEY,
    runs               INTEGER NOT NULL,
    input_tokens       INTEGER NOT NULL,
    output_tokens      INTEGER NOT NULL,
    cache_read_tokens  INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    usd                REAL NOT NULL
);
INSERT INTO addresses VALUES (1, 1, 'web', '0123456789abcdef0123456789abcdef');
INSERT INTO agents VALUES (1, 'scout', 'Scout 🔭', 'Finds what''s new.
Briefly.', 'researcher', 'sonnet', 'https://git.example/notes.git', 1, '{"runs":5,"tokens":0,"usd":1.5}', '100', 'ready', '2026-03-02 09:30:00+00:00', '2026-03-02 09:30:00+00:00', '', 0, NULL, NULL, '', NULL, NULL, '', '', NULL);
INSERT INTO audit_entries VALUES (1, 1, 1, '2026-03-02 09:30:00+00:00', 'tool', 'Read notes.md', 0, '', '1', 'owner', '', '', '');
INSERT INTO checkpoints VALUES (1, 'TURN', 'TURN', 1, 1, '100', '2026-03-02 09:30:00+00:00', 'a', 'b', 0, 1, '', '', 1, 0, NULL);
INSERT INTO checkpoints VALUES (2, 'UNDO', 'TURN', 1, 1, '100', '2026-03-02 09:30:00+00:00', 'b', 'a', 1, 1, '', '', 1, 0, NULL);
INSERT INTO conversation_options VALUES (1, '100', 'haiku', 'low', 'plan', 1);
INSERT INTO conversations VALUES (1, '100', 2);
INSERT INTO delegations VALUES (1, '201', NULL, 1, 1, '100', '100', 'scout', '1', 'owner', '["7"]', 1, 1, 'scout', 0, 0, '');
INSERT INTO facts VALUES ('agent/1/note', 'kept');
INSERT INTO facts VALUES ('install', '8ac603668180bc5a');
INSERT INTO facts VALUES ('unscrubbed', '2');
INSERT INTO follows VALUES (1, 1, 'https://git.example/team/notes', 'disclaw/typos', 12, '101', '101', 'typos', '1', 'owner', '["7"]', 1, 'following', '2026-03-02 09:30:00+00:00', '2026-03-02 09:30:00+00:00', 2, 1, '["comment/5"]', '["check/6"]', '["5ca1ab1e"]');
INSERT INTO grants VALUES (1, 'host:example.com', '1', '2026-03-02 09:30:00+00:00', '');
INSERT INTO links VALUES (1, 1);
REPLACE INTO message_index_config VALUES ('secure-delete', 1);
REPLACE INTO message_index_config VALUES ('version', 5);
REPLACE INTO message_index_content VALUES (2, 'message 202 · ');
REPLACE INTO message_index_data VALUES (1, X'0103');
REPLACE INTO message_index_data VALUES (10, X'000000040102020002010101020101');
REPLACE INTO message_index_data VALUES (137438953473, X'0000001F043032303202020301076D6573736167650202020102C2B702020404080C');
REPLACE INTO message_index_data VALUES (274877906945, X'00000004');
REPLACE INTO message_index_idx VALUES (1, X'', 2);
REPLACE INTO message_index_idx VALUES (2, X'', 2);
INSERT INTO messages VALUES (1, '201', '', '', '', '', 0, 0, 1, '100', '100', 'scout', '1', 'owner', '["7"]', 1, 'Message 201', 'null', '2026-03-02 09:30:00+00:00', '2026-03-02 09:30:00+00:00', 'answered', NULL, 0, 1, 0, 0, 'An answer.', '', '{}', 1, 1, 0, '', '', 1);
INSERT INTO messages VALUES (2, '202', '', '', '', '', 0, 0, 1, '100', '100', 'scout', '1', 'owner', '["7"]', 1, 'Message 202', 'null', '2026-03-02 09:30:00+00:00', '2026-03-02 09:30:00+00:00', 'queued', NULL, 0, 0, 0, 0, '', '', '{}', 1, 0, 0, '', '', 0);
INSERT INTO permits VALUES ('2', 0, 1, '1', '2026-03-02 09:30:00+00:00');
INSERT INTO posts VALUES (1, 'question:1', '100', 1, 0, '{"text":"May it?","choices":[{"label":"Allow","action":"allow:1"}]}', 1, 0, '', 0, 0, NULL, '2026-12-31 07:53:52.884875+00:00');
INSERT INTO posts VALUES (2, 'reply:201:0', '100', 1, 1, '{"text":"An answer."}', 1, 0, '', 0, 0, NULL, '2026-12-31 07:53:52.888873+00:00');
INSERT INTO previews VALUES ('abcdefghijklmnopqrstuvwxyz', 1, 1, '100', 'npm run dev', 5173, '5ca1ab1e', 1, 'It exited with code 1.', 'vite: not found', '2026-03-02 09:30:00+00:00');
INSERT INTO pushes VALUES (1, 1, 1, 1, '2026-03-02 09:30:00+00:00', 'https://git.example/notes', 'refs/heads/main', '', '5ca1ab1e');
INSERT INTO questions VALUES (1, 1, '100', '{"text":"May it?","choices":[{"label":"Allow","action":"allow:1"}]}', '2026-03-02 09:30:00+00:00');
INSERT INTO runs VALUES (1, 1, 1, '2026-03-02 09:30:00+00:00', 1200, 'answered', 100, 20, 0, 0, 0.25, 1798703632, 0);
INSERT INTO schedules VALUES (1, 1, '1', 'owner', '["7"]', 1, '0 9 * * mon-fri', 'Sum up the new notes.', 1, 1, '2026-03-02 09:30:00+00:00', '2026-03-03 09:30:00+00:00', '201', 1, '', 0);
INSERT INTO session_entries VALUES (1, 0, 'session-1', '', NULL);
INSERT INTO sessions VALUES (1, '100', 'session-1', 120, 200000, 1);
INSERT INTO set_asides VALUES (1, 'CHANGE', 1, '100', 0);
INSERT INTO spending VALUES (1798703100, 1, 1, 100, 20, 0, 0, 0.25);
INSERT INTO step_details VALUES (1, 0, 0, 'done', '2026-03-02 09:30:00+00:00', 0, '', 0, 0, 0, 'null', '[{"name":"file_path","text":"notes.md"}]', 'Notes.');
INSERT INTO task_branches VALUES (1, 1, 'https://git.example/notes', 'abc123', 0, 12);
INSERT INTO task_trees VALUES (1, 1, '150', 'fix-login', 'notes', 'https://git.example/notes.git', 'disclaw/fix-login', 'main', 'ready', '2026-03-02 09:30:00+00:00', 0, 0);
INSERT INTO total_spending VALUES (1798703100, 1, 100, 20, 0, 0, 0.25);
INSERT INTO turn_steps VALUES (1, 0, 'tool', 8, 'Read notes.md');
INSERT INTO turn_words VALUES (1, 0, X'52656164696E672E0A0A416E20616E737765722E');
INSERT INTO undo_notes VALUES (1, 1, '100', 'A turn was undone.');
INSERT INTO unindexed VALUES (1);
INSERT INTO uploads VALUES (1, 1, '.disclaw-inbox/a.txt', 'a', 1, '100', 'session-1');
INSERT INTO vacancies VALUES (2, '101', '', '2026-03-02 09:30:00+00:00', '2026-03-02 09:30:00+00:00');
INSERT INTO watches VALUES (1, 1, 'notes/*.md', 'Sum up.', '1', 'owner', '["7"]', 1, '2026-03-02 09:30:00+00:00', 1, '{"notes/a.md":"added"}', '{"notes/b.md":"deleted"}', '{"notes/a.md":{"s":5,"m":1772443800123456789}}', NULL);
CREATE INDEX messages_unfinished ON messages (agent_id, id) WHERE state IN ('queued', 'running');
CREATE INDEX messages_offered ON messages (place, id) WHERE state = 'offered';
CREATE INDEX messages_history ON messages (agent_id, conversation, id);
CREATE INDEX runs_by_message ON runs (message_id);
CREATE INDEX runs_by_agent ON runs (agent_id, started_at);
CREATE INDEX posts_unsent ON posts (place, id) WHERE revision > sent_revision;
CREATE INDEX posts_sent ON posts (place, position);
CREATE INDEX posts_by_message ON posts (message_id);
CREATE UNIQUE INDEX permits_once ON permits (who, admin, ifnull(agent_id, 0));
CREATE INDEX spending_by_time ON spending (quarter);
CREATE INDEX audit_by_agent ON audit_entries (agent_id, id);
CREATE INDEX audit_by_age ON audit_entries (at);
CREATE INDEX messages_by_age ON messages (admitted_at);
CREATE INDEX announcements_by_age ON posts (created_at) WHERE message_id IS NULL AND content <> '{}';
CREATE INDEX schedules_by_agent ON schedules (agent_id);
CREATE INDEX watches_by_agent ON watches (agent_id);
CREATE INDEX checkpoints_by_agent ON checkpoints (agent_id, id);
CREATE INDEX undo_notes_by_session ON undo_notes (agent_id, conversation, id);
CREATE INDEX conversations_by_use ON conversations (agent_id, newest_id);
CREATE TRIGGER conversations_on_insert AFTER INSERT ON messages BEGIN
    INSERT INTO conversations VALUES (new.agent_id, new.conversation, new.id)
    ON CONFLICT DO UPDATE SET newest_id = new.id;
END;
CREATE TRIGGER conversations_on_delete AFTER DELETE ON messages BEGIN
    DELETE FROM conversations WHERE agent_id = old.agent_id AND conversation = old.conversation AND newest_id = old.id;
    INSERT OR IGNORE INTO conversations SELECT agent_id, conversation, id FROM messages
    WHERE agent_id = old.agent_id AND conversation = old.conversation ORDER BY id DESC LIMIT 1;
END;
CREATE INDEX audit_by_run ON audit_entries (run_id, id);
CREATE TRIGGER conversations_on_move AFTER UPDATE OF conversation ON messages BEGIN
    DELETE FROM conversations WHERE agent_id = old.agent_id AND conversation = old.conversation;
    INSERT INTO conversations VALUES (new.agent_id, new.conversation, new.id)
    ON CONFLICT DO UPDATE SET newest_id = max(newest_id, new.id);
END;
CREATE INDEX pushes_by_message ON pushes (message_id, id);
CREATE INDEX addresses_by_age ON addresses (agent_id, source, id);
CREATE INDEX set_asides_by_agent ON set_asides (agent_id, id);
CREATE TRIGGER spending_on_update AFTER UPDATE OF counted_at ON runs BEGIN
    INSERT INTO spending VALUES (
        new.counted_at / 900 * 900, new.agent_id, 0,
        new.input_tokens - old.input_tokens, new.output_tokens - old.output_tokens,
        new.cache_read_tokens - old.cache_read_tokens, new.cache_write_tokens - old.cache_write_tokens,
        new.cost_usd - old.cost_usd
    ) ON CONFLICT DO UPDATE SET
        input_tokens       = input_tokens + excluded.input_tokens,
        output_tokens      = output_tokens + excluded.output_tokens,
        cache_read_tokens  = cache_read_tokens + excluded.cache_read_tokens,
        cache_write_tokens = cache_write_tokens + excluded.cache_write_tokens,
        usd                = usd + excluded.usd;
END;
CREATE INDEX messages_unmarked ON messages (place, id) WHERE mark <> shown_mark;
CREATE UNIQUE INDEX messages_running ON messages (tree) WHERE state = 'running';
CREATE INDEX messages_by_tree ON messages (tree, id) WHERE state IN ('queued', 'running');
CREATE TRIGGER spending_on_begin AFTER INSERT ON runs
WHEN NOT EXISTS (SELECT 1 FROM runs WHERE message_id = new.message_id AND id <> new.id) BEGIN
    INSERT INTO spending VALUES (new.counted_at / 900 * 900, new.agent_id, 1, 0, 0, 0, 0, 0)
    ON CONFLICT DO UPDATE SET runs = runs + 1;
END;
CREATE TRIGGER conversation_models_on_agent_change AFTER UPDATE OF model, profile ON agents
WHEN new.model <> old.model OR new.profile <> old.profile BEGIN
    UPDATE conversation_options SET model = '' WHERE agent_id = new.id;
END;
CREATE INDEX session_entries_by_previous ON session_entries (previous_message_id);
CREATE INDEX checkpoints_by_tree ON checkpoints (tree, id);
CREATE INDEX task_branches_by_agent ON task_branches (agent_id);
CREATE INDEX follows_by_agent ON follows (agent_id);
CREATE INDEX previews_by_agent ON previews (agent_id);
CREATE TRIGGER index_new_message AFTER INSERT ON messages BEGIN
    INSERT INTO unindexed VALUES (new.id);
END;
CREATE TRIGGER index_changed_message AFTER UPDATE OF text, parts, answer ON messages
WHEN new.id NOT IN (SELECT id FROM unindexed) BEGIN
    DELETE FROM message_index WHERE rowid = new.id;
    INSERT INTO unindexed VALUES (new.id);
END;
CREATE TRIGGER unindex_deleted_message AFTER DELETE ON messages BEGIN
    DELETE FROM message_index WHERE rowid = old.id;
END;
CREATE INDEX messages_finished ON messages (finish_order, id) WHERE state NOT IN ('queued', 'running', 'offered');
CREATE TRIGGER finish_order_on_update AFTER UPDATE OF state ON messages
WHEN old.state IN ('queued', 'running', 'offered') AND new.state NOT IN ('queued', 'running', 'offered') BEGIN
    UPDATE messages SET finish_order = 1 + (
        SELECT max(finish_order) FROM messages WHERE state NOT IN ('queued', 'running', 'offered')
    ) WHERE id = new.id;
END;
CREATE TRIGGER finish_order_on_insert AFTER INSERT ON messages
WHEN new.finish_order = 0 AND new.state NOT IN ('queued', 'running', 'offered') BEGIN
    UPDATE messages SET finish_order = 1 + (
        SELECT max(finish_order) FROM messages WHERE state NOT IN ('queued', 'running', 'offered')
    ) WHERE id = new.id;
END;
CREATE INDEX messages_queued ON messages (tree) WHERE state = 'queued';
CREATE INDEX agents_by_served_at ON agents (served_at);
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
PRAGMA user_version = 37;
