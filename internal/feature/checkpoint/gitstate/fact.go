package gitstate

import "strings"

// A Fact is something that people should know about an undo.
type Fact struct {
	Kind Kind
	// Name is a repository's folder, often followed by a branch or a commit. It is untrusted text.
	Name string
}

// A Kind says what a Fact is about. Unrecorded and Unsupported are stored.
type Kind string

// What an undo should ask about first.
const (
	// MovedSince is a branch, HEAD or index that changed after the turn, and would go back all the same.
	MovedSince Kind = "moved-since"
	// MovedOn is a HEAD that moved after a turn which had no part in it, and stays.
	MovedOn Kind = "moved-on"
	// Pushed is a remote-tracking branch that was pushed to during the turn or since.
	Pushed Kind = "pushed"
	// Held is a commit that would be dropped, but stays on a branch or tag that was made or moved since.
	Held Kind = "held"
	// Locked is a lock file that appeared after the turn, so that its git may still be running.
	Locked Kind = "locked"
	// Unrecorded is a repository in a checkpoint of a version that recorded only files.
	Unrecorded Kind = "unrecorded"
	// Unsupported is a repository that is damaged, over the limits, in a format that is not read, or has links in its .git.
	Unsupported Kind = "unsupported"
	// Removed is a repository whose .git is gone or has been replaced.
	Removed Kind = "removed"
	// InUse is a repository or a branch that cannot go back, since another of the agent's trees has it checked out.
	InUse Kind = "in-use"
	// Collected is a ref or HEAD that cannot go back, since git no longer has its commit.
	Collected Kind = "collected"
)

// What an undo does.
const (
	// Reset is a ref, HEAD or index, with where it goes.
	Reset Kind = "reset"
	// Unstaged is an index that goes back to its commit, since git no longer has what was staged.
	Unstaged Kind = "unstaged"
	// LeftBehind is a tracked file that goes back in the index alone, since no snapshot holds it.
	LeftBehind Kind = "left-behind"
	// Dropped is a commit that leaves the branches, and Restored one that returns to them.
	Dropped  Kind = "dropped"
	Restored Kind = "restored"
	// SetAside is a repository that the turn made, and PutBack one that returns to its folder.
	SetAside Kind = "set-aside"
	PutBack  Kind = "put-back"
)

// note records a fact about the step's repository. what may be empty.
func (s *step) note(kind Kind, what string) { s.facts = append(s.facts, Fact{kind, s.name(what)}) }

func (r Repository) name(what string) string {
	switch {
	case what == "":
		return r.Path
	case r.Path == ".":
		return what
	}
	return r.Path + ": " + what
}

// Changes says what the turn changed that an undo would take back, as far as that is known.
func (r Repository) Changes() (names []string) {
	before, after := r.Before, r.After
	switch {
	case before == nil && after == nil || unknownIn(before) != "" || unknownIn(after) != "":
		return nil
	case before == nil:
		return []string{r.name("new repository")}
	case after == nil:
		return []string{r.name("repository removed")}
	}
	for _, ref := range r.ownRefs() {
		names = append(names, r.name(after.describeRef(ref)))
	}
	if what := after.describeCheckout(before); what != "" {
		names = append(names, r.name(what))
	}
	return names
}

// describeCheckout is empty if the checkout is the same, or has only followed its branch.
func (s *State) describeCheckout(earlier *State) string {
	switch {
	case s.Head != earlier.Head:
		return s.describeHead()
	case s.sameHead(earlier) && !s.sameCheckout(earlier):
		return "the index"
	}
	return ""
}

func shortRef(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/")
}

func (s *State) describeRef(ref string) string {
	if s.Refs[ref] == "" {
		return shortRef(ref) + " deleted"
	}
	return shortRef(ref) + " at " + s.Refs[ref][:7]
}

func (s *State) describeHead() string {
	switch {
	case s.isDetached():
		return "HEAD at " + s.Head[:7]
	case s.commit() == "":
		return "on " + shortRef(s.Head)
	}
	return "on " + s.describeRef(s.Head)
}
