package profiles

import (
	"maps"
	"reflect"
	"slices"
)

// Keeping returns the set with those of an earlier one's profiles that are in use and whose folders
// are gone, and their names. A built-in profile may allow more than the folder that changed it.
func (s *Set) Keeping(earlier *Set, isInUse func(name string) bool) (set *Set, kept []string) {
	set = &Set{profiles: maps.Clone(s.profiles), common: s.common, written: slices.Clone(s.written)}
	for _, name := range earlier.written {
		if !slices.Contains(s.written, name) && isInUse(name) {
			set.profiles[name], set.written, kept = earlier.profiles[name], append(set.written, name), append(kept, name)
		}
	}
	return set, kept
}

// Changed names the profiles that were added, changed or removed since an earlier set.
func (s *Set) Changed(earlier *Set) []string {
	both := maps.Clone(s.profiles)
	maps.Copy(both, earlier.profiles)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool {
		a, b := s.profiles[name], earlier.profiles[name]
		return a != nil && b != nil && a.equals(*b)
	})
}

// equals compares the templates by their text, since they hold functions.
func (p *Profile) equals(other Profile) bool {
	text := func(p *Profile) string {
		if p.instructions == nil || p.instructions.Tree == nil {
			return ""
		}
		return p.instructions.Root.String()
	}
	sameText := text(p) == text(&other)
	other.instructions = p.instructions
	return sameText && reflect.DeepEqual(*p, other)
}
