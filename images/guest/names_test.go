//go:build linux

package main

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	header   = "id\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00"
	typeIPv6 = "\x00\x1c\x00\x01"
)

// lookUp returns the address in the answer, "none" if it has none, or "unknown".
func lookUp(t *testing.T, n *names, question string) string {
	t.Helper()
	reply := n.resolve([]byte(header + question + "options"))
	require.Equal(t, "id"+question, string(reply[:2])+string(reply[dnsHeaderSize:][:len(question)]))
	assert.Nil(t, n.resolve(reply), "an answer is not answered")
	for cut := range len(header + question) {
		assert.Nil(t, n.resolve([]byte(header + question)[:cut]))
	}
	switch answer := reply[dnsHeaderSize+len(question):]; {
	case reply[3]&15 == dnsNoSuchName:
		return "unknown"
	case reply[7] == 0:
		return "none"
	default:
		return netip.AddrFrom4([4]byte(answer[len(answerHead):])).String()
	}
}

func TestOnlyLocalhostResolvesWithoutTunnels(t *testing.T) {
	for question, want := range map[string]string{
		"\x09localhost\x00" + typeIPv4:        "127.0.0.1",
		"\x03app\x09LocalHost\x00" + typeIPv4: "127.0.0.1",
		"\x09localhost\x00" + typeIPv6:        "none",
		"\x0cnotlocalhost\x00" + typeIPv4:     "unknown",
		"\x00" + typeIPv4:                     "unknown",
	} {
		assert.Equal(t, want, lookUp(t, new(names), question), "%q", question)
	}
}

func TestEachNameKeepsALoopbackAddressOfItsOwn(t *testing.T) {
	n := new(names)
	n.resolveAll()
	for _, step := range [][2]string{
		{"\x02db\x03lan\x00" + typeIPv4, "127.178.0.1"},
		{"\x05cache\x00" + typeIPv4, "127.178.0.2"},
		{"\x02DB\x03lan\x00" + typeIPv4, "127.178.0.1"},
		{"\x02db\x03lan\x00" + typeIPv6, "none"},
		{"\x09localhost\x00" + typeIPv4, "127.0.0.1"},
		{"\x04a\r\nb\x00" + typeIPv4, "unknown"},
		{"\x03a.b\x00" + typeIPv4, "unknown"},
		{"\x09short\x00" + typeIPv4, "unknown"},
		{"\x011\x07in-addr\x04arpa\x00" + typeIPv4, "unknown"},
	} {
		assert.Equal(t, step[1], lookUp(t, n, step[0]), "%q", step[0])
	}
	host, _ := n.hostAt(firstAddress)
	assert.Equal(t, "db.lan", host)

	for i := range maxNames {
		n.addressOf(fmt.Sprint("host", i))
	}
	assert.Equal(t, "unknown", lookUp(t, n, "\x04more\x00"+typeIPv4))
	assert.Equal(t, "127.178.0.2", lookUp(t, n, "\x05cache\x00"+typeIPv4))
}
