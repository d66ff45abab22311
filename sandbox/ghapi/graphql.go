package ghapi

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/formatter"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
	"github.com/vektah/gqlparser/v2/validator/rules"
)

// maxTokens is twice what gh's longest query has.
const maxTokens = 4000

//go:embed allowed.graphql
var allowedSource string

var allowed = sync.OnceValue(func() *ast.Schema { return gqlparser.MustLoadSchema(&ast.Source{Input: allowedSource}) })

var (
	unknownField = regexp.MustCompile(`^Cannot query field "(\w+)" on type "(\w+)"`)
	skip         = &ast.Directive{Name: "skip", Arguments: ast.ArgumentList{{Name: "if", Value: &ast.Value{Kind: ast.BooleanValue, Raw: "true"}}}}
)

type graphQLBody struct {
	Query         string         `json:"query"`
	Variables     map[string]any `json:"variables,omitempty"`
	OperationName string         `json:"operationName,omitempty"`
}

// A judge goes through one GraphQL document.
type judge struct {
	Request

	scope     Scope
	variables map[string]any
	used      map[string]bool // the variables that are still referred to
	ids       []string
}

// JudgeGraphQL returns the request to send, or the reason to refuse it.
func JudgeGraphQL(ctx context.Context, scope Scope, body []byte) (Request, error) {
	j := &judge{Request: Request{Method: http.MethodPost, Path: GraphQLPath, Name: "GraphQL"}, scope: scope, used: map[string]bool{}}
	err := j.judge(ctx, body)
	return j.Request, err
}

func (j *judge) judge(ctx context.Context, body []byte) error {
	document, err := j.parse(body)
	if err != nil {
		return err
	}
	operation := document.Operations[0]
	// What a field may do depends only on its type, so a fragment is judged once, wherever it is spread.
	sets := []ast.SelectionSet{operation.SelectionSet}
	for _, fragment := range document.Fragments {
		sets = append(sets, fragment.SelectionSet)
	}
	if err := j.selections(slices.Concat(sets...)); err != nil {
		return err
	}
	nodes, err := j.lookUp(ctx)
	if err != nil {
		return err
	}
	if operation.Operation == ast.Mutation {
		if j.Write, err = j.describe(operation.SelectionSet, nodes); err != nil {
			return err
		}
	}
	operation.VariableDefinitions = slices.DeleteFunc(operation.VariableDefinitions, func(v *ast.VariableDefinition) bool { return !j.used[v.Variable] })
	maps.DeleteFunc(j.variables, func(name string, _ any) bool { return !j.used[name] })
	var text strings.Builder
	formatter.NewFormatter(&text, formatter.WithIndent("")).FormatQueryDocument(document)
	j.Body, err = json.Marshal(graphQLBody{Query: text.String(), Variables: j.variables})
	return err
}

// parse checks a document and its variables against the allowed schema.
func (j *judge) parse(body []byte) (*ast.QueryDocument, error) {
	var sent graphQLBody
	if json.Unmarshal(body, &sent) != nil {
		return nil, errors.New("the body must be one GraphQL request, with no batch and no repeated key")
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: sent.Query}, maxTokens)
	if err != nil {
		return nil, fmt.Errorf("the query cannot be read: %.200w", err)
	}
	if len(document.Operations) != 1 {
		return nil, errors.New("a GraphQL request must hold exactly one operation")
	}
	operation := document.Operations[0]
	j.Name = strings.TrimSpace(fmt.Sprintf("GraphQL %s %.60s", operation.Operation, operation.Name))
	checks := rules.NewDefaultRules()
	// These two can take very long. GitHub checks the first, and field is stricter than the second.
	checks.RemoveRule(rules.OverlappingFieldsCanBeMergedRule.Name)
	checks.RemoveRule(rules.MaxIntrospectionDepth.Name)
	if problems := validator.ValidateWithRules(allowed(), document, checks); len(problems) > 0 {
		for _, problem := range problems {
			if field := unknownField.FindStringSubmatch(problem.Message); field != nil {
				return nil, notListed(field[2] + "." + field[1])
			}
		}
		return nil, fmt.Errorf("the query is not one that gh sends: %.200s", problems[0].Message)
	}
	if j.variables, err = validator.VariableValues(allowed(), operation, sent.Variables); err != nil {
		return nil, fmt.Errorf("the variables are not those that gh sends: %.200w", err)
	}
	return document, nil
}

