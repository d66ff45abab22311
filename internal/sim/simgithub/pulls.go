package simgithub

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

// An Issue is also a pull request, if it has a Head.
type Issue struct {
	ID        int64      `json:"id"`
	NodeID    string     `json:"node_id"`
	Number    int        `json:"number"`
	State     string     `json:"state"`
	Title     string     `json:"title"`
	Body      string     `json:"body"`
	User      User       `json:"user"`
	HTMLURL   string     `json:"html_url"`
	CreatedAt time.Time  `json:"created_at"`
	ClosedAt  *time.Time `json:"closed_at"`

	Head     Branch     `json:"head,omitzero"`
	Base     Branch     `json:"base,omitzero"`
	Draft    bool       `json:"draft"`
	Merged   bool       `json:"merged"`
	MergedAt *time.Time `json:"merged_at"`
	MergedBy *User      `json:"merged_by"`
	MergeSHA string     `json:"merge_commit_sha,omitempty"`

	Comments       []Comment `json:"-"`
	Reviews        []Comment `json:"-"`
	ReviewComments []Comment `json:"-"`
}

// A Branch is one end of a pull request.
type Branch struct {
	Ref  string      `json:"ref"`
	SHA  string      `json:"sha"`
	Repo *Repository `json:"repo"`
}

// IsPull reports whether the issue is a pull request.
func (i *Issue) IsPull() bool { return i.Head.Ref != "" }

// OpenIssue opens an issue, and returns its number.
func (r *Repository) OpenIssue(login, title, body string) int {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	return r.openIssue(login, title, body).Number
}

func (r *Repository) openIssue(login, title, body string) *Issue {
	i := &Issue{ID: r.s.nextID(), Number: len(r.issues) + 1, State: "open", Title: title, Body: body, User: user(login), CreatedAt: now()}
	i.NodeID, i.HTMLURL = nodeID("I", i.ID), fmt.Sprint(r.HTMLURL, "/issues/", i.Number)
	r.issues = append(r.issues, i)
	return i
}

// OpenPull opens a pull request from a branch into main, and returns its number.
func (r *Repository) OpenPull(login, head, title string) int {
	r.s.t.Helper()
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	pull, err := r.openPull(login, newPull{Title: title, Head: head, Base: "main"})
	require.NoError(r.s.t, err)
	return pull.Number
}

type newPull struct {
	Title, Body, Head, Base string
	Draft                   bool
}

func (r *Repository) openPull(login string, asked newPull) (*Issue, error) {
	head := strings.TrimPrefix(asked.Head, r.Owner.Login+":")
	from, into := Branch{head, r.tip(head), r}, Branch{asked.Base, r.tip(asked.Base), r}
	switch ahead, _ := r.git("rev-list", into.SHA+".."+from.SHA); {
	case asked.Title == "":
		return nil, errors.New("title can't be blank")
	case from.SHA == "" || into.SHA == "":
		return nil, errors.New("head and base must be branches")
	case ahead == "":
		return nil, fmt.Errorf("%s between %s and %s", "No commits", into.Ref, head)
	case slices.ContainsFunc(r.issues, func(i *Issue) bool { return i.State == "open" && i.Head.Ref == head && i.Base.Ref == into.Ref }):
		return nil, fmt.Errorf("%s already exists for %s:%s", "A pull request", r.Owner.Login, head)
	}
	pull := r.openIssue(login, asked.Title, asked.Body)
	pull.NodeID, pull.HTMLURL = nodeID("PR", pull.ID), fmt.Sprint(r.HTMLURL, "/pull/", pull.Number)
	pull.Head, pull.Base, pull.Draft = from, into, asked.Draft
	return pull, nil
}

// issue returns an issue or a pull request, whose head is brought up to date, or nil.
func (r *Repository) issue(number int) *Issue {
	if number < 1 || number > len(r.issues) {
		return nil
	}
	i := r.issues[number-1]
	if i.IsPull() && i.State == "open" {
		i.Head.SHA = cmp.Or(r.tip(i.Head.Ref), i.Head.SHA)
	}
	return i
}

// pulls lists the pull requests, newest first.
func (r *Repository) pulls() (all []*Issue) {
	for number := len(r.issues); number > 0; number-- {
		if i := r.issue(number); i.IsPull() {
			all = append(all, i)
		}
	}
	return all
}

