package simgithub

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

func (s *Server) query(login string) object {
	return object{
		"__typename": "Query",
		"viewer":     userObject(login),
		"user":       func(args object) any { return userObject(args.text("login")) },
		"repository": func(args object) any {
			name := args.text("owner") + "/" + args.text("name")
			if r := s.repository(name); r != nil && r.roles[login] != "" {
				return r.object(login)
			}
			return unresolved("a Repository with the name '%s'.", name)
		},
		"node": func(args object) any {
			if found := s.find(login, args.text("id")); found.object != nil {
				return found.object
			}
			return unresolved("a node with the global id of '%s'", args.text("id"))
		},
		"nodes": func(args object) any {
			ids, _ := args["ids"].([]any)
			return each(ids, func(id any) object { return s.find(login, fmt.Sprint(id)).object })
		},
		"search": func(args object) any { return connection(s.search(login, args.text("query")))(args) },
		// It has none of the newer fields that gh looks for, as an older GitHub Enterprise Server has none.
		"__type": object{"fields": []object{}},
	}
}

type found struct {
	object  object
	repo    *Repository
	issue   *Issue
	comment *Comment
}

func (s *Server) find(login, id string) found {
	if name, isUser := strings.CutPrefix(id, "U_"); isUser {
		return found{object: userObject(name)}
	}
	for _, r := range s.repositories {
		if r.roles[login] == "" {
			continue
		} else if r.NodeID == id {
			return found{object: r.object(login), repo: r}
		}
		for _, i := range r.issues {
			if i.NodeID == id {
				return found{r.issueObject(login, r.issue(i.Number)), r, i, nil}
			} else if at := slices.IndexFunc(i.Comments, func(c Comment) bool { return c.NodeID == id }); at >= 0 {
				return found{r.commentObject(login, i, i.Comments[at]), r, i, &i.Comments[at]}
			}
		}
	}
	return found{}
}

// search covers every repository of the user's, unless the query names some.
func (s *Server) search(login, query string) (results []object) {
	terms := strings.Fields(strings.ReplaceAll(query, "@me", login))
	for _, r := range s.repositories {
		if r.roles[login] == "" || (strings.Contains(query, "repo:") && !slices.Contains(terms, "repo:"+r.FullName)) {
			continue
		}
		for _, i := range slices.Backward(r.issues) {
			kind := map[bool]string{true: "pr", false: "issue"}[i.IsPull()]
			has := []string{"is:" + kind, "type:" + kind, "state:" + i.State, "is:" + i.State, "author:" + i.User.Login}
			if !slices.ContainsFunc(terms, func(term string) bool {
				return !strings.HasPrefix(term, "repo:") && !slices.Contains(has, term) && !strings.Contains(i.Title+" "+i.Body, term)
			}) {
				results = append(results, r.issueObject(login, i))
			}
		}
	}
	return results
}

func userObject(login string) object {
	return object{"__typename": "User", "id": "U_" + login, "login": login, "name": nil}
}

func (r *Repository) object(login string) object {
	one := func(what string, fits func(*Issue) bool) resolver {
		return func(args object) any {
			if i := r.issue(args.number("number")); i != nil && fits(i) {
				return r.issueObject(login, i)
			}
			return unresolved("%s with the number of %d.", what, args.number("number"))
		}
	}
	list := func(pulls bool) resolver {
		return func(args object) any {
			var listed []object
			for _, i := range slices.Backward(r.issues) {
				if i.IsPull() == pulls && (args["states"] == nil || strings.Contains(fmt.Sprint(args["states"]), i.state())) &&
					cmp.Or(args.text("headRefName"), i.Head.Ref) == i.Head.Ref && cmp.Or(args.text("baseRefName"), i.Base.Ref) == i.Base.Ref {
					listed = append(listed, r.issueObject(login, r.issue(i.Number)))
				}
			}
			return connection(listed)(args)
		}
	}
	return object{
		"__typename": "Repository", "id": r.NodeID, "name": r.Name, "nameWithOwner": r.FullName, "url": r.HTMLURL, "description": nil,
		"owner": object{"__typename": "Organization", "id": "O_" + r.Owner.Login, "login": r.Owner.Login}, "parent": nil,
		"isPrivate": r.Private, "hasIssuesEnabled": true, "hasWikiEnabled": false, "viewerPermission": strings.ToUpper(r.roles[login]),
		"mergeCommitAllowed": true, "rebaseMergeAllowed": true, "squashMergeAllowed": true, "defaultBranchRef": object{"name": r.DefaultBranch},
		"issueTemplates": []object{}, "pullRequestTemplates": []object{}, "labels": connection(nil),
		"issues": list(false), "pullRequests": list(true),
		"issue":              one("an Issue", func(i *Issue) bool { return !i.IsPull() }),
		"pullRequest":        one("a PullRequest", (*Issue).IsPull),
		"issueOrPullRequest": one("an issue or pull request", func(*Issue) bool { return true }),
	}
}

