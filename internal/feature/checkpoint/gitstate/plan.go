package gitstate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// An Undo is what git has to do so that repositories go back with their files. Call Check, then Apply.
type Undo struct {
	// backupRefs is the prefix of the refs that keep what is dropped.
	backupRefs string
	// asideDir is the folder that takes the .git of repositories which the turn made.
	asideDir string
	steps    []*step
	// pushes are those that the gateway recorded.
	pushes []Fact
}

// A step is the part of an Undo in one working tree.
type step struct {
	Repository
	// refs go back to what they were Before. So do HEAD, the index and any operation, if checkout is set.
	refs     []string
	checkout bool
	// newIndex makes the index from the commit, since the recorded one cannot be used.
	newIndex bool
	// moveFrom and moveTo are set instead if a whole .git moves.
	moveFrom, moveTo string
	// laterFiles are the files that commits after the turn changed, relative to the workspace.
	laterFiles []string
	facts      []Fact
}

// Plan works out an undo from the recorded states alone. files are those that the turn changed. turnID
// is the same for all undos of one turn, and undoID is new for each.
func Plan(repositories []Repository, files []string, turnID, undoID string) *Undo {
	u := &Undo{backupRefs: "refs/disclaw/undo/" + undoID, asideDir: ".disclaw/undone/" + turnID}
	owned := filesByRepository(repositories, files)
	for _, r := range repositories {
		s := &step{Repository: r}
		s.plan(owned[r.Path], path.Join(u.asideDir, r.Path, ".git"))
		u.steps = append(u.steps, s)
	}
	u.pairRenames()
	return u
}

// filesByRepository gives each file to the innermost repository around it, with its path in there.
func filesByRepository(repositories []Repository, files []string) map[string][]string {
	owned := map[string][]string{".": nil}
	for _, r := range repositories {
		owned[r.Path] = nil
	}
	for _, file := range files {
		for dir := path.Dir(file); ; dir = path.Dir(dir) {
			if _, ok := owned[dir]; ok {
				owned[dir] = append(owned[dir], strings.TrimPrefix(file, dir+"/"))
				break
			}
		}
	}
	return owned
}

func (s *step) plan(files []string, aside string) {
	before, after, now, here := s.Before, s.After, s.Now, path.Join(s.Path, ".git")
	changed := len(s.Changes()) > 0
	switch unknown := cmp.Or(unknownIn(before), unknownIn(after), unknownIn(now)); {
	case !changed && len(files) == 0:
	case unknown != "" && before != nil && now == nil:
		s.note(Removed, "")
	case unknown != "":
		s.note(unknown, "")
	case before == nil && now == nil:
	case before == nil && after == nil:
		s.note(MovedOn, now.describeHead())
	case before == nil && now.Shared:
		s.note(InUse, "")
	case before == nil:
		s.moveFrom, s.moveTo = here, aside
		s.noteMovesSince(after.changedRefs(now), true)
	case after == nil && now == nil:
		s.moveFrom, s.moveTo = aside, here
	case after == nil || now == nil || before.Dir != now.Dir:
		if changed {
			s.note(Removed, "")
		}
	default:
		s.planReset(files)
	}
	s.notePushes(after, before)
	if s.hasWork() {
		s.notePushes(now, after)
	}
}

func (s *step) notePushes(later, earlier *State) {
	for _, ref := range later.pushedSince(earlier) {
		s.note(Pushed, fmt.Sprintf("%s at %.7s", ref, later.Pushes[ref]))
	}
}

func unknownIn(s *State) Kind {
	if s == nil {
		return ""
	}
	return s.Unknown
}