// Issues returns copies of the issues and pull requests, in the order of their numbers.
func (r *Repository) Issues() (all []Issue) {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	for at := range r.issues {
		all = append(all, *r.issue(at + 1))
	}
	return all
}

// Close closes an issue, or a pull request without merging it.
func (r *Repository) Close(number int) {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	r.issue(number).close()
}

func (i *Issue) close() { i.State, i.ClosedAt = "closed", new(now()) }

// Merge merges a pull request by the method merge, squash or rebase. The last two both leave one new commit.
func (r *Repository) Merge(number int, login, method string) {
	r.s.t.Helper()
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	require.True(r.s.t, r.merge(r.issue(number), login, method), "the pull request is not mergeable")
}

func (r *Repository) merge(pull *Issue, login, method string) (merged bool) {
	base := r.tip(pull.Base.Ref)
	tree, err := r.git("merge-tree", "--write-tree", base, pull.Head.SHA)
	if err != nil || pull.State != "open" || pull.Draft {
		return false
	}
	commit := []string{"commit-tree", tree, "-m", fmt.Sprintf("%s (#%d)", pull.Title, pull.Number), "-p", base}
	if cmp.Or(method, "merge") == "merge" {
		commit = append(commit, "-p", pull.Head.SHA)
	}
	pull.close()
	pull.Merged, pull.MergedAt, pull.MergedBy, pull.MergeSHA = true, pull.ClosedAt, new(user(login)), r.Git(commit...)
	r.Git("update-ref", "refs/heads/"+pull.Base.Ref, pull.MergeSHA)
	return true
}

// issue returns what the path's number names, or nil.
func (c call) issue() *Issue {
	number, _ := strconv.Atoi(c.PathValue("number"))
	i := c.repo.issue(number)
	if i != nil && !i.IsPull() && strings.Contains(c.Pattern, "/pulls/") {
		return nil
	}
	return i
}

// handleIssue is handle for a path with a number.
func (s *Server) handleIssue(pattern string, handler func(call) answer) {
	s.handle(pattern, func(c call) answer {
		if c.issue() == nil {
			return notFound()
		}
		return handler(c)
	})
}

func (s *Server) handlePulls() {
	s.handle("GET /repos/{owner}/{repo}/pulls", func(c call) answer {
		state, head := cmp.Or(c.URL.Query().Get("state"), "open"), c.URL.Query().Get("head")
		var listed []Issue
		for _, pull := range c.repo.pulls() {
			// GitHub ignores a head that lacks its owner.
			if (state == "all" || pull.State == state) && (!strings.Contains(head, ":") || head == c.repo.Owner.Login+":"+pull.Head.Ref) {
				listed = append(listed, *pull)
				listed[len(listed)-1].Merged, listed[len(listed)-1].MergedBy = false, nil // a list has only merged_at
			}
		}
		return paged(c, listed, nil)
	})
	s.handle("POST /repos/{owner}/{repo}/pulls", withInput(func(c call, asked newPull) answer {
		pull, err := c.repo.openPull(c.user, asked)
		if err != nil {
			return invalid("PullRequest", err.Error())
		}
		return created(pull)
	}))
	s.handleIssue("GET /repos/{owner}/{repo}/pulls/{number}", func(c call) answer {
		if pull := c.issue(); strings.HasSuffix(c.Header.Get("Accept"), "diff") {
			return ok(c.repo.Git("diff", pull.Base.SHA+"..."+pull.Head.SHA) + "\n")
		}
		return ok(c.issue())
	})
	s.handleIssue("GET /repos/{owner}/{repo}/issues/{number}", func(c call) answer { return ok(c.issue()) })
	s.handleIssue("PUT /repos/{owner}/{repo}/pulls/{number}/merge", withInput(func(c call, asked struct {
		SHA    string `json:"sha"`
		Method string `json:"merge_method"`
	}) answer {
		switch pull := c.issue(); {
		case !c.repo.mayWrite(c.user):
			return notFound()
		case asked.SHA != "" && asked.SHA != pull.Head.SHA:
			return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
		case !c.repo.merge(pull, c.user, asked.Method):
			return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
		default:
			return ok(struct {
				SHA    string `json:"sha"`
				Merged bool   `json:"merged"`
			}{pull.MergeSHA, true})
		}
	}))
}
