package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/disclaw/disclaw/internal/disk"
)

// The most that ReadNodes reads.
const (
	MaxNodes     = 10_000
	MaxNodeBytes = 64 << 20
	maxNodePath  = 1024
)

// A Node is a file with its content, or a link with its target. The zero Node is neither.
type Node struct {
	Exists bool
	Mode   fs.FileMode
	Data   string
}

// FileNode returns an ordinary file.
func FileNode(data string) Node { return Node{Exists: true, Mode: 0o644, Data: data} }

// IsLink reports whether Data is a link's target.
func (n Node) IsLink() bool { return n.Mode&fs.ModeSymlink != 0 }

// Nodes holds files and links by their path in a workspace.
type Nodes map[string]Node

// ReadNodes reads the file or link at top, or all those in the folders from top down that enter
// accepts. If a file or link stands where a folder above top should, it returns that instead.
// A folder that its owner may not read is made readable.
func (r *Root) ReadNodes(ctx context.Context, agent, top string, enter func(folder string) bool) (Nodes, error) {
	nodes, entries, remaining := Nodes{}, 0, int64(MaxNodeBytes)
	w := walker{visit: func(parent *os.Root, name string, info fs.FileInfo) (bool, error) {
		if entries++; entries > MaxNodes || len(name) > maxNodePath {
			return false, ErrTooManyFiles
		}
		if !info.IsDir() {
			node, err := readNode(parent, info, remaining)
			nodes[name], remaining = node, remaining-int64(len(node.Data))
			return false, wrap(withoutPath(err), "%q", name)
		}
		if !strings.HasPrefix(top, name+"/") && !enter(name) {
			return false, nil
		}
		unlock(parent, info.Name(), 0o500)
		return true, nil
	}}
	err := r.inUnlocked(agent, ".", 0o500, func(folder *os.Root, _ fs.FileInfo) error { return w.walk(ctx, folder, ".", top) })
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, fmt.Errorf("read %q in workspace %s: %w", top, agent, err)
	}
	return nodes, nil
}

func readNode(folder *os.Root, info fs.FileInfo, limit int64) (Node, error) {
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := folder.Readlink(info.Name())
		return Node{Exists: true, Mode: fs.ModeSymlink, Data: filepath.ToSlash(target)}, err
	}
	data, err := readRegular(folder, info.Name(), limit)
	return Node{Exists: true, Mode: info.Mode().Perm(), Data: string(data)}, err
}

// Put makes a path hold a node, or nothing if that is the zero Node. It makes and unlocks the
// folders above, and moves a folder in the node's place to SetAsideFolder.
func (r *Root) Put(agent, name string, node Node) error {
	err := r.inUnlocked(agent, path.Dir(name), 0o700, func(folder *os.Root, owner fs.FileInfo) (err error) {
		base := path.Base(name)
		if info, err := folder.Lstat(base); err == nil && info.IsDir() && folder.Remove(base) != nil {
			if _, err := r.MoveAside(agent, name); err != nil {
				return err
			}
		}
		if node.Exists {
			err = r.replace(agent, name, folder, node, owner)
		} else {
			err = ignoreMissing(folder.Remove(base))
		}
		return errors.Join(err, disk.SyncFolder(folder))
	})
	if err != nil {
		return fmt.Errorf("write %q in workspace %s: %w", name, agent, err)
	}
	for folder := path.Dir(name); !node.Exists && folder != "."; folder = path.Dir(folder) {
		if r.RemoveFile(agent, folder) != nil { // it holds something else
			break
		}
	}
	return nil
}
