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
	for _, setting := range (installation{}).liveSettings(commands.Features{}, nil) {
		live = append(live, setting.keys...)
	}
	slices.Sort(live)
	assert.ElementsMatch(t, config.Keys(), slices.Concat(slices.Compact(live), config.RestartKeys),
		"add the key to liveSettings, or to config.RestartKeys")
}
