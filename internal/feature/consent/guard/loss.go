package guard

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/secret"
)

const (
	maxLosses = 500
	// A question names up to maxNamed files or folders, each in up to maxNameLength characters.
	maxNamed      = 6
	maxNameLength = 70
)

// A loss is a step of a command that removes or replaces something, which may or may not have another copy.
type loss struct {
	// act names the step, in Markdown.
	act string
	// key, if set, covers the step whatever it destroys. Otherwise an approval covers only what was named.
	key string
	// unsure is set if what the step applies to is known only when it runs.
	unsure bool
	// once is set if the names will stand for something else next time.
	once    bool
	unsaved func(*snapshot.Survey) []string
}

func (c *checker) mayLose(l loss) {
	if c.losses = append(c.losses, l); len(c.losses) > maxLosses {
		c.refuse("This removes or replaces more than %d paths. Use a pattern, or split it into smaller commands.", maxLosses)
	}
}

// askAboutLosses asks about each step that would destroy the only copy of something.
func (c *checker) askAboutLosses() {
	if c.survey == nil || len(c.losses) == 0 || c.Refusal != "" {
		return
	}
	var losses []loss
	var names [][]string
	err := c.survey(func(v *snapshot.Survey) {
		for _, l := range c.losses {
			found := l.unsaved(v)
			// The operands of one program make one line.
			switch last := len(losses) - 1; {
			case len(found) == 0:
			case last >= 0 && losses[last].key == l.key && losses[last].act == l.act:
				names[last], losses[last].unsure = append(names[last], found...), losses[last].unsure || l.unsure
			default:
				losses, names = append(losses, l), append(names, found)
			}
		}
	})
	for i, l := range losses {
		c.need(l.need(names[i]))
	}
	if err != nil {
		c.askExactly("what it would destroy could not be checked")
	}
}

func (l loss) need(names []string) Need {
	slices.Sort(names)
	names = slices.Compact(names)
	listed, verb := listNames(names), "would"
	if l.unsure {
		verb = "may"
	}
	need := Need{Key: l.key, Once: l.once, Description: fmt.Sprintf("%s, which %s destroy what Undo cannot bring back: %s", l.act, verb, listed)}
	if need.Key == "" {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", names))
		need.Key = fmt.Sprintf("%s%x:%s", destroyKey, sum[:16], listed)
	}
	return need
}

// listNames names sorted files, or their folders if they are too many.
func listNames(names []string) string {
	type group struct {
		name  string
		files []string
	}
	var groups []group
	for _, depth := range []int{maxPath, 4, 3, 2} {
		groups = nil
		for _, name := range names {
			steps := strings.SplitAfter(name, "/")
			start := strings.Join(steps[:min(depth, len(steps))], "")
			if len(groups) == 0 || groups[len(groups)-1].name != start {
				groups = append(groups, group{name: start})
			}
			groups[len(groups)-1].files = append(groups[len(groups)-1].files, name)
		}
		if len(groups) <= maxNamed {
			break
		}
	}
	var listed []string
	left := len(names)
	for _, g := range groups[:min(maxNamed, len(groups))] {
		if left -= len(g.files); len(g.files) == 1 {
			listed = append(listed, code(g.files[0]))
		} else {
			listed = append(listed, notice.Counted(len(g.files), "file")+" in "+code(g.name))
		}
	}
	if left > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(listed, ", "), left)
	}
	return strings.Join(listed, ", ")
}

func code(name string) string {
	return notice.Code(notice.Shorten(showPlaceholders(strings.ToValidUTF8(name, "?")), maxNameLength))
}

// A target is the paths of the workspace that a word may stand for.
type target struct {
	// steps are patterns, one for each part of the path.
	steps []string
	// below is set if an unknown path follows them, and is the pattern of its last part.
	below string
}

// target reads a word as a path. It follows a link at the end only if through is set.
func (s *shell) target(word string, through bool) (t target, inWorkspace bool) {
	name := resolve(s.dir, word)
	if startsWithPlaceholder(word) {
		name = s.dir + "/" + name
	}
	if startsWithPlaceholder(name) {
		name = workspace + "/" + name
	}
	if s.link != nil && under(workspace, name) && !hasPlaceholder(name) {
		if through || strings.HasSuffix(word, "/") {
			name = s.followLinks(name)
		} else {
			name = path.Join(s.followLinks(path.Dir(name)), path.Base(name))
		}
	}
	if word == "" || !under(workspace, name) {
		return t, false
	}
	t.steps = strings.FieldsFunc(strings.TrimPrefix(name, workspace), func(r rune) bool { return r == '/' })
	if i := slices.IndexFunc(t.steps, hasPlaceholder); i >= 0 {
		t.steps, t.below = t.steps[:i], t.steps[len(t.steps)-1]
		if inList(". ..", t.below) {
			t.below = unknown
		}
	}
	return t, true
}

// path is the part of the target that is known, relative to the workspace.
func (t target) path() string { return path.Clean(path.Join(t.steps...)) }

// isOneName is false of a pattern.
func (t target) isOneName() bool { return t.below == "" && !strings.ContainsAny(t.path(), "*?") }

// depthOf says how far a file lies below the steps, if it is on their way. Its folder must be.
func (t target) depthOf(f snapshot.File) (depth int, onTheWay bool) {
	at := strings.Count(f.Path, "/")
	if at < len(t.steps) {
		return at + 1 - len(t.steps), t.steps[at] == f.Name() || globMatches(t.steps[at], f.Name())
	}
	return at + 1 - len(t.steps), !strings.HasPrefix(f.Path, ".disclaw") || len(t.steps) > 0
}

// A selection says whether a command is given a file, and whether it may be given any below it.
type selection func(snapshot.File) (given, below bool)

var placeholdersToStars = strings.NewReplacer(unknown, "*", downloaded, "*")

func (t target) selects(f snapshot.File) (given, below bool) {
	switch depth, onTheWay := t.depthOf(f); {
	case !onTheWay:
		return false, false
	case depth <= 0:
		return depth == 0 && t.below == "", depth < 0 || t.below != ""
	default:
		given, _ = path.Match(placeholdersToStars.Replace(t.below), f.Name())
		return given, t.below != "" && f.Name() != ".git"
	}
}

func (selects selection) query(recursive bool) snapshot.Query {
	return snapshot.Query{Choose: func(f snapshot.File) snapshot.Choice {
		switch given, below := selects(f); {
		case given && (recursive || !f.IsDir()):
			return snapshot.Take
		case below:
			return snapshot.Enter
		}
		return snapshot.Skip
	}}
}

// pathsOf leaves out the files for which spare holds. It may be nil.
func pathsOf(files []snapshot.Unsaved, spare func(snapshot.Unsaved) bool) (names []string) {
	for _, f := range files {
		if spare == nil || !spare(f) {
			names = append(names, f.Path)
		}
	}
	return names
}

// isDraft is true of a file that the agent may remove by name or replace, as it may edit it.
func isDraft(f snapshot.Unsaved) bool { return f.New && !secret.IsFile(f.Path) }
