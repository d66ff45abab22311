package gitpush

import (
	"bytes"
	"context"
	"maps"
	"slices"
)

// A Review is what the pack and the host show about an update, beyond its Effect.
// The zero Review knows nothing, and so rules nothing out.
type Review struct {
	// DefaultRef is the host's default branch, if it names one.
	DefaultRef string
	// IsNew is set if the host does not have the ref.
	IsNew bool
	// KeepsWorkflows is set if each commit that the ref gains is proved to have the .github/workflows
	// of the default branch, or of the commit that the update starts from and of all that it merges.
	KeepsWorkflows bool
	// Continues is set if the ref's present tip is, or builds on, the commit that was asked about.
	Continues bool
	// Ahead are the commits of a new ref that the default branch lacks, if they can be known.
	Ahead *Commits
	// Size is that of a new ref's diff from where it leaves the default branch, if that can be known.
	Size *Size
}

// A Reviewer reviews one update of a push, at the cost of several requests to the host.
// since is the commit that Continues is about, and may be empty.
type Reviewer func(ctx context.Context, u Update, since string) Review

// Reviewer returns a Reviewer that is not for concurrent use.
func (r *Request) Reviewer(fetch Fetch) Reviewer {
	var v *reviewer
	return func(ctx context.Context, u Update, since string) Review {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		if v == nil {
			v = &reviewer{examiner: r.examiner(fetch), files: newPackReader(r.hashLength, true)}
			// A thin pack holds deltas of objects that only the host has.
			if v.files.read(bytes.NewReader(r.packStart), false); len(v.files.missingBases) > 0 {
				v.load(ctx, v.files.missingBases...)
				v.files.read(bytes.NewReader(r.packStart), false)
			}
			v.files.kept = 0 // so that a large push leaves room for what the host sends
		}
		return v.review(ctx, u, since)
	}
}

type reviewer struct {
	examiner
	// files holds objects of every kind, from the push and from the host.
	files    *packReader
	commands int
}

func (v *reviewer) review(ctx context.Context, u Update, since string) (review Review) {
	defaultRef, defaultTip, exists := v.listRefs(ctx, u.Ref)
	review.DefaultRef, review.IsNew = defaultRef, defaultRef != "" && !exists
	if review.Continues = since != "" && u.Old == since; !review.Continues && since != "" && u.Old != "" {
		history := v.fetchHistory(ctx, []string{u.Old}, []string{since})
		review.Continues = len(v.walk([]string{u.Old}, map[string]bool{since: true}, history).stops) > 0
	}
	if defaultRef == "" || u.New == "" {
		return review
	}
	known, stopAt := []string{defaultTip}, map[string]bool{defaultTip: true}
	if u.Old != "" {
		known, stopAt[u.Old] = append(known, u.Old), true
	}
	gained := v.walk([]string{u.New}, stopAt, v.pushed)
	if !slices.Contains(gained.stops, defaultTip) {
		// A client that has not fetched the default branch's tip sends the history that they share as well.
		haves := slices.Concat(gained.stops, gained.missing, hashes(gained.commits))
		ahead := v.fetchHistory(ctx, []string{defaultTip}, haves[:min(len(haves), maxWants)])
		maps.Copy(stopAt, v.walk([]string{defaultTip}, nil, ahead, v.pushed).seen)
		gained = v.walk([]string{u.New}, stopAt, v.pushed)
	}
	if len(gained.missing) > 0 {
		// What the host then leaves out is part of the known commits' history.
		atHost := v.fetchHistory(ctx, gained.missing, known)
		if gained = v.walk([]string{u.New}, stopAt, v.pushed, atHost); !atHost.whole {
			return review
		}
	}
	if gained.commits.Partial || gained.commits.Count > maxListed {
		return review
	}
	// Only a new ref may start from an earlier commit. Otherwise a merge could bring old workflows back.
	if starts := slices.Concat(gained.stops, gained.missing); u.Old == "" && len(starts) > 0 {
		known, review.Ahead = append(known, starts...), &gained.commits
		defer func() { review.Size = v.size(ctx, starts[0], u.New) }() // last, as it may use up the limits
	}
	commits := append(hashes(gained.commits), u.New)
	workflows := v.workflows(ctx, slices.Concat(known, commits, gained.stops, gained.missing))
	review.KeepsWorkflows = !slices.ContainsFunc(commits, func(commit string) bool {
		same := func(other string) bool { return workflows[other] == workflows[commit] }
		// A merge that prefers another side's workflows to the default branch's changes them, as its pull request would show.
		found := v.files.objects[commit]
		return workflows[commit] == "" || !slices.ContainsFunc(known, same) ||
			!same(defaultTip) && len(found.parents) > 1 && slices.ContainsFunc(found.parents, func(parent string) bool { return !same(parent) })
	})
	return review
}

func hashes(commits Commits) (list []string) {
	for _, commit := range commits.List {
		list = append(list, commit.Hash)
	}
	return list
}

// workflows maps each commit to a text that is the same for the same .github/workflows. It leaves out what it cannot read.
func (v *reviewer) workflows(ctx context.Context, commits []string) map[string]string {
	v.load(ctx, commits...)
	trees, found := map[string]string{}, map[string]string{}
	for _, commit := range commits {
		trees[commit] = v.treeOf(commit)
	}
	for _, name := range []string{".github", "workflows"} {
		v.load(ctx, slices.Collect(maps.Values(trees))...)
		for commit, tree := range trees {
			entries, ok := v.entries(tree)
			if delete(trees, commit); !ok {
				continue
			}
			if e := entries[name]; e.isTree() && name == ".github" {
				trees[commit] = e.hash
			} else {
				found[commit] = e.mode + " " + e.hash
			}
		}
	}
	return found
}
