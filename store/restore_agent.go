package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// BeginAgentRestore is BeginRestore for one agent of the snapshot, which joins the database's own. It returns the names of those.
func BeginAgentRestore(ctx context.Context, path, name string) (r *Restoration, present []string, err error) {
	into, err := Open(ctx, path)
	if errors.Is(err, ErrInUse) {
		return nil, nil, fmt.Errorf("%w; stop the bot (under Compose: docker compose stop; on Kubernetes: set the chart's maintenance=true), run this again, and start it: "+
			"it reads the messages that were written meanwhile", ErrInUse)
	} else if err != nil {
		return nil, nil, err
	}
	r = &Restoration{path: path, draft: path + restoringSuffix, release: into.Close, into: into, only: name}
	agents, err := into.Agents(ctx)
	for _, agent := range agents {
		switch present = append(present, agent.Name); {
		case agent.Name != name:
		case agent.State == AgentDeleting:
			err = fmt.Errorf("%s is still being deleted here; start the bot so that it finishes that, stop it, and run this again", name)
		default:
			err = fmt.Errorf("this installation has an agent named %[1]s, which is not overwritten; to replace it, "+
				"make a backup, run `disclaw agent delete %[1]s`, and run this again", name)
		}
	}
	if err := errors.Join(err, removeDatabase(r.draft)); err != nil {
		return nil, nil, errors.Join(err, into.Close())
	}
	return r, present, nil
}

// stageAgent finds the agent in the staged snapshot, and takes an id for it that no other agent will get.
func (r *Restoration) stageAgent(ctx context.Context) error {
	if err := r.into.exec(ctx, "ATTACH ? AS backup", r.draft); err != nil {
		return err
	}
	return r.into.transact(ctx, func(tx *transaction) {
		tx.scan(&r.AgentID.InBackup, "SELECT id FROM backup.agents WHERE name = ? AND state = 'ready'", r.only)
		if errors.Is(tx.err, ErrNotFound) {
			tx.err = fmt.Errorf("%s was being made or deleted when this backup was written; use another backup", r.only)
		}
		tx.scan(&r.PermitsLeftOut, "SELECT * FROM backup.permits WHERE agent_id = ? ORDER BY rowid", r.AgentID.InBackup)
		skipIDs(tx)
		skipTo(tx, "schedules", 0, 0) // copyAgent needs its sequence to exist
		tx.scan(&r.AgentID.Here, "UPDATE main.sqlite_sequence SET seq = seq + 1 WHERE name = 'agents' RETURNING seq")
	})
}

// In the statements below, ?0 is the agent's id in the backup, and ?1 its id here.

// renumbered selects the ids that other rows refer to, some of which outlive their own row.
var renumbered = map[string]string{
	"messages": `SELECT id FROM backup.messages WHERE agent_id = ?0 UNION SELECT message_id FROM backup.checkpoints WHERE agent_id = ?0
		UNION SELECT message_id FROM backup.pushes WHERE agent_id = ?0`,
	"runs": `SELECT id FROM backup.runs WHERE agent_id = ?0 UNION SELECT run_id FROM backup.audit_entries WHERE agent_id = ?0
		UNION SELECT run_id FROM backup.pushes WHERE agent_id = ?0`,
	"task_trees": "SELECT id FROM backup.task_trees WHERE agent_id = ?0",
	"schedules": `SELECT id FROM backup.schedules WHERE agent_id = ?0
		UNION SELECT CAST(substr(conversation, 10) AS INTEGER) FROM backup.conversations WHERE agent_id = ?0 AND conversation GLOB 'schedule:*'`,
}

// notCopied are the posts and questions in channels that are gone, what triggers fill, the spending, which outlasted the agent,
// and the permits, which may have been revoked since.
var notCopied = []string{"posts", "questions", "conversations", "spending", "permits"}

// valueHere returns the expression for a column of one of the agent's rows. The agent's channel was deleted with it,
// so its conversation is that of an agent without one, which moves to the channel that it gets.
func valueHere(table, column string) string {
	const oldChannel = "(SELECT channel_id FROM backup.agents WHERE id = ?0)"
	newID := func(table, old string) string {
		return fmt.Sprintf("(SELECT new_id FROM temp.new_ids WHERE kind = '%s' AND old_id = %s)", table, old)
	}
	switch column {
	case "agent_id":
		return "?1"
	case "tree":
		return "iif(tree < 0, -" + newID("task_trees", "-tree") + ", ?1)"
	case "task_id":
		return newID("task_trees", column)
	case "id":
		return newID(table, "id") // NULL, and so the next id, unless the table is renumbered
	case "message_id":
		return newID("messages", column)
	case "last_message_id", "previous_message_id":
		return "coalesce(" + newID("messages", column) + ", 0)"
	case "run_id":
		return newID("runs", column)
	case "thread_lost":
		return "TRUE"
	case "newest_post_id":
		return "0"
	case "source_id", "awaited": // Our own hold ids, and one that came again would drop a later message.
		return fmt.Sprintf("iif(%[1]s GLOB '[a-z]*:*', 'restored:' || ?1 || ':' || %[1]s, %[1]s)", column)
	case "place":
		return "iif(place = " + oldChannel + ", '', place)"
	case "conversation":
		return "CASE WHEN conversation = " + oldChannel + " THEN '' WHEN conversation GLOB 'schedule:*' THEN 'schedule:' || " +
			"coalesce(" + newID("schedules", "CAST(substr(conversation, 10) AS INTEGER)") + ", 0) ELSE conversation END"
	}
	return `"` + column + `"`
}

