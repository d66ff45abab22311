//go:build integration

package developer_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
)

// newDatabase returns the port of a server that turns each PostgreSQL client away with a greeting.
func newDatabase(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		const fields = "SFATAL\x00Mgreetings from the database\x00\x00"
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			var size uint32
			_ = binary.Read(conn, binary.BigEndian, &size)
			_, _ = io.CopyN(io.Discard, conn, int64(size)-4)
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32([]byte("E"), uint32(4+len(fields))), fields...))
			_ = conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestPsqlReachesADatabaseAfterOneQuestion(t *testing.T) {
	t.Parallel()
	port := newDatabase(t)
	host := fmt.Sprint("db.lan:", port)
	f := harness.NewFixture(t, harness.Options{Settings: longTimeout + `private_hosts: ["` + host + `=127.0.0.1"]`})
	f.Serve()
	f.NewAgent(agent, "developer")
	f.WriteFile(f.Path(agent, "query.sh"), fmt.Sprintf("PGSSLMODE=disable psql -h db.lan -p %d -c 'select 1'", port))

	exchange := f.Begin(agent, harness.Shell("bash query.sh"))
	exchange.Click(host, "Always allow")
	answer, _ := exchange.End("✅")
	require.Contains(t, answer, "greetings from the database")

	answer, smallPrint := f.Begin(agent, harness.Shell("nohup sleep 600 >/dev/null 2>&1 & bash query.sh")).End("✅")
	require.Contains(t, answer, "greetings from the database")
	require.Contains(t, smallPrint, "Cut off at the turn's end: sleep 600")
}
