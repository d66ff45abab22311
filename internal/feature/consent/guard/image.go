package guard

import (
	"fmt"
	"slices"
	"strings"
)

var (
	// imageFolders are the top folders that hold only the image's files and the kernel's figures.
	imageFolders = set("bin etc lib lib64 opt sbin sys usr var")
	// The rest of /proc shows processes, whose variables, arguments and memory may hold an operator's secrets.
	machineFacts = set("cpuinfo meminfo loadavg uptime version stat vmstat swaps mounts filesystems diskstats pressure sys net")
	processFacts = set("status stat statm limits cgroup mounts mountinfo comm io")

	// otherBuiltins are the shell's own commands that a profile has to list.
	otherBuiltins = set("builtin caller command compgen complete declare enable exec export help history let local readonly time times typeset")
)

// isImageFile reports whether a word that resolves to name, outside the workspace, may be read freely.
func isImageFile(word, name string, how pathUse) bool {
	// After a link such as /var/run, ".." leads elsewhere than it seems to.
	if how > read || slices.Contains(strings.Split(strings.TrimLeft(word, "./"), "/"), "..") {
		return false
	}
	steps := strings.Split(name+"//", "/")[1:]
	switch top := steps[0]; {
	case name == "/" || name == "/proc":
		return how == look
	case top == "proc":
		return machineFacts[steps[1]] || !strings.Contains(name, "/task/") && processFacts[steps[2]] && steps[3] == ""
	case strings.TrimPrefix(name, "/var") == "/run/postgresql": // where the database's socket is
		return how == maybe || how == look
	default:
		return imageFolders[top] && !under("/var/run", name)
	}
}

// A lookup is a program that the shell will search the box's PATH for.
type lookup struct {
	name string
	// asks is set if running it needs consent, or may.
	asks bool
}

// mayInstall reports whether a command can add to the programs that later ones find.
func mayInstall(name string, args []string) bool {
	return inList("source . eval ln cp mv install alias", name) ||
		!inList("apt apt-get sudo", name) && slices.ContainsFunc(args, func(arg string) bool { return inList("install i add enable link", arg) })
}

const installAdvice = "There is no root here, so `sudo` and `apt-get install` cannot work. Install what you need into the workspace " +
	"with npm, pip or go, or call `request_packages` with the names of the Debian packages."

// adviseOnMissing tells the model what to do about programs that are not installed. Nobody is asked about those.
func (c *checker) adviseOnMissing(findMissing func(names []string) []string) {
	if findMissing == nil || len(c.lookups) == 0 || c.Refusal != "" {
		return
	}
	var names []string
	for _, l := range c.lookups {
		if !slices.Contains(names, l.name) {
			names = append(names, l.name)
		}
	}
	missing := findMissing(slices.Clone(names))
	if names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(missing, name) }); len(names) == 0 {
		return
	}
	c.Advice = fmt.Sprintf("Not installed: %s. %s", listNames(names), installAdvice)
	if slices.ContainsFunc(c.lookups, func(l lookup) bool { return l.asks && slices.Contains(names, l.name) }) {
		c.refuse("Nothing was run. %s", c.Advice)
	}
}
