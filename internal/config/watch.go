package config

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/textfile"
)

// cutSaveTime is saveTime for a file that looks cut short. A default must not stand in for a line that is still to come.
const cutSaveTime = 10 * time.Second

// A listing has the files that exist by their paths, with links followed. A dangling link has a nil entry.
type listing map[string]fs.FileInfo

// add lists a file, or the files below a folder. The limits end a circle of links.
func (l listing) add(path string, depth int) {
	const maxDepth, maxFiles = 12, 20_000
	info, err := os.Stat(path)
	if err != nil && !exists(path) || depth > maxDepth || len(l) >= maxFiles {
		return
	}
	if l[path] = info; err != nil || !info.IsDir() {
		return
	}
	l[path] = nil // A folder's time also changes with an editor's swap file.
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			l.add(filepath.Join(path, entry.Name()), depth+1)
		}
	}
}

// A watch tells when some files have been changed and saved. It asks the file system, since
// Docker Desktop's mounts and network shares send no events.
type watch struct {
	paths func() []string
	// good has the text of each YAML file whose settings are in force.
	good map[string]string
	// reported is the problem that was last told of.
	reported string

	seen      listing
	noticedAt time.Time
	isRead    bool
}

func (w *watch) list() listing {
	now := listing{}
	for _, path := range w.paths() {
		now.add(path, 0)
	}
	return now
}

// isUnchanged starts the wait anew if the files are not as they were last seen.
func (w *watch) isUnchanged() bool {
	now := w.list()
	if w.seen != nil && maps.EqualFunc(now, w.seen, isSame) {
		return true
	}
	w.seen, w.noticedAt, w.isRead = now, time.Now(), false
	return false
}

// texts reads the YAML files that were seen, and leaves their mistakes to whoever loads them.
func (w *watch) texts() map[string]string {
	texts := map[string]string{}
	for path := range w.seen {
		if name := filepath.Base(path); name == settingsFile || name == "profile.yaml" {
			texts[path] = yamlComment.ReplaceAllString(readText(path, new(textfile.Mistakes)), "")
		}
	}
	return texts
}

// saved returns the texts once for each change, when the files have stayed the same for long enough.
func (w *watch) saved() (texts map[string]string, isSaved bool) {
	if !w.isUnchanged() || w.isRead || time.Since(w.noticedAt) < saveTime {
		return nil, false
	}
	texts = w.texts()
	for path, before := range w.good {
		if looksCut(before, texts[path]) && time.Since(w.noticedAt) < cutSaveTime {
			return nil, false
		}
	}
	w.isRead = true
	return texts, true
}

// checkNotBlank refuses a file that had settings and now has none, as after a save to a full disk.
func (w *watch) checkNotBlank(texts map[string]string) error {
	var mistakes textfile.Mistakes
	for path, text := range texts {
		if isBlank(text) && !isBlank(w.good[path]) && readsCleanly(path) {
			mistakes.Add(textfile.Position{File: path}, "The file has no settings any more.", "Save it again. To go back to the defaults, write {} in it.")
		}
	}
	return mistakes.Err()
}

func readsCleanly(path string) bool {
	var mistakes textfile.Mistakes
	readText(path, &mistakes)
	return len(mistakes) == 0
}

var (
	yamlComment = regexp.MustCompile(`(?m)^[ \t]*(?:#.*|---[ \t]*)$`)
	yamlKey     = regexp.MustCompile(`\w+:`)
)

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// looksCut reports whether a text may be the first part of a file: it is the start of the earlier
// one, ends in a key, or has lost a key.
func looksCut(before, now string) bool {
	before, now = strings.TrimSpace(before), strings.TrimSpace(now)
	if before == now {
		return false
	}
	for _, key := range yamlKey.FindAllString(before, -1) {
		if strings.Count(now, key) < strings.Count(before, key) {
			return true
		}
	}
	return strings.HasPrefix(before, now) || strings.HasSuffix(now, ":")
}
