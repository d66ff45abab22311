package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/textfile"
)

// saveVariable sets a variable in .env, and warns if the process's environment overrides it.
func (w *wizard) saveVariable(name, value string) error {
	// What Compose passes on is a copy of the old .env.
	if inherited := getenv(w.source.Env, name); inherited != "" && secretIn(inherited) != value && !w.source.UnderCompose() {
		w.warn("Your shell sets another %s, which wins over .env. Unset it before you start DisClaw.", name)
	}
	return w.editEnv(func(text string) string { return textfile.SetEnv(text, name, value) })
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// editEnv also rewrites the lines that Compose, which reads the file first, would misread.
func (w *wizard) editEnv(change func(text string) string) error {
	return w.edit(w.cfg.EnvFile(), 0o600, func(text string) (string, error) { return textfile.ForCompose(change(text)), nil })
}

func (w *wizard) edit(path string, mode fs.FileMode, change func(text string) (string, error)) (err error) {
	var text string
	if target, err := filepath.EvalSymlinks(path); err == nil {
		var mistakes textfile.Mistakes
		if text, _ = textfile.Read(os.DirFS(filepath.Dir(target)), filepath.Base(target), path, &mistakes); len(mistakes) > 0 {
			return mistakes
		}
		path = target
	}
	if text, err = change(text); err != nil {
		return err
	}
	if err := replaceFile(path, text, mode); err != nil {
		return fmt.Errorf("cannot save %s; let this user write in its folder: %w", path, err)
	}
	w.cfg, err = config.Load(w.source)
	return err
}

// replaceFile writes a file whole or not at all. Unlike disk.WriteFile, it sets the owner and mode
// before the new file takes the name.
func replaceFile(path, text string, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	disk.RemoveDrafts(dir, filepath.Base(path)+config.DraftSuffix)
	file, err := os.CreateTemp(dir, filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err = errors.Join(err, copyAccess(file, path, mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// copyAccess gives a file the owner, group and mode of the one at path. The given mode is for a new
// file, and for one that would show secrets to everyone, as a copy of .env.example would.
func copyAccess(file *os.File, path string, mode fs.FileMode) error {
	const othersRead, groupBits = 0o004, 0o070
	// Under Compose we are root, and the person who runs Compose must be able to read .env.
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return err
	}
	ownerOf, groupOf := folder, folder
	if old, err := os.Stat(path); err == nil {
		groupOf = old
		exposed := old.Mode()&othersRead != 0 && mode&othersRead == 0
		if !exposed {
			mode = old.Mode().Perm()
		}
		if !exposed || !isOwnedByRoot(old) {
			ownerOf = old
		}
	}
	if !chownLike(file, ownerOf, groupOf) && mode&othersRead == 0 {
		mode &^= groupBits // They were meant for another group.
	}
	_ = file.Chmod(mode) // Some shared folders have no modes. A failure leaves 0600.
	return nil
}
