package harness

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Docker runs the docker command and returns what it printed.
func Docker(t testing.TB, args ...string) string {
	t.Helper()
	output, err := exec.Command("docker", args...).CombinedOutput()
	require.NoError(t, err, "docker %s: %s", strings.Join(args, " "), output)
	return strings.TrimSpace(string(output))
}

type dockerContainers struct{ t testing.TB }

func (dockerContainers) settings() string { return "" }

func (dockerContainers) env() []string { return nil }

func (d dockerContainers) emptyWorkspaces() string { return d.t.TempDir() }

func (d dockerContainers) list(workspace string) []string { return d.mounting(workspace, "--all") }

func (d dockerContainers) running(workspace string) []string { return d.mounting(workspace) }

// mounting does without the filter "volume", which on Podman matches no folder of the host.
func (d dockerContainers) mounting(workspace string, flags ...string) (ids []string) {
	const shortID = 12
	for line := range strings.Lines(Docker(d.t, append([]string{"ps", "--no-trunc", "--format", "{{.ID}} {{.Mounts}}"}, flags...)...)) {
		if id, mounts, _ := strings.Cut(strings.TrimSpace(line), " "); mounts == workspace {
			ids = append(ids, id[:shortID])
		}
	}
	return ids
}

func (d dockerContainers) exec(id string, command []string) string {
	return Docker(d.t, append([]string{"exec", id}, command...)...)
}

func (d dockerContainers) inspect(id string) string { return Docker(d.t, "inspect", id) }

func (d dockerContainers) kill(id string) { Docker(d.t, "kill", id) }
