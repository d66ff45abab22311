package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/disclaw/disclaw/internal/disk"
)

const (
	indexFile        = "index"
	indexFormat      = "disclaw snapshots 1\n"
	locationBytes    = sha256.Size + 3*8
	fingerprintBytes = 2 * sha256.Size
)

// A sum is the SHA-256 of an object, or a file's fingerprint.
type sum = [sha256.Size]byte

// A location is where an object is in a pack.
type location struct{ pack, offset, size uint64 }

// The index is replaced whole, after the pack that it points into is on the disk. So a crash
// leaves the store as it was, apart from an unused pack.
type index struct {
	locations map[sum]location
	// byFingerprint gives the object for a file's fingerprint, so that an unchanged file is not read again.
	byFingerprint map[sum]sum
}

var order = binary.LittleEndian

// readIndex starts afresh if the index is damaged: old snapshots are gone, but new ones work.
func readIndex(dir string) (index, error) {
	data, err := os.ReadFile(filepath.Join(dir, indexFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return index{}, err
	}
	data, ok := bytes.CutPrefix(data, []byte(indexFormat))
	if !ok || len(data) < sha256.Size+8 || sum(data) != sha256.Sum256(data[sha256.Size:]) {
		return index{map[sum]location{}, map[sum]sum{}}, nil
	}
	data = data[sha256.Size:]
	count, data := order.Uint64(data), data[8:]
	locations, fingerprints := data[:count*locationBytes], data[count*locationBytes:]
	x := index{make(map[sum]location, count), make(map[sum]sum, len(fingerprints)/fingerprintBytes)}
	for ; len(locations) > 0; locations = locations[locationBytes:] {
		at := locations[sha256.Size:]
		x.locations[sum(locations)] = location{order.Uint64(at), order.Uint64(at[8:]), order.Uint64(at[16:])}
	}
	for ; len(fingerprints) > 0; fingerprints = fingerprints[fingerprintBytes:] {
		x.byFingerprint[sum(fingerprints)] = sum(fingerprints[sha256.Size:])
	}
	return x, nil
}

func (x index) write(dir string) error {
	body := make([]byte, 0, 8+len(x.locations)*locationBytes+len(x.byFingerprint)*fingerprintBytes)
	body = order.AppendUint64(body, uint64(len(x.locations)))
	for object, at := range x.locations {
		body = append(body, object[:]...)
		body = order.AppendUint64(order.AppendUint64(order.AppendUint64(body, at.pack), at.offset), at.size)
	}
	for fingerprint, object := range x.byFingerprint {
		body = append(append(body, fingerprint[:]...), object[:]...)
	}
	check := sha256.Sum256(body)
	return disk.WriteFile(filepath.Join(dir, indexFile), slices.Concat([]byte(indexFormat), check[:], body))
}

// forgetFingerprints makes the next snapshot read every file, and so replace the damaged copies.
func forgetFingerprints(dir string) {
	if x, err := readIndex(dir); err == nil && len(x.byFingerprint) > 0 {
		_ = index{locations: x.locations}.write(dir) // If it fails, the damage is found again.
	}
}

// fingerprint hashes a file's metadata. Any write changes it, provided that disk.IsStable is true of the file.
func fingerprint(path string, info fs.FileInfo) sum {
	inode, changed := disk.Identity(info)
	facts := make([]byte, 0, 256)
	for _, fact := range []int64{int64(inode), changed.UnixNano(), info.ModTime().UnixNano(), info.Size()} {
		facts = order.AppendUint64(facts, uint64(fact))
	}
	return sha256.Sum256(append(facts, path...))
}
