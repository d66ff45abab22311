package ghapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/vektah/gqlparser/v2/ast"
)

// maxIDs is the most that GitHub looks up at once.
const maxIDs = 100

var nodeID = regexp.MustCompile(`^[\w=+/-]{1,200}$`)

const nodesQuery = `query DisClawNodes($ids: [ID!]!) { nodes(ids: $ids) { __typename
	...on Repository { nameWithOwner }
	...on User { login }
	...on Label { name repository { nameWithOwner } }
	...on Milestone { title repository { nameWithOwner } }
	...on Issue { number title repository { nameWithOwner } }
	...on PullRequest { ...pull repository { nameWithOwner } }
	...on IssueComment { issue { number title } pullRequest { ...pull } repository { nameWithOwner } }
} }
fragment pull on PullRequest { number title baseRefName headRefName isCrossRepository headRepositoryOwner { login } }`

// A node is what GitHub says that an id stands for.
type node struct {
	Type                string `json:"__typename"`
	NameWithOwner       string
	Login, Name, Title  string
	Number              int64
	BaseRefName         string
	HeadRefName         string
	IsCrossRepository   bool
	HeadRepositoryOwner struct{ Login string }
	Repository          struct{ NameWithOwner string }
	Issue, PullRequest  *node
}

func (n node) repository() string {
	return strings.ToLower(cmp.Or(n.NameWithOwner, n.Repository.NameWithOwner))
}

// answer is the part of a GraphQL response that this package reads.
type answer struct {
	Data   struct{ Nodes []node }
	Errors []struct{ Type, Message string }
}

var anyCase = json.MatchCaseInsensitiveNames(true)

// Failure returns GitHub's first error in the answer to a GraphQL request, or "".
func Failure(body []byte) string {
	var said answer
	if json.Unmarshal(body, &said, anyCase) != nil || len(said.Errors) == 0 {
		return ""
	}
	return said.Errors[0].Message
}

// Opened returns the number of the pull request that an answer tells of opening, or 0.
func Opened(body []byte) (number int64) {
	var said struct {
		Data map[string]struct{ DisclawOpened node }
	}
	if json.Unmarshal(body, &said, anyCase) == nil {
		for _, payload := range said.Data {
			number = payload.DisclawOpened.Number
		}
	}
	return number
}

// lookUp asks GitHub where the ids lie, since their form is not promised.
func (j *judge) lookUp(ctx context.Context) (map[string]node, error) {
	if len(j.ids) == 0 {
		return nil, nil
	}
	body, err := json.Marshal(graphQLBody{Query: nodesQuery, Variables: map[string]any{"ids": j.ids}})
	if err == nil {
		body, err = j.scope.Query(ctx, body)
	}
	var said answer
	if err == nil {
		err = json.Unmarshal(body, &said, anyCase)
	}
	if err == nil && len(said.Data.Nodes) != len(j.ids) {
		err = errors.New(cmp.Or(Failure(body), "its answer was incomplete"))
	}
	if err != nil {
		return nil, fmt.Errorf("GitHub did not say what the request's ids stand for: %.300s", err)
	}
	nodes := map[string]node{}
	for i, found := range said.Data.Nodes {
		// The refusal must not tell where the node lies, or whether it exists.
		if found.Type != "User" && j.admit(j.scope, found.repository()) != nil {
			return nil, NotGivenError{"a repository that holds the node " + j.ids[i]}
		}
		nodes[j.ids[i]] = found
	}
	return nodes, nil
}

// mutations describe those of the allowed schema. Without a Subject, it is that of the node.
var mutations = map[string]Write{
	"createPullRequest":             {Operation: Create, Subject: PullRequest},
	"createIssue":                   {Operation: Create, Subject: Issue},
	"updatePullRequest":             {Operation: Edit},
	"updateIssue":                   {Operation: Edit},
	"requestReviews":                {Operation: Edit, Details: []string{"set reviewers"}},
	"addLabelsToLabelable":          {Operation: Edit, Details: []string{"add labels"}},
	"removeLabelsFromLabelable":     {Operation: Edit, Details: []string{"remove labels"}},
	"closePullRequest":              {Operation: Close},
	"closeIssue":                    {Operation: Close},
	"reopenPullRequest":             {Operation: Reopen},
	"reopenIssue":                   {Operation: Reopen},
	"markPullRequestReadyForReview": {Operation: MarkReady},
	"convertPullRequestToDraft":     {Operation: MarkDraft},
	"addPullRequestReview":          {Operation: Review},
	"mergePullRequest":              {Operation: Merge},
	"enablePullRequestAutoMerge":    {Operation: Merge, Details: []string{"as soon as its requirements are met"}},
	"disablePullRequestAutoMerge":   {Operation: StopAutoMerge},
	"addComment":                    {Operation: Comment},
	"updateIssueComment":            {Operation: EditComment},
}

