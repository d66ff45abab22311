package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simgithub"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/sandbox/ghapi"
)

// A hubFixture has a token for team/app and team/payroll, and an agent that was given only the first.
type hubFixture struct {
	t            *testing.T
	hub          *simgithub.Server
	app, payroll *simgithub.Repository
	gateway      *gateway.Gateway
	token        string
	consent      bool
	whileAsking  func()
	asked        []ghapi.Write
	audit        []string
}

func newHubFixture(t *testing.T, earlier ...gateway.Route) *hubFixture {
	f := &hubFixture{t: t, hub: simgithub.New(t)}
	f.token, f.app, f.payroll = f.hub.Token, f.hub.AddRepository("team/app", map[string]string{"a": "a"}), f.hub.AddRepository("team/payroll", map[string]string{"a": "a"})
	f.app.Commit("fix", "Fix", map[string]string{"a": "b"})
	f.payroll.OpenIssue(simgithub.Owner, "Salaries", "")
	egress, err := gateway.NewEgress(gateway.EgressOptions{})
	require.NoError(t, err)
	f.gateway = gateway.New(gateway.Policy{Egress: egress, Routes: append(earlier, gateway.Route{
		Name: "hub", Upstream: f.hub.URL, GitHubAPI: f.hub.API, Git: true, Repositories: []string{"Team/App"}, Secret: func() string { return f.token },
	})})
	f.gateway.Open(gateway.Run{
		Ask: func(_ context.Context, action gateway.Action) (bool, string) {
			assert.Equal(t, f.hub.URL+"/team/app", action.Target)
			f.asked = append(f.asked, action.GitHub)
			if f.whileAsking != nil {
				f.whileAsking()
			}
			return f.consent, "the owner said no"
		},
		Judged: func(action gateway.Action, allowed bool, reason string) {
			f.audit = append(f.audit, fmt.Sprintf("%t %s #%d: %s", allowed, action.Target, action.GitHub.Number, reason))
		},
	})
	t.Cleanup(func() { f.gateway.Close(); egress.Close() })
	return f
}

func (f *hubFixture) send(line, body string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	w := httptest.NewRecorder()
	f.gateway.ServeHTTP(w, httptest.NewRequest(method, "http://api."+gateway.GitHubHost+path, strings.NewReader(body)))
	return w
}

func (f *hubFixture) graphQL(query, variables string) string {
	text, err := json.Marshal(query)
	require.NoError(f.t, err)
	return f.send("POST /graphql", fmt.Sprintf(`{"query":%s,"variables":{%s}}`, text, variables)).Body.String()
}

