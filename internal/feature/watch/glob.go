package watch

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	maxGlob = 200
	// maxBraces is low because each pair multiplies the work of a match.
	maxBraces  = 3
	maxEntries = 20_000

	errTooManyFiles = orchestrator.Problem("The glob leads through more than 20,000 files and folders, which is too many to keep looking at. " +
		"Begin it with a smaller folder, such as `notes/**/*.md`.")
)

var (
	// ownNames are what DisClaw writes in a workspace, besides names that begin with ".disclaw".
	ownNames = []string{".claude", "agent.yaml", "claude.md", "claude.unsaved.md", store.TasksFolder}
	// ignored names are watched only if the glob has them literally.
	ignored = []string{".git", "node_modules", ".venv", "__pycache__", ".DS_Store"}
)

// cleanGlob returns the glob as it is kept, or a Problem.
func cleanGlob(typed string) (string, error) {
	glob := strings.TrimPrefix(strings.TrimSpace(typed), wire.Workspace+"/")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	has := func(fault func(part string) bool) bool { return slices.ContainsFunc(strings.Split(glob, "/"), fault) }
	var problem orchestrator.Problem
	switch {
	case glob == "" || utf8.RuneCountInString(glob) > maxGlob:
		problem = orchestrator.Problem(fmt.Sprintf("A glob has 1 to %d characters, such as `notes/**/*.md`.", maxGlob))
	case strings.ContainsFunc(glob, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }):
		problem = "Write the glob on one line and with forward slashes, such as `notes/*.md`."
	case path.IsAbs(glob) || strings.HasPrefix(glob[1:], ":/") || strings.HasPrefix(glob, "~/") || has(func(part string) bool { return part == ".." }):
		problem = "The glob must stay inside the workspace. Write it from there, such as `notes/*.md`."
	case strings.Count(glob, "{") > maxBraces || has(func(part string) bool { return !doublestar.ValidatePattern(part) }):
		problem = orchestrator.Problem(fmt.Sprintf("Close each `[` and `{` before the next slash, and use at most %d pairs of braces, such as `notes/*.{md,txt}`.", maxBraces))
	case has(func(part string) bool { return part != "**" && strings.Contains(part, "**") }):
		problem = "`**` stands alone between slashes, such as `**/*.md`."
	case isOwn(path.Clean(glob)):
		problem = "DisClaw's own files and folders cannot be watched. Choose others, such as `notes/*.md`."
	default:
		return path.Clean(glob), nil
	}
	return "", problem
}

func isOwn(name string) bool {
	name = strings.ToLower(name)
	top, _, _ := strings.Cut(name, "/")
	return slices.Contains(ownNames, top) || strings.Contains("/"+name, "/.disclaw")
}

// scan returns the files that match a clean glob.
func scan(ctx context.Context, root *workspace.Root, agent, glob string) (map[string]store.FileVersion, error) {
	files, parts := map[string]store.FileVersion{}, strings.Split(glob, "/")
	counts := func(name string) bool {
		base := path.Base(name)
		return !isOwn(name) && (!slices.Contains(ignored, base) || slices.Contains(parts, base))
	}
	top, _ := doublestar.SplitPattern(glob)
	err := root.Scan(ctx, agent, workspace.Scan{
		Top: top, MaxEntries: maxEntries,
		Enter: func(folder string) bool { return counts(folder) && mayHold(parts, folder) },
		Visit: func(name string, info fs.FileInfo) {
			if !doublestar.MatchUnvalidated(glob, name) || !counts(name) {
				return
			}
			if !utf8.ValidString(name) { // it would not come back from the store as it is
				name = strings.Trim(strconv.Quote(name), `"`)
			}
			files[name] = store.FileVersion{Size: info.Size(), Modified: info.ModTime().UnixNano()}
		},
	})
	return files, err
}

// mayHold reports whether anything below a folder can match the parts of a glob.
func mayHold(parts []string, folder string) bool {
	for i, name := range strings.Split(folder, "/") {
		if parts[i] == "**" {
			break
		}
		if i == len(parts)-1 || !doublestar.MatchUnvalidated(parts[i], name) {
			return false
		}
	}
	return true
}