// copyAgent copies the agent with every row that belongs to it. It goes by the schema, so a new table is copied too.
func (r *Restoration) copyAgent(tx *transaction) {
	exec := func(statement string) { tx.exec(statement, r.AgentID.InBackup, r.AgentID.Here) }
	var agent Agent
	tx.scan(&agent, "SELECT * FROM backup.agents WHERE id = ?", r.AgentID.InBackup)
	agent.ID, agent.ChannelID, agent.ChannelPending = r.AgentID.Here, NoChannel, true
	tx.run(tx.NewInsert().Model(&agent))

	// Nobody would see an offer, or a reaction, in the channel that is gone.
	exec("UPDATE backup.messages SET state = 'cancelled' WHERE agent_id = ?0 AND state = 'offered'")
	exec("UPDATE backup.messages SET shown_mark = mark WHERE agent_id = ?0 AND shown_mark <> mark")

	exec("DELETE FROM backup.follows WHERE agent_id = ?0 AND branch = ''") // a task's own moves to its new thread

	exec("CREATE TEMP TABLE new_ids (kind TEXT, old_id INTEGER, new_id INTEGER, PRIMARY KEY (kind, old_id))")
	for table, ids := range renumbered {
		exec(fmt.Sprintf(`INSERT INTO temp.new_ids SELECT '%[1]s', id,
			row_number() OVER (ORDER BY id) + (SELECT seq FROM main.sqlite_sequence WHERE name = '%[1]s') FROM (%[2]s)`, table, ids))
		exec(fmt.Sprintf("UPDATE main.sqlite_sequence SET seq = seq + (SELECT count(*) FROM temp.new_ids WHERE kind = name) WHERE name = '%s'", table))
	}
	var tables []string
	tx.scan(&tables, "SELECT name FROM main.sqlite_schema WHERE type = 'table' ORDER BY rowid")
	exec("PRAGMA defer_foreign_keys = ON")
	for _, table := range tables {
		var columns, values []string
		tx.scan(&columns, "SELECT name FROM pragma_table_info(?, 'main')", table)
		rows := "agent_id = ?0"
		if !slices.Contains(columns, "agent_id") {
			rows = "message_id IN (SELECT id FROM backup.messages WHERE agent_id = ?0)"
		}
		if slices.Contains(notCopied, table) || !slices.Contains(columns, "agent_id") && !slices.Contains(columns, "message_id") {
			continue
		}
		for _, column := range columns {
			values = append(values, valueHere(table, column))
		}
		exec(fmt.Sprintf(`INSERT INTO main.%[1]s SELECT %[2]s FROM backup.%[1]s t WHERE %[3]s ORDER BY t.%[4]s`, table, strings.Join(values, ", "), rows, columns[0]))
	}
	// A trigger has counted the runs again. The total follows an update, but no deletion.
	exec("UPDATE main.spending SET runs = 0 WHERE agent_id = ?1")
	exec("DELETE FROM main.spending WHERE agent_id = ?1")
	exec(`INSERT OR REPLACE INTO main.facts SELECT 'agent/' || ?1 || substr(key, length('agent/' || ?0) + 1), value
		FROM backup.facts WHERE key GLOB 'agent/' || ?0 || '/*'`)
	// A link comes back if the other agent is still the same one.
	exec(`WITH same AS (SELECT old.id AS old_id, here.id AS new_id FROM backup.agents old JOIN main.agents here USING (name, created_at))
		INSERT INTO main.links SELECT asker.new_id, receiver.new_id FROM backup.links
		JOIN same asker ON asker.old_id = asker_id JOIN same receiver ON receiver.old_id = receiver_id WHERE ?0 IN (asker_id, receiver_id)`)
	tx.exec("INSERT OR REPLACE INTO main.facts VALUES (?, ?)", agent.Key(restoredFact), notYetStarted)
}
