//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

// MatchOwner gives an entry the owner of model. Only root may give files away; anyone
// else's are theirs already.
func MatchOwner(folder *os.Root, name string, model fs.FileInfo) error {
	owner, ok := model.Sys().(*syscall.Stat_t)
	if !ok || os.Geteuid() != 0 || owner.Uid == 0 {
		return nil
	}
	return folder.Lchown(name, int(owner.Uid), int(owner.Gid))
}
