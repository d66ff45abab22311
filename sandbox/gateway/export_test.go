package gateway

import (
	"net/netip"
	"time"
)

const MaxConnections = maxConnections

var Screen = screen

func (e *Egress) SetIdleTimeout(limit time.Duration) { e.idle = limit }

func (e *Egress) SetOwnAddress(address string) {
	e.own = func() ([]netip.Addr, error) { return []netip.Addr{netip.MustParseAddr(address)}, nil }
}
