package simgithub

import (
	"fmt"
	"slices"
	"time"
)

// A Comment is a comment on an issue, a review, or a review's comment on a line.
type Comment struct {
	ID          int64     `json:"id"`
	NodeID      string    `json:"node_id"`
	User        User      `json:"user"`
	Association string    `json:"author_association"`
	Body        string    `json:"body"`
	HTMLURL     string    `json:"html_url"`
	CreatedAt   time.Time `json:"created_at,omitzero"`

	State       string    `json:"state,omitempty"`
	SubmittedAt time.Time `json:"submitted_at,omitzero"`

	ReviewID  int64  `json:"pull_request_review_id,omitempty"`
	InReplyTo int64  `json:"in_reply_to_id,omitempty"`
	Path      string `json:"path,omitempty"`
	Line      int    `json:"line,omitempty"`
}

// A LineComment is part of a review.
type LineComment struct {
	Path string
	Line int
	Body string
}

func (r *Repository) newComment(i *Issue, kind, anchor, login, body string) Comment {
	id := r.s.nextID()
	return Comment{
		ID: id, NodeID: nodeID(kind, id), User: user(login), Association: r.association(login), Body: body,
		HTMLURL: fmt.Sprint(i.HTMLURL, "#", anchor, id), CreatedAt: now(),
	}
}

// Comment comments on an issue or a pull request.
func (r *Repository) Comment(number int, login, body string) Comment {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	return r.comment(r.issue(number), login, body)
}

func (r *Repository) comment(i *Issue, login, body string) Comment {
	comment := r.newComment(i, "IC", "issuecomment-", login, body)
	i.Comments = append(i.Comments, comment)
	return comment
}

// Review submits a review whose state is APPROVED, CHANGES_REQUESTED or COMMENTED, or begins one that is PENDING.
func (r *Repository) Review(number int, login, state, body string, lines ...LineComment) Comment {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	return r.review(r.issue(number), login, state, body, lines...)
}

func (r *Repository) review(pull *Issue, login, state, body string, lines ...LineComment) Comment {
	review := r.newComment(pull, "PRR", "pullrequestreview-", login, body)
	if review.State, review.CreatedAt = state, (time.Time{}); state != "PENDING" {
		review.SubmittedAt = now()
	}
	pull.Reviews = append(pull.Reviews, review)
	for _, line := range lines {
		comment := r.newComment(pull, "PRRC", "discussion_r", login, line.Body)
		comment.ReviewID, comment.Path, comment.Line = review.ID, line.Path, line.Line
		pull.ReviewComments = append(pull.ReviewComments, comment)
	}
	return review
}

// Submit gives a pending review its state. It keeps its id, which may be lower than that of later comments.
func (r *Repository) Submit(number int, review Comment, state string) {
	r.s.mu.Lock()
	defer r.s.mu.Unlock()
	reviews := r.issue(number).Reviews
	at := slices.IndexFunc(reviews, func(c Comment) bool { return c.ID == review.ID })
	reviews[at].State, reviews[at].SubmittedAt = state, now()
}

func (s *Server) handleComments() {
	type text struct{ Body string }
	s.handleIssue("GET /repos/{owner}/{repo}/issues/{number}/comments", func(c call) answer { return paged(c, c.issue().Comments, nil) })
	s.handleIssue("POST /repos/{owner}/{repo}/issues/{number}/comments", withInput(func(c call, asked text) answer {
		if asked.Body == "" {
			return invalid("IssueComment", "Body cannot be blank")
		}
		return created(c.repo.comment(c.issue(), c.user, asked.Body))
	}))
	s.handleIssue("GET /repos/{owner}/{repo}/pulls/{number}/reviews", func(c call) answer {
		return paged(c, slices.DeleteFunc(slices.Clone(c.issue().Reviews), func(review Comment) bool {
			return review.State == "PENDING" && review.User.Login != c.user
		}), nil)
	})
	s.handleIssue("GET /repos/{owner}/{repo}/pulls/{number}/comments", func(c call) answer {
		pull := c.issue()
		return paged(c, slices.DeleteFunc(slices.Clone(pull.ReviewComments), func(comment Comment) bool {
			return slices.ContainsFunc(pull.Reviews, func(review Comment) bool { return review.ID == comment.ReviewID && review.State == "PENDING" })
		}), nil)
	})
	s.handleIssue("POST /repos/{owner}/{repo}/pulls/{number}/comments/{id}/replies", withInput(func(c call, asked text) answer {
		pull := c.issue()
		at := slices.IndexFunc(pull.ReviewComments, func(comment Comment) bool { return fmt.Sprint(comment.ID) == c.PathValue("id") })
		if at < 0 {
			return notFound()
		} else if asked.Body == "" {
			return invalid("PullRequestReviewComment", "Body cannot be blank")
		}
		first := pull.ReviewComments[at]
		c.repo.review(pull, c.user, "COMMENTED", "", LineComment{first.Path, first.Line, asked.Body})
		reply := &pull.ReviewComments[len(pull.ReviewComments)-1]
		reply.InReplyTo = first.ID
		return created(reply)
	}))
}
