package gateway_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/sandbox/gitpush"
)

func TestAReviewOfWhatRealGitPushes(t *testing.T) {
	const (
		start    = `mkdir -p .github/workflows a/b; seq 99 > .github/workflows/ci.yml; for i in $(seq 30); do echo $i > a/b/$i; done; git add .; commit ci; git push -q; `
		workflow = "echo more >> .github/workflows/ci.yml; commit workflow; "
		push     = "git push origin HEAD:refs/heads/task"
		pushed   = "commit one; " + push + "; "
	)
	for _, c := range []struct{ name, colleague, agent, want string }{
		{"a new branch", "", "commit one; git rm -q a/b/1; seq 3 > a/b/2; commit two; " + push, "new keeps {3 4 1 false}"},
		{"a default branch that has moved on", workflow + "git push -q", "commit one; " + push, "new keeps {1 1 0 false}"},
		{"a file beside the workflows", "", "echo x > .github/CODEOWNERS; git add .; commit one; " + push, "new keeps {2 2 0 false}"},
		{"a changed workflow", "", workflow + push, "new {2 2 0 false}"},
		{"a change that is taken back", "", workflow + "git revert --no-edit HEAD; " + push, "new {0 0 0 false}"},
		{"a later commit", "", pushed + "commit two; " + push, "keeps"},
		{"a later workflow", "", pushed + workflow + push, ""},
		{"removed workflows", "", pushed + "git rm -qr .github; commit gone; " + push, ""},
		{"a merge of the default branch", workflow + "git push -q", pushed + "git fetch; git merge -X theirs -m merge origin/main; " + push, "keeps"},
		{"a merge that keeps the old workflows", workflow + "git push -q", pushed + "git fetch; git merge -s ours -m merge origin/main; " + push, ""},
		{"a new branch with such a merge", workflow + "git push -q", "commit one; git fetch; git merge -s ours -m merge origin/main; " + push, "new {2 1 2 false}"},
		{"an empty pack with another branch's workflow", workflow + "git push -q origin HEAD:other", push + "; git fetch; git merge origin/other; " + push, ""},
		{"an empty pack", "commit theirs; git push -q origin HEAD:other", push + "; git fetch; git merge origin/other; " + push, "keeps"},
	} {
		for _, filters := range []string{"true", "false"} {
			if filters == "false" && c.name != "a new branch" {
				continue
			}
			t.Run(c.name+"/filters="+filters, func(t *testing.T) {
				t.Parallel()
				r := newPushRig(t, "sha1")
				r.sh("colleague", "git -C ../team/app.git config uploadpack.allowFilter "+filters+"; "+start+"git -C ../agent pull -q; "+c.colleague)
				r.reviewSince.Store("")
				r.push(c.agent)
				review, got := r.lastReview(), ""
				assert.Equal(t, "refs/heads/main", review.DefaultRef)
				if review.IsNew {
					got += " new"
				}
				if review.KeepsWorkflows {
					got += " keeps"
				}
				if review.Size != nil {
					got += fmt.Sprint(" ", *review.Size)
				}
				assert.Equal(t, c.want, got[min(1, len(got)):])
			})
		}
	}
}

func TestAReviewTellsWhoseBranchItIsOrKnowsNothing(t *testing.T) {
	r := newPushRig(t, "sha1")
	r.push("commit one; git push origin HEAD:task")
	r.reviewSince.Store(r.sh("agent", "git rev-parse HEAD"))
	r.sh("colleague", "commit theirs; git push -q origin HEAD:theirs; git fetch -q; git checkout -q task; commit suggestion; git push -q")

	r.push("git pull -q origin task; commit two; git push origin HEAD:task")
	assert.True(t, r.lastReview().Continues)
	r.push("git fetch -q; git checkout -q theirs; commit mine; git push")
	assert.False(t, r.lastReview().Continues)
	r.refuseFetches.Store(true)
	r.push("commit more; git push")
	assert.Equal(t, gitpush.Review{}, r.lastReview())
}

func (r *pushRig) lastReview() gitpush.Review {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.review
}
