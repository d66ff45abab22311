package guard

import (
	"path"
	"slices"
	"strings"
)

// publishers lists, by program, the subcommands that change what a registry or a git host offers. Consent to
// such a host is given for fetching, and the gateway cannot tell the two apart.
var publishers = map[string]string{
	"npm": "publish unpublish deprecate", "pnpm": "publish unpublish", "yarn": "publish", "bun": "publish", "deno": "publish", "lerna": "publish",
	"twine": "upload", "uv": "publish", "poetry": "publish", "pdm": "publish", "hatch": "publish", "flit": "publish",
	"cargo": "publish yank", "gem": "push yank", "mvn": "deploy", "mvnw": "deploy", "gradle": "publish", "gradlew": "publish",
}

func (s *shell) publishes(name string, a arguments) {
	words := a.operands
	if module, _ := a.value("-m"); strings.HasPrefix(name, "python") {
		name = module
	} else if inList("npx pnpx uvx", name) && len(words) > 0 {
		name, words = path.Base(words[0]), words[1:]
	}
	at := slices.IndexFunc(words, func(word string) bool { return word != "" && inList(publishers[name], word) })
	if at >= 0 && !a.has("--dry-run --help") && !inList("install i add help view search test", words[0]) {
		s.askToPublish(name + " " + words[at])
	}
}

func (s *shell) askToPublish(command string) {
	key := publishKey + showPlaceholders(command)
	s.ask(key, Describe(key))
}
