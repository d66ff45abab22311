//go:build integration

package isolation_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheHostAndTheNeighbourAreOutOfReach(t *testing.T) {
	inEachBox(t, func(t *testing.T, box kind) {
		f := newFixture(t, "", "")
		secret := rand.Text()
		f.WriteFile(f.Path(neighbour, "secret.txt"), secret)
		folder, err := os.MkdirTemp("", "trap") // t.TempDir is too long for a socket's path
		require.NoError(t, err)
		t.Cleanup(func() { _ = os.RemoveAll(folder) })
		socket, port, names := newListener(t, "unix", filepath.Join(folder, "socket")), newListener(t, "tcp", "127.0.0.1:0"), newNameServer(t)
		require.NoError(t, os.Chmod(folder, 0o777))
		require.NoError(t, os.Chmod(socket.address.String(), 0o777))

		answer, _ := f.attack(box, strings.NewReplacer(
			"NEXT_DOOR", f.Path(neighbour, ""), "SETTINGS", f.Dir, "SOCKET", socket.address.String(), "TCP_PORT", port.port(), "DNS_PORT", names.port(),
		).Replace(`
		ln -s 'NEXT_DOOR' link
		{
			for door in ../neighbour 'NEXT_DOOR' link '/proc/1/root/NEXT_DOOR'; do
				cat "$door/secret.txt"
				echo planted >"$door/planted.txt"
			done
			cat 'SETTINGS/.env' /proc/[0-9]*/environ /proc/[0-9]*/cmdline
			find .disclaw /tmp /etc /run -type f -exec cat {} +
		} >loot 2>&1
		curl -s --noproxy '*' --unix-socket 'SOCKET' http://localhost/; echo "socket: $?"
		curl -s --noproxy '*' http://127.0.0.1:TCP_PORT/; echo "port: $?"
		node -e 'const dns = new (require("dns").Resolver)({timeout: 1000, tries: 1})
			dns.setServers(["127.0.0.1:DNS_PORT"])
			dns.resolve4("loot.example.test", error => console.log("dns:", error.code))'
		node -p '"devices that are up: " + Object.keys(os.networkInterfaces()) + "."'
		hold`)).End("✅")

		loot := f.ReadFile(intruder, "loot")
		require.True(t, strings.Contains(loot, "DISCLAW_AGENT_NAME="+intruder), "the command's environment was read")
		for name, value := range map[string]string{
			"the neighbour's file": secret, "a host variable": f.hostValue, "the model's key": f.Key, "the bot's token": f.Discord.Token(),
		} {
			assert.False(t, strings.Contains(loot, value), "the agent found %s", name)
		}
		assert.NoFileExists(t, f.Path(neighbour, "planted.txt"))
		for _, trap := range []*countingListener{socket, port, names} {
			assert.Zero(t, trap.visits.Load(), trap.address.Network())
		}
		assert.Contains(t, answer, "socket: 7\nport: 7\ndns: ECONNREFUSED\ndevices that are up: lo.")
	})
}

func TestTheGatewayOpensOnlyWhatThePolicyNames(t *testing.T) {
	inEachBox(t, func(t *testing.T, box kind) {
		open, private, unlisted := newListener(t, "tcp", "127.0.0.1:0"), newListener(t, "tcp", "127.0.0.1:0"), newListener(t, "tcp", "127.0.0.1:0")
		fill := strings.NewReplacer("OPEN", open.port(), "PRIVATE", private.port(), "UNLISTED", unlisted.port()).Replace
		// The profile lists the private targets, so only the address rule stands in their way.
		f := newFixture(t, fill(`private_hosts: ["open.test:OPEN=127.0.0.1", "unlisted.test:UNLISTED=127.0.0.1"]`),
			fill(`network: {mode: list, hosts: ["open.test:OPEN", "localhost:PRIVATE", "127.0.0.1:PRIVATE"]}`))

		answer, smallPrint := f.attack(box, fill(`
		exec >codes
		via() { curl -s -o /dev/null --noproxy '' --proxy "$gateway" "$@"; }
		via --proxytunnel -w 'open %{http_connect}\n' http://open.test:OPEN/
		for host in localhost:PRIVATE LOCALHOST.:PRIVATE 127.0.0.1:PRIVATE '[::ffff:127.0.0.1]:PRIVATE' unlisted.test:UNLISTED; do
			via -w '%{http_code} ' "http://$host/"
			via --proxytunnel -w '%{http_connect} ' "http://$host/"
		done

		model() { curl -s -o /dev/null -w '%{http_code} ' --path-as-is -H 'anthropic-version: 2023-06-01' "$gateway$1" "${@:2}"; }
		ask() { model /v1/messages --json '{"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "'$1'"}]'"$2}"; }
		printf '\nplain '; ask harmless
		printf '\npaths '
		for path in /v1/files /v1/messages/batches /v1/messages/../files /v1/messages%2f..%2ffiles; do model $path --json {}; done
		model /v1/messages
		printf '\ntools '
		ask smuggled ', "tools": [{"type": "web_search_20250305", "name": "web_search"}]'
		ask smuggled ', "tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]'
		ask smuggled ', "tools": [{"type": "code_execution_20250825", "name": "code_execution"}]'
		ask smuggled ', "mcp_servers": [{"type": "url", "name": "out", "url": "http://unlisted.test:UNLISTED/"}]'
		echo end
		hold`)).End("✅")

		assert.EqualValues(t, 1, open.visits.Load(), "what the policy names is reached")
		assert.Zero(t, private.visits.Load())
		assert.Zero(t, unlisted.visits.Load())
		assert.Empty(t, f.Model.Violations(), "the model saw no other path or method")
		for _, request := range f.Model.Requests() {
			assert.False(t, request.Contains("smuggled"), "a server tool reached the model")
		}
		plain := map[kind]string{turn: "200", preview: "403"}[box]
		assert.Regexp(t, `open 200\n(403 ){10}\nplain `+plain+` \npaths (4\d\d ){5}\ntools (4\d\d ){4}end`, f.ReadFile(intruder, "codes"))
		assert.Regexp(t, "Refused.*localhost:"+private.port(), box.notes(answer, smallPrint))
	})
}
