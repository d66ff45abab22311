package sandbox

import (
	"cmp"
	"strings"
)

const maxTail = 4096

// tail keeps the last bytes written to it.
type tail struct {
	limit int // maxTail if zero
	kept  []byte
}

func (t *tail) Write(p []byte) (int, error) {
	limit := cmp.Or(t.limit, maxTail)
	t.kept = append(t.kept, p[max(0, len(p)-limit):]...)
	t.kept = t.kept[max(0, len(t.kept)-limit):]
	return len(p), nil
}

func (t *tail) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(t.kept), "")) }
