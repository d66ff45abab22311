// Package guard checks an agent's tool calls before they run. The container is the security
// boundary; the guard adds early, readable refusals and questions. It judges a call's text, and
// runs nothing, so it cannot see what a script does.
package guard

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const (
	maxInput = 8 << 20
	// maxCommand leaves room for what the CLI adds, within the 128 KB that Linux allows one argument.
	maxCommand = 120 << 10
	maxPath    = 4096
	maxNeeds   = 20
)

// A Call is one use of a tool.
type Call struct {
	Tool  string
	Input json.RawMessage
	// Dir is the shell's working directory in the container; empty means the workspace.
	Dir string
	// Link, if set, returns the target of a name relative to the workspace, or "" if that is no link.
	Link  func(name string) string
	Setup Setup
	// Task is the one whose tree the call works in. It is zero for the agent's own.
	Task store.Task
	// Survey, if set, tells what has no other copy. Without it, nothing is asked about what a command destroys.
	Survey func(use func(*snapshot.Survey)) error
	// Missing, if set, returns those of some programs that are not installed.
	Missing func(names []string) []string
}

// A Decision with neither a Refusal nor Needs lets the call run.
type Decision struct {
	// Refusal tells the model why the call is refused and what to do instead.
	Refusal string
	// Needs are what an admin must agree to first. A refused call has none.
	Needs []Need
	// Advice is for the model to read with the result of a call that runs.
	Advice string
	// Subject is the whole command, the path, or the tool and its input.
	Subject string
	// Writes are the paths in the workspace that the call is seen to change, and Programs those that it is seen to run.
	Writes, Programs []string
}

// A Need is one thing that an admin must agree to.
type Need struct {
	// Key is stable, and is stored when an admin says "always".
	Key string
	// Description tells people exactly what Key covers.
	Description string
	// Once is set if an admin must agree every time: no stored Key counts, and none is stored.
	Once bool
}

// Check decides whether a call may run.
func Check(profile *profiles.Profile, call Call) Decision {
	c := &checker{profile: profile, start: resolve(workspace, call.Dir), link: call.Link, setup: call.Setup, task: call.Task, survey: call.Survey}
	if len(call.Input) > maxInput {
		c.Subject = call.Tool
		c.refuse("The input is over %d MB. Do the work in smaller steps.", maxInput>>20)
	} else {
		c.tool(call)
		c.adviseOnMissing(call.Missing)
		c.askAboutLosses()
	}
	if c.Refusal != "" {
		c.Needs = nil
	}
	return c.Decision
}

// A checker builds the Decision for one call.
type checker struct {
	Decision
	profile *profiles.Profile
	setup   Setup
	task    store.Task
	start   string // the directory in which the call begins
	exact   string // the Key that covers only this exact call; computed on first use
	link    func(name string) string
	survey  func(use func(*snapshot.Survey)) error
	// inferred is set once paths depend on a cd or a variable, whose real value may differ when the command runs.
	inferred bool
	// enteredHome is set by a cd to ~ or below it.
	enteredHome bool
	losses      []loss
	// lookups end once the command may have installed a program or changed its PATH, which sets pathChanged.
	lookups     []lookup
	pathChanged bool
}

// refuse keeps the first reason.
func (c *checker) refuse(format string, args ...any) {
	if c.Refusal == "" {
		c.Refusal = showPlaceholders(fmt.Sprintf(format, args...))
	}
}

func (c *checker) ask(key, covers string) {
	c.need(Need{Key: key, Description: showPlaceholders(covers)})
}

func (c *checker) need(need Need) {
	if slices.ContainsFunc(c.Needs, func(n Need) bool { return n.Key == need.Key }) {
		return
	}
	if len(c.Needs) == maxNeeds {
		c.refuse("This needs consent for more than %d things. Split it into smaller commands.", maxNeeds)
		return
	}
	c.Needs = append(c.Needs, need)
}

// askExactly asks about this exact command, for when no wider approval would be safe.
func (c *checker) askExactly(why string) {
	c.ask(c.exactKey(), fmt.Sprintf("this exact command in `%s` (%s)", c.start, why))
}

func (c *checker) exactKey() string {
	if c.exact == "" {
		c.exact = fmt.Sprintf("%s%x", exactKey, sha256.Sum256([]byte(c.start+"\x00"+c.Subject)))
	}
	return c.exact
}

// askAbout asks about an action on one path. The approval names that path only if the path is certain.
func (c *checker) askAbout(kind, act, name string) {
	covers := act + " `" + relative(name) + "`"
	if c.inferred || hasPlaceholder(name) {
		c.askExactly(covers)
		return
	}
	c.ask(kind+":"+name, covers)
}
