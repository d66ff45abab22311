//go:build bench && linux

// Package bench_test measures DisClaw; docs/development.md has the method. Each Test adds rows to
// one table. The run fails if the product misbehaves, or if a figure misses what it must reach.
package bench_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const insideVariable = "BENCH_INSIDE_NAMESPACE"

// TestMain moves the whole run into a network namespace that has only loopback, because some
// baselines run the CLI with no sandbox. Docker's socket is a file, and stays in reach.
func TestMain(m *testing.M) {
	if socket := os.Getenv(guestsVariable); socket != "" {
		exitOn(serveSimulated(socket))
		return
	}
	if os.Getenv(insideVariable) == "" {
		exitOn(runInNamespace())
		return
	}
	exitOn(raiseLoopback())
	machine, err := describeMachine()
	exitOn(err)
	before := loadAverage()
	m.Run()
	fmt.Printf("\n%s\nLoad average: %s before the run, %s after it. %s\n\n%s\n", machine, before, loadAverage(), describeOtherLoad(), table)
	exitOn(table.check())
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runInNamespace() error {
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot make a network namespace; run as root, or allow user namespaces: %w", err)
	}
	return cmd.Wait()
}

func raiseLoopback() error {
	devices, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, device := range devices {
		if device.Flags&net.FlagUp != 0 {
			return errors.New("this is not a new network namespace; unset " + insideVariable)
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("bringing up loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// size reads a number from the environment.
func size(t *testing.T, variable string, usual int) int {
	text := os.Getenv(variable)
	if text == "" {
		return usual
	}
	n, err := strconv.Atoi(text)
	require.True(t, err == nil && n > 0, "%s must be a whole number above 0, not %q", variable, text)
	return n
}

// rounds is how many samples a time gets.
func rounds(t *testing.T) int { return size(t, "BENCH_ROUNDS", 12) }