func (s *step) planReset(files []string) {
	before, after, now := s.Before, s.After, s.Now
	s.refs = s.ownRefs()
	// The checkout also goes back if the turn's branch has been checked out since, or its files staged
	// or committed. Otherwise they would disagree with the index.
	staged := after.changedInIndex(now)
	isStaged := func(file string) bool { _, found := slices.BinarySearch(staged, file); return found }
	involved := !before.sameCheckout(after) || slices.Contains(s.refs, now.Head) || slices.ContainsFunc(files, isStaged)
	if involved && isTaken(before.Head, before, after, now) {
		s.skip(InUse, shortRef(before.Head))
		return
	}
	if involved && !before.isDetached() && !slices.Contains(s.refs, before.Head) {
		s.refs = append(s.refs, before.Head)
	}
	if !involved && len(files) > 0 && !after.sameHead(now) {
		s.note(MovedOn, now.describeHead())
	}
	s.refs = slices.DeleteFunc(s.refs, func(ref string) bool { return before.sameRef(now, ref) })
	s.checkout = involved && !before.sameCheckout(now)
	s.noteMovesSince(s.refs, s.checkout)
	for _, lock := range now.Locks {
		if s.resets() && !slices.Contains(after.Locks, lock) {
			s.facts = append(s.facts, Fact{Locked, lock})
		}
	}
}

// noteMovesSince notes which of the things that go back have changed after the turn.
func (s *step) noteMovesSince(refs []string, checkout bool) {
	after, now := s.After, s.Now
	for _, ref := range refs {
		if !after.sameRef(now, ref) {
			s.note(MovedSince, now.describeRef(ref))
		}
	}
	if !checkout || after.sameCheckout(now) {
		return
	}
	if after.sameHead(now) {
		s.note(MovedSince, "the index")
		return
	}
	if after.Head != now.Head || !slices.Contains(refs, now.Head) {
		s.note(MovedSince, now.describeHead())
	}
	for _, file := range after.changedInIndex(now) {
		s.laterFiles = append(s.laterFiles, path.Join(s.Path, file))
	}
}

func (s *step) resets() bool { return s.checkout || len(s.refs) > 0 }

func (s *step) hasWork() bool { return s.resets() || s.moveFrom != "" }

// HasWork reports whether Apply would change anything.
func (u *Undo) HasWork() bool { return slices.ContainsFunc(u.steps, (*step).hasWork) }

// AddPush adds a push that may have left no trace in the repository. commit is empty for a deletion.
func (u *Undo) AddPush(address, ref, commit string) {
	update := shortRef(ref) + " deleted"
	if commit != "" {
		update = fmt.Sprintf("%s at %.7s", shortRef(ref), commit)
	}
	isKnown := func(fact Fact) bool { return fact.Kind == Pushed && strings.HasSuffix(fact.Name, "/"+update) }
	if !slices.ContainsFunc(u.steps, func(s *step) bool { return slices.ContainsFunc(s.facts, isKnown) }) {
		u.pushes = append(u.pushes, Fact{Pushed, address + ": " + update})
	}
}

// pairRenames sends the .git of a repository that the turn only renamed back to its old folder.
func (u *Undo) pairRenames() {
	made := slices.DeleteFunc(slices.Clone(u.steps), func(s *step) bool { return s.moveFrom == "" || s.Before != nil })
	for _, gone := range u.steps {
		if gone.moveFrom == "" || gone.Before == nil {
			continue
		}
		if at := slices.IndexFunc(made, func(s *step) bool { return gone.Before.same(s.Now) }); at >= 0 {
			gone.moveFrom, made[at].moveFrom, made[at].facts = made[at].moveFrom, "", nil
			made = slices.Delete(made, at, at+1)
		}
	}
}

// LaterFiles lists the files that commits after the turn changed. They go back with those commits.
func (u *Undo) LaterFiles() (files []string) {
	for _, s := range u.steps {
		files = append(files, s.laterFiles...)
	}
	return files
}

// A Report describes an Undo. It is stored as JSON.
type Report struct {
	BackupRefs, AsideDir string
	HasWork              bool
	// Facts lists, each once, what hinders the undo and what it does.
	Facts []Fact
}

// Report describes the undo as it is planned now.
func (u *Undo) Report() Report { return Report{u.backupRefs, u.asideDir, u.HasWork(), u.facts()} }

func (u *Undo) facts() (facts []Fact) {
	for _, s := range u.steps {
		facts = append(facts, s.facts...)
	}
	seen := map[Fact]bool{}
	return slices.DeleteFunc(append(facts, u.pushes...), func(fact Fact) bool {
		repeated := seen[fact]
		seen[fact] = true
		return repeated
	})
}
