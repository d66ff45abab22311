package guard

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
)

// maxFindWords bounds an expression that is worked out for each file. A longer one may select any.
const maxFindWords = 200

var (
	findActions = set("-delete -exec -execdir -ok -okdir -print -print0 -printf -ls")
	// findFlags are the tests and actions that take no value.
	findFlags = set("-delete -print -print0 -ls -prune -empty -depth -xdev -mount -readable -writable -executable -true -false -follow -quit -daystart")
	// filters pass on some of the lines that they are given.
	filters = set("grep egrep sort head tail uniq tee xargs read")
)

func (s *shell) find(args []string) {
	for len(args) > 0 && inList("-H -L -P", args[0]) {
		args = args[1:]
	}
	end := 0
	for end < len(args) && !strings.HasPrefix(args[end], "-") && !inList("( !", args[end]) {
		end++
	}
	starts, expression := args[:end], args[end:]
	removes := slices.Contains(expression, "-delete")
	for _, start := range starts {
		if s.checkPath(s.dir, start, look); removes {
			s.checkPath(s.dir, start, write)
		}
	}
	if len(starts) == 0 {
		starts = []string{"."}
	}
	selects, outer := s.findSelection(starts, expression), s.found
	if removes {
		s.removeSelected("`find -delete`", selects, false)
	}
	s.found = selects
	for i := 0; i < len(expression); i++ {
		if inList("-exec -execdir -ok -okdir", expression[i]) {
			start := i + 1
			i = endOfExec(expression, start)
			s.runProgram(replaceInAll(expression[start:i], "{}", unknown), false)
		}
	}
	s.found, s.listed = outer, selects
}

func endOfExec(words []string, i int) int {
	for i < len(words) && words[i] != ";" && words[i] != "+" {
		i++
	}
	return i
}

// findSelection selects the files that find may act on or print.
func (s *shell) findSelection(starts, expression []string) selection {
	targets := map[string]target{}
	for _, start := range starts {
		if t, inWorkspace := s.target(start, false); inWorkspace {
			targets[start] = t
		}
	}
	if len(expression) > maxFindWords {
		expression = nil
	}
	acts := slices.ContainsFunc(expression, func(word string) bool { return findActions[word] })
	limit := func(option string, otherwise int) int {
		if at := slices.Index(expression, option); at >= 0 && at+1 < len(expression) && len(expression[at+1]) == 1 && !hasPlaceholder(expression[at+1]) {
			return int(expression[at+1][0] - '0')
		}
		return otherwise
	}
	least, most := limit("-mindepth", 0), limit("-maxdepth", maxPath)
	return func(f snapshot.File) (given, below bool) {
		for start, t := range targets {
			steps := strings.Split(f.Path, "/")
			depth, onTheWay := t.depthOf(f)
			for i := range min(len(t.steps), len(steps)) { // Another start may have led here.
				onTheWay = onTheWay && (t.steps[i] == steps[i] || globMatches(t.steps[i], steps[i]))
			}
			switch {
			case !onTheWay, depth > most && t.below == "":
			case depth < least:
				below = true
			default:
				e := findTest{words: expression, file: f, shown: strings.Join(append([]string{strings.TrimSuffix(start, "/")}, steps[len(t.steps):]...), "/")}
				result := e.or(surely)
				given, below = given || e.acted || !acts && result != never, below || !e.pruned
			}
		}
		return given, below
	}
}

// A chance is the value of a test that may depend on what the guard does not know.
type chance int

const (
	never chance = iota
	perhaps
	surely
)

func chanceOf(holds bool) chance {
	if holds {
		return surely
	}
	return never
}

// A findTest works out find's expression for one file. Its methods are told whether find gets that far.
type findTest struct {
	words []string
	file  snapshot.File
	// shown is the path as find would print it.
	shown         string
	acted, pruned bool
}

func (e *findTest) next() (word string) {
	if len(e.words) > 0 {
		word, e.words = e.words[0], e.words[1:]
	}
	return word
}

func (e *findTest) or(reached chance) chance {
	result := e.and(reached)
	for len(e.words) > 0 && inList("-o -or", e.words[0]) {
		e.next()
		result = max(result, e.and(min(reached, surely-result)))
	}
	return result
}

func (e *findTest) and(reached chance) chance {
	result := surely
	for len(e.words) > 0 && !inList("-o -or )", e.words[0]) {
		result = min(result, e.test(min(reached, result)))
	}
	return result
}

func (e *findTest) test(reached chance) chance {
	word, value := e.next(), ""
	switch {
	case inList("! -not", word):
		return surely - e.test(reached)
	case inList("-a -and", word):
		return surely
	case word == "(":
		defer e.next()
		return e.or(reached)
	case inList("-exec -execdir -ok -okdir", word):
		e.words = e.words[endOfExec(e.words, 0):]
		e.next()
	case !findFlags[word]:
		value = e.next()
	}
	e.acted = e.acted || findActions[word] && reached != never
	switch {
	case hasPlaceholder(value):
	case word == "-prune":
		e.pruned = e.pruned || reached == surely
		return surely
	case word == "-name":
		return wildcard(value, e.file.Name())
	case word == "-iname":
		return wildcard(strings.ToLower(value), strings.ToLower(e.file.Name()))
	case inList("-path -wholename", word) && !strings.ContainsAny(e.shown, "*?"+placeholders):
		return wildcard(value, e.shown)
	case word == "-type" && inList("f d l", value):
		return chanceOf(e.file.Mode().Type() == map[string]fs.FileMode{"d": fs.ModeDir, "l": fs.ModeSymlink}[value])
	case word == "-empty": // An empty file or folder is no loss.
		return never
	case inList("-mindepth -maxdepth -depth -xdev", word):
		return surely
	}
	return perhaps
}

// wildcard matches as find and git do, where * also matches a slash.
func wildcard(pattern, name string) chance {
	plain := strings.NewReplacer("/", "\x02", "[!", "[^")
	matched, err := path.Match(plain.Replace(pattern), strings.ReplaceAll(name, "/", "\x02"))
	if err != nil || strings.Contains(pattern, "[:") {
		return perhaps
	}
	return chanceOf(matched)
}
