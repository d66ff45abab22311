package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

const restoredFact, notYetStarted = "restored_at", "not yet started"

// A Restoration replaces a database that has no agents with a snapshot, or adds one of the snapshot's
// agents to a database. Nothing shows before Commit.
type Restoration struct {
	path, draft string
	release     func() error

	// The rest is set if only one agent is restored, and what is exported once that is staged.
	into    *Store
	only    string
	AgentID struct{ InBackup, Here int64 }
	// PermitsLeftOut are those that people had for the agent.
	PermitsLeftOut []Permit
}

// BeginRestore takes the lock that Open takes, until Close.
func BeginRestore(ctx context.Context, path string) (*Restoration, error) {
	lock, err := takeLock(path)
	if err != nil {
		return nil, err
	}
	r := &Restoration{path: path, draft: path + restoringSuffix, release: lock.Unlock}
	if err := errors.Join(checkNoAgents(ctx, path), removeDatabase(r.draft)); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return r, nil
}

func checkNoAgents(ctx context.Context, path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	const advice = "move %[1]s, the files whose names begin like it and the workspaces elsewhere, or restore into another DISCLAW_HOME"
	agents, err := AgentsAt(ctx, path)
	if err != nil {
		return fmt.Errorf("the database here cannot be read (%[2]w), and is not overwritten; "+advice, path, err)
	}
	if len(agents) > 0 {
		return fmt.Errorf("this installation has agents, and is not overwritten; "+advice, path)
	}
	return nil
}