func TestGraphQLKeepsToTheAgentsRepositories(t *testing.T) {
	f := newHubFixture(t)
	f.consent = true
	f.app.OpenPull(simgithub.Owner, "fix", "Fix")
	ours, theirs := f.app.Issues()[0].NodeID, f.payroll.Issues()[0].NodeID
	const app, payroll, notGiven = `repository(owner:"team",name:"app")`, `repository(owner:"team",name:"payroll")`, "has not been given"
	search := func(text string) string {
		return fmt.Sprintf(`{search(type:ISSUE,first:5,query:%q){issueCount}}`, text)
	}
	comment := func(id string) string { return `addComment(input:{subjectId:"` + id + `",body:"x"}){clientMutationId}` }
	for _, c := range []struct{ query, variables, want string }{
		{`{` + payroll + `{id}}`, "", "not been given the repository team/payroll"},
		{`{a:` + app + `{id} viewer:` + payroll + `{id}}`, "", notGiven},
		{`{...f} fragment f on Query{...{` + payroll + `{id}}}`, "", notGiven},
		{`query($n:String!="payroll"){repository(owner:"team",name:$n){id}}`, "", notGiven},
		{`query($n:String!="app"){repository(owner:"team",name:$n){id}}`, `"n":"payroll"`, notGiven},
		{`query($n:String!){repository(owner:"team",name:$n){id}}`, `"n":"payroll","n":"app"`, "repeated key"},
		{`{repository(owner:"team",name:"app",name:"payroll"){id}}`, "", "only one argument"},
		{`query a{viewer{login}} query b{` + payroll + `{id}}`, "", "exactly one operation"},
		{`{node(id:"` + theirs + `"){...on Issue{title}}}`, "", "a repository that holds the node " + theirs},
		{`{node(id:"I_missing"){...on Issue{title}}}`, "", "a repository that holds the node I_missing"},
		{`{viewer{email}}`, "", "User.email is not among"},
		{`{` + app + `{owner{...on User{repositories(first:1){totalCount}}}}}`, "", "User.repositories"},
		{`{` + app + `{pullRequest(number:1){headRepository{issues(first:1){totalCount}}}}}`, "", "HeadRepository.issues"},
		{`{` + app + `{parent @skip(if:false){id}}}`, "", "the directive @skip"},
		{`{__schema{types{name}}}`, "", "Query.__schema"},
		{`{...f} fragment f on Query{...f}`, "", "within itself"},
		{`{` + strings.Repeat("viewer{login}", 2000) + `}`, "", "token limit"},
		{`subscription{viewer{login}}`, "", "DisClaw refused"},
		{search("Salaries"), "", "must name one of"},
		{search("-repo:team/app"), "", "must name one of"},
		{search("repo:team/app repo:team/payroll"), "", notGiven},
		{search("repo:team/app ORG:team"), "", "could reach other"},
		{search("repo:team/app @team/payroll"), "", "could reach other"},
		{search("repo:team/app OR Salaries"), "", "could reach other"},
		{`{search(type:CODE,query:"repo:team/app"){issueCount}}`, "", "SearchType"},
		{`mutation{` + comment(theirs) + `}`, "", notGiven},
		{`mutation($i:AddCommentInput!){addComment(input:$i){clientMutationId}}`, `"i":{"subjectId":"` + theirs + `","body":"x"}`, notGiven},
		{`mutation{a:` + comment(ours) + ` b:` + comment(ours) + `}`, "", "exactly one change"},
		{`mutation{...{` + comment(ours) + `}}`, "", "exactly one change"},
		{`mutation{` + comment("U_owner") + `}`, "", "does not take the id of a User"},
		{`mutation{updateIssue(input:{id:"` + ours + `",labelIds:["` + theirs + `"]}){clientMutationId}}`, "", notGiven},
		{`mutation($i:AddPullRequestReviewInput!){addPullRequestReview(input:$i){clientMutationId}}`, `"i":{"pullRequestId":"` + ours + `","comments":[]}`, "unknown field"},
		{`mutation{createPullRequest(input:{repositoryId:"` + f.app.NodeID + `",title:"x",baseRefName:"main",headRefName:"other:main"}){clientMutationId}}`, "", "repository other/app"},
		{`mutation{updatePullRequestBranch(input:{pullRequestId:"` + ours + `"}){clientMutationId}}`, "", "Mutation.updatePullRequestBranch"},
		{`mutation{deleteRef(input:{refId:"x"}){clientMutationId}}`, "", "only by git push"},
	} {
		f.audit = nil
		answer := f.graphQL(c.query, c.variables)
		assert.True(t, strings.HasPrefix(answer, `{"errors":[{"message":"DisClaw refused`), "%.200s: %s", c.query, answer)
		assert.Contains(t, answer, c.want)
		assert.Regexp(t, `^\[false GitHub GraphQL`, fmt.Sprint(f.audit))
	}
	assert.Empty(t, f.asked)

	assert.JSONEq(t, `{"data":{"repository":{"name":"app"}}}`, f.graphQL(`{`+app+`{name parent{issues(first:1){totalCount}}}}`, ""))
	assert.JSONEq(t, `{"data":{"node":{"title":"Fix"}}}`, f.graphQL(`{node(id:"`+ours+`"){...on PullRequest{title projectCards(first:1){totalCount}}}}`, ""))
	assert.JSONEq(t, `{"data":{"search":{"issueCount":1}}}`, f.graphQL(`query($q:String!){search(type:ISSUE,first:5,query:$q){issueCount}}`, `"q":"state:open repo:team/app"`))
	assert.Contains(t, f.audit, "true GitHub GraphQL query on team/app #0: it only reads, on the route hub")
}

