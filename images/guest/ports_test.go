//go:build linux

package main

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestListeningPortsLeaveOutConnectionsAndTheGuestsOwn(t *testing.T) {
	require.Equal(t, []uint16{3000, 8000}, listeningPorts(fstest.MapFS{
		"net/tcp": {Data: []byte(`  sl  local_address rem_address   st
   0: 0100007F:45D6 00000000:0000 0A
   1: 0100B27F:01BB 00000000:0000 0A
   2: 00000000:1F40 00000000:0000 0A
   3: 0100007F:C001 0100007F:1F40 01
`)},
		"net/tcp6": {Data: []byte(`   0: 00000000000000000000000001000000:0BB8 00000000000000000000000000000000:0000 0A
   1: 00000000000000000000000000000000:1F40 00000000000000000000000000000000:0000 0A
`)},
	}))
}
