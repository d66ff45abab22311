package ghapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// expectedHead ties a merge to the commit that was asked about, since a task can push while the question waits.
const expectedHead = "expectedHeadOid"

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
	"enablePullRequestAutoMerge":    {Operation: Merge, Details: []string{"as soon as its requirements are met, with any commits pushed until then"}},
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
	if write.Operation == Merge && isBlank(input[expectedHead]) {
		input[expectedHead] = target.HeadRefOid
		j.setInput(field, expectedHead, target.HeadRefOid)
	}
	for _, other := range fields {
		if value, isSet := input[other.Name]; isSet && (write.Operation == Edit || !isBlank(value)) { // An edit can empty a field.
			write.Details = append(write.Details, detail(other, value, nodes))
		}
	}
	if base, isSet := input["baseRefName"]; isSet && write.Operation == Edit && base != write.Base {
		write.Operation = ChangeBase
	}
	return &write, nil
}

// setInput sets a field of a mutation's input, whether that is written out or a variable.
func (j *judge) setInput(mutation *ast.Field, name, text string) {
	input := mutation.Arguments.ForName("input").Value
	if variable, ok := j.variables[input.Raw].(map[string]any); ok && input.Kind == ast.Variable {
		variable[name] = text
		return
	}
	input.Children = slices.DeleteFunc(input.Children, func(child *ast.ChildValue) bool { return child.Name == name })
	input.Children = append(input.Children, &ast.ChildValue{Name: name, Value: &ast.Value{Kind: ast.StringValue, Raw: text}})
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
