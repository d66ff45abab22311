package markdown

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestNoticesAreRewordedForATerminal(t *testing.T) {
	for notice, plain := range map[string]string{
		"⏹️ **scout** lives in <#12>.":                  "scout lives in the channel 12.",
		"It lifts <t:3600:R>.":                          "It lifts at 1970-01-01 03:00 EET.",
		"It resets <t:3600:f> (<t:3600:R>).":            "It resets 1970-01-01 03:00 EET.",
		"Use `/agent-config` or `/access grant`.":       "Use `/agent-config` in Discord or `/access grant` in Discord.",
		"See `/workspace`, `/etc/hosts` and `**/*.md`.": "See `/workspace`, `/etc/hosts` and `**/*.md`.",
		`Stopped by a\_b\*\*.`:                          "Stopped by a_b**.",
	} {
		assert.Equal(t, plain, ForTerminal(notice, time.FixedZone("EET", 7200)))
	}
}