func TestAWriteToGitHubIsDescribedWholeAndWaitsForConsent(t *testing.T) {
	f := newHubFixture(t)
	open := func() string {
		return f.graphQL(`mutation($input:CreatePullRequestInput!){createPullRequest(input:$input){pullRequest{url}}}`,
			`"input":{"repositoryId":"`+f.app.NodeID+`","title":"Fix","body":"é \"it\"\n","headRefName":"Team:fix","baseRefName":"main","draft":true}`)
	}
	assert.Contains(t, open(), "DisClaw refused to open a pull request from fix into main: the owner said no.")
	require.Empty(t, f.app.Issues())
	require.Equal(t, []ghapi.Write{{
		Operation: ghapi.Create, Repository: "team/app", Subject: ghapi.PullRequest, Head: "fix", Base: "main",
		Title: "Fix", Text: "é \"it\"\n", Details: []string{"draft: true"},
	}}, f.asked)

	f.consent = true
	create := `mutation{createPullRequest(input:{repositoryId:"` + f.app.NodeID + `",title:"Fix",body:"""a\b""",headRefName:"fix",baseRefName:"main"}){DISCLAWOPENED:pullRequest{Number:id}}}`
	f.graphQL(create, "")
	require.Equal(t, f.asked[1].Text, f.app.Issues()[0].Body)
	assert.Contains(t, f.graphQL(create, ""), "already exists")
	require.Len(t, f.audit, 2)
	assert.Regexp(t, `^true .* #1: GitHub has opened it`, f.audit[0])
	assert.Regexp(t, `^false .* #0: GitHub rejected it: A pull request already exists`, f.audit[1])

	f.consent, f.asked = false, nil
	id := f.app.Issues()[0].NodeID
	f.graphQL(`mutation{addComment:enablePullRequestAutoMerge(input:{pullRequestId:"`+id+`",mergeMethod:SQUASH}){clientMutationId}}`, "")
	f.graphQL(`mutation{updatePullRequest(input:{pullRequestId:"`+id+`",body:"",assigneeIds:["U_ann"]}){clientMutationId}}`, "")
	f.graphQL(`mutation{updatePullRequest(input:{pullRequestId:"`+id+`",baseRefName:"release"}){clientMutationId}}`, "")
	f.send("POST /repos/team/app/actions/runs/7/rerun-failed-jobs", "")
	on := func(operation ghapi.Operation, details ...string) ghapi.Write {
		return ghapi.Write{Operation: operation, Repository: "team/app", Subject: ghapi.PullRequest, Number: 1, SubjectTitle: "Fix", Head: "fix", Base: "main", Details: details}
	}
	assert.Equal(t, []ghapi.Write{
		on(ghapi.Merge, "as soon as its requirements are met, with any commits pushed until then", "mergeMethod: SQUASH", "expectedHeadOid: "+f.app.Git("rev-parse", "fix")),
		on(ghapi.Edit, "body: none", "assignees: ann"), on(ghapi.ChangeBase, "baseRefName: release"),
		{Operation: ghapi.Rerun, Repository: "team/app", Subject: ghapi.Run, Number: 7, Details: []string{"only the failed jobs"}},
	}, f.asked)
}

func TestAMergeTakesOnlyTheCommitThatWasAskedAbout(t *testing.T) {
	f := newHubFixture(t)
	f.app.OpenPull(simgithub.Owner, "fix", "Fix")
	id, before := f.app.Issues()[0].NodeID, f.app.Git("rev-parse", "main")
	f.consent, f.whileAsking = true, func() { f.app.Commit("fix", "Unseen", map[string]string{"a": fmt.Sprint(len(f.asked))}) }
	const byVariable = `mutation($i:MergePullRequestInput!){mergePullRequest(input:$i){clientMutationId}}`
	assert.Contains(t, f.graphQL(byVariable, `"i":{"pullRequestId":"`+id+`"}`), "modified")
	assert.Contains(t, f.graphQL(`mutation{mergePullRequest(input:{pullRequestId:"`+id+`",expectedHeadOid:null}){clientMutationId}}`, ""), "modified")
	require.Equal(t, before, f.app.Git("rev-parse", "main"))

	f.whileAsking = nil
	assert.NotContains(t, f.graphQL(byVariable, `"i":{"pullRequestId":"`+id+`"}`), "errors")
	assert.NotEqual(t, before, f.app.Git("rev-parse", "main"))
}

