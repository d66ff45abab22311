package delegate

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/markdown"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// What cannot leave a workspace through send_file cannot leave it here.
const (
	mostFiles    = 10
	maxFileBytes = 10 << 20
	maxPathBytes = 1024

	errManyFiles = orchestrator.Problem("A task can bring 10 files. Put several into one.")
	errLongPath  = orchestrator.Problem("its path is longer than 1,024 bytes.")
	errState     = orchestrator.Problem("`.disclaw` holds the agent's sessions and home folder, which stay private.")
	errSecrets   = orchestrator.Problem("it may hold secrets.")
)

var (
	envTemplates = []string{".example", ".sample", ".template", ".dist", ".defaults"}
	needsQuoting = regexp.MustCompile(`[^\pL\pM\p{Nd}.-]`)
)

// copyFiles brings files to another agent's inbox. With an error, it returns those that got there.
func (s *Service) copyFiles(from, to store.Agent, names []string) (parts []store.Part, err error) {
	if len(names) > mostFiles {
		return nil, errManyFiles
	}
	for _, name := range names {
		data, err := s.read(from, path.Clean(strings.TrimPrefix(strings.TrimSpace(name), "/workspace/")))
		if err != nil {
			return parts, fmt.Errorf("%w: %w", orchestrator.Problemf("No task was given. %s cannot go with it, because %s", markdown.Code(safeName(name)), reasonFor(err)), err)
		}
		// The prefix also takes the meaning from names such as CON and CLAUDE.md.
		saved, err := s.workspaces.Deliver(to.Name, strings.ToLower(rand.Text()[:8])+"-"+safeName(name), data)
		if err != nil {
			return parts, err
		}
		parts = append(parts, store.Part{Kind: store.Attached, Path: saved})
	}
	return parts, nil
}

func (s *Service) discard(agent store.Agent, parts []store.Part) {
	for _, part := range parts {
		if err := s.workspaces.Discard(agent.Name, part.Path); err != nil {
			s.log.Warn("cannot remove the file of a task that was not given", "agent", agent.Name, "error", err)
		}
	}
}

// read refuses a clean path that is private, in any spelling that the host's file system may take for it.
func (s *Service) read(agent store.Agent, name string) ([]byte, error) {
	plain := func(step string) string { return strings.TrimRight(strings.ToLower(strings.ToUpper(step)), ". ") }
	top, _, _ := strings.Cut(name, "/")
	switch top, base := plain(top), plain(path.Base(name)); {
	case len(name) > maxPathBytes:
		return nil, errLongPath
	case top == ".disclaw" || strings.HasPrefix(top, "discla~"):
		return nil, errState
	case path.Ext(base) == ".env", strings.HasPrefix(base, "env~"), strings.HasPrefix(base, ".env.") && !slices.Contains(envTemplates, path.Ext(base)):
		return nil, errSecrets
	}
	return s.workspaces.ReadFile(agent.Name, name, maxFileBytes)
}

func reasonFor(err error) string {
	switch {
	case orchestrator.IsProblem(err):
		return err.Error()
	case errors.Is(err, workspace.ErrTooLarge):
		return "it is larger than 10 MB. Split or compress it."
	case errors.Is(err, fs.ErrNotExist):
		return "there is no such file in the workspace."
	default:
		return "it is not an ordinary, readable file in `/workspace`, or its path holds a link."
	}
}

// safeName keeps the end of a file's name, and of that what needs no quoting on any system.
func safeName(name string) string {
	const longest = 96
	name = needsQuoting.ReplaceAllString(path.Base(strings.TrimSpace(name)), "_")
	return strings.TrimRight(strings.ToValidUTF8(name[max(0, len(name)-longest):], ""), ".")
}
