package simgithub

import (
	"cmp"
	"strings"
)

func (s *Server) mutation(login string) object {
	// change runs do on the node that the input names under key. do returns what went wrong, or "".
	change := func(key string, do func(at *found, input object) string) resolver {
		return func(args object) any {
			given, _ := args["input"].(map[string]any)
			input := object(given)
			at := s.find(login, input.text(key))
			if at.repo == nil || (at.issue == nil) != (key == "repositoryId") {
				return unresolved("a node with the global id of '%s'", input.text(key))
			} else if wrong := do(&at, input); wrong != "" {
				return queryError{Type: "UNPROCESSABLE", Message: wrong}
			}
			changed := at.repo.issueObject(login, at.issue)
			payload := object{"__typename": "Payload", "clientMutationId": nil, "issue": changed, "pullRequest": changed}
			if at.comment != nil {
				comment := at.repo.commentObject(login, at.issue, *at.comment)
				payload["issueComment"], payload["commentEdge"] = comment, object{"node": comment}
			}
			return payload
		}
	}
	edit := func(at *found, input object) string {
		at.issue.Title, at.issue.Body = cmp.Or(input.text("title"), at.issue.Title), cmp.Or(input.text("body"), at.issue.Body)
		return ""
	}
	closeIt := func(at *found, _ object) string { at.issue.close(); return "" }
	reopen := func(at *found, _ object) string { at.issue.State, at.issue.ClosedAt = "open", nil; return "" }
	return object{
		"__typename": "Mutation",
		"createPullRequest": change("repositoryId", func(at *found, input object) string {
			var err error
			asked := newPull{Title: input.text("title"), Body: input.text("body"), Head: input.text("headRefName"), Base: input.text("baseRefName"), Draft: input["draft"] == true}
			if at.issue, err = at.repo.openPull(login, asked); err != nil {
				return err.Error()
			}
			return ""
		}),
		"createIssue": change("repositoryId", func(at *found, input object) string {
			at.issue = at.repo.openIssue(login, input.text("title"), input.text("body"))
			return ""
		}),
		"addComment": change("subjectId", func(at *found, input object) string {
			if input.text("body") == "" {
				return "Body cannot be blank"
			}
			at.comment = new(at.repo.comment(at.issue, login, input.text("body")))
			return ""
		}),
		"updateIssueComment": change("id", func(at *found, input object) string { at.comment.Body = input.text("body"); return "" }),
		"addPullRequestReview": change("pullRequestId", func(at *found, input object) string {
			state := map[string]string{"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED", "": "PENDING"}[input.text("event")]
			if state == "APPROVED" && at.issue.User.Login == login {
				return "Can not approve your own pull request"
			}
			at.repo.review(at.issue, login, state, input.text("body"))
			return ""
		}),
		"mergePullRequest": change("pullRequestId", func(at *found, input object) string {
			if cmp.Or(input.text("expectedHeadOid"), at.issue.Head.SHA) != at.issue.Head.SHA {
				return "Head branch was modified. Review and try the merge again."
			} else if !at.repo.mayWrite(login) || !at.repo.merge(at.issue, login, strings.ToLower(input.text("mergeMethod"))) {
				return "Pull Request is not mergeable"
			}
			return ""
		}),
		"markPullRequestReadyForReview": change("pullRequestId", func(at *found, _ object) string { at.issue.Draft = false; return "" }),
		"convertPullRequestToDraft":     change("pullRequestId", func(at *found, _ object) string { at.issue.Draft = true; return "" }),

		"updatePullRequest": change("pullRequestId", edit), "updateIssue": change("id", edit),
		"closePullRequest": change("pullRequestId", closeIt), "closeIssue": change("issueId", closeIt),
		"reopenPullRequest": change("pullRequestId", reopen), "reopenIssue": change("issueId", reopen),
	}
}