func TestGitHubIsNotAskedForRenderedText(t *testing.T) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("Accept")) }))
	defer hub.Close()
	f := newHubFixture(t, gateway.Route{Name: "echo", Upstream: hub.URL, GitHubAPI: hub.URL, Git: true, Repositories: []string{"team/app"}, Secret: func() string { return secret }})
	for accept, passes := range map[string]bool{
		"application/vnd.github.v3.diff": true, "application/vnd.github.merge-info-preview+json, application/vnd.github.nebula-preview": true,
		"application/vnd.github.html+json": false, "application/vnd.github.nebula-preview, application/vnd.github.full+json": false,
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://api."+gateway.GitHubHost+"/repos/team/app/pulls/1", nil)
		r.Header.Set("Accept", accept)
		f.gateway.ServeHTTP(w, r)
		if !passes {
			accept = "application/vnd.github+json"
		}
		assert.Equal(t, accept, w.Body.String())
	}
}

func TestRESTPassesOnlyWhatGhSends(t *testing.T) {
	f := newHubFixture(t, gateway.Route{Name: "other", Git: true, GitHubAPI: "http://127.0.0.1:0", Repositories: []string{"else/*"}, Secret: func() string { return secret }})
	for line, want := range map[string]string{
		"GET /repos/team/payroll/actions/runs": "not been given", "GET /user": "not among", "GET /graphql/": "not among",
		"GET /repos/team/app/actions/secrets": "not among", "PUT /repos/team/app/contents/a": "not among",
		"PUT /repos/team/app/pulls/1/update-branch": "not among", "PUT /repos/team/app/pulls/1/merge": "not among",
		"DELETE /repos/team/app/git/refs/heads/fix": "not among", "DELETE /repos/team/app/actions/runs/1": "not among",
		"GET /repos/team/app/../payroll/actions/runs": "out of the route", "GET /repos/team/app/actions/runs?_method=DELETE": "parameter _method",
	} {
		answer := f.send(line, "")
		assert.Equal(t, http.StatusForbidden, answer.Code, line)
		assert.Contains(t, answer.Body.String(), want, line)
	}
	assert.Contains(t, f.send("POST /graphql", strings.Repeat(" ", ghapi.MaxRequestBytes+1)).Body.String(), "over 512 KB")
	require.Empty(t, f.hub.Requests())

	f.app.RunJob("fix", "lint", "success", "")
	run := f.app.RunJob("fix", "test", "failure", "boom\n")
	list := f.send("GET /repos/team/app/actions/runs?per_page=1", "")
	assert.Contains(t, list.Header().Get("Link"), `<http://api.github.localhost/repos/team/app/actions/runs?page=2&per_page=1>; rel="next"`)
	assert.Contains(t, list.Body.String(), `"jobs_url":"http://api.github.localhost/repos/team/app/`)
	log := f.send(fmt.Sprintf("GET /repos/team/app/actions/jobs/%d/logs", run.Job.ID), "") // The storage fails the test if it gets a token.
	assert.Contains(t, log.Body.String(), "boom")
	assert.Empty(t, log.Header().Get("Location"))
	f.token = "expired"
	assert.Contains(t, f.send("GET /repos/team/app/actions/runs", "").Body.String(), "must renew the secret of the route hub")
}

func TestGitHubsAnswersCarryNoTokenAndLeadToNoPrivateAddress(t *testing.T) {
	route := gateway.Route{Name: "hub", Upstream: "http://hub.test", GitHubAPI: "http://hub.test", Git: true, Repositories: []string{"team/app"}, Secret: func() string { return secret }}
	w := newNetwork(t, gateway.Policy{Routes: []gateway.Route{route}}, gateway.EgressOptions{}, names{"inner.test": {"10.0.0.1"}}, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/runs") {
			_, _ = io.WriteString(w, r.Header.Get("Authorization"))
		} else {
			http.Redirect(w, r, "http://inner.test/log?sig=signed", http.StatusFound)
		}
	})
	for path, want := range map[string]string{"runs": "Bearer [credential]", "runs/1/logs": "private network", "runs/1": "not followed"} {
		_, body := w.ask(t, "GET http://api.github.localhost/repos/team/app/actions/"+path, "")
		assert.Contains(t, body, want)
		assert.NotContains(t, body, "signed")
	}
}
