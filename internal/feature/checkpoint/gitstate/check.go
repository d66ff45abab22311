package gitstate

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Check asks git whether it still has all that the undo needs, and which commits are affected. It
// changes nothing in the workspace. Whatever cannot be undone is taken out of the plan and reported as a Fact.
func (u *Undo) Check(run Runner) error {
	output, err := u.runScript(run, checkScript, func(s *step, in stepInput) {
		needed := append(s.Before.tips(s.refs, s.checkout), s.stagedBefore()...)
		in.lines("needed", needed)
		// The stash's commits are git's own bookkeeping, so they are not shown.
		refs := slices.DeleteFunc(slices.Clone(s.refs), func(ref string) bool { return ref == stashRef })
		slices.Sort(refs)
		others := slices.DeleteFunc(allKeys(s.Now.Refs), func(ref string) bool {
			_, goesBack := slices.BinarySearch(refs, ref)
			return goesBack || ref == stashRef
		})
		leaving, coming, staying := s.Now.tips(refs, s.checkout), s.Before.tips(refs, s.checkout), s.Now.tips(others, !s.checkout)
		in.lines(string(Dropped), slices.Concat(leaving, excluded(coming), excluded(staying)))
		in.lines(string(Held), slices.Concat(leaving, excluded(coming), excluded(s.Before.tips(others, !s.checkout))))
		in.lines(string(Restored), slices.Concat(coming, excluded(leaving), excluded(staying)))
	})
	if err != nil {
		return err
	}
	answers := map[int]map[string][]string{}
	for line := range strings.Lines(string(output)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		at, err := strconv.Atoi(fields[0])
		if err != nil || len(fields) < 3 {
			return fmt.Errorf("git's check gave the unexpected line %.100q", line)
		}
		if answers[at] == nil {
			answers[at] = map[string][]string{}
		}
		answers[at][fields[1]] = append(answers[at][fields[1]], fields[2])
	}
	for at, s := range u.steps {
		s.applyCheck(answers[at])
	}
	return nil
}

// applyCheck updates the step from the lines that the check printed for it, keyed by their first word.
func (s *step) applyCheck(answer map[string][]string) {
	missing := map[string]bool{}
	for _, id := range answer["missing"] {
		missing[id] = true
	}
	isMissing := func(id string) bool { return missing[id] }
	switch {
	case !s.hasWork():
	case answer["failed"] != nil:
		s.skip(Unsupported, "")
	case s.moveFrom != "" && len(missing) > 0:
		s.skip(Removed, "")
	case s.moveFrom != "" && s.Before == nil:
		s.note(SetAside, "")
	case s.moveFrom != "":
		s.note(PutBack, "")
	case s.checkout && isMissing(s.Before.commit()):
		s.skip(Collected, s.Before.describeHead())
	default:
		s.refs = slices.DeleteFunc(s.refs, func(ref string) bool {
			gone := slices.ContainsFunc(s.Before.objects(ref), isMissing)
			if gone {
				s.note(Collected, s.Before.describeRef(ref))
			} else {
				s.note(Reset, s.Before.describeRef(ref))
			}
			return gone
		})
		s.newIndex = slices.ContainsFunc(s.stagedBefore(), isMissing)
		s.noteCheckout()
		s.noteCommits(answer)
	}
}

func (s *step) noteCommits(answer map[string][]string) {
	for _, kind := range []Kind{Dropped, Held, Restored} {
		for _, commit := range answer[string(kind)] {
			// The second list is what would be dropped if no ref had come later, so it includes the first.
			if kind != Held || !slices.Contains(answer[string(Dropped)], commit) {
				s.note(kind, commit)
			}
		}
	}
}

func (s *step) noteCheckout() {
	if what := s.Before.describeCheckout(s.Now); s.checkout && what != "" {
		s.note(Reset, what)
	}
	if s.newIndex {
		s.note(Unstaged, "")
	}
}

// NoteLeftOut takes the files and folders whose contents no snapshot holds. Call it after Check.
func (u *Undo) NoteLeftOut(paths []string) {
	leftOut := map[string]bool{}
	for _, name := range paths {
		leftOut[name] = true
	}
	for _, s := range u.steps {
		if !s.checkout {
			continue
		}
		tracked := s.Before.entries()
		for _, file := range s.Before.changedInIndex(s.Now) {
			for name := path.Join(s.Path, file); tracked[file] != nil && fs.ValidPath(name) && name != "."; name = path.Dir(name) {
				if leftOut[name] {
					s.facts = append(s.facts, Fact{LeftBehind, path.Join(s.Path, file)})
				}
			}
		}
	}
}

// skip leaves the repository as it is.
func (s *step) skip(why Kind, what string) {
	*s = step{Repository: s.Repository, facts: slices.DeleteFunc(s.facts, func(fact Fact) bool { return fact.Kind != Pushed })}
	s.note(why, what)
}

func (s *step) stagedBefore() []string {
	if !s.checkout {
		return nil
	}
	return s.Before.stagedOnlyHere(s.Now)
}

// tips lists what these refs point to, and HEAD too if asked.
func (s *State) tips(refs []string, head bool) (ids []string) {
	for _, ref := range refs {
		ids = append(ids, s.objects(ref)...)
	}
	if head && s.commit() != "" {
		ids = append(ids, s.commit())
	}
	return ids
}

// excluded tells git-rev-list to leave out these commits and their ancestors.
func excluded(ids []string) (lines []string) {
	for _, id := range ids {
		lines = append(lines, "^"+id)
	}
	return lines
}
