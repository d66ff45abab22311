package snapshot

import (
	"encoding/hex"
	"io/fs"
	"maps"
	"slices"
)

// An entryKind says what is at a path. The numbers are stored.
type entryKind byte

const (
	absent entryKind = iota
	file
	folder
	link
	// The rest are left out: the store knows that they are there, but not what they hold.
	ignored
	tooLarge
	unreadable
	special
	// repository is a .git, with a record of its state. In older snapshots a .git is ignored.
	repository
)

var reasons = map[entryKind]string{ignored: "ignored", tooLarge: "too large", unreadable: "unreadable", special: "not a regular file"}

// An entry is the state of one path. The zero entry is a path with nothing there.
type entry struct {
	kind entryKind
	mode fs.FileMode
	// data is the sum of a file, of a folder's listing, of a repository's state or of the names in an
	// ignored folder, the target of a link, or the size and time of what could not be stored.
	data string
}

func (e entry) sum() sum      { return sum([]byte(e.data)) }
func (e entry) leftOut() bool { return e.kind >= ignored }

func (e entry) isIgnored() bool { return e.kind == ignored || e.kind == repository }

// hasObject reports whether data is the sum of an object.
func (e entry) hasObject() bool {
	return e.kind == file || e.kind == folder || e.isIgnored() && e.data != ""
}

// shallowEqual compares two entries without what lies below them.
func (e entry) shallowEqual(other entry) bool {
	return e == other || e.kind == folder && other.kind == folder && e.mode == other.mode
}

// A listing is what a folder holds, by name.
type listing map[string]entry

// appendEntry adds to a stored listing, which is sorted by name.
func appendEntry(stored []byte, name string, e entry) []byte {
	stored = order.AppendUint32(append(stored, byte(e.kind)), uint32(e.mode))
	stored = order.AppendUint16(order.AppendUint16(stored, uint16(len(name))), uint16(len(e.data)))
	return append(append(stored, name...), e.data...)
}

// children is empty for anything but a folder. It trusts the listing, which matched its sum.
func (o *objects) children(parent entry) listing {
	children := listing{}
	if parent.kind != folder {
		return children
	}
	const nameStart = 9
	for stored := o.content(parent); len(stored) > 0; {
		nameEnd := nameStart + int(order.Uint16(stored[5:]))
		end := nameEnd + int(order.Uint16(stored[7:]))
		children[string(stored[nameStart:nameEnd])] = entry{entryKind(stored[0]), fs.FileMode(order.Uint32(stored[1:])), string(stored[nameEnd:end])}
		stored = stored[end:]
	}
	return children
}

func idOf(top entry) ID { return ID(hex.EncodeToString([]byte(top.data))) }

// top returns the entry of a snapshot's top folder, whose mode is not recorded.
func (o *objects) top(id ID) entry {
	data, err := hex.DecodeString(string(id))
	if err != nil || len(data) != len(sum{}) || !o.has(sum(data)) {
		o.fail(ErrGone)
		return entry{}
	}
	return entry{kind: folder, data: string(data)}
}

// A difference is a path that is not the same in two snapshots, or has such a path below it.
type difference struct {
	path     string
	from, to entry
	below    []difference
}

func (d difference) restorable() bool { return !d.from.leftOut() && !d.to.leftOut() }

// namesOfBoth returns the names that are in either listing, sorted.
func namesOfBoth(a, b listing) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

// between is the difference of two snapshots' top folders, with nothing below it yet.
func (o *objects) between(from, to ID) difference {
	return difference{from: o.top(from), to: o.top(to)}
}

// compare lists the differences below one. It skips what either side ignored, since nothing is known of how that changed.
func (o *objects) compare(parent difference) (found []difference) {
	if !parent.restorable() {
		return nil
	}
	before, after := o.children(parent.from), o.children(parent.to)
	for _, name := range namesOfBoth(before, after) {
		if before[name] == after[name] || before[name].isIgnored() || after[name].isIgnored() {
			continue
		}
		d := difference{path: join(parent.path, name), from: before[name], to: after[name]}
		if parent.path == "" && !o.scope.covers(name) { // Snapshots from before there were tasks may hold their folder.
			continue
		}
		if d.below = o.compare(d); len(d.below) > 0 || !d.from.shallowEqual(d.to) {
			found = append(found, d)
		}
	}
	return found
}

// join treats an empty parent as the workspace itself.
func join(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "/" + name
}
