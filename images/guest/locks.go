//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"github.com/disclaw/disclaw/images/wire"
)

// These are from linux/prctl.h, seccomp.h, fcntl.h and landlock.h, and are the same on amd64 and arm64.
const (
	setNoNewPrivileges = 38
	flagAllThreads     = 1 << 0
	openPath           = 0x200000

	landlockCreateRuleset = 444
	landlockAddRule       = 445
	landlockRestrictSelf  = 446
	landlockVersion       = 1 << 0
	landlockPathBeneath   = 1
	accessExecute         = 1 << 0
	accessRefer           = 1 << 13 // moving a file to another folder, which a ruleset for files refuses unless it says otherwise
	scopeSignal           = 1 << 1
	versionWithRefer      = 2
	versionWithScopes     = 6
)

func (*pod) lock(locks *wire.PodLocks) wire.Launched {
	if locks == nil {
		return wire.Launched{Refusal: wire.NoLock, Detail: "the launch names no locks"}
	}
	// This comes first, since listing the interfaces takes a socket that the strict list refuses.
	if refusal, err := proveNoNetwork(locks.Probe); err != nil {
		return wire.Launched{Refusal: refusal, Detail: err.Error()}
	}
	var missing []wire.Lock
	err := syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
	if err == nil {
		err = stackSeccomp(locks.Seccomp)
	}
	if err == nil {
		missing, err = landlock(locks.NoTempPrograms)
	}
	if err != nil {
		return wire.Launched{Refusal: wire.NoLock, Detail: err.Error()}
	}
	return wire.Launched{MissingLocks: missing}
}

// stackSeccomp puts the guest itself under the list too, as Docker does.
func stackSeccomp(program []byte) error {
	if len(program) < syscall.SizeofSockFilter {
		return errors.New("the seccomp list is empty")
	}
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, setNoNewPrivileges, 1, 0, 0, 0, 0); errno != 0 {
		return fmt.Errorf("giving up new privileges: %w", errno)
	}
	filter := syscall.SockFprog{Len: uint16(len(program) / syscall.SizeofSockFilter), Filter: (*syscall.SockFilter)(unsafe.Pointer(&program[0]))}
	switch thread, _, errno := syscall.Syscall(seccompCall, seccompSetModeFilter, flagAllThreads, uintptr(unsafe.Pointer(&filter))); {
	case errno != 0:
		return fmt.Errorf("adding the seccomp list: %w", errno)
	case thread != 0:
		return fmt.Errorf("thread %d cannot take the seccomp list", thread)
	}
	return nil
}

// landlock keeps what this thread starts from signalling the connector and, if asked, from starting
// programs in /tmp and /dev: an emptyDir cannot be mounted noexec. It returns what the kernel cannot do.
func landlock(noTempPrograms bool) (missing []wire.Lock, err error) {
	version, _, errno := syscall.Syscall(landlockCreateRuleset, 0, 0, landlockVersion)
	if errno != 0 {
		version = 0
	}
	var handled struct{ files, network, scopes uint64 }
	if version < versionWithRefer {
		missing = append(missing, wire.TempProgramsLock)
	} else if noTempPrograms {
		handled.files = accessExecute | accessRefer
	}
	if version < versionWithScopes {
		missing = append(missing, wire.SignalsLock)
	} else {
		handled.scopes = scopeSignal
	}
	if handled.files == 0 && handled.scopes == 0 {
		return missing, nil
	}
	ruleset, _, errno := syscall.Syscall(landlockCreateRuleset, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return nil, fmt.Errorf("making a Landlock ruleset: %w", errno)
	}
	defer syscall.Close(int(ruleset))
	if handled.files != 0 {
		if err := allowProgramsOutsideTemp(ruleset); err != nil {
			return nil, err
		}
	}
	if _, _, errno := syscall.Syscall(landlockRestrictSelf, ruleset, 0, 0); errno != 0 {
		return nil, fmt.Errorf("applying the Landlock ruleset: %w", errno)
	}
	return missing, nil
}

func allowProgramsOutsideTemp(ruleset uintptr) error {
	entries, err := os.ReadDir("/")
	for _, entry := range entries {
		if path := "/" + entry.Name(); (entry.IsDir() || entry.Type().IsRegular()) && path != wire.Temp && path != "/dev" {
			err = errors.Join(err, allow(ruleset, path, accessExecute))
		}
	}
	return errors.Join(err, allow(ruleset, "/", accessRefer))
}

func allow(ruleset uintptr, path string, access uint64) error {
	file, err := syscall.Open(path, openPath|syscall.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer syscall.Close(file)
	rule := struct {
		access uint64
		file   int32
	}{access, int32(file)}
	if _, _, errno := syscall.Syscall6(landlockAddRule, ruleset, landlockPathBeneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return fmt.Errorf("adding a Landlock rule for %s: %w", path, errno)
	}
	return nil
}
