CREATE TABLE task_branches (
    task_id      INTEGER PRIMARY KEY REFERENCES task_trees ON DELETE CASCADE,
    agent_id     INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    repository   TEXT NOT NULL,
    first_commit TEXT NOT NULL DEFAULT '',
    may_open     BOOLEAN NOT NULL DEFAULT FALSE,
    pull_request INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX task_branches_by_agent ON task_branches (agent_id);

-- An upgrade gives no agent the GitHub token.
ALTER TABLE agents ADD COLUMN tokenless_repositories TEXT;
UPDATE agents SET tokenless_repositories = (
    SELECT nullif(json_group_array(value), '[]')
    FROM json_each(json_insert(coalesce(agents.added_repositories, '[]'), '$[#]', agents.repository, '$[#]', agents.pending_repository))
    WHERE value <> ''
);
