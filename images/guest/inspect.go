//go:build linux

package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/disclaw/disclaw/images/wire"
)

func answerPrograms(stream io.ReadWriter) {
	var request wire.FindPrograms
	if wire.Receive(stream, &request) == nil {
		_ = wire.Send(stream, missingPrograms(request))
	}
}

func answerTempFile(stream io.ReadWriter) {
	var request wire.ReadTemp
	if wire.Receive(stream, &request) == nil {
		_ = sendFile(stream, wire.Temp, request) // The host sees the stream end early.
	}
}

func missingPrograms(request wire.FindPrograms) []string {
	return slices.DeleteFunc(request.Names, func(name string) bool {
		return slices.ContainsFunc(filepath.SplitList(request.Path), func(dir string) bool {
			_, err := exec.LookPath(dir + "/" + name)
			return err == nil
		})
	})
}

// sendFile follows no link, so that the name which the host has checked is the file's own.
func sendFile(w io.Writer, dir string, request wire.ReadTemp) error {
	fail := func(why wire.Failure) error { return wire.Send(w, wire.TempFile{Failure: why}) }
	name := filepath.Join(dir, request.Name)
	switch found, err := filepath.EvalSymlinks(name); {
	case errors.Is(err, fs.ErrNotExist):
		return fail(wire.NoSuchFile)
	case err != nil:
		return fail(wire.Unreadable)
	case found != name:
		return fail(wire.NotAFile)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fail(wire.Unreadable)
	}
	defer root.Close()
	file, err := root.OpenFile(request.Name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // A pipe would block.
	if err != nil {
		return fail(wire.Unreadable)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil || !info.Mode().IsRegular():
		return fail(wire.NotAFile)
	case info.Size() > request.Limit:
		return fail(wire.TooLarge)
	}
	if err = wire.Send(w, wire.TempFile{Size: info.Size()}); err == nil {
		_, err = io.CopyN(w, file, info.Size())
	}
	return err
}
