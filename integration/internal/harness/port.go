package harness

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// FreeAddress returns an address on loopback for a program to listen on later. Its port is below those that
// the system hands out, so no connection and no listener on port 0 takes it meanwhile.
func FreeAddress(t testing.TB) string {
	t.Helper()
	const first, count, tries = 20000, 10000, 100
	var err error
	for range tries {
		address := fmt.Sprint("127.0.0.1:", first+rand.IntN(count))
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			require.NoError(t, listener.Close())
			return address
		}
	}
	require.NoError(t, err, "no port is free")
	return ""
}
