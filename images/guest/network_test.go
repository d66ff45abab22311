//go:build linux

package main

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/sandbox"
)

func TestAProbeThatArrivesProvesNothing(t *testing.T) {
	listener, err := sandbox.ListenForProbes("127.0.0.1:0")
	require.NoError(t, err)
	targets := []netip.AddrPort{netip.AddrPortFrom(loopback, listener.Port())}
	err = awaitPolicy(targets, 0)
	assert.ErrorContains(t, err, "reached "+targets[0].String()+" by tcp")
	assert.ErrorContains(t, err, "reached "+targets[0].String()+" by udp")

	require.NoError(t, listener.Close())
	assert.NoError(t, awaitPolicy(targets, 0))
}

func TestAPolicyMayApplyLate(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	target := listener.Addr().(*net.TCPAddr).AddrPort()
	dropping, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(target))
	require.NoError(t, err)
	defer dropping.Close()
	proven := make(chan error, 1)
	go func() { proven <- awaitPolicy([]netip.AddrPort{target}, time.Minute) }()
	for range probeRounds + 1 {
		conn, err := listener.Accept()
		require.NoError(t, err)
		require.NoError(t, conn.Close())
	}
	require.Empty(t, proven)
	require.NoError(t, listener.Close())
	assert.NoError(t, <-proven)
}

func TestEachFamilyOfThePodIsProbed(t *testing.T) {
	address := func(text string) net.Addr {
		ip, network, err := net.ParseCIDR(text)
		require.NoError(t, err)
		return &net.IPNet{IP: ip, Mask: network.Mask}
	}
	four, six, linkLocal := address("192.0.2.2/24"), address("2001:db8::2/64"), address("fe80::2/64")
	byFour, bySix := netip.MustParseAddrPort("192.0.2.1:1"), netip.MustParseAddrPort("[2001:db8::1]:1")
	assert.NoError(t, checkFamilies([]net.Addr{four, linkLocal}, []netip.AddrPort{byFour}))
	assert.NoError(t, checkFamilies([]net.Addr{four, six}, []netip.AddrPort{byFour, bySix}))
	assert.ErrorContains(t, checkFamilies([]net.Addr{four, six}, []netip.AddrPort{byFour}), "2001:db8::2")
	assert.ErrorContains(t, checkFamilies([]net.Addr{four, six}, []netip.AddrPort{bySix}), "192.0.2.2")
}
