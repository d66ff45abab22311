package profiles

import (
	"maps"
	"reflect"
	"slices"
)

// Keeping returns the set with the earlier form of each profile in use whose folder is gone, or the folder
// of one that it extends. A built-in profile may allow more than the folder that changed it. gone names those folders.
func (s *Set) Keeping(earlier *Set, isInUse func(name string) bool) (set *Set, gone []string) {
	set = &Set{profiles: maps.Clone(s.profiles), common: s.common, parents: map[string]string{}}
	maps.Copy(set.parents, s.parents)
	for name := range earlier.parents {
		if chain := s.chainToGone(earlier, name); len(chain) > 0 && isInUse(name) {
			for _, kept := range chain {
				set.profiles[kept], set.parents[kept] = earlier.profiles[kept], earlier.parents[kept]
			}
			gone = append(gone, chain[len(chain)-1])
		}
	}
	slices.Sort(gone)
	return set, slices.Compact(gone)
}

// chainToGone lists a profile and those that it still extends, up to one whose folder is gone. It is nil if none is.
func (s *Set) chainToGone(earlier *Set, name string) (chain []string) {
	for !slices.Contains(chain, name) {
		then, hadFolder := earlier.parents[name]
		now, hasFolder := s.parents[name]
		switch chain = append(chain, name); {
		case !hadFolder || hasFolder && now != then:
			return nil
		case !hasFolder:
			return chain
		}
		name = then
	}
	return nil
}

// Changed names the profiles that were added, changed or removed since an earlier set.
func (s *Set) Changed(earlier *Set) (names []string) {
	both := maps.Clone(s.profiles)
	maps.Copy(both, earlier.profiles)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if a, b := s.profiles[name], earlier.profiles[name]; a == nil || b == nil || !a.equals(*b) {
			names = append(names, name)
		}
	}
	return names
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
