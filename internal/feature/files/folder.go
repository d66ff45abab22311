package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const errOddName = orchestrator.Problem("its name is not UTF-8, or holds a secret. Have the agent rename it.")

// An Entry is something in a folder.
type Entry struct {
	Name     string
	Mode     fs.FileMode
	Size     int64
	Modified time.Time
	// Refusal says why the person cannot open it, if that is known without reading it. It can follow "because".
	Refusal error
	// Position orders the entries: folders first, and then by name in any case.
	Position string
}

// A Folder is one page of a folder's entries.
type Folder struct {
	Entries []Entry
	// Count is how many entries there are on all pages, and More is set if some follow these.
	Count int
	More  bool
}

// Folder lists to a person up to limit entries that follow a Position. The name is a path from the workspace's top.
func (s *Service) Folder(ctx context.Context, by orchestrator.Person, agent store.Agent, name, after string, limit int) (folder Folder, err error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return folder, err
	}
	name = path.Clean(name)
	if err := checkPath(name, true); err != nil { // a folder may be named like a file of secrets
		return folder, notListed(name, err)
	}
	trim := func() {
		slices.SortFunc(folder.Entries, func(a, b Entry) int { return strings.Compare(a.Position, b.Position) })
		if len(folder.Entries) > limit {
			folder.Entries, folder.More = folder.Entries[:limit], true
		}
	}
	err = s.opts.Workspaces.Visit(ctx, agent.Name, name, func(info fs.FileInfo) {
		folder.Count++
		if position := positionOf(s.orch.Secrets().Mask(info.Name()), info.IsDir()); position > after {
			folder.Entries = append(folder.Entries, Entry{Name: info.Name(), Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime(), Position: position})
		}
		if len(folder.Entries) > 2*limit {
			trim()
		}
	})
	if err != nil {
		return Folder{}, notListed(name, fmt.Errorf("%w: %w", listProblem(err), err))
	}
	trim()
	withSecrets := s.orch.CheckAdmin(by) == nil
	for i, entry := range folder.Entries {
		entry.Refusal = refusalOf(path.Join(name, entry.Name), entry, withSecrets)
		if shown := s.orch.Secrets().Mask(entry.Name); shown != entry.Name || !utf8.ValidString(shown) {
			entry.Name, entry.Refusal = shown, errOddName
		}
		folder.Entries[i] = entry
	}
	return folder, nil
}

// positionOf takes a masked name, since a position is given to the client.
func positionOf(name string, isFolder bool) string {
	group := "2"
	if isFolder {
		group = "1"
	}
	return group + strings.ToLower(name) + "\x00" + name
}

// refusalOf foresees what readExact or Folder would say.
func refusalOf(name string, entry Entry, withSecrets bool) error {
	switch err := checkPath(name, withSecrets || entry.Mode.IsDir()); {
	case err != nil || entry.Mode.IsDir():
		return err
	case entry.Mode&fs.ModeSymlink != 0:
		return readProblem(workspace.ErrLink)
	case !entry.Mode.IsRegular():
		return readProblem(workspace.ErrNotFile)
	case entry.Size > maxFileBytes:
		return errTooBig
	}
	return nil
}

func listProblem(err error) orchestrator.Problem {
	switch {
	case errors.Is(err, workspace.ErrOutside):
		return "it is outside the workspace. Give a path from the workspace's top, such as `src`."
	case errors.Is(err, workspace.ErrLink):
		return "its path holds a link. Name the folder itself."
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, workspace.ErrNotFolder):
		return "there is no such folder."
	default:
		return readProblem(err)
	}
}

func notListed(name string, reason error) error {
	return fmt.Errorf("%w: %w", notice.New("%s cannot be listed, because %s", quoteName(name), orchestrator.Explain(reason)), reason)
}
