package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// mount is where an agent sees its workspace.
	mount        = wire.Workspace + "/"
	maxPathBytes = 1024

	errLongPath = orchestrator.Problem("its path is longer than 1,024 bytes.")
	errState    = orchestrator.Problem("`.disclaw` holds the agent's sessions and home folder, which stay private.")
)

var (
	errSecrets     = notice.New("it may hold secrets. Only an admin can fetch it, with %s.", notice.Command("file"))
	errHoldsSecret = errors.New("a secret was found in the file")
)

// shortName matches what Windows makes of a long name, which could be that of any file of secrets.
var shortName = regexp.MustCompile(`^[^.]{1,6}~\d+(\.[^.]{1,3})?$`)

// unlisted folders are skipped, unless their name is typed.
var unlisted = []string{".git", "node_modules", ".venv", "__pycache__", ".claude", ".disclaw", workspace.Inbox, store.TasksFolder}

// Fetch returns a workspace's file to a person, by a name that they typed.
func (s *Service) Fetch(by orchestrator.Person, agent store.Agent, name string) (store.File, error) {
	return s.FetchExact(by, agent, relative(name))
}

// FetchExact is Fetch for a path from the workspace's top, in which spaces at the ends count.
func (s *Service) FetchExact(by orchestrator.Person, agent store.Agent, name string) (store.File, error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return store.File{}, err
	}
	file, err := s.readExact(agent, name, s.orch.CheckAdmin(by) == nil)
	if err != nil {
		return file, notSent(name, err)
	}
	s.opts.Log.Info("file fetched", "agent", agent.Name, "person", by.ID, "path", name)
	return file, nil
}

// Paths lists the files that a person may fetch and whose path holds what they typed, newest
// first. The search is bounded; typing a folder's path begins it there. In a task's thread they are the task's.
func (s *Service) Paths(ctx context.Context, by orchestrator.Person, agent store.Agent, channelID, typed string) ([]string, error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return nil, err
	}
	task, err := s.opts.Store.TaskIn(ctx, agent.ID, channelID)
	if err != nil {
		return nil, err
	}
	top := task.Folder()
	if path.IsAbs(strings.TrimSpace(typed)) {
		top = ""
	}
	typed = strings.TrimPrefix(relative(typed), "./")
	enter := func(folder string) bool { return !slices.Contains(unlisted, path.Base(folder)) }
	entries, err := s.opts.Workspaces.List(ctx, agent.Name, path.Join(top, path.Dir(typed)), enter)
	if err != nil { // it may be the middle of a path
		entries, err = s.opts.Workspaces.List(ctx, agent.Name, path.Clean(top), enter)
	}
	slices.SortStableFunc(entries, func(a, b workspace.Entry) int { return b.Modified.Compare(a.Modified) })
	var paths []string
	withSecrets, wanted := s.orch.CheckAdmin(by) == nil, strings.ToLower(typed)
	for _, entry := range entries {
		name := strings.TrimPrefix(entry.Path, top+"/")
		if top == "" && task.ID != 0 { // so that it is not taken for the task's file of that name
			name = mount + name
		}
		if strings.Contains(strings.ToLower(name), wanted) && checkPath(entry.Path, withSecrets) == nil {
			paths = append(paths, name)
		}
	}
	return paths, err
}

// relative accepts a path as the agent sees it, too.
func relative(name string) string { return strings.TrimPrefix(strings.TrimSpace(name), mount) }

func (s *Service) read(agent store.Agent, name string, withSecrets bool) (store.File, error) {
	return s.readExact(agent, relative(name), withSecrets)
}

// readExact is the only way out of a workspace. Its error is a Problem that can follow "because".
func (s *Service) readExact(agent store.Agent, name string, withSecrets bool) (store.File, error) {
	name = path.Clean(name)
	if err := checkPath(name, withSecrets); err != nil {
		return store.File{}, err
	}
	data, err := s.opts.Workspaces.ReadFile(agent.Name, name, maxFileBytes)
	return s.release(name, data, err)
}

// readForRun is read, and also reaches the /tmp of the run's box.
func (s *Service) readForRun(ctx context.Context, run *orchestrator.Run, name string) (store.File, error) {
	name = path.Clean(strings.TrimSpace(name))
	inTemp, ok := strings.CutPrefix(name, wire.Temp+"/")
	if !ok {
		name = s.InTask(run.Agent, run.Task, name)
		file, err := s.read(run.Agent, name, false)
		file.Path = path.Clean(relative(name))
		return file, err
	}
	if err := checkPath(inTemp, false); err != nil {
		return store.File{}, err
	}
	data, err := run.ReadTemp(ctx, inTemp, maxFileBytes)
	return s.release(inTemp, data, err)
}

// release makes a file of what a read returned, unless that failed or holds a secret.
func (s *Service) release(name string, data []byte, err error) (store.File, error) {
	if err != nil {
		return store.File{}, fmt.Errorf("%w: %w", readProblem(err), err)
	}
	// A masked copy would not be the file that was asked for.
	if found := s.orch.Secrets().Find(data); found != "" {
		return store.File{}, fmt.Errorf("%w: %w", notice.New("it holds the secret `%s`. Make a copy without it, and send that.", found), errHoldsSecret)
	}
	return store.File{Name: SafeName(name), Data: data}, nil
}

func notSent(name string, reason error) error {
	return fmt.Errorf("%w: %w", notice.New("%s was not sent, because %s", quoteName(relative(name)), orchestrator.Explain(reason)), reason)
}

func readProblem(err error) orchestrator.Problem {
	switch {
	case errors.Is(err, workspace.ErrTooLarge):
		return errTooBig
	case errors.Is(err, workspace.ErrOutside):
		return "it is outside the workspace. Only files in `/workspace` can be sent, and by the agent those in `/tmp`."
	case errors.Is(err, workspace.ErrLink):
		return "its path holds a link. Name the file itself."
	case errors.Is(err, workspace.ErrNotFile):
		return "it is a folder, a pipe or the like. Name one ordinary file."
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, workspace.ErrNotFolder):
		return "there is no such file."
	default:
		return "it cannot be read. Check its name and its permissions."
	}
}

// checkPath refuses a clean path that is private, in any spelling that the host's file system may
// take for it: other letter case, dots and spaces at the end, or a Windows short name.
func checkPath(name string, withSecrets bool) error {
	plain := func(step string) string { return strings.TrimRight(strings.ToLower(strings.ToUpper(step)), ". ") }
	top, _, _ := strings.Cut(name, "/")
	top, base := plain(top), plain(path.Base(name))
	folder := plain(path.Base(path.Dir(name)))
	isSecret := secret.IsFile(folder+"/"+base) || shortName.MatchString(base) || shortName.MatchString(folder)
	switch {
	case len(name) > maxPathBytes:
		return errLongPath
	case top == ".disclaw" || strings.HasPrefix(top, "discla~"):
		return errState
	case isSecret && !withSecrets:
		return errSecrets
	}
	return nil
}
