package simgithub

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// An object's values are scalars, objects, lists of objects, resolvers or a queryError.
type object map[string]any

type resolver = func(args object) any

func (o object) text(name string) string { text, _ := o[name].(string); return text }

func (o object) number(name string) int { n, _ := strconv.Atoi(fmt.Sprint(o[name])); return n }

// A queryError is one of GraphQL's errors. One with a Type leaves the rest of the data standing.
type queryError struct {
	Type    string   `json:"type,omitempty"`
	Path    []string `json:"path,omitempty"`
	Message string   `json:"message"`
}

func unresolved(format string, values ...any) queryError {
	return queryError{Type: "NOT_FOUND", Message: "Could not resolve to " + fmt.Sprintf(format, values...)}
}

type execution struct {
	s         *Server
	document  *ast.QueryDocument
	variables map[string]any
	problems  []queryError
}

func (s *Server) handleGraphQL() {
	type result struct {
		Data   any          `json:"data,omitempty"`
		Errors []queryError `json:"errors,omitempty"`
	}
	s.handle("POST /graphql", withInput(func(c call, asked struct {
		Query     string
		Variables map[string]any
	}) answer {
		document, err := parser.ParseQuery(&ast.Source{Input: asked.Query})
		if err != nil {
			return ok(result{Errors: []queryError{{Message: err.Error()}}})
		}
		operation, root := document.Operations[0], s.query(c.user)
		if operation.Operation == ast.Mutation {
			root = s.mutation(c.user)
		}
		e := execution{s: s, document: document, variables: map[string]any{}}
		for _, declared := range operation.VariableDefinitions {
			value, given := asked.Variables[declared.Variable]
			if !given {
				value, _ = declared.DefaultValue.Value(nil)
			}
			if strings.Count(asked.Query, "$"+declared.Variable) < 2 {
				return ok(result{Errors: []queryError{{Message: "Variable $" + declared.Variable + " is declared by " + operation.Name + " but not used"}}})
			} else if value == nil && declared.Type.NonNull {
				return ok(result{Errors: []queryError{{Message: "Variable $" + declared.Variable + " of type " + declared.Type.String() + " was provided invalid value"}}})
			}
			e.variables[declared.Variable] = value
		}
		data := e.complete(root, operation.SelectionSet, nil)
		return ok(result{data, e.problems})
	}))
}

func (e *execution) complete(value any, set ast.SelectionSet, path []string) any {
	switch value := value.(type) {
	case queryError:
		value.Path = slices.Clone(path)
		e.problems = append(e.problems, value)
		return nil
	case []object:
		list := []any{}
		for _, item := range value {
			list = append(list, e.complete(item, set, path))
		}
		return list
	case object:
		if value == nil {
			return nil
		}
		result, fields := object{}, map[string]*ast.Field{}
		e.collect(value.text("__typename"), set, fields)
		for alias, field := range fields {
			result[alias] = e.complete(e.resolve(value, field), field.SelectionSet, append(path, alias))
		}
		return result
	default:
		return value
	}
}

// collect merges the fields that apply to a type, by their aliases.
func (e *execution) collect(kind string, set ast.SelectionSet, fields map[string]*ast.Field) {
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.Field:
			if skip := s.Directives.ForName("skip"); skip != nil && skip.Arguments.ForName("if").Value.Raw == "true" {
				continue
			}
			merged := *s
			if earlier := fields[s.Alias]; earlier != nil {
				merged.SelectionSet = slices.Concat(earlier.SelectionSet, s.SelectionSet)
			}
			fields[s.Alias] = &merged
		case *ast.InlineFragment:
			if cmp.Or(s.TypeCondition, kind) == kind {
				e.collect(kind, s.SelectionSet, fields)
			}
		case *ast.FragmentSpread:
			if fragment := e.document.Fragments.ForName(s.Name); fragment.TypeCondition == kind {
				e.collect(kind, fragment.SelectionSet, fields)
			}
		}
	}
}

func (e *execution) resolve(parent object, field *ast.Field) any {
	value, known := parent[field.Name]
	if !known {
		message := fmt.Sprintf("Field '%s' doesn't exist on type '%s'", field.Name, parent.text("__typename"))
		e.s.t.Error("simgithub: ", message)
		return queryError{Message: message}
	}
	resolve, isResolver := value.(resolver)
	if !isResolver {
		return value
	}
	args := object{}
	for _, argument := range field.Arguments {
		args[argument.Name], _ = argument.Value.Value(e.variables)
	}
	return resolve(args)
}

// connection pages a list.
func connection(all []object) resolver {
	return func(args object) any {
		cursor, _ := base64.StdEncoding.DecodeString(args.text("after"))
		start, _ := strconv.Atoi(string(cursor))
		size := cmp.Or(args.number("first"), args.number("last"))
		if size > 100 {
			return queryError{Type: "EXCESSIVE_PAGINATION", Message: fmt.Sprintf("Requesting %d records on the connection exceeds the `first` limit of 100 records.", size)}
		}
		if args["last"] != nil {
			start = max(start, len(all)-size)
		}
		end := min(start+size, len(all))
		page, edges := all[min(start, end):end], []object{}
		for _, node := range page {
			edges = append(edges, object{"node": node})
		}
		result := object{
			"totalCount": len(all), "issueCount": len(all), "nodes": page, "edges": edges,
			"pageInfo": object{"hasNextPage": end < len(all), "endCursor": base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(end)))},
		}
		if size == 0 {
			unbounded := queryError{Type: "MISSING_PAGINATION_BOUNDARIES", Message: "You must provide a `first` or `last` value to properly paginate the connection."}
			result["nodes"], result["edges"] = unbounded, unbounded
		}
		return result
	}
}

func each[T any](items []T, convert func(T) object) (converted []object) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
