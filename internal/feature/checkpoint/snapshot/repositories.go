package snapshot

import (
	"encoding/json"
	"path"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/gitstate"
)

const gitFolder = ".git"

// storeRepository leaves data empty for a .git that git could not use.
func (s *scan) storeRepository(n *node) {
	if state := s.git.Read(path.Dir(n.path)); state != nil {
		record, err := json.Marshal(state)
		s.objects.fail(err)
		n.data = s.objects.put(record)
	}
}

// repositories takes the entries at dir in each of the three snapshots.
func (o *objects) repositories(dir string, from, to, now entry) (found []gitstate.Repository) {
	if dir != "." && !o.scope.covers(dir) || from == to || from.leftOut() || to.leftOut() || from.kind != folder && to.kind != folder {
		return nil
	}
	before, after, present := o.children(from), o.children(to), o.children(now)
	here := gitstate.Repository{Path: dir, Before: o.state(before[gitFolder]), After: o.state(after[gitFolder]), Now: o.state(present[gitFolder])}
	if here != (gitstate.Repository{Path: dir}) {
		found = append(found, here)
	}
	for _, name := range namesOfBoth(before, after) {
		found = append(found, o.repositories(path.Join(dir, name), before[name], after[name], present[name])...)
	}
	return found
}

// state is nil where there is no repository.
func (o *objects) state(e entry) (state *gitstate.State) {
	if e.kind == ignored {
		return &gitstate.State{Unknown: gitstate.Unrecorded}
	}
	if e.kind == repository && e.data != "" {
		o.fail(json.Unmarshal(o.content(e), &state))
	}
	return state
}
