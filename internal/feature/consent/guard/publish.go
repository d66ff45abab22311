package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// publishers lists, by program, the subcommands that change what a registry or a git host offers. Consent to
// such a host is given for fetching, and the gateway cannot tell the two apart.
var publishers = map[string]string{
	"npm": "publish unpublish deprecate", "pnpm": "publish unpublish", "yarn": "publish", "bun": "publish", "deno": "publish", "lerna": "publish",
	"twine": "upload", "uv": "publish", "poetry": "publish", "pdm": "publish", "hatch": "publish", "flit": "publish",
	"cargo": "publish yank", "gem": "push yank", "mvn": "deploy", "mvnw": "deploy", "gradle": "publish", "gradlew": "publish",
	"gh": "create edit delete merge close comment review upload",
}

// routedGh allows for the value of -R before the command.
var routedGh = regexp.MustCompile(`^` + publishKey + `gh (\S+/\S+ )?(pr|issue|run) `)

// IsGitHubWrite reports whether the need is for `gh pr`, `gh issue` or `gh run`.
func (n Need) IsGitHubWrite() bool { return routedGh.MatchString(n.Key) }

func (s *shell) publishes(name string, a arguments) {
	words := a.operands
	if module, _ := a.value("-m"); strings.HasPrefix(name, "python") {
		name = module
	} else if inList("npx pnpx uvx", name) && len(words) > 0 {
		name, words = path.Base(words[0]), words[1:]
	}
	at := slices.IndexFunc(words, func(word string) bool { return word != "" && inList(publishers[name], word) })
	if at >= 0 && !a.has("--dry-run --help") && !inList("install i add help view search test", words[0]) {
		verb := words[at]
		if name == "gh" { // whose first word says what is changed
			verb = strings.Join(words[:at+1], " ")
		}
		key := publishKey + name + " " + showPlaceholders(verb)
		s.ask(key, Describe(key))
	}
}
