package trust

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/internal/workspace"
)

const maxImports = 5000

// instructionNames are the files that the CLI loads from any folder in which the agent works.
var instructionNames = []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"}

// followImports finds the links among instructions and all that they import, since the CLI judges a file only by
// the name that it was given. A file whose imports cannot all be followed is left out too.
func (s *Service) followImports(ctx context.Context, agent string, queue []string, found *survey) {
	seen := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		name := queue[i]
		if seen[name] || secret.IsFile(name) {
			continue
		}
		seen[name] = true
		files, err := s.opts.Workspaces.ReadLinked(ctx, agent, name, func(string) bool { return false })
		file := files[name]
		var imported []string
		if file.Exists && !file.IsLink() {
			// The CLI follows the imports of any text file, from where it really lies.
			imported = s.opts.Imports(path.Join(path.Dir(file.Path), "CLAUDE.md"), []byte(file.Data))
			imported = append(imported, s.opts.Imports(path.Join(path.Dir(name), "CLAUDE.md"), []byte(file.Data))...)
			slices.Sort(imported)
			imported = slices.Compact(imported)
		}
		tooMany := errors.Is(err, workspace.ErrTooManyFiles) || len(imported) > 0 && len(queue)+len(imported) > maxImports
		if tooMany || file.IsLink() || secret.IsFile(file.Path) {
			found.SecretLinks = append(found.SecretLinks, name)
		} else {
			queue = append(queue, imported...)
		}
	}
}

// instructionsIn returns the instruction files that a path stands for, which is one of them or a folder named .claude.
func (s *Service) instructionsIn(ctx context.Context, agent, name string) []string {
	if path.Base(name) != ".claude" {
		return []string{name}
	}
	rules, _ := s.opts.Workspaces.ReadLinked(ctx, agent, name+"/rules", func(string) bool { return true }) // Each is read again.
	return append(slices.Sorted(maps.Keys(rules)), name+"/CLAUDE.md", name+"/AGENTS.md")
}
