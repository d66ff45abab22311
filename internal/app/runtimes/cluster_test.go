package runtimes

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/sandbox/kubernetes"
)

func clusterConfig(t *testing.T, env ...string) *config.Config {
	t.Helper()
	dir := t.TempDir()
	settings := "runtime: kubernetes\nkubernetes: {claim: workspaces, registry: registry.test/team, tolerations: ['pool=agents:NoSchedule', example.com/spot]}"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "disclaw.yaml"), []byte(settings), 0o600))
	cfg, err := config.Load(config.Source{WorkDir: dir, Env: append(env, "HOME="+dir)})
	require.NoError(t, err)
	return cfg
}

func TestACommandBesideTheBotTakesAnotherPortForProbes(t *testing.T) {
	cfg := clusterConfig(t, "POD_IP=fd00::7")
	assert.Equal(t, "[fd00::7]:17879", clusterOptions(cfg, "bot", nil).ProbeAddress)
	cfg.Temporary = true
	assert.Equal(t, "[fd00::7]:0", clusterOptions(cfg, "doctor", nil).ProbeAddress)
}

func TestTaintsBecomeTolerations(t *testing.T) {
	assert.Equal(t, []kubernetes.Toleration{
		{Key: "pool", Operator: "Equal", Value: "agents", Effect: "NoSchedule"}, {Key: "example.com/spot", Operator: "Exists"},
	}, clusterOptions(clusterConfig(t), "bot", nil).Tolerations)
}

func TestOnlyAMissingImageNamesTheCommandThatPushesIt(t *testing.T) {
	cfg, packages := clusterConfig(t), []string{"ffmpeg", "sox"}
	assert.Equal(t, "disclaw push registry.test/team --packages ops=ffmpeg,sox", PushCommand(cfg, kubernetes.ErrNoImage, "ops", packages))
	assert.Empty(t, PushCommand(cfg, kubernetes.ErrRefused, "ops", packages))
}
