// Package gitpush works out what a git push would do to each ref.
package gitpush

import "strings"

// An Update is the change that a push asks for on one ref.
type Update struct {
	// Ref is a full name, such as refs/heads/main.
	Ref string
	// Old is empty if the ref is created, and New if it is deleted. The host applies the update
	// only if the ref is still at Old, so a client gains nothing by a false one.
	Old, New string
	Effect   Effect
	// Added are the commits that the ref gains, and Dropped those that a Forced update takes from it.
	Added, Dropped Commits
	// Rejected is set after the push, if the host did not apply the update.
	Rejected bool
}

// An Effect is what an Update does to its ref's history.
type Effect int

const (
	// Unknown may be forced: neither the pack nor the host shows what it is.
	Unknown Effect = iota
	Create
	// FastForward is proved by commits, of the pack or of the host, that lead from New to Old.
	FastForward
	// Forced drops commits from the ref, or moves a tag.
	Forced
	Delete
)

// Commits are listed newest first. All their text is the pusher's word.
type Commits struct {
	// List holds the first of Count commits.
	List  []Commit
	Count int
	// Partial is set if there may be more than Count.
	Partial bool
}

// A Commit is shown to people by its hash, its author's name and the first line of its message.
type Commit struct{ Hash, Author, Subject string }

// IsTag reports whether the ref is a tag.
func (u Update) IsTag() bool { return strings.HasPrefix(u.Ref, "refs/tags/") }

// String words the update for the audit log. With Old, an admin can put a ref back.
func (u Update) String() string {
	name := strings.TrimPrefix(u.Ref, "refs/heads/")
	switch u.Effect {
	case Create:
		return "create " + name + " at " + Short(u.New)
	case Delete:
		return "delete " + name + " at " + Short(u.Old)
	case FastForward:
		return name + " " + Short(u.Old) + ".." + Short(u.New)
	case Forced:
		return "force " + name + " " + Short(u.Old) + "..." + Short(u.New)
	default:
		return "possibly force " + name + " " + Short(u.Old) + "..." + Short(u.New)
	}
}

// Short abbreviates a hash.
func Short(hash string) string { return hash[:min(len(hash), 8)] }

// An Upload is the LFS files that git sends ahead of a push.
type Upload struct {
	Files int
	Bytes int64
}