func (j *judge) selections(set ast.SelectionSet) error {
	for _, selection := range set {
		var directives ast.DirectiveList
		var err error
		switch s := selection.(type) {
		case *ast.Field:
			directives = s.Directives
			if err = j.field(s); err == nil {
				err = j.selections(s.SelectionSet)
			}
		case *ast.InlineFragment:
			directives, err = s.Directives, j.selections(s.SelectionSet)
		case *ast.FragmentSpread:
			directives = s.Directives
		}
		if err != nil {
			return err
		}
		if len(directives) > 0 {
			return notListed("the directive @" + directives[0].Name)
		}
	}
	return nil
}

func (j *judge) field(field *ast.Field) error {
	if field.Definition == nil || field.ObjectDefinition == nil {
		return notListed(field.Name)
	}
	if field.Definition.Directives.ForName("withheld") != nil {
		field.Directives = ast.DirectiveList{skip}
	}
	arguments := map[string]any{}
	for _, argument := range field.Arguments {
		value, err := argument.Value.Value(j.variables)
		if err == nil {
			err = j.collectIDs(field.Definition.Arguments.ForName(argument.Name).Type, value)
		}
		if err != nil {
			return err
		}
		arguments[argument.Name] = value
	}
	text := func(name string) string { s, _ := arguments[name].(string); return s }
	switch name := field.ObjectDefinition.Name + "." + field.Name; name {
	case "Query.repository":
		if err := j.admit(j.scope, text("owner")+"/"+text("name")); err != nil {
			return err
		}
	case "Query.search":
		query, err := j.confine(text("query"))
		if err != nil {
			return err
		}
		field.Arguments.ForName("query").Value = &ast.Value{Kind: ast.StringValue, Raw: query}
	case "Query.__type", "__Type.fields", "__Field.name": // how gh learns what the server supports
	default:
		if strings.Contains(name, "__") && field.Name != "__typename" {
			return notListed(name)
		}
	}
	for _, argument := range field.Arguments {
		j.noteVariables(argument.Value)
	}
	return nil
}

func (j *judge) noteVariables(value *ast.Value) {
	if value.Kind == ast.Variable {
		j.used[value.Raw] = true
	}
	for _, child := range value.Children {
		j.noteVariables(child.Value)
	}
}

// collectIDs finds the node ids in a value, at any depth.
func (j *judge) collectIDs(kind *ast.Type, value any) error {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			if err := j.collectIDs(kind, item); err != nil {
				return err
			}
		}
	case map[string]any:
		for name, item := range value {
			field := allowed().Types[kind.Name()].Fields.ForName(name)
			if field == nil {
				return notListed(kind.Name() + "." + name)
			}
			if err := j.collectIDs(field.Type, item); err != nil {
				return err
			}
		}
	default:
		if kind.Name() != "ID" {
			return nil
		}
		id, _ := value.(string)
		if len(id) > 200 || !nodeID.MatchString(id) {
			return fmt.Errorf("%.100q is not a node id", fmt.Sprint(value))
		}
		if !slices.Contains(j.ids, id) {
			j.ids = append(j.ids, id)
		}
		if len(j.ids) > maxIDs {
			return fmt.Errorf("a request may name at most %d node ids", maxIDs)
		}
	}
	return nil
}

const maxSearchBytes = 1000

var (
	repoQualifier = regexp.MustCompile(`(?:^|\s)repo:(\S+)`)
	// widening finds all that could add to a search's repositories, or take their limit away. A word like @name may be read as user:name.
	widening = regexp.MustCompile(`(?i:\b(repo|org|user|owner|enterprise)\s*:)|\b(OR|NOT)\b|[()\pC]|(^|[\s\pZ])@`)
)

// confine returns the search with its repositories first, where no quote or operator can take them in.
func (j *judge) confine(search string) (string, error) {
	var qualifiers string
	for _, match := range repoQualifier.FindAllStringSubmatch(search, -1) {
		if err := j.admit(j.scope, match[1]); err != nil {
			return "", err
		}
		qualifiers += "repo:" + match[1] + " "
	}
	rest := strings.TrimSpace(repoQualifier.ReplaceAllString(search, ""))
	switch wider := widening.FindString(rest); {
	case len(search) > maxSearchBytes:
		return "", fmt.Errorf("a search may have at most %d bytes", maxSearchBytes)
	case qualifiers == "":
		return "", errors.New("a search must name one of the agent's repositories, as repo:OWNER/NAME")
	case wider != "":
		return "", fmt.Errorf("a search may not hold %q, which could reach other repositories", wider)
	}
	return qualifiers + rest, nil
}