// describe words a mutation. Every field of its input ends up in the Write.
func (j *judge) describe(set ast.SelectionSet, nodes map[string]node) (*Write, error) {
	field, isField := set[0].(*ast.Field)
	if len(set) != 1 || !isField || mutations[field.Name].Operation == "" {
		return nil, errors.New("a mutation must make exactly one change, outside any fragment")
	}
	write := mutations[field.Name]
	write.Details = slices.Clone(write.Details)
	given, _ := field.ArgumentMap(j.variables)["input"].(map[string]any)
	input, fields := maps.Clone(given), allowed().Types[field.Definition.Arguments[0].Type.Name()].Fields
	take := func(name string) string {
		text, _ := input[name].(string)
		if text != "" {
			delete(input, name)
		}
		return text
	}
	target := nodes[take(fields[0].Name)]
	write.Repository, write.Title, write.Text = target.repository(), take("title"), take("body")
	switch {
	case write.Operation == Create && target.Type == "Repository":
		write.Head, write.Base = take("headRefName"), take("baseRefName")
		if err := j.checkBranches(&write); err != nil {
			return nil, err
		}
		if write.Subject == PullRequest {
			number := ast.SelectionSet{&ast.Field{Name: "number"}}
			field.SelectionSet = append(field.SelectionSet, &ast.Field{Alias: "disclawOpened", Name: "pullRequest", SelectionSet: number})
		}
	case write.Operation == Create || !write.setSubject(target):
		return nil, fmt.Errorf("%s does not take the id of a %s", field.Name, cmp.Or(target.Type, "missing node"))
	}
	for _, other := range fields {
		if value, isSet := input[other.Name]; isSet && (write.Operation == Edit || !isBlank(value)) { // An edit can empty a field.
			write.Details = append(write.Details, detail(other, value, nodes))
		}
	}
	return &write, nil
}

// checkBranches keeps a pull request from showing the commits of a fork that the agent was not given.
func (j *judge) checkBranches(write *Write) error {
	owner, name, _ := strings.Cut(write.Repository, "/")
	switch headOwner, branch, hasOwner := strings.Cut(write.Head, ":"); {
	case strings.Contains(write.Base+branch, ":"):
		return errors.New("the base must be a branch, and the head a branch or OWNER:BRANCH")
	case !hasOwner:
	case strings.EqualFold(headOwner, owner):
		write.Head = branch
	default:
		return j.admit(j.scope, headOwner+"/"+name)
	}
	return nil
}

func (w *Write) setSubject(target node) bool {
	switch {
	case target.PullRequest != nil:
		target, w.Subject = *target.PullRequest, PullRequest
	case target.Issue != nil:
		target, w.Subject = *target.Issue, Issue
	case target.Type == "PullRequest":
		w.Subject = PullRequest
	case target.Type == "Issue":
		w.Subject = Issue
	default:
		return false
	}
	w.Number, w.SubjectTitle, w.Head, w.Base = target.Number, target.Title, target.HeadRefName, target.BaseRefName
	if target.IsCrossRepository {
		w.Head = target.HeadRepositoryOwner.Login + ":" + w.Head
	}
	return true
}

func isBlank(value any) bool {
	list, isList := value.([]any)
	return value == nil || value == "" || value == false || (isList && len(list) == 0)
}

// detail shows a field of an input, with names in place of ids.
func detail(field *ast.FieldDefinition, value any, nodes map[string]node) string {
	values, isList := value.([]any)
	if !isList && value != nil {
		values = []any{value}
	}
	var words []string
	for _, item := range values {
		word := fmt.Sprint(item)
		if field.Type.Name() == "ID" {
			word = cmp.Or(nodes[word].Login, nodes[word].Name, nodes[word].Title, word)
		}
		words = append(words, word)
	}
	name := strings.NewReplacer("Ids", "s", "Id", "").Replace(field.Name)
	return name + ": " + cmp.Or(strings.Join(words, ", "), "none")
}
