package task

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/store"
)

const maxSurveyed = 500_000

// workKinds are in the order shown.
var workKinds = []struct{ kind, label string }{
	{"commits", "Commits that are neither merged nor pushed"},
	{"uncommitted", "Uncommitted changes"},
	{"untracked", "Untracked files"},
	{"ignored", "Files that git ignores, or that may hold secrets"},
	{"repositories", "Repositories inside it"},
	{"stashes", "Stashes, which stay in the repository"},
	{"files", "Files"},
}

// localWork is what only a task has.
type localWork struct {
	lists []notice.Notice
	// digest changes with the lists, and with any of the task's files.
	digest string
}

// survey counts the commit merged, if there is one, as safe.
func (s *Service) survey(ctx context.Context, agent store.Agent, task store.Task, merged string) (work localWork, err error) {
	var files, stamps []string
	err = s.opts.Workspaces.Scan(ctx, agent.Name, workspace.Scan{
		Top: task.Folder(), MaxEntries: maxSurveyed,
		Enter: func(name string) bool { return !snapshot.IsCacheFolder(name) },
		Visit: func(name string, info fs.FileInfo) {
			files = append(files, strings.TrimPrefix(name, task.Folder()+"/"))
			stamps = append(stamps, fmt.Sprint(name, " ", info.Size(), info.ModTime().UnixNano()))
		},
	})
	found := findings{}
	if errors.Is(err, workspace.ErrTooManyFiles) {
		found["files"] = []string{fmt.Sprintf("over %d, too many to check", maxSurveyed)}
	} else if err != nil {
		return work, err
	}
	slices.Sort(files)
	slices.Sort(stamps)
	if s.hasRepository(agent, task) {
		tooMany := found["files"]
		if found, err = s.git(ctx, agent, task, "survey", merged); err != nil {
			return work, err
		}
		found["files"], found["ignored"] = tooMany, notRebuilt(found["ignored"], files)
	}
	if !s.hasRepository(agent, task) || found["unlinked"] != nil {
		found["files"] = append(found["files"], files...)
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%q%q", found, stamps)
	work.digest = fmt.Sprintf("%x", digest.Sum(nil)[:12])
	for _, k := range workKinds {
		if names := found[k.kind]; len(names) > 0 {
			work.lists = append(work.lists, notice.New("%s: %s", k.label, s.named(names)))
		}
	}
	return work, nil
}

// notRebuilt drops the ignored paths that a tool makes again, but names the secrets and databases at the top of a build's output.
func notRebuilt(ignored, files []string) (kept []string) {
	for _, name := range ignored {
		if !snapshot.IsRebuilt(name) {
			kept = append(kept, name)
		} else if strings.HasSuffix(name, "/") {
			at, _ := slices.BinarySearch(files, name)
			for ; at < len(files) && strings.HasPrefix(files[at], name); at++ {
				if path.Dir(files[at])+"/" == name && snapshot.IsPrecious(files[at]) {
					kept = append(kept, files[at])
				}
			}
		}
	}
	return kept
}

// named lists as many names as leave room in one post for every kind of work.
func (s *Service) named(names []string) notice.Notice {
	const maxName = 70
	var shown []string
	for room := 170; len(shown) < len(names); {
		name := notice.Code(notice.Shorten(s.orch.Secrets().Mask(names[len(shown)]), maxName))
		if room -= notice.Length(name + ", "); room < 0 && len(shown) > 0 {
			return notice.New("%s and %d more", strings.Join(shown, ", "), len(names)-len(shown))
		}
		shown = append(shown, name)
	}
	return notice.Markdown(strings.Join(shown, ", "))
}

func (w localWork) isEmpty() bool { return len(w.lists) == 0 }

func (w localWork) notice() notice.Notice {
	return notice.New("⚠️ **This work is nowhere else:**\n%s", notice.Join("\n", w.lists...))
}

func (w localWork) discardButton(task store.Task) store.Button {
	return store.Button{Label: "Discard anyway", Action: fmt.Sprintf("%s:%d:%s", discardVerb, task.ID, w.digest), Style: store.Danger}
}
