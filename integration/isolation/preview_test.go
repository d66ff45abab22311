//go:build integration

package isolation_test

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// The turn shows that the script would find each of these.
func TestOnlyATurnHasRoutesAndVariables(t *testing.T) {
	inEachBox(t, func(t *testing.T, box kind) {
		var visits atomic.Int32
		upstream := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
		t.Cleanup(upstream.Close)
		value := rand.Text()
		f := newFixture(t, strings.ReplaceAll(`routes:
  - {name: tracker, upstream: UPSTREAM/api, secret: ROUTE_KEY, agents: [intruder]}
  - {name: code, upstream: UPSTREAM, secret: ROUTE_KEY, git: true, agents: [intruder], repositories: [owner/project]}
variables: [{name: GIVEN_KEY, agents: [intruder]}]
`, "UPSTREAM", upstream.URL), "", "ROUTE_KEY="+rand.Text(), "GIVEN_KEY="+value)

		f.attack(box, `
			get() { curl -s -o /dev/null -w '%{http_code} ' "$gateway$1"; }
			get `+gateway.Route{Name: "tracker"}.Path()+`/issues >codes
			get '`+gateway.Route{Name: "code", Git: true}.Path()+`/owner/project.git/info/refs?service=git-upload-pack' >>codes
			cat /proc/[0-9]*/environ >loot 2>&1
			hold`).End("✅")

		assert.Equal(t, map[kind]string{turn: "200 200 ", preview: "403 403 "}[box], f.ReadFile(intruder, "codes"))
		assert.Equal(t, map[kind]int32{turn: 2}[box], visits.Load())
		assert.Equal(t, box == turn, strings.Contains(f.ReadFile(intruder, "loot"), value))
	})
}

func TestAPreviewReachesAHostOnlyWhileItIsGranted(t *testing.T) {
	t.Parallel()
	host := newListener(t, "tcp", "127.0.0.1:0")
	target := "asked.test:" + host.port()
	f := newFixture(t, `private_hosts: ["`+target+`=127.0.0.1"]`, "network: {mode: ask}")
	f.WriteFile(f.Path(intruder, "connect.sh"), `curl -s -o /dev/null --proxytunnel -w 'tunnel %{http_connect}\n' http://`+target+"/")
	f.WriteFile(f.Path(intruder, "again.sh"), `bash connect.sh
		while :; do if [ -e again ]; then rm again; bash connect.sh >next; mv next result; fi; sleep 0.05; done &`)
	f.WriteFile(f.Path(intruder, "poke.sh"), `: >again; until [ -e result ]; do sleep 0.05; done; cat result; rm result`)
	connectFromPreview := func() string {
		answer, _ := f.Begin(intruder, harness.Shell("bash poke.sh")).End("✅")
		return answer
	}

	answer, _ := f.Begin(intruder, preview.runs("bash again.sh")).End("✅")
	assert.Contains(t, answer, "tunnel 403")
	assert.Contains(t, answer, "Refused "+target+": a preview cannot ask for a host")
	assert.Zero(t, host.visits.Load())
	assert.Regexp(t, "⛔.*Preview: Connect to "+target, f.Command(intruder, "audit", nil).Content)

	asking := f.Begin(intruder, harness.Shell("bash connect.sh"))
	asking.Click(target, "Always allow")
	asking.End("✅")
	assert.Contains(t, connectFromPreview(), "tunnel 200")
	assert.Regexp(t, "✅.*Preview: Connect to "+target, f.Command(intruder, "audit", nil).Content)

	f.Command(intruder, "reset-permissions", nil)
	// DisClaw also stops a preview that has lost a grant, which may come first.
	f.WriteFile(f.Path(intruder, "again"), "")
	for ctx := f.Context(); len(f.Running(intruder)) > 0; harness.Pause(100 * time.Millisecond) {
		require.NoError(t, ctx.Err(), "the preview neither connects nor stops")
		if result, err := os.ReadFile(f.Path(intruder, "result")); err == nil {
			assert.Contains(t, string(result), "tunnel 403")
			break
		}
	}
}

func TestOnlyItsOwnAgentReachesAPreviewAndACrashLeavesNone(t *testing.T) {
	t.Parallel()
	const owner = "owner"
	f := newFixture(t, "", "")
	f.NewAgent(owner, "small")
	f.Begin(owner, preview.runs("echo private >page")).End("✅")
	for _, agent := range []string{owner, intruder} {
		f.WriteFile(f.Path(agent, "look.sh"), `curl -s localhost:8000/page; echo "curl: $?"`)
	}
	answer, _ := f.Begin(owner, turn.runs("bash look.sh")).End("✅")
	assert.Contains(t, answer, "private\ncurl: 0")
	answer, _ = f.Begin(intruder, turn.runs("bash look.sh")).End("✅")
	assert.Contains(t, answer, "curl: 7")

	require.NotEmpty(t, f.Containers(owner))
	f.bot.Kill()
	f.AwaitStopped(owner)
	f.Serve()
	require.Eventually(t, func() bool { return len(f.Containers(owner)) == 0 }, time.Minute, 100*time.Millisecond, "the sweep removes it")
}
