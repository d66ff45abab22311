package guard

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// ghLocal are the commands of gh that change nothing at GitHub, and ghReads such subcommands of the others.
	ghLocal = "alias auth browse completion config extension help search status version co"
	ghReads = "list ls view status diff checks check checkout clone download watch get verify set-default logs field-list item-list"

	ghFields = "-f -F --field --raw-field"
)

var (
	ghProgram = program{options: map[pathUse]string{
		text: "-R --repo -X --method --input -H --header --hostname -q --jq -t --template -p --preview --cache -b --body --title " + ghFields,
	}}
	routedGh = regexp.MustCompile(`^` + publishKey + `gh (pr|issue|run|workflow|api) `)
)

// IsGitHubWrite reports whether the need is for a command of gh that the gateway judges, if the agent has GitHub's API.
func (n Need) IsGitHubWrite() bool { return routedGh.MatchString(n.Key) }

// gh asks about every command that is not known to only read.
func (s *shell) gh(args []string) {
	a := ghProgram.parse(args)
	words := a.operands
	switch {
	case len(words) < 2, a.has("--help"), inList(ghLocal, words[0]):
	case words[0] == "api":
		if method := ghMethod(a); !inList("GET HEAD", method) {
			s.askToPublish("gh api -X " + method)
		}
	case inList("deploy-key autolink", words[1]) && len(words) > 2 && inList(ghReads, words[2]):
	case !inList(ghReads, words[1]) || words[0] == "label" && words[1] == "clone":
		s.askToPublish("gh " + words[0] + " " + words[1])
	}
}

// ghMethod returns the method of a call of `gh api`. A GraphQL query that is written out counts as GET.
func ghMethod(a arguments) string {
	for _, o := range slices.Backward(a.options) {
		if inList("-X --method", o.name) {
			return strings.ToUpper(showPlaceholders(strings.TrimPrefix(o.value, "=")))
		}
	}
	mayMutate := func(o option) bool {
		name, query, _ := strings.Cut(o.value, "=")
		return inList(ghFields, o.name) && (hasPlaceholder(name) ||
			name == "query" && (strings.Contains(query, "mutation") || strings.HasPrefix(query, "@") || hasPlaceholder(query)))
	}
	if a.has("--input") || a.has(ghFields) && (a.operands[1] != "graphql" || slices.ContainsFunc(a.options, mayMutate)) {
		return "POST"
	}
	return "GET"
}