func (i *Issue) state() string {
	if i.Merged {
		return "MERGED"
	}
	return strings.ToUpper(i.State)
}

func (r *Repository) issueObject(login string, i *Issue) object {
	comments := func(all []Comment) resolver {
		return connection(each(all, func(c Comment) object { return r.commentObject(login, i, c) }))
	}
	o := object{
		"__typename": "Issue", "id": i.NodeID, "number": i.Number, "url": i.HTMLURL, "title": i.Title, "body": i.Body, "state": i.state(),
		"closed": i.ClosedAt != nil, "createdAt": i.CreatedAt, "updatedAt": i.CreatedAt, "closedAt": i.ClosedAt, "author": userObject(i.User.Login),
		"assignees": connection(nil), "labels": connection(nil), "milestone": nil, "reactionGroups": []object{},
		"comments": comments(i.Comments), "repository": r.object(login),
		"projectCards": queryError{Type: "NOT_FOUND", Message: "Projects (classic) is being deprecated in favor of the new Projects experience."},
	}
	if !i.IsPull() {
		o["stateReason"] = nil
		return o
	}
	head := object{"commit": object{"oid": i.Head.SHA, "statusCheckRollup": r.rollup(i.Head.SHA)}}
	maps.Copy(o, object{
		"__typename": "PullRequest", "baseRefName": i.Base.Ref, "headRefName": i.Head.Ref, "headRefOid": i.Head.SHA,
		"headRepository": r.object(login), "headRepositoryOwner": r.object(login)["owner"], "isCrossRepository": false,
		"isDraft": i.Draft, "maintainerCanModify": false, "mergeable": "MERGEABLE", "mergeStateStatus": "CLEAN", "mergedAt": i.MergedAt,
		"autoMergeRequest": nil, "reviewDecision": nil, "baseRef": object{"branchProtectionRule": nil},
		"additions": r.changedLines(i, "+"), "deletions": r.changedLines(i, "-"), "commits": connection([]object{head}),
		"reviews": comments(i.Reviews), "latestReviews": comments(i.Reviews), "reviewRequests": connection(nil),
	})
	return o
}

func (r *Repository) changedLines(pull *Issue, sign string) resolver {
	return func(object) any {
		diff := r.Git("diff", pull.Base.SHA+"..."+pull.Head.SHA)
		return strings.Count(diff, "\n"+sign) - strings.Count(diff, "\n"+strings.Repeat(sign, 3)+" ")
	}
}

func (r *Repository) commentObject(login string, i *Issue, c Comment) object {
	o := object{
		"__typename": "IssueComment", "id": c.NodeID, "url": c.HTMLURL, "body": c.Body, "author": userObject(c.User.Login),
		"authorAssociation": c.Association, "createdAt": c.CreatedAt, "includesCreatedEdit": false, "isMinimized": false, "minimizedReason": nil,
		"reactionGroups": []object{}, "viewerDidAuthor": c.User.Login == login, "repository": r.object(login), "pullRequest": nil,
		"issue": func(object) any { return object{"__typename": "Issue", "number": i.Number, "title": i.Title} },
	}
	if i.IsPull() {
		o["pullRequest"] = func(object) any { return r.issueObject(login, i) }
	}
	if c.State != "" {
		maps.Copy(o, object{"__typename": "PullRequestReview", "state": c.State, "submittedAt": c.SubmittedAt, "commit": object{"oid": i.Head.SHA}})
	}
	return o
}

func (r *Repository) rollup(sha string) object {
	checks := each(r.checks(sha), func(c Check) object {
		return object{
			"__typename": "CheckRun", "name": c.Name, "status": strings.ToUpper(c.Status), "conclusion": strings.ToUpper(c.Conclusion),
			"startedAt": nil, "completedAt": nil, "detailsUrl": c.HTMLURL, "isRequired": false,
			"checkSuite": object{"workflowRun": object{"event": "pull_request", "workflow": object{"name": "CI"}}},
		}
	})
	for _, s := range r.statuses {
		if s.sha == sha {
			checks = append(checks, object{
				"__typename": "StatusContext", "context": s.Context, "state": strings.ToUpper(s.State), "description": s.Description,
				"targetUrl": nil, "createdAt": now(), "isRequired": false,
			})
		}
	}
	if len(checks) == 0 {
		return nil
	}
	return object{"contexts": connection(checks)}
}
