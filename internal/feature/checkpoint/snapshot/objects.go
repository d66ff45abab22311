package snapshot

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/disclaw/disclaw/internal/disk"
)

const (
	lockFile   = "lock"
	packBuffer = 256 << 10
)

// objects are the contents of files and the listings of folders, found by their sums. All that one
// call adds goes into one pack, so it costs one sync however many files there are.
type objects struct {
	index
	dir   string
	fits  SpaceCheck
	scope scope
	// pendingBytes is the size of the files that are yet to be read, so that a snapshot which cannot fit is
	// abandoned before it fills the disk.
	pendingBytes int64
	openPack     *packWriter
	readers      map[uint64]*os.File
	// damaged is set once an object has been found damaged, until a snapshot has read every file again.
	damaged bool
	changed bool // The index differs from the one on the disk.
	// err is the first failure of a walk. After it objects read as empty and none is added, so the
	// walk's result is void: withObjects returns the error, and commit refuses.
	err error
}

func (o *objects) fail(err error) { o.err = cmp.Or(o.err, err) }

// despiteDamage makes a read whose object is gone give nothing, and not fail the walk.
func (o *objects) despiteDamage(read func()) {
	if read(); errors.Is(o.err, ErrGone) {
		o.err = nil
	}
}

type packWriter struct {
	*bufio.Writer
	file     *os.File
	id, size uint64
}

func packName(id uint64) string { return fmt.Sprintf("%016x.pack", id) }

func (o *objects) has(object sum) bool {
	_, ok := o.locations[object]
	return ok
}

// get reads a committed object.
func (o *objects) get(object sum) ([]byte, error) {
	at, ok := o.locations[object]
	if !ok {
		return nil, ErrGone
	}
	data := make([]byte, at.size)
	pack, err := o.reader(at.pack)
	if err == nil {
		_, err = pack.ReadAt(data, int64(at.offset))
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) || err == nil && sha256.Sum256(data) != object {
		o.damaged = true
		return nil, fmt.Errorf("%w: %s is damaged", ErrGone, packName(at.pack))
	}
	return data, err
}

// reader keeps a few packs open, since most reads follow one in the same pack.
func (o *objects) reader(id uint64) (*os.File, error) {
	const maxOpen = 16
	if pack := o.readers[id]; pack != nil {
		return pack, nil
	}
	if len(o.readers) == maxOpen {
		o.closeReaders()
	}
	pack, err := os.Open(filepath.Join(o.dir, packName(id)))
	if err == nil {
		o.readers[id] = pack
	}
	return pack, err
}

func (o *objects) closeReaders() {
	for id, pack := range o.readers {
		_ = pack.Close()
		delete(o.readers, id)
	}
}

// isIntact reports whether the store can give an object back.
func (o *objects) isIntact(object sum) bool {
	if at, ok := o.locations[object]; ok && o.openPack != nil && at.pack == o.openPack.id {
		return true
	}
	_, err := o.get(object)
	return err == nil
}

// content is the object of an entry, or nil after a failure.
func (o *objects) content(e entry) []byte {
	data, err := o.get(e.sum())
	if o.fail(err); o.err != nil {
		return nil
	}
	return data
}

// put stores an object, and returns its sum as an entry holds it. It replaces a damaged copy.
func (o *objects) put(data []byte) string {
	object := sha256.Sum256(data)
	if o.err == nil && !o.isIntact(object) {
		o.err = o.add(object, data)
	}
	return string(object[:])
}

func (o *objects) add(object sum, data []byte) error {
	if !o.hasSpace(o.pendingBytes + int64(len(data))) {
		return ErrNoSpace
	}
	if o.openPack == nil {
		id := rand.Uint64()
		file, err := os.OpenFile(filepath.Join(o.dir, packName(id)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		o.openPack = &packWriter{Writer: bufio.NewWriterSize(file, packBuffer), file: file, id: id}
	}
	o.locations[object], o.changed = location{o.openPack.id, o.openPack.size, uint64(len(data))}, true
	o.openPack.size += uint64(len(data))
	_, err := o.openPack.Write(data)
	return err
}

func (o *objects) commit() error {
	if o.err != nil {
		return o.err
	}
	if pack := o.openPack; pack != nil {
		if err := errors.Join(pack.Flush(), pack.file.Sync(), pack.file.Close()); err != nil {
			return err
		}
		o.openPack = nil
	}
	if !o.changed {
		return nil
	}
	o.changed = false
	return o.write(o.dir)
}

// close drops what was not committed.
func (o *objects) close() {
	o.closeReaders()
	if o.openPack != nil {
		_ = o.openPack.file.Close()
		_ = os.Remove(o.openPack.file.Name())
	}
}

// keepOnly forgets all other objects, frees their space, and returns the bytes that remain.
func (o *objects) keepOnly(live map[sum]bool) (bytes int64, err error) {
	before := len(o.locations) + len(o.byFingerprint)
	maps.DeleteFunc(o.locations, func(object sum, _ location) bool { return !live[object] })
	maps.DeleteFunc(o.byFingerprint, func(_, object sum) bool { return !live[object] })
	o.changed = len(o.locations)+len(o.byFingerprint) < before
	// Whole packs go first, so that a full disk gets the space that repacking needs.
	for _, step := range []func() error{o.commit, o.removeUnusedPacks, o.repack, o.commit, o.removeUnusedPacks} {
		if err := step(); err != nil {
			return 0, err
		}
	}
	files, err := os.ReadDir(o.dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			bytes += info.Size()
		}
	}
	return bytes, err
}

// packs lists the objects of each pack.
func (o *objects) packs() map[uint64][]sum {
	packs := map[uint64][]sum{}
	for object, at := range o.locations {
		packs[at.pack] = append(packs[at.pack], object)
	}
	return packs
}

// removeUnusedPacks removes the packs that the index does not point into.
func (o *objects) removeUnusedPacks() error {
	o.closeReaders()
	used := map[string]bool{}
	for id := range o.packs() {
		used[packName(id)] = true
	}
	files, err := os.ReadDir(o.dir)
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".pack" && !used[file.Name()] || strings.HasPrefix(file.Name(), disk.TempPrefix) {
			err = errors.Join(err, os.Remove(filepath.Join(o.dir, file.Name())))
		}
	}
	return err
}

// repack empties each pack of which over a quarter is waste, if there is space for the copy.
// Less is not worth the copying.
func (o *objects) repack() error {
	for id, held := range o.packs() {
		var used uint64
		for _, object := range held {
			used += o.locations[object].size
		}
		if info, err := os.Stat(filepath.Join(o.dir, packName(id))); err == nil && 4*used >= 3*uint64(info.Size()) {
			continue
		}
		if !o.hasSpace(int64(used)) {
			continue
		}
		for _, object := range held {
			data, err := o.get(object)
			delete(o.locations, object)
			o.changed = true
			if err == nil {
				err = o.add(object, data)
			}
			if err != nil && !errors.Is(err, ErrGone) {
				return err
			}
		}
	}
	return nil
}
