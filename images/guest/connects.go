//go:build linux

package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"syscall"
	"unsafe"
)

// These are from linux/seccomp.h. The guest has no library for them, to keep its build short.
const (
	seccompSetModeFilter = 1
	flagNewListener      = 1 << 3
	flagSinceLinux57     = 1 << 4 // TSYNC_ESRCH does nothing here, but fails on a kernel that lacks responseContinue
	flagWaitKillable     = 1 << 5 // since Linux 5.19: a signal does not interrupt a call that we are looking at
	returnNotify         = 0x7fc00000
	returnAllow          = 0x7fff0000
	ioctlReceive         = 0xc0502100
	ioctlSend            = 0xc0182101
	responseContinue     = 1
)

var seccompCall = map[string]uintptr{"amd64": 317, "arm64": 277}[runtime.GOARCH]

type notification struct {
	id        uint64
	pid       uint32
	_         [20]byte // flags, and the call's number, architecture and place
	arguments [6]uint64
}

type response struct {
	id    uint64
	_     int64
	errno int32 // negated
	flags uint32
}

// watchConnects calls before ahead of each connect of the processes that this thread starts, and
// fails the connect if that returns an error number. A lookup names no port, so nothing else tells
// where to listen. This is no lock: a process that evades it finds nobody listening.
func watchConnects(before func(netip.AddrPort) syscall.Errno) error {
	if err := checkMemoryAccess(os.DirFS("/proc")); err != nil {
		return err
	}
	filter := []syscall.SockFilter{
		{Code: syscall.BPF_LD | syscall.BPF_W | syscall.BPF_ABS}, // the call's number
		{Code: syscall.BPF_JMP | syscall.BPF_JEQ | syscall.BPF_K, K: syscall.SYS_CONNECT, Jf: 1},
		{Code: syscall.BPF_RET | syscall.BPF_K, K: returnNotify},
		{Code: syscall.BPF_RET | syscall.BPF_K, K: returnAllow},
	}
	program := syscall.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	var listener uintptr
	var errno syscall.Errno
	for _, flag := range []uintptr{flagWaitKillable, flagSinceLinux57} {
		listener, _, errno = syscall.Syscall(seccompCall, seccompSetModeFilter, flagNewListener|flag, uintptr(unsafe.Pointer(&program)))
		if errno == 0 {
			go answerConnects(listener, before)
			return nil
		}
	}
	return fmt.Errorf("the kernel does not report connections, which takes Linux 5.7 and seccomp notification: %w", errno)
}

// checkMemoryAccess fails if Yama would hide the address of every connect. Names would then resolve
// to where nobody listens, or to a server in the container.
func checkMemoryAccess(proc fs.FS) error {
	setting, _ := fs.ReadFile(proc, "sys/kernel/yama/ptrace_scope") // It is absent without Yama.
	if scope := strings.TrimSpace(string(setting)); scope == "2" || scope == "3" {
		return fmt.Errorf("kernel.yama.ptrace_scope is %s, and must be 0 or 1", scope)
	}
	return nil
}

func answerConnects(listener uintptr, before func(netip.AddrPort) syscall.Errno) {
	for {
		var call notification
		if ioctl(listener, ioctlReceive, unsafe.Pointer(&call)) != nil {
			continue // The caller was interrupted.
		}
		answer := response{id: call.id, flags: responseContinue}
		if errno := before(parseAddress(call.address())); errno != 0 {
			answer = response{id: call.id, errno: -int32(errno)}
		}
		for errors.Is(ioctl(listener, ioctlSend, unsafe.Pointer(&answer)), syscall.EINTR) {
			continue
		}
	}
}

func ioctl(file, request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, file, request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// address returns the start of the call's sockaddr, or nothing if the caller hides its memory.
func (n notification) address() []byte {
	memory, err := syscall.Open(fmt.Sprintf("/proc/%d/mem", n.pid), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(memory)
	address := make([]byte, min(uint32(n.arguments[2]), syscall.SizeofSockaddrInet6))
	size, _ := syscall.Pread(memory, address, int64(n.arguments[1]))
	return address[:max(size, 0)]
}

// parseAddress returns the zero value for a sockaddr that is not of IP.
func parseAddress(raw []byte) netip.AddrPort {
	var address netip.Addr
	switch {
	case len(raw) >= 8 && binary.NativeEndian.Uint16(raw) == syscall.AF_INET:
		address = netip.AddrFrom4([4]byte(raw[4:]))
	case len(raw) >= 24 && binary.NativeEndian.Uint16(raw) == syscall.AF_INET6: // Java reaches IPv4 this way.
		address = netip.AddrFrom16([16]byte(raw[8:])).Unmap()
	default:
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(raw[2:]))
}
