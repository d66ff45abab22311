package app

import (
	"log/slog"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAUsualPortThatIsTakenIsReplacedUnlessAProxyLeadsToIt(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	usual := taken.Addr().String()
	in := installation{log: slog.New(slog.DiscardHandler)}

	other, err := in.takePort("preview_listen", usual, usual, "")
	require.NoError(t, err)
	require.NoError(t, other.Close())

	_, err = in.takePort("preview_listen", usual, usual, "https://previews.example")
	require.ErrorContains(t, err, "give `preview_listen` in disclaw.yaml another address")
}
