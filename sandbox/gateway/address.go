package gateway

import (
	"net"
	"net/netip"
	"slices"
	"strings"
)

var (
	// globalIPv6 leaves out mapped, translated (64:ff9b::/96), site-local and unique local addresses.
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// reserved ranges count as global to the standard library, but can lead into a private network.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // carriers and overlay networks
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host services
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), // Teredo
		netip.MustParsePrefix("2002::/16"), // 6to4
	}
	localSuffixes = []string{".localhost", ".localdomain", ".local", ".internal", ".lan", ".home.arpa"}
)

// isPublic wants an unmapped address. One with a zone lies in no prefix, and so is not public.
func isPublic(address netip.Addr) bool {
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(reserved, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// isLocalName reports whether a name can only mean a host on a private network.
func isLocalName(name string) bool {
	return !strings.Contains(name, ".") || slices.ContainsFunc(localSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// ownAddresses are this machine's. A public one reaches services that a firewall hides from others.
func ownAddresses() ([]netip.Addr, error) {
	assigned, err := net.InterfaceAddrs()
	var own []netip.Addr
	for _, address := range assigned {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix.Addr().Unmap())
		}
	}
	return own, err
}
