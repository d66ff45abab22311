package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/secret"
)

const (
	workspace = wire.Workspace
	home      = workspace + "/.disclaw/home"
	// memory is where the CLI tells an agent to keep what it remembers.
	memory = home + "/.claude/projects/-workspace/memory"
	// tildeHome is what ~ and $HOME expand to. The extra "./" distinguishes them from a literal path.
	tildeHome = workspace + "/.disclaw/./home"
)

// WriteKey starts the Key of a need to change one of the agent's own instruction files. Its name follows.
const WriteKey = "write:"

// A pathUse is what a call does with a word.
type pathUse int

const (
	maybe  pathUse = iota // perhaps a file that is read, perhaps text
	text                  // no path at all
	look                  // a path whose content stays unread
	read                  // a file that is read
	write                 // a file that is made or changed
	edit                  // read and written
	remove                // a path that goes away with all that is under it
)

var (
	protected    = strings.Fields("agent.yaml .claude .mcp.json .disclaw")
	instructions = strings.Fields("CLAUDE.md CLAUDE.local.md AGENTS.md")
	devices      = set("/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/stdin /dev/stdout /dev/stderr /dev/tty")
	// envInCode are common search patterns that look like the names of .env files.
	envInCode = set("process.env import.meta.env deno.env bun.env")
	// systemDirs distinguish a path such as /etc/passwd from text such as /api/users.
	systemDirs = set("bin boot dev etc home lib lib64 media mnt opt proc root run sbin srv sys usr var workspace tmp")
)

// resolve makes name absolute. The result starts with a placeholder if that cannot be done.
func resolve(dir, name string) string {
	if !path.IsAbs(name) && !startsWithPlaceholder(name) {
		name = dir + "/" + name
	}
	i := strings.IndexAny(name, placeholders)
	if i < 0 {
		return path.Clean(name)
	}
	// A ".." after an unknown part could lead anywhere, so it must not cancel that part.
	known := name[:strings.LastIndexByte(name[:i], '/')+1]
	if known == "" {
		return name
	}
	return strings.TrimSuffix(path.Clean(known), "/") + "/" + name[len(known):]
}

func under(dir, name string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

func inside(name string) bool { return under(workspace, name) || under("/tmp", name) }

func relative(name string) string { return strings.TrimPrefix(name, workspace+"/") }

func isDevice(name string) bool {
	return devices[name] || under("/dev/fd", name) || under("/dev/tcp/localhost", name) || under("/dev/tcp/127.0.0.1", name)
}

// looksLikePath is the test for the arguments of programs that the guard knows nothing about.
func looksLikePath(word string) bool {
	if strings.ContainsAny(word, " \n") || strings.Contains(word, "://") {
		return false
	}
	if !path.IsAbs(word) {
		return true
	}
	top, rest, _ := strings.Cut(strings.TrimLeft(word, "/"), "/")
	return systemDirs[top] && (rest != "" || top == "etc") && !isInstalled(word)
}

// isInstalled reports whether name is a program in one of the system's folders for them.
func isInstalled(name string) bool {
	dir := path.Base(path.Dir(name))
	return dir == "bin" || dir == "sbin"
}

// checkPath checks one use of one path.
func (c *checker) checkPath(dir, word string, how pathUse) {
	if how == text || word == "" || word == "-" || how == maybe && (len(word) > maxPath || !looksLikePath(word)) {
		return
	}
	name := resolve(dir, word)
	switch {
	case len(name) > maxPath:
		c.refuse("A path is over %d bytes. Use a shorter one.", maxPath)
	case isDevice(name):
	case !startsWithPlaceholder(name) && !inside(name):
		if !isImageFile(word, name, how) {
			c.refuse("%s is outside the workspace. Work with files in %s and /tmp. Those of the system, as in /usr and /etc, can only be read.", name, workspace)
		}
	default:
		viaHome := under(tildeHome, word) || c.enteredHome && under(home, dir) && !path.IsAbs(word)
		if how >= write && under(workspace, name) && (!viaHome || !isWritableInHome(name)) {
			c.change(name, how)
		}
		if (how == maybe || how == read || how == edit) && isSecretFile(name, how) {
			c.askAbout("read", "reading", name)
		}
	}
}

func (c *checker) change(name string, how pathUse) {
	if name == workspace {
		if how == remove {
			c.refuse("That would remove the workspace itself, with its settings. Name what to remove inside it.")
		}
		return
	}
	file := relative(name)
	if under(memory, name) && !strings.Contains(name, "..") && len(c.profile.Writes) > 0 {
		c.Writes = append(c.Writes, file)
		return
	}
	// The host's file system may ignore letter case, and dots and spaces at the end.
	top, _, _ := strings.Cut(strings.ToLower(strings.ToUpper(file)), "/")
	top = strings.TrimRight(top, ". ")
	for _, kept := range protected {
		if globMatches(top, kept) {
			c.refuse("%s holds this agent's settings or state, which only its operator changes. Leave it as it is and put your files elsewhere in %s or in /tmp.", kept, workspace)
			return
		}
	}
	judged := c.keepToTree(file, top, how)
	if !slices.ContainsFunc(c.profile.Writes, func(pattern string) bool { return matches(pattern, judged) }) {
		c.refuse("The %s profile may not change %s. In %s it may change only what matches %q.", c.profile.Name, file, workspace, c.profile.Writes)
	}
	c.Writes = append(c.Writes, file)
	c.askAboutSetup(file)
	for _, own := range instructions {
		if globMatches(top, strings.ToLower(own)) {
			c.ask(WriteKey+own, "any change to the agent's own `"+own+"`")
			break
		}
	}
}

// isWritableInHome is true of all in HOME but the CLI's own state.
func isWritableInHome(name string) bool {
	rest, ok := strings.CutPrefix(name, home+"/")
	top, _, _ := strings.Cut(strings.ToLower(rest), "/")
	return ok && !strings.HasPrefix(top, ".claude") && !globMatches(top, ".claude") && !globMatches(top, ".claude.json")
}

func isSecretFile(name string, how pathUse) bool {
	base := strings.ToLower(path.Base(name))
	// Where a word may be text, item.key is more often code than a file.
	if envInCode[base] || strings.HasSuffix(base, `\.env`) || how == maybe && path.Ext(base) == ".key" {
		return false
	}
	// A glob counts only if it aims at ".env": *.* means all files, and in a word that may
	// be text, .* is more often a regular expression.
	if ending := path.Ext(base); strings.HasPrefix(ending, ".e") && globMatches(ending, ".env") {
		return secret.IsFile(strings.TrimSuffix(base, ending) + ".env")
	}
	return secret.IsFile(name) || how != maybe && globMatches(base, ".env")
}

// globMatches matches one part of a path as the shell does: only a dot matches a leading dot.
func globMatches(pattern, name string) bool {
	ok, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	return ok && (name[0] != '.' || pattern[0] == '.')
}

func matches(pattern, name string) bool {
	ok, _ := doublestar.Match(pattern, name)
	return ok
}

func set(words string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}
