package push

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/disclaw/disclaw/profiles"
)

// maxProfileBytes leaves room for disclaw.yaml in a ConfigMap, which holds 1 MiB.
const maxProfileBytes = 700 << 10

// profileFiles reads the operator's profiles, by their paths in dir. Hidden files stay behind, as a profile has no use for them.
func profileFiles(set *profiles.Set, dir string) (map[string]string, error) {
	texts, size := map[string]string{}, 0
	files := os.DirFS(dir)
	var add func(path string) error
	add = func(path string) error { // fs.WalkDir would not follow links, which a profile may have.
		info, err := fs.Stat(files, path)
		if err != nil {
			return err
		}
		if size += len(path) + int(min(info.Size(), maxProfileBytes)); size > maxProfileBytes {
			return fmt.Errorf("the files in %s pass %d KiB at %s, and a ConfigMap cannot hold more; remove some", dir, maxProfileBytes>>10, path)
		}
		if !info.IsDir() {
			text, err := fs.ReadFile(files, path)
			if err == nil && !utf8.Valid(text) {
				err = fmt.Errorf("%s is not text in UTF-8, which Helm's values must be; save it as that, or remove it", filepath.Join(dir, path))
			}
			texts[path] = string(text)
			return err
		}
		size -= int(info.Size())
		entries, err := fs.ReadDir(files, path)
		for _, entry := range entries {
			if err == nil && !strings.HasPrefix(entry.Name(), ".") {
				err = add(path + "/" + entry.Name())
			}
		}
		return err
	}
	for _, profile := range set.All() {
		if _, err := fs.Stat(files, profile.Name); errors.Is(err, fs.ErrNotExist) {
			continue // a built-in profile
		}
		if err := add(profile.Name); err != nil {
			return nil, err
		}
	}
	return texts, nil
}
