package guard

import (
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
)

// These are, or start, the Keys of needs. They are stored, and so never change.
const (
	destroyKey = "destroy:"
	exactKey   = "exact:"
	removeKey  = "rm-rf:"
	publishKey = "publish:"
	pruneKey   = "git-prune"
)

// IsExact reports whether the Key is a hash that covers one command, of which Describe can say no more.
func (n Need) IsExact() bool { return strings.HasPrefix(n.Key, exactKey) }

// Describe says in Markdown what one of the guard's Keys covers. It returns "" for any other.
func Describe(key string) string {
	switch kind, rest, _ := strings.Cut(key, ":"); {
	case key == pushKey:
		return "`git push` to any remote, unless the command forces or deletes"
	case key == pruneKey:
		return "emptying git's reflog or pruning its dropped commits, which Undo then cannot bring back"
	case kind == "run":
		return "running " + notice.Code(rest) + " with any arguments"
	case kind == "read":
		return "reading " + notice.Code(relative(rest))
	case kind == "mcp":
		return "using the tool " + notice.Code(rest) + " with any input"
	case kind+":" == exactKey:
		return "one exact command"
	case kind+":" == WriteKey:
		return "any change to " + notice.Code(rest)
	case kind+":" == removeKey:
		return "`rm -r` of " + notice.Code(relative(rest))
	case kind+":" == publishKey:
		return notice.Code(rest) + ", which changes what others see outside the box"
	case kind+":" == destroyKey:
		_, names, _ := strings.Cut(rest, ":")
		return "destroying " + names
	}
	return ""
}
