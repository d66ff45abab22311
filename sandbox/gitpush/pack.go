package gitpush

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// These bound the memory and the time that a pack can take, whatever it unpacks to.
const (
	maxObjectBytes   = 1 << 20  // of one object
	maxKeptBytes     = 32 << 20 // of all that are kept
	maxInflatedBytes = 128 << 20
	maxObjects       = 100_000
)

const sha256Length = 2 * sha256.Size // in hex digits

// A pack holds the commits and tags that could be read from a pack file. Each is found by the hash
// of its own content, so nothing in the unread part, or at the host, can contradict it.
type pack struct {
	objects map[string]*object
	// whole is set if the reading was stopped by no limit and no error.
	whole bool
}

type rawObject struct {
	kind plumbing.ObjectType
	data []byte
}

// A packReader does not use go-git's parser, which needs every base of a thin pack and keeps files too.
type packReader struct {
	pack
	scanner    *packfile.Scanner
	hashLength int
	// The bases for deltas.
	byOffset map[int64]rawObject
	byHash   map[string]rawObject
	kept     int
	// withFiles keeps trees and files too, where they fit. missingBases are then those of the deltas that were passed over.
	withFiles    bool
	missingBases []string
}

func newPackReader(hashLength int, withFiles bool) *packReader {
	return &packReader{pack: pack{objects: map[string]*object{}}, hashLength: hashLength, byHash: map[string]rawObject{}, withFiles: withFiles}
}

// readPack reads as far as it can. A pack that git has ordered has no commit after its first tree,
// so with ordered set the rest is left unread.
func readPack(r io.Reader, hashLength int, ordered bool) pack {
	return newPackReader(hashLength, false).read(r, ordered)
}

// read adds to what was read before.
func (p *packReader) read(r io.Reader, ordered bool) pack {
	p.scanner, p.byOffset = packfile.NewScanner(r), map[int64]rawObject{}
	_, count, err := p.scanner.Header()
	if err != nil {
		return p.pack
	}
	room := int64(maxInflatedBytes)
	for range min(count, maxObjects) {
		header, err := p.scanner.NextObjectHeader()
		if err != nil {
			return p.pack
		}
		if ordered && (header.Type == plumbing.TreeObject || header.Type == plumbing.BlobObject) {
			p.whole = true
			return p.pack
		}
		// The scanner fails as soon as an object is longer than its header says.
		if room -= header.Length; header.Length < 0 || room < 0 || !p.readObject(header) {
			return p.pack
		}
	}
	p.whole = count <= maxObjects
	return p.pack
}

// readObject keeps a commit or a tag, and reports whether the reading can go on.
func (p *packReader) readObject(header *packfile.ObjectHeader) bool {
	var base rawObject
	switch header.Type {
	case plumbing.CommitObject, plumbing.TagObject:
		base.kind = header.Type
	case plumbing.OFSDeltaObject:
		base = p.byOffset[header.OffsetReference]
	case plumbing.REFDeltaObject:
		if p.hashLength == sha256Length { // The scanner has read only 20 bytes of the base's hash.
			return false
		}
		if base = p.byHash[header.Reference.String()]; base.kind == plumbing.InvalidObject && p.withFiles {
			p.missingBases = append(p.missingBases, header.Reference.String())
		}
	default:
		if p.withFiles {
			base.kind = header.Type
		}
	}
	if base.kind == plumbing.InvalidObject { // a file, a tree, or a delta whose base is not here
		return true
	}
	var buffer bytes.Buffer
	if header.Length > maxObjectBytes {
		return p.withFiles
	}
	if size, _, err := p.scanner.NextObject(&buffer); err != nil || size != header.Length {
		return false
	}
	raw := rawObject{base.kind, bytes.Clone(buffer.Bytes())}
	if header.Type.IsDelta() {
		if raw.data = applyDelta(base.data, raw.data); raw.data == nil {
			return p.withFiles
		}
	}
	hash := p.hash(raw)
	if earlier, found := p.byHash[hash]; found && p.withFiles {
		raw = earlier
	} else if p.kept += len(raw.data); p.kept > maxKeptBytes {
		return false
	}
	p.byOffset[header.Offset], p.byHash[hash] = raw, raw
	if raw.kind == plumbing.TreeObject || raw.kind == plumbing.BlobObject {
		return true
	}
	if parsed := parseObject(hash, raw); parsed != nil {
		p.objects[hash] = parsed
	}
	return true
}

// applyDelta returns nil if the delta is broken, or its result would be too large.
func applyDelta(base, delta []byte) []byte {
	_, skip := binary.Uvarint(delta) // A delta starts with the sizes of its base and its result.
	if size, n := binary.Uvarint(delta[max(skip, 0):]); skip <= 0 || n <= 0 || size > maxObjectBytes {
		return nil
	}
	data, _ := packfile.PatchDelta(base, delta)
	return data
}

func (p *packReader) hash(raw rawObject) string {
	if p.hashLength == sha256Length {
		return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %d\x00%s", raw.kind, len(raw.data), raw.data)))
	}
	return plumbing.ComputeHash(raw.kind, raw.data).String()
}

// An object is a commit, or an annotated tag, whose one parent is the object that it tags.
type object struct {
	Commit
	isTag   bool
	tree    string
	parents []string
}

// parseObject returns nil for an object that git would not accept. As in git, a "parent" line counts
// only if it directly follows the "tree" line or another "parent" line.
func parseObject(hash string, raw rawObject) *object {
	header, message, _ := strings.Cut(string(raw.data), "\n\n")
	header += "\n"
	takeHash := func(field string) (string, bool) {
		line, rest, _ := strings.Cut(header, "\n")
		value, found := strings.CutPrefix(line, field+" ")
		if value = strings.ToLower(value); !found || len(value) != len(hash) || strings.Trim(value, "0123456789abcdef") != "" {
			return "", false
		}
		header = rest
		return strings.Clone(value), true
	}
	if raw.kind == plumbing.TagObject {
		if target, found := takeHash("object"); found {
			return &object{isTag: true, parents: []string{target}}
		}
		return nil
	}
	tree, found := takeHash("tree")
	if !found {
		return nil
	}
	commit := &object{tree: tree}
	for parent, found := takeHash("parent"); found; parent, found = takeHash("parent") {
		commit.parents = append(commit.parents, parent)
	}
	_, author, _ := strings.Cut("\n"+header, "\nauthor ")
	author, _, _ = strings.Cut(author, "<")
	commit.Commit = Commit{Hash: hash, Author: firstLine(author, 40), Subject: firstLine(message, 200)}
	return commit
}

func firstLine(text string, maxRunes int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line = strings.ToValidUTF8(strings.TrimSpace(line), "\uFFFD")
	start := fmt.Sprintf("%.*s", maxRunes, line)
	if len(start) < len(line) {
		start += "…"
	}
	return start
}
