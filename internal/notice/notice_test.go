package notice

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPlain(t *testing.T) {
	hour := time.Unix(3600, 0)
	for want, n := range map[string]Notice{
		"scout lives in the channel 12.":    New("⏹️ **%s** lives in %s.", "scout", Channel("12")),
		"It lifts at 1970-01-01 03:00 EET.": New("It lifts %s.", In(hour)),
		"It resets 1970-01-01 03:00 EET.":   New("It resets %s.", AtAndIn(hour)),
		"Use `/access grant` in Discord.":   New("Use %s.", GrantAccess),
		"See `/etc/hosts` and `**/*.md`.":   New("See `/etc/hosts` and %s.", Code("**/*.md")),
		"Use ** as in a/** or **/*.md.":     New("**Use** ** as in a/** or **/*.md."),
		"Stopped by a_b** <t:1:R> %s.":      New("Stopped by %s.", Text("a_b** <t:1:R> %s")),
		`80% of 2.50, "x"`:                  New("%d%% of %.2f, %q", 80, 2.5, "x"),
		"a; b":                              Join("; ", Notice{}, Markdown("a"), Notice{}, Text("b")),
	} {
		assert.Equal(t, want, n.Plain(time.FixedZone("EET", 7200)))
	}
}

func TestANoticeIsFoundAmongWrappedErrors(t *testing.T) {
	err := fmt.Errorf("look up: %w", New("Use %s.", GrantAccess))
	assert.ErrorIs(t, err, New("Use %s.", GrantAccess))
	assert.NotErrorIs(t, err, New("Use %s.", ListAccess))
}

func TestBuildingOnANoticeLeavesItAlone(t *testing.T) {
	first := Markdown("one")
	assert.Equal(t, "one two", New("%s two", first).Error())
	assert.Equal(t, "one", first.Error())
}
