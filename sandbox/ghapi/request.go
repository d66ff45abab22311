package ghapi

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// MaxRequestBytes bounds a request's body. GitHub takes a text of 65,536 characters.
const MaxRequestBytes = 512 << 10

// GraphQLPath is the path of a GraphQL request.
const GraphQLPath = "/graphql"

// A Scope is what one token may be used for.
type Scope struct {
	// Allows is given owner/name in lower case.
	Allows func(repository string) bool
	// Query sends a GraphQL request of this package's own, and returns the answer.
	Query func(ctx context.Context, body []byte) ([]byte, error)
}

// A Request has been judged. It is built anew from what was understood, so GitHub cannot read it another way.
type Request struct {
	Method, Path, RawQuery string
	Body                   []byte
	// Name says what is asked, for the audit log.
	Name string
	// Repositories are those that it is about.
	Repositories []string
	// Write is nil for a read.
	Write *Write
	// Download is set if the answer is a redirect to a file in GitHub's storage.
	Download bool
}

// A NotGivenError refuses what lies outside a Scope.
type NotGivenError struct{ What string }

func (e NotGivenError) Error() string {
	return fmt.Sprintf("this agent has not been given %.200s", e.What)
}

var repositoryName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

// admit notes that the request is about a repository, if the scope allows it.
func (r *Request) admit(scope Scope, repository string) error {
	name := strings.ToLower(repository)
	if len(repository) > 200 || !repositoryName.MatchString(repository) || !scope.Allows(name) {
		return NotGivenError{"the repository " + repository}
	}
	if !slices.Contains(r.Repositories, name) {
		r.Repositories = append(r.Repositories, name)
	}
	return nil
}

func notListed(what string) error {
	return fmt.Errorf("%.200s is not among what `gh pr`, `gh issue` and `gh run` may do here. Branches and files change only by git push", what)
}
