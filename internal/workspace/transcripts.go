package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"time"
)

// cliState is the CLI's own folder.
const cliState = ".disclaw/home/.claude"

var (
	// scratchFolders hold only what belongs to one session or one start of the CLI.
	scratchFolders = []string{
		"debug", "file-history", "image-cache", "paste-cache", "session-env", "sessions", "shell-snapshots", "tasks", "todos",
	}
	sessionID = regexp.MustCompile(`^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// TrimTranscripts removes the CLI's transcripts and scratch files that were last changed before a
// time, except those of the sessions in use. It is safe beside a run, whose files are either new or
// its session's.
func (r *Root) TrimTranscripts(ctx context.Context, agent string, before time.Time, inUse []string) (removed int, err error) {
	var failure error
	note := func(err error) {
		// What is missing, or is not a real folder, has nothing to trim.
		if failure == nil && !isAny(err, fs.ErrNotExist, ErrLink, ErrNotFolder) {
			failure = err
		}
	}
	trim := func(folder *os.Root, onlySessions bool) error {
		return eachEntry(ctx, folder, func(entry fs.FileInfo) error {
			session := sessionID.FindString(entry.Name())
			if !entry.ModTime().Before(before) || session == "" && onlySessions || session != "" && slices.Contains(inUse, session) {
				return nil
			}
			err := folder.RemoveAll(entry.Name())
			if note(err); err == nil {
				removed++
			}
			return nil
		})
	}
	for _, name := range scratchFolders {
		note(r.inFolder(agent, path.Join(cliState, name), func(folder *os.Root) error { return trim(folder, false) }))
	}
	// A project's folder also holds the agent's memory.
	note(r.inFolder(agent, path.Join(cliState, "projects"), func(projects *os.Root) error {
		return eachEntry(ctx, projects, func(project fs.FileInfo) error {
			note(within(projects, project.Name(), func(folder *os.Root) error { return trim(folder, true) }))
			if project.IsDir() && project.ModTime().Before(before) { // Every task leaves one.
				_ = projects.Remove(project.Name()) // fails while it holds anything
			}
			return nil
		})
	}))
	return removed, wrap(failure, "trim the transcripts of %s", agent)
}
