package agents

import (
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// The limits of a search for local work, and of its result.
const (
	searchTimeout                   = 30 * time.Second
	maxSearched, maxRepositories    = 500_000, 200
	maxWorkNames, maxWorkNameLength = 20, 70
)

//go:embed localwork.sh
var localWorkScript string

// A WorkList names one kind of work that exists only in a workspace.
type WorkList struct {
	Kind  string
	Label string
	// Names are the first of Count. They are untrusted text.
	Names []string
	Count int
}

// LocalWork is what deleting an agent would destroy for good.
type LocalWork struct {
	Lists []WorkList
	// Unchecked says why there may be more.
	Unchecked notice.Notice
}

// workKinds are in the order shown. All but the last come from localWorkScript.
var workKinds = []WorkList{
	{Kind: "branches", Label: "Unpushed commits"},
	{Kind: "tags", Label: "Commits that only a tag has"},
	{Kind: "stashes", Label: "Stashes"},
	{Kind: "uncommitted", Label: "Uncommitted changes"},
	{Kind: "untracked", Label: "Untracked files"},
	{Kind: "ignored", Label: "Files that git ignores"},
	{Kind: "unreadable", Label: "Repositories that git cannot read"},
	{Kind: "outside", Label: "Files in no repository"},
}

// LocalWork finds the work in an agent's workspace that no git host is known to have.
func (s *Service) LocalWork(ctx context.Context, by orchestrator.Person, agent store.Agent) (work LocalWork, err error) {
	if err := s.orch.CheckAdmin(by); err != nil {
		return work, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	lists := slices.Clone(workKinds)
	add := func(kind, name string, count int) {
		if at := slices.IndexFunc(lists, func(l WorkList) bool { return l.Kind == kind }); at >= 0 {
			if lists[at].Count += count; name != "" && len(lists[at].Names) < maxWorkNames {
				lists[at].Names = append(lists[at].Names, notice.Shorten(s.orch.Secrets().Mask(name), maxWorkNameLength))
			}
		}
	}
	repositories, outside, err := s.findRepositories(ctx, agent)
	for _, name := range outside {
		add("outside", name, 1)
	}
	if err == nil && len(repositories) > 0 {
		err = s.askGit(ctx, agent, repositories, add)
	}
	if err != nil {
		s.opts.Log.Warn("cannot search a workspace for local work", "agent", agent.Name, "error", err)
		cause := notice.New("The log has the cause.")
		if orchestrator.IsProblem(err) {
			cause = orchestrator.Explain(err)
		}
		work.Unchecked = notice.New("I could not check for unpushed or uncommitted work. %s", cause)
	}
	work.Lists = slices.DeleteFunc(lists, func(l WorkList) bool { return l.Count == 0 })
	return work, nil
}

// findRepositories also returns the files that are in none, apart from DisClaw's own.
func (s *Service) findRepositories(ctx context.Context, agent store.Agent) (repositories, outside []string, err error) {
	found := map[string]bool{}
	isGit := func(name string) bool {
		if path.Base(name) != ".git" {
			return false
		}
		found[path.Dir(name)] = true
		return true
	}
	err = s.opts.Workspaces.Scan(ctx, agent.Name, workspace.Scan{
		Top: ".", MaxEntries: maxSearched,
		Enter: func(name string) bool {
			return !isGit(name) && !isOwn(name) && !slices.Contains([]string{"node_modules", ".venv", "__pycache__"}, path.Base(name))
		},
		Visit: func(name string, _ fs.FileInfo) {
			if !isGit(name) && !isOwn(name) {
				outside = append(outside, name)
			}
		},
	})
	if len(found) > maxRepositories {
		err = notice.New("The workspace has over %d repositories.", maxRepositories)
	}
	outside = slices.DeleteFunc(outside, func(name string) bool {
		for name != "." && !found[name] {
			name = path.Dir(name)
		}
		return found[name]
	})
	slices.Sort(outside)
	return slices.Sorted(maps.Keys(found)), outside, err
}

// isOwn is true of the entries that DisClaw puts in a workspace.
func isOwn(name string) bool {
	return slices.Contains([]string{workspace.Instructions, "agent.yaml", ".claude", ".disclaw", workspace.Inbox, store.TasksFolder + "/.lock"}, name)
}

// askGit takes no lock, since the job changes nothing and the agent may be at work.
func (s *Service) askGit(ctx context.Context, agent store.Agent, repositories []string, add func(kind, name string, count int)) error {
	output, err := s.orch.RunJob(ctx, agent, orchestrator.Job{
		Command: append([]string{"sh", "-c", localWorkScript, "local-work"}, repositories...), Timeout: searchTimeout,
	})
	for line := range strings.Lines(string(output)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 4)
		at, _ := strconv.Atoi(fields[0])
		if len(fields) < 4 || at < 0 || at >= len(repositories) {
			return fmt.Errorf("git's search gave the unexpected line %.100q", line)
		}
		count, _ := strconv.Atoi(fields[2])
		repository, kind, name := repositories[at], fields[1], fields[3]
		switch {
		case kind == "unreadable":
			name = repository
		case name == "": // It counts those that are not named.
		case kind == "branches" || kind == "tags" || kind == "stashes":
			name = repository + ": " + name
		default:
			name = strings.TrimPrefix(repository+"/", "./") + strings.Trim(name, `"`)
			if entry := strings.TrimSuffix(name, "/"); isOwn(entry) || slices.Contains(repositories, entry) {
				continue
			}
		}
		add(kind, name, count)
	}
	return err
}

// notice names as much as fits in a question.
func (w LocalWork) notice() (n notice.Notice) {
	const maxLength = 1200
	if len(w.Lists) > 0 {
		n = notice.New("\n⚠️ **This work is nowhere else:**")
	}
	for _, list := range w.Lists {
		var names []string
		for room := maxLength / len(w.Lists); len(names) < len(list.Names); {
			name := notice.Code(list.Names[len(names)])
			if room -= notice.Length(name + ", "); room < 0 && len(names) > 0 {
				break
			}
			names = append(names, name)
		}
		n = notice.New("%s\n%s: %s", n, list.Label, strings.Join(names, ", "))
		if more := list.Count - len(names); more > 0 {
			n = notice.New("%s and %d more", n, more)
		}
	}
	if !w.Unchecked.IsEmpty() {
		n = notice.New("%s\n⚠️ %s", n, w.Unchecked)
	}
	return n
}
