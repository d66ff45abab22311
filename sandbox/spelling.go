package sandbox

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"strings"
	"sync/atomic"
)

// Both are matched against a path with forward slashes.
var (
	drivePath = regexp.MustCompile(`^(?://\?/)?([A-Za-z]):(/.*)$`)
	wslPath   = regexp.MustCompile(`(?i)^//(?:\?/UNC/)?wsl(?:\$|\.localhost)/[^/]+(/.*)$`)
)

// driveMounts are where an engine's machine has the Windows drives: Docker Desktop on WSL 2, the
// same on Hyper-V, and an engine of a WSL distribution.
var driveMounts = []string{"/run/desktop/mnt/host", "/host_mnt", "/mnt"}

// spellings lists the names that an engine may have for a folder, beginning with the given one.
// Docker Desktop translates a host's paths in a proxy, and whether a call from inside a container
// passes through that depends on its release and on how the container was started.
func (l location) spellings() []location {
	all := []location{l}
	if l.volume != "" {
		return all
	}
	slashed := strings.ReplaceAll(l.path, `\`, "/")
	if drive := drivePath.FindStringSubmatch(slashed); drive != nil {
		for _, mount := range driveMounts {
			all = append(all, location{path: path.Join(mount, strings.ToLower(drive[1]), drive[2])})
		}
	} else if distribution := wslPath.FindStringSubmatch(slashed); distribution != nil {
		all = append(all, location{path: path.Clean(distribution[1])})
	} else if onHost, found := strings.CutPrefix(l.path, "/host_mnt/"); found {
		all = append(all, location{path: "/" + onHost})
	}
	return all
}

// A speller finds out which spelling of the root an engine takes. A wrong one is harmless, since the
// guest starts nothing in a folder that lacks its marker.
type speller struct {
	proven atomic.Pointer[location]
}

// try calls start with one spelling after another while it gives ErrMapping. Once one has worked,
// it is the only one.
func (s *speller) try(root location, start func(location) error) (first error) {
	if proven := s.proven.Load(); proven != nil {
		return start(*proven)
	}
	for _, spelling := range root.spellings() {
		err := start(spelling)
		if err == nil {
			s.proven.Store(&spelling)
		}
		if !errors.Is(err, ErrMapping) {
			return err
		}
		first = cmp.Or(first, err)
	}
	return first
}
