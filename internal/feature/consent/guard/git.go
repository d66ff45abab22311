package guard

import (
	"slices"
	"strings"
)

// The Keys of the needs for `git push`.
const pushKey, forcedPushKey = "git-push", "git-force-push"

// IsPush reports whether the need is for `git push`.
func (n Need) IsPush() bool { return n.Key == pushKey || n.Key == forcedPushKey }

func (s *shell) git(args []string) {
	global := gitGlobal.parse(args)
	s.optionPaths(gitGlobal, global)
	if len(global.operands) == 0 {
		return
	}
	verb, p := global.operands[0], programs["git"]
	a := p.parse(global.operands[1:])
	aliased := slices.ContainsFunc(global.options, func(o option) bool { return strings.HasPrefix(o.value, "alias."+verb+"=") })
	switch {
	case verb == "push", verb == "send-pack", verb == "subtree" && slices.Contains(a.operands, "push"):
		s.push(global, a)
	case hasPlaceholder(verb), aliased:
		s.askExactly("what git will do is known only when it runs")
	}
	own := gitOptions(verb).parse(global.operands[1:])
	if gitChanges(verb, own) {
		s.keepGitToTree(global)
	}
	s.gitDestroys(verb, own)
	p.operands = gitOperands[verb]
	if a.has("--cached --staged") && p.operands == write {
		p.operands = look // only the index changes
	}
	s.paths(p, a)
}

// push asks every time about a push whose command line could make it drop commits.
func (s *shell) push(global, a arguments) {
	configured := slices.ContainsFunc(global.options, func(o option) bool { return strings.HasPrefix(strings.ToLower(o.value), "remote.") })
	switch {
	case slices.ContainsFunc(a.options, forces) || slices.ContainsFunc(a.operands, isForcingRefspec):
		s.need(Need{Key: forcedPushKey, Description: "⚠️ a `git push` that is **forced** or **deletes**, and so can erase commits", Once: true})
	case configured || slices.ContainsFunc(a.operands, hasPlaceholder):
		s.need(Need{Key: forcedPushKey, Description: "⚠️ a `git push` that **may be forced** or delete, which is known only when it runs", Once: true})
	default:
		s.ask(pushKey, Describe(pushKey))
	}
}

func forces(o option) bool {
	// A long option may be abbreviated.
	return inList("-f -d", o.name) || len(o.name) > 2 && slices.ContainsFunc(
		[]string{"--force-with-lease", "--delete", "--mirror", "--prune", "--stdin"}, func(full string) bool { return strings.HasPrefix(full, o.name) })
}

// isForcingRefspec leaves out the colon alone, which stands for all matching branches.
func isForcingRefspec(word string) bool {
	return strings.HasPrefix(word, "+") || strings.HasPrefix(word, ":") && word != ":"
}
