package instructions

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const (
	maxRoots = 2000
	// generated matches the folders that running a skill's scripts fills. The engine loads nothing from them.
	generated = ".claude/skills/*/**/{node_modules,.venv,__pycache__,.git}"
)

// A baseline holds an agent's instructions from before a turn, with the changes that were allowed since.
type baseline struct {
	// Gob stores these fields by name.
	Roots   []root
	Trusted workspace.Nodes
	// Turns are those that may have changed the instructions since the last check. There is at least one.
	Turns []*turn
	// recovered is set if an earlier process stored the baseline.
	recovered bool
}

// A root is a protected path. If it is a folder, what is in it is protected only with Recursive.
type root struct {
	Path      string
	Recursive bool
}

func isBelow(name, folder string) bool { return strings.HasPrefix(name, folder+"/") }

// covers is true of the folders above the root too, since a link in place of one would replace it.
func (r root) covers(name string) bool {
	return name == r.Path || isBelow(r.Path, name) || r.Recursive && isBelow(name, r.Path)
}

func (b *baseline) covers(name string) bool {
	return slices.ContainsFunc(b.Roots, func(r root) bool { return r.covers(name) })
}

func (s *Service) read(ctx context.Context, agent store.Agent, r root) (workspace.Nodes, error) {
	return s.opts.Workspaces.ReadNodes(ctx, agent.Name, r.Path, func(folder string) bool {
		return r.Recursive && !doublestar.MatchUnvalidated(generated, folder)
	})
}

// join returns a baseline that has this turn too. old may be nil, and is left as it is.
// It reads what the engine loads, with the files that this imports or links to, unless old has them.
func (s *Service) join(ctx context.Context, agent store.Agent, t *turn, old *baseline) (*baseline, error) {
	b := &baseline{Trusted: workspace.Nodes{}}
	if old == nil {
		for _, name := range append([]string{workspace.ManifestFile}, s.opts.Loaded...) {
			b.Roots = append(b.Roots, root{name, true})
		}
		old = &baseline{}
	} else {
		b.Roots, b.Trusted, b.recovered = slices.Clone(old.Roots), maps.Clone(old.Trusted), old.recovered
	}
	b.Turns = append(slices.Clone(old.Turns), t)
	var size int
	for at := 0; at < len(b.Roots); at++ {
		r := b.Roots[at]
		var err error
		tree := filterTree(old.Trusted, r.covers)
		if at >= len(old.Roots) {
			tree, err = s.read(ctx, agent, r)
			tree = filterTree(tree, func(name string) bool { return !old.covers(name) })
		}
		for name, node := range tree {
			b.Trusted[name], size = node, size+len(node.Data)
			for _, next := range s.referencedRoots(r, name, node) {
				if !b.has(next) && !s.isInProject(agent, next.Path) {
					b.Roots = append(b.Roots, next)
				}
			}
		}
		if err == nil && (size > workspace.MaxNodeBytes || len(b.Trusted) > workspace.MaxNodes || len(b.Roots) > maxRoots) {
			err = workspace.ErrTooManyFiles
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", notice.New("DisClaw cannot protect the agent's instructions, so this did not run. "+
				"They must be readable files and links, at most %d and %d MB in all. Ask the operator to look at %s.",
				workspace.MaxNodes, workspace.MaxNodeBytes>>20, notice.Code(r.Path)), err)
		}
	}
	return b, nil
}

func (b *baseline) has(wanted root) bool {
	return slices.ContainsFunc(b.Roots, func(r root) bool {
		return r == wanted || r.Recursive && (r.Path == wanted.Path || isBelow(wanted.Path, r.Path))
	})
}

// referencedRoots returns what a node that was found at a root links to or imports.
func (s *Service) referencedRoots(r root, name string, node workspace.Node) (roots []root) {
	if node.IsLink() {
		if target, inside := linkTarget(name, node); inside && isBelow(r.Path, name) {
			return []root{{target + r.Path[len(name):], r.Recursive}}
		} else if inside {
			return []root{{target, r.Recursive}}
		}
		return nil
	}
	if s.isMemory(name) { // which imports nothing, and must not freeze the files that it mentions
		return nil
	}
	for _, imported := range s.opts.Imports(name, []byte(node.Data)) {
		roots = append(roots, root{Path: imported})
	}
	return roots
}

// linkTarget resolves a link as a box would.
func linkTarget(name string, link workspace.Node) (target string, inside bool) {
	if target = link.Data; !path.IsAbs(target) {
		target = path.Join(wire.Workspace, path.Dir(name), target)
	}
	return strings.CutPrefix(path.Clean(target), wire.Workspace+"/")
}

// isInProject is true of the files that are the agent's work, and are reviewed as such.
func (s *Service) isInProject(agent store.Agent, name string) bool {
	if top, _, _ := strings.Cut(name, "/"); top == cmp.Or(agent.Project, profiles.RepositoryFolder(agent.Repository)) {
		return true
	}
	_, err := s.opts.Workspaces.Lstat(agent.Name, path.Join(name, ".git"))
	return err == nil || name != "." && s.isInProject(agent, path.Dir(name))
}

// trust adds changes to a baseline, which may be nil.
func (s *Service) trust(agent store.Agent, b *baseline, changes workspace.Nodes) error {
	if b == nil {
		return nil
	}
	var covered bool
	for _, name := range slices.Sorted(maps.Keys(changes)) { // a path before those below it
		if b.covers(name) {
			covered = true
			b.set(name, changes[name])
			for _, t := range b.Turns {
				delete(t.Allowed, name)
			}
		}
	}
	if !covered {
		return nil
	}
	return s.saveBaseline(agent, b)
}

// set replaces all that is trusted at and below a path.
func (b *baseline) set(name string, node workspace.Node) {
	maps.DeleteFunc(b.Trusted, func(other string, _ workspace.Node) bool { return other == name || isBelow(other, name) })
	if node.Exists {
		b.Trusted[name] = node
	}
}
