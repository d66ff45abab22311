package workspace

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/images/wire"
)

// maxLinks is how many links one ReadLinked follows.
const maxLinks = 200

// A Linked is a file as a box sees it, or a link that leads to no place in the workspace.
type Linked struct {
	Node
	// Path is where it really lies.
	Path string
}

// ReadLinked is ReadNodes, but follows the links that stay in the workspace. The result and enter
// go by the names through which a box would reach the files.
func (r *Root) ReadLinked(ctx context.Context, agent, top string, enter func(folder string) bool) (map[string]Linked, error) {
	type place struct{ seen, at string }
	found, places, size := map[string]Linked{}, []place{{top, top}}, 0
	for i := 0; i < len(places); i++ {
		p := places[i]
		seenAs := func(name string) string { return p.seen + strings.TrimPrefix(name, p.at) }
		nodes, err := r.ReadNodes(ctx, agent, p.at, func(folder string) bool { return enter(seenAs(folder)) })
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(nodes)) {
			node, seen, rest := nodes[name], p.seen, ""
			if strings.HasPrefix(p.at, name+"/") { // it stands in place of a folder above
				rest = p.at[len(name):]
			} else {
				seen = seenAs(name)
			}
			if target, inside := followLink(name, node); inside {
				places = append(places, place{seen, path.Clean(target + rest)})
			} else if node.IsLink() || rest == "" {
				found[seen], size = Linked{node, name}, size+len(node.Data)
			}
		}
		if len(places) > maxLinks || len(found) > MaxNodes || size > MaxNodeBytes {
			return nil, wrap(ErrTooManyFiles, "read %q in workspace %s", top, agent)
		}
	}
	return found, nil
}

// followLink does not follow a target with ".." after a name, since that name may be a link too.
func followLink(name string, link Node) (target string, inside bool) {
	if target = link.Data; !link.IsLink() || strings.Contains(strings.TrimLeft(target, "./")+"/", "/../") {
		return "", false
	}
	if !path.IsAbs(target) {
		target = path.Join(wire.Workspace, path.Dir(name), target)
	}
	return strings.CutPrefix(path.Clean(target), wire.Workspace+"/")
}
