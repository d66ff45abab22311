package app

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/discord/commands"
)

func TestEachKeyIsLiveOrNeedsARestart(t *testing.T) {
	var live []string
	ofTheCore := []string{"access", "warm_containers", "claude_timeout_seconds", "max_run_minutes", "streaming"}
	readAtEachUse := []string{"routes", "docker_containers", "variables"}
	for _, setting := range (installation{}).liveSettings(commands.Features{}, nil) {
		live = append(live, setting.keys...)
	}
	slices.Sort(live)
	assert.ElementsMatch(t, config.Keys(), slices.Concat(slices.Compact(live), ofTheCore, readAtEachUse, config.RestartKeys),
		"list each key once: in liveSettings, in config.RestartKeys, or above")
}
