package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// longestSurveyed bounds the paths of a survey in bytes, and so its depth.
const longestSurveyed = 512

// A Survey is a walk that sees all of a tree or fails, so that two of them can be compared.
type Survey struct {
	// Top is the folder to begin in. If it is missing, it holds no files.
	Top string
	// Most is the number of entries beyond which the survey fails with ErrTooMuch.
	Most  int
	Enter func(folder string) bool
	// Visit gets each regular file. Paths are relative to the workspace, with slashes.
	Visit func(name string, info fs.FileInfo)
}

// Survey follows no link, and passes over locked folders and overlong paths.
func (r *Root) Survey(ctx context.Context, agent string, survey Survey) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var walk func(folder *os.Root, at string, way []string)
	descend := func(parent *os.Root, at, name string, way []string) {
		err := within(parent, name, func(folder *os.Root) error {
			walk(folder, path.Join(at, name), way)
			return nil
		})
		empty := []error{nil, fs.ErrNotExist, fs.ErrPermission, ErrLink, ErrNotFolder}
		if !slices.ContainsFunc(empty, func(kind error) bool { return errors.Is(err, kind) }) {
			fail(err)
		}
	}
	walk = func(folder *os.Root, at string, way []string) {
		if len(way) > 0 {
			descend(folder, at, way[0], way[1:])
			return
		}
		err := eachEntry(ctx, folder, func(entry fs.FileInfo) {
			name := path.Join(at, entry.Name())
			switch survey.Most--; {
			case survey.Most < 0:
				fail(ErrTooMuch)
			case len(name) > longestSurveyed:
			case entry.Mode().IsRegular():
				survey.Visit(name, entry)
			case entry.IsDir() && survey.Enter(name):
				descend(folder, at, entry.Name(), nil)
			}
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			fail(err)
		}
	}
	err := r.inParent(agent, ".", func(top *os.Root, _ string, _ fs.FileInfo) error {
		walk(top, ".", strings.Split(survey.Top, "/"))
		return context.Cause(ctx)
	})
	if err != nil {
		return fmt.Errorf("survey workspace %s: %w", agent, err)
	}
	return nil
}
