package profiles

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/textfile"
)

//go:embed builtin templates
var embedded embed.FS

// A Set holds profiles by name. It does not change, and neither may its profiles.
type Set struct {
	profiles map[string]*Profile
	// common is what a profile that extends nothing starts from.
	common *Profile
	// parents has each profile with a folder of the operator's, and the name of the one that it extends.
	parents map[string]string
}

// Builtin returns the profiles that come with the program.
func Builtin() (*Set, error) {
	files, _ := fs.Sub(embedded, "builtin") // It fails only for a malformed path.
	var mistakes textfile.Mistakes
	common := folder{files, "builtin", "common", &mistakes}.read(&Profile{})
	if err := mistakes.Err(); err != nil {
		return nil, err
	}
	set, err := (&Set{profiles: map[string]*Profile{}, common: common}).overlay(files, "builtin", common.Name)
	if err != nil {
		return nil, err
	}
	clear(set.parents)
	for _, profile := range set.profiles {
		profile.anyProgram = slices.Contains(profile.Tools, "Bash")
	}
	return set, nil
}

// Load returns the built-in profiles, changed and added to by the folders in dir, which may be
// absent. Its error lists every mistake with file, line and fix.
func Load(dir string) (*Set, error) {
	builtin, err := Builtin()
	if _, statErr := os.Lstat(dir); err != nil || errors.Is(statErr, fs.ErrNotExist) {
		return builtin, err
	}
	return builtin.overlay(os.DirFS(dir), dir, "")
}

// Get finds a profile by its name.
func (s *Set) Get(name string) (*Profile, bool) {
	profile, ok := s.profiles[name]
	return profile, ok
}

// All returns the profiles in the order of their names.
func (s *Set) All() []*Profile {
	return slices.SortedFunc(maps.Values(s.profiles), func(a, b *Profile) int { return strings.Compare(a.Name, b.Name) })
}

var profileName = regexp.MustCompile(`^[a-z0-9-]{2,28}$`)

// overlay returns the set as changed by the folders in files, except skip. Messages call files dir.
func (s *Set) overlay(files fs.FS, dir, skip string) (*Set, error) {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return nil, fmt.Errorf("read the profiles in %s, which must be a folder that DisClaw may read: %w", dir, err)
	}
	var mistakes textfile.Mistakes
	l := loader{base: s, folders: map[string]folder{}, loaded: map[string]*Profile{}}
	for _, entry := range entries {
		f := folder{files, dir, entry.Name(), &mistakes}
		if f.name == skip || isIgnored(f.name) {
			continue
		}
		switch info, err := fs.Stat(files, f.name); {
		case err != nil || !info.IsDir():
			mistakes.Add(f.position(""), "A profile is a folder, and this is not one.",
				"Move it to "+strings.TrimSuffix(f.name, path.Ext(f.name))+"/profile.yaml, or remove it.")
		case !profileName.MatchString(f.name):
			mistakes.Add(f.position(""), "This cannot be a profile's name.", "Rename the folder, using 2 to 28 of a-z, 0-9 and -.")
		default:
			l.folders[f.name] = f
		}
	}
	set := &Set{profiles: maps.Clone(s.profiles), common: s.common, parents: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(l.folders)) {
		set.parents[name], _ = l.folders[name].extends()
		set.profiles[name] = l.load(name, nil)
	}
	if err := mistakes.Err(); err != nil {
		return nil, err
	}
	return set, nil
}

// A loader reads each folder once, after the one that it extends.
type loader struct {
	base    *Set
	folders map[string]folder
	loaded  map[string]*Profile
}

// load returns nil when there is no such profile. chain holds the profiles that extend this one.
func (l *loader) load(name string, chain []string) *Profile {
	f, ok := l.folders[name]
	if !ok {
		return l.base.profiles[name]
	}
	if l.loaded[name] == nil {
		l.loaded[name] = f.read(l.parent(f, append(chain, name)))
	}
	return l.loaded[name]
}

func (l *loader) parent(f folder, chain []string) *Profile {
	extends, at := f.extends()
	builtin, changesBuiltin := l.base.Get(f.name)
	switch {
	case changesBuiltin && (extends == "" || extends == f.name):
		return builtin
	case extends == "":
	case slices.Contains(chain, extends):
		f.mistakes.Add(at, "Profiles extend each other in a circle: "+strings.Join(append(chain, extends), " > ")+".",
			"Let one of them extend a built-in profile, or nothing.")
	default:
		if parent := l.load(extends, chain); parent != nil {
			return parent
		}
		known := union(slices.Sorted(maps.Keys(l.base.profiles)), slices.Sorted(maps.Keys(l.folders)))
		f.mistakes.Add(at, "There is no such profile to extend.", textfile.Suggest(extends, without(known, chain)))
	}
	return l.base.common
}
