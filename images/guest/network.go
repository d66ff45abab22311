//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"github.com/disclaw/disclaw/images/wire"
)

const (
	// A policy may drop packets without a word, so a probe counts as stopped after probeTimeout.
	// Two rounds in a row keep one lost packet, or one stall of ours, from passing for a policy.
	probeTimeout = 600 * time.Millisecond
	probeRounds  = 2
	// policyPatience is how long a network plugin may take to apply its policies to a new pod.
	policyPatience = 15 * time.Second
)

// isolate is wire.ModeIsolate. The pod's later containers have no capability, so they cannot undo it.
func isolate() error {
	open, err := openInterfaces()
	if err != nil {
		return err
	}
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(socket)
	for _, device := range open {
		var request struct { // an ifreq, with no flag set
			name [syscall.IFNAMSIZ]byte
			_    [24]byte
		}
		copy(request.name[:], device.Name)
		if err := ioctl(uintptr(socket), syscall.SIOCSIFFLAGS, unsafe.Pointer(&request)); err != nil {
			return fmt.Errorf("cannot take %s down, which takes user 0 with NET_ADMIN: %w: allow that in the namespace, or set network_lock: policy", device.Name, err)
		}
	}
	return nil
}

// openInterfaces returns those that are up, apart from loopback.
func openInterfaces() ([]net.Interface, error) {
	all, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("listing the network interfaces: %w", err)
	}
	return slices.DeleteFunc(all, func(device net.Interface) bool {
		return device.Flags&net.FlagUp == 0 || device.Flags&net.FlagLoopback != 0
	}), nil
}

func proveNoNetwork(targets []netip.AddrPort) (wire.Refusal, error) {
	open, err := openInterfaces()
	switch {
	case err != nil:
		return wire.NoLock, err
	case len(open) == 0:
		return "", nil
	case len(targets) == 0:
		return wire.InterfaceUp, fmt.Errorf("%s is up", open[0].Name)
	}
	for _, device := range open {
		addresses, err := device.Addrs()
		if err != nil {
			return wire.NoLock, err
		}
		if err := checkFamilies(addresses, targets); err != nil {
			return wire.NotProbed, err
		}
	}
	return wire.ProbeReached, awaitPolicy(targets, policyPatience)
}

// checkFamilies fails if the pod has an address of a family that no probe would try.
// Every interface has a link-local IPv6 address, which no listener of ours is on the same link for.
func checkFamilies(own []net.Addr, targets []netip.AddrPort) error {
	for _, address := range own {
		prefix, err := netip.ParsePrefix(address.String())
		if err != nil {
			return err
		}
		ip := prefix.Addr()
		sameFamily := func(target netip.AddrPort) bool { return target.Addr().Unmap().Is4() == ip.Is4() }
		if (ip.Is4() || !ip.IsLinkLocalUnicast()) && !slices.ContainsFunc(targets, sameFamily) {
			return fmt.Errorf("the pod has the address %s, and the listeners are %v", ip, targets)
		}
	}
	return nil
}

// awaitPolicy returns nil once every probe has been stopped in probeRounds rounds in a row.
func awaitPolicy(targets []netip.AddrPort, patience time.Duration) error {
	deadline := time.Now().Add(patience)
	for stopped := 0; stopped < probeRounds; {
		failures := make([]error, 2*len(targets))
		var round sync.WaitGroup
		for i, target := range targets {
			round.Go(func() { failures[2*i] = probe("tcp", target) })
			round.Go(func() { failures[2*i+1] = probe("udp", target) })
		}
		round.Wait()
		switch err := errors.Join(failures...); {
		case err == nil:
			stopped++
		case time.Now().After(deadline):
			return err
		default:
			stopped = 0
			time.Sleep(100 * time.Millisecond)
		}
	}
	return nil
}

// signsOfPolicy are how a dropped or rejected packet shows. Any other failure, such as a lack of memory, proves nothing.
var signsOfPolicy = []error{syscall.ECONNREFUSED, syscall.EHOSTUNREACH, syscall.ENETUNREACH, syscall.EPERM, syscall.EACCES, syscall.EADDRNOTAVAIL}

// probe returns nil if the network stops it.
func probe(network string, target netip.AddrPort) error {
	conn, err := net.DialTimeout(network, target.String(), probeTimeout)
	if err == nil {
		defer conn.Close()
	}
	if err == nil && network == "udp" {
		_ = conn.SetDeadline(time.Now().Add(probeTimeout))
		if _, err = io.WriteString(conn, wire.ProbeQuestion); err == nil {
			_, err = conn.Read(make([]byte, len(wire.ProbeAnswer)))
		}
	}
	switch {
	case err == nil:
		return fmt.Errorf("it reached %s by %s", target, network)
	case os.IsTimeout(err), slices.ContainsFunc(signsOfPolicy, func(sign error) bool { return errors.Is(err, sign) }):
		return nil
	}
	return err
}