// Stage checks a snapshot, upgrades it, marks it as restored and gives it an install id of its
// own, so that it never mistakes the old installation's containers for its own. It returns the agents' names.
func (r *Restoration) Stage(ctx context.Context, snapshot io.Reader) (agents []string, err error) {
	file, err := os.OpenFile(r.draft, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(file, snapshot)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	db, err := connect(ctx, r.draft)
	if err != nil {
		return nil, err
	}
	if err := errors.Join((&Store{db: db}).prepareStaged(ctx), db.Close()); err != nil {
		return nil, err
	}
	if agents, err = AgentsAt(ctx, r.draft); err != nil || r.into == nil {
		return agents, err
	}
	return agents, r.stageAgent(ctx)
}

func (s *Store) prepareStaged(ctx context.Context) error {
	if err := s.checkIntegrity(ctx); err != nil {
		return fmt.Errorf("the database is damaged: %w", err)
	}
	// The snapshot is itself the copy that precedes an upgrade.
	if err := s.migrate(ctx, migrationFiles, func(context.Context) error { return nil }); err != nil {
		return err
	}
	if err := s.prepareRestored(ctx); err != nil {
		return err
	}
	// Only the main file is renamed, so nothing may stay in the log.
	return s.exec(ctx, "PRAGMA journal_mode = DELETE")
}

func (s *Store) checkIntegrity(ctx context.Context) error {
	if result, err := one[string](ctx, s.db, "PRAGMA integrity_check(1)"); err != nil {
		return err
	} else if result != "ok" {
		return fmt.Errorf("%q", result)
	}
	if _, err := s.Install(ctx); err != nil {
		return err
	}
	return checkReferences(ctx, s.db)
}

// Commit makes the staged snapshot the database, or copies the one agent.
func (r *Restoration) Commit() error {
	if r.into != nil {
		return r.into.transact(context.Background(), r.copyAgent)
	}
	if err := errors.Join(removeDatabase(r.path), removeDatabase(r.path+upgradeCopySuffix)); err != nil {
		return err
	}
	return os.Rename(r.draft, r.path)
}

// Close drops what was not committed, and lets another process open the database.
func (r *Restoration) Close() error {
	if r.into != nil {
		_ = r.into.exec(context.Background(), "DETACH backup") // It is not attached if Stage failed early.
	}
	return errors.Join(removeDatabase(r.draft), r.release())
}

// prepareRestored readies a database that came from a backup. The installation it was taken from may
// have gone on, so nothing unfinished may run unasked, and no post of such a message may be touched.
func (s *Store) prepareRestored(ctx context.Context) error {
	return s.transact(ctx, func(tx *transaction) {
		const unfinished = "(SELECT id FROM messages WHERE state IN ('queued', 'running'))"
		tx.exec("UPDATE posts SET in_reply = FALSE, key = 'restored:' || id, sent_revision = revision, held = FALSE WHERE key NOT GLOB 'paused:*' AND message_id IN " + unfinished)
		// The other installation may have closed an offer in the chat, so each is made anew.
		tx.exec("UPDATE posts SET key = 'restored:' || id, sent_revision = revision WHERE key GLOB 'offer/*'")
		tx.exec(removePosts+"key GLOB 'paused:*'", Content{Removed: true}) // which say that the message goes on by itself
		tx.exec("UPDATE runs SET outcome = ? WHERE outcome = '' AND message_id IN "+unfinished, outcomeInterrupted)
		tx.exec("DELETE FROM questions")
		// One that was stopped since the backup would come back with its links.
		tx.exec("DELETE FROM previews")
		tx.exec("DELETE FROM vacancies WHERE channel_id = ''") // the name may have gone to a later agent, whose channel must stay
		tx.run(Restore.apply(tx, &Message{}, "attempts", "not_before"))
		// The reactions stay as they are, since they show what the other installation has answered.
		tx.exec("UPDATE messages SET shown_mark = mark WHERE state = 'offered'")
		// Without a channel, nobody would see the offer.
		tx.run(Cancel.apply(tx, &Message{}).Where("place = ?", NoChannel))
		tx.exec("UPDATE watches SET restored_at = ?", time.Now())
		skipIDs(tx)
		for _, table := range []string{"schedules", "watches", "delegations"} {
			skipTo(tx, table, 0, typedIDGap)
		}
		tx.exec("INSERT OR REPLACE INTO facts VALUES (?, ?)", restoredFact, notYetStarted)
		tx.exec("UPDATE facts SET value = lower(hex(randomblob(8))) WHERE key = 'install'")
	})
}

// typedIDGap is how far the ids skip that people read and type, and that therefore stay short.
const typedIDGap = 1000

// skipIDs moves the ids that buttons and API clients hold past all that another installation may have handed out
// since the backup. They go on from the time in milliseconds, so that two restores of one backup differ too.
func skipIDs(tx *transaction) {
	for _, table := range []string{"agents", "messages", "runs", "questions", "audit_entries", "task_trees"} {
		skipTo(tx, table, time.Now().UnixMilli(), 0)
	}
}

// skipTo makes a table's next id exceed least, and leaves at least gap ids unused.
func skipTo(tx *transaction, table string, least, gap int64) {
	tx.exec("INSERT INTO main.sqlite_sequence SELECT ?0, 0 WHERE ?0 NOT IN (SELECT name FROM main.sqlite_sequence)", table)
	tx.exec("UPDATE main.sqlite_sequence SET seq = max(?, seq + ?) WHERE name = ?", least, gap, table)
}

// NoteFirstStart records startedAt for each restore that has not been served yet.
func (s *Store) NoteFirstStart(ctx context.Context, startedAt time.Time) error {
	return s.exec(ctx, "UPDATE facts SET value = ?0 WHERE value = ?1 AND (key = ?2 OR key GLOB 'agent/*/' || ?2)",
		startedAt.UTC().Format(time.RFC3339Nano), notYetStarted, restoredFact)
}

// RestoredAt returns when an agent was first served after its latest restore, alone or with the whole
// database, or the zero time. startedAt is when this process began to serve.
func (s *Store) RestoredAt(ctx context.Context, agent Agent, startedAt time.Time) (latest time.Time, err error) {
	facts, err := all[string](ctx, s.db, "SELECT value FROM facts WHERE key IN (?, ?)", restoredFact, agent.Key(restoredFact))
	for _, fact := range facts {
		if fact == notYetStarted {
			return startedAt, nil
		}
		at, err := time.Parse(time.RFC3339Nano, fact)
		if err != nil {
			return latest, err
		}
		if at.After(latest) {
			latest = at
		}
	}
	return latest, err
}

// Path returns the database's file, as Snapshot and BeginRestore take it.
func (s *Store) Path() string { return s.path }
