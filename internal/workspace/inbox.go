package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"
)

// Inbox is the folder of a workspace that holds attachments.
const Inbox = ".disclaw-inbox"

// Deliver puts a file into the inbox, which it restores if need be, and returns the file's path.
func (r *Root) Deliver(agent, name string, data []byte) (string, error) {
	err := r.inParent(agent, Inbox, func(folder *os.Root, _ string, owner fs.FileInfo) error {
		inbox, err := ensureFolder(folder, Inbox, owner)
		if err != nil {
			return err
		}
		defer inbox.Close()
		return replace(inbox, name, data, owner)
	})
	if err != nil {
		return "", fmt.Errorf("write %q to the inbox of %s: %w", name, agent, err)
	}
	return path.Join(Inbox, name), nil
}

// TrimInbox removes the files last changed before a time, and the oldest of those that exceed
// room bytes. Folders stay, since they are the agent's own work.
func (r *Root) TrimInbox(agent string, before time.Time, room int64) error {
	err := r.inFolder(agent, Inbox, func(inbox *os.Root) error {
		entries, err := entriesOf(inbox)
		entries = slices.DeleteFunc(entries, fs.FileInfo.IsDir)
		slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
		for _, entry := range entries {
			if entry.Size() <= room && !entry.ModTime().Before(before) {
				room -= entry.Size()
			} else if failure := inbox.Remove(entry.Name()); !errors.Is(failure, fs.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
		return err
	})
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrLink) || errors.Is(err, ErrNotFolder) {
		return nil
	}
	return fmt.Errorf("trim the inbox of %s: %w", agent, err)
}
