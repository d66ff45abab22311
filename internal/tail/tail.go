// Package tail keeps the end of an output.
package tail

import (
	"cmp"
	"strings"
)

const defaultLimit = 4096

// A Buffer keeps the last bytes written to it.
type Buffer struct {
	Limit int  // 4096 if zero
	Cut   bool // the start is lost
	kept  []byte
}

func (b *Buffer) Write(p []byte) (int, error) {
	limit := cmp.Or(b.Limit, defaultLimit)
	b.Cut = b.Cut || len(b.kept)+len(p) > limit
	b.kept = append(b.kept, p[max(0, len(p)-limit):]...)
	b.kept = b.kept[max(0, len(b.kept)-limit):]
	return len(p), nil
}

func (b *Buffer) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(b.kept), "")) }
