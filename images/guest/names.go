//go:build linux

package main

import (
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
)

// The parts of DNS that addresses need.
const (
	dnsHeaderSize = 12
	dnsNoSuchName = 3

	typeIPv4   = "\x00\x01\x00\x01"
	answerHead = "\xc0\x0c" + typeIPv4 + "\x00\x00\x00\x3c" + "\x00\x04" // the name asked, for a minute; its address follows

	nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	maxNames       = 4096
)

var (
	loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	// firstAddress is well away from those that people pick for servers of their own.
	firstAddress = netip.AddrFrom4([4]byte{127, 178, 0, 1})
)

// names stands in for /etc/hosts, which is empty because Docker sets up no network. No question
// goes any further, so an address says nothing of whether its host exists or is allowed.
type names struct {
	failure error // why no question is answered

	mu sync.Mutex
	// next is the address for the next new name. Until it is set, only the container's own names resolve.
	next      netip.Addr
	addresses map[string]netip.Addr
	hosts     map[netip.Addr]string
}

// serve listens where every resolver asks if it has no settings.
func (n *names) serve() error {
	conn, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(loopback, 53)))
	if err != nil {
		return err
	}
	go func() {
		query := make([]byte, 512)
		for {
			if size, from, err := conn.ReadFromUDP(query); err == nil {
				if reply := n.resolve(query[:size]); reply != nil {
					_, _ = conn.WriteToUDP(reply, from)
				}
			}
		}
	}()
	return nil
}

// resolveAll gives each name from now on an address of its own.
func (n *names) resolveAll() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.next, n.addresses, n.hosts = firstAddress, map[string]netip.Addr{}, map[netip.Addr]string{}
}

func (n *names) addressOf(name string) (_ netip.Addr, found bool) {
	if own, _ := os.Hostname(); name == own || strings.HasSuffix("."+name, ".localhost") {
		return loopback, true
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	address, found := n.addresses[name]
	if found || name == "" || strings.HasSuffix(name, ".arpa") && !strings.HasSuffix(name, ".home.arpa") || !n.next.IsValid() || len(n.hosts) >= maxNames {
		return address, found
	}
	address, n.next = n.next, n.next.Next()
	n.addresses[name], n.hosts[address] = address, name
	return address, true
}

func (n *names) hostAt(address netip.Addr) (name string, found bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	name, found = n.hosts[address]
	return name, found
}

// resolve knows only IPv4 addresses. It returns nil for what is no query.
func (n *names) resolve(query []byte) []byte {
	if len(query) < dnsHeaderSize || query[2]&0x80 != 0 {
		return nil
	}
	labels, rest, _ := strings.Cut(string(query[dnsHeaderSize:]), "\x00")
	if len(rest) < len(typeIPv4) {
		return nil
	}
	question := query[dnsHeaderSize:][:len(labels)+1+len(typeIPv4)]
	// The query's id, the flags of a final answer, and the counts: one question and nothing else.
	reply := slices.Concat(query[:2], []byte{0x85, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, question)
	switch address, found := n.addressOf(hostName(labels)); {
	case !found:
		reply[3] |= dnsNoSuchName
	case strings.HasPrefix(rest, typeIPv4):
		reply[7] = 1 // the count of answers
		reply = slices.Concat(reply, []byte(answerHead), address.AsSlice())
	}
	return reply
}

// hostName joins labels that each follow their length. It returns "" unless they make a name that is fit for a request.
func hostName(labels string) string {
	var parts []string
	for labels != "" {
		end := 1 + int(labels[0])
		if end > len(labels) || strings.Trim(labels[1:end], nameCharacters) != "" {
			return ""
		}
		parts, labels = append(parts, labels[1:end]), labels[end:]
	}
	return strings.ToLower(strings.Join(parts, "."))
}
