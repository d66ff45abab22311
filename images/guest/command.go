//go:build linux

package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/disclaw/disclaw/images/wire"
)

type command struct {
	pid             int
	stdin, stdout   *os.File
	awaitBackground bool
}

// start runs the command with exactly the environment asked for. Its stderr is the container's.
func start(launch wire.Launch) (*command, error) {
	path, err := lookPath(launch.Command[0], launch.Env)
	if err != nil {
		return nil, err
	}
	theirStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirStdin.Close()
	stdout, theirStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirStdout.Close()

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	pid, err := syscall.ForkExec(path, launch.Command, &syscall.ProcAttr{
		Dir:   filepath.Join(wire.Workspace, launch.Folder),
		Env:   launch.Env,
		Files: []uintptr{theirStdin.Fd(), theirStdout.Fd(), os.Stderr.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true}, // so that `kill 0` does not reach the guest
	})
	if err != nil {
		return nil, &os.PathError{Op: "exec", Path: path, Err: err}
	}
	go func() {
		for s := range signals {
			_ = syscall.Kill(pid, s.(syscall.Signal))
		}
	}()
	return &command{pid: pid, stdin: stdin, stdout: stdout, awaitBackground: launch.AwaitBackground}, nil
}

// lookPath looks on the command's own PATH, or on the image's if it has none.
func lookPath(name string, env []string) (string, error) {
	for _, variable := range env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			if err := os.Setenv("PATH", path); err != nil {
				return "", err
			}
		}
	}
	return exec.LookPath(name)
}

// relay carries the command's stdio until it has ended and all its output is sent.
func (c *command) relay(stdio io.ReadWriteCloser, killRest func()) (code int, err error) {
	go func() {
		_, _ = io.Copy(c.stdin, stdio)
		_ = c.stdin.Close()
		_, _ = io.Copy(io.Discard, stdio) // the host must not block on a command that stopped reading
	}()
	sent := make(chan error, 1)
	go func() {
		_, err := io.Copy(stdio, c.stdout)
		sent <- err
	}()

	if code, err = c.reap(); err == nil && code == 0 && c.awaitBackground {
		reapAll()
	}
	killRest() // whatever it left running may hold its stdout open
	if err != nil {
		return 0, err
	}
	return code, errors.Join(<-sent, stdio.Close())
}

// reap collects every orphan in the container until the command itself ends.
func (c *command) reap() (code int, err error) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return 0, err
		case pid == c.pid && status.Signaled():
			return 128 + int(status.Signal()), nil
		case pid == c.pid:
			return status.ExitStatus(), nil
		}
	}
}

// reapAll returns once the guest is the container's only process.
func reapAll() {
	for {
		if _, err := syscall.Wait4(-1, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}
