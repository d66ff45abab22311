//go:build integration

package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestTheLongestCommandThatTheGuardPassesCanRun(t *testing.T) {
	t.Parallel()
	const limit = 120 << 10 // the guard's, with five bytes for a single quote
	f := newFixture(t, nil)
	f.useShell()
	f.plan.Profile.Network.Mode = "ask" // which adds the watchdog
	filled := func(form, piece string) simmodel.Reply {
		cost := func(text string) int { return len(text) + 4*strings.Count(text, "'") }
		return bash(fmt.Sprintf(form, strings.Repeat(piece, (limit-cost(form))/cost(piece))))
	}
	results := f.results(&host{},
		filled(": <<'END'\n%s\nEND\necho ran", "'"), filled(": <<'END'\n%s\nEND\necho ran", "\"$`\\!é\n"),
		filled(": '%s' | echo ran", "\"$`\\!"), filled(": %s | echo ran", `'' \! `), filled(`: "%s"; echo ran`, "'!"),
		bash(": "+strings.Repeat("x", 128<<10)))
	require.Len(t, results, 6)
	assert.Equal(t, []string{"ran", "ran", "ran", "ran", "ran"}, results[:5])
	assert.Contains(t, results[5], "E2BIG")
}

func TestASessionOutlivesFilesThatAreTooLargeForOneRequest(t *testing.T) {
	t.Parallel()
	var readAll simmodel.Reply
	f := newFixture(t, func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		switch prompt := request.Prompt(); {
		case strings.Contains(prompt, "<summary>"):
			return simmodel.Say("<summary>The password is heron.</summary>")
		case strings.Contains(prompt, "Read them all"):
			return readAll
		case !strings.Contains(prompt, "too large"):
			return simmodel.FollowSteps(ctx, request)
		case request.Step() == 0:
			return simmodel.Reply{Blocks: readAll.Blocks[:1]}
		}
		return simmodel.Say("I have read the first.")
	})
	for i := range 4 {
		name := fmt.Sprint(i, ".pdf")
		f.write(name, "%PDF-1.4\n"+strings.Repeat(name[:1], 8<<20)+"\n%%EOF\n")
		readAll.Blocks = append(readAll.Blocks, simmodel.Call("Read", input{"file_path": "/workspace/" + name}).Blocks...)
	}
	session := f.say("The password is heron.").Session

	outcome := f.say("Read them all.")
	require.Equal(t, orchestrator.Answered, outcome.Kind, outcome.Text)
	assert.Equal(t, "I have read the first.", outcome.Text)
	assert.Greater(t, len(f.lastRequest().Raw), 8<<20)

	outcome = f.say("And now?")
	assert.Equal(t, "You said: And now?", outcome.Text)
	assert.Equal(t, session, outcome.Session)
	assert.True(t, f.lastRequest().Contains("heron"))
}
