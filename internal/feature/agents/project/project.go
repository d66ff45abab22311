// Package project copies a folder into a new workspace. The two ends share only a tar stream, since
// under Compose they are in different containers, and the server must never read a path it is given.
package project

import (
	"errors"
	"fmt"
)

const (
	// An entry counts as whole blocks, and as at least one, since even an empty one takes space.
	blockBytes = 4096
	// maxEntries and deepest bound the work of both ends.
	maxEntries = 1_000_000
	maxDepth   = 200
)

// ErrTooLarge means that an archive holds more than it may.
var ErrTooLarge = errors.New("the project is too large")

// Invalid is an error that says, in whole sentences, why a folder or an archive cannot be copied.
type Invalid string

func (f Invalid) Error() string { return string(f) }

func invalidf(format string, args ...any) Invalid { return Invalid(fmt.Sprintf(format, args...)) }

// A counter adds up entries the same way at both ends.
type counter struct {
	entries int
	bytes   int64
}

func (t *counter) add(name string, depth int, size int64) error {
	t.entries++
	t.bytes += max(1, (size+blockBytes-1)/blockBytes) * blockBytes
	switch {
	case t.entries > maxEntries:
		return Invalid("The project has more than a million files and folders. Leave out what can be built or fetched again.")
	case depth > maxDepth:
		return invalidf("%.200q lies more than %d folders deep. Remove it.", name, maxDepth)
	}
	return nil
}
