package ghapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
)

// maxIDs is the most that GitHub looks up at once.
const maxIDs = 100

var nodeID = regexp.MustCompile(`^[\w=+/-]+$`)

const nodesQuery = `query DisClawNodes($ids: [ID!]!) { nodes(ids: $ids) { __typename
	...on Repository { nameWithOwner }
	...on User { login }
	...on Label { name repository { nameWithOwner } }
	...on Milestone { title repository { nameWithOwner } }
	...on Issue { number title repository { nameWithOwner } }
	...on PullRequest { ...pull repository { nameWithOwner } }
	...on IssueComment { issue { number title } pullRequest { ...pull } repository { nameWithOwner } }
} }
fragment pull on PullRequest { number title baseRefName headRefName headRefOid isCrossRepository headRepositoryOwner { login } }`

// A node is what GitHub says that an id stands for.
type node struct {
	Type                string `json:"__typename"`
	NameWithOwner       string
	Login, Name, Title  string
	Number              int64
	BaseRefName         string
	HeadRefName         string
	HeadRefOid          string
	IsCrossRepository   bool
	HeadRepositoryOwner struct{ Login string }
	Repository          struct{ NameWithOwner string }
	Issue, PullRequest  *node
}

func (n node) repository() string {
	return strings.ToLower(cmp.Or(n.NameWithOwner, n.Repository.NameWithOwner))
}

var anyCase = json.MatchCaseInsensitiveNames(true)

// Failure returns GitHub's first error in the answer to a GraphQL request, or "".
func Failure(body []byte) string {
	var said struct{ Errors []struct{ Message string } } // The box's aliases shape the rest.
	if json.Unmarshal(body, &said, anyCase) != nil || len(said.Errors) == 0 {
		return ""
	}
	return said.Errors[0].Message
}

// Opened returns the number of the pull request that an answer tells of opening, or 0.
func Opened(body []byte) (number int64) {
	var said struct {
		Data map[string]struct {
			Opened struct {
				Number int64 `json:"number"`
			} `json:"disclawOpened"`
		} `json:"data"`
	}
	// Names must match exactly, since the box chooses the aliases beside these.
	if json.Unmarshal(body, &said) == nil {
		for _, payload := range said.Data {
			number = payload.Opened.Number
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
	var said struct{ Data struct{ Nodes []node } }
	if err == nil {
		err = json.Unmarshal(body, &said, anyCase)
	}
	if err == nil && len(said.Data.Nodes) != len(j.ids) {
		err = errors.New(cmp.Or(Failure(body), "its answer was incomplete"))
	}
	if err != nil {
		return nil, fmt.Errorf("GitHub did not say what the request's ids stand for: %.300w", err)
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
