//go:build integration

// Package schedule_test fires schedules in the real binary, with the real CLI.
package schedule_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

const agent = "scout"

func awaitPost(f *harness.Fixture, text string) (found simdiscord.Message) {
	f.T.Helper()
	f.Await(text, func() bool {
		return slices.ContainsFunc(f.Discord.BotMessages(agent), func(post simdiscord.Message) bool {
			found = post
			return strings.Contains(post.Content, text)
		})
	})
	return found
}

func TestAScheduleIsMadeInChatAndAnotherStaysQuiet(t *testing.T) {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{NoRateLimits: true, Script: func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		if strings.Contains(r.Said(), "Any news?") && r.Contains("NOTHING_TO_REPORT") {
			return simmodel.Say("NOTHING_TO_REPORT")
		}
		return simmodel.FollowSteps(ctx, r)
	}})
	f.Serve()
	f.NewAgent(agent, "sandboxed")
	f.Command(agent, "schedule add", simdiscord.Args{"when": "in 1s", "prompt": "Any news?", "quiet": true})
	_, err := f.Model.Await(f.Context(), func(r simmodel.Request) bool { return r.Contains("Any news?") })
	require.NoError(t, err)

	add := simmodel.Call("mcp__disclaw__add_schedule", schedule.Request{When: "in 1s", Prompt: "Sum up the notes."})
	asked := f.Say(agent, "in a moment, please "+simmodel.Steps(add, simmodel.EchoResults()))
	question := awaitPost(f, "Add this schedule?")
	require.Contains(t, question.Content, "```\nSum up the notes.\n```")
	require.Contains(t, f.Command(agent, "schedule list", nil).Content, "no schedules")
	_, err = f.Discord.Owner().Click(question, "Schedule it").Await(f.Context())
	require.NoError(t, err)
	require.Equal(t, "✅", f.Outcome(asked))
	awaitPost(f, "Scheduled: 2 · in 1s")
	awaitPost(f, "⏰ **Schedule 2** by owner: `Sum up the notes.`")
	awaitPost(f, "You said: Sum up the notes.")

	requests := f.Model.Requests()
	require.False(t, requests[len(requests)-1].Contains("in a moment, please"), "a firing has a session of its own")
	require.NotRegexp(t, `Schedule 1|NOTHING|You said: Any|without a reply`, strings.Join(f.Texts(agent), "\n"))

	require.Equal(t, "✅", f.Outcome(f.Say(agent, "yes please")))
	requests = f.Model.Requests()
	require.True(t, requests[len(requests)-1].Contains("You said: Sum up the notes."), "the channel's session hears what the schedule posted")
}

// The program runs on the real clock, in a time zone made for the test, whose change is at hand.
func TestADailyScheduleFiresOnceAcrossAClockChange(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		when string
		// When it is due, the old clock shows reading. The change comes so much later.
		reading, later, shift, untilNext time.Duration
	}{
		"02:30 is skipped":  {"30 2 * * *", 2 * time.Hour, 0, time.Hour, 23*time.Hour + 30*time.Minute},
		"01:30 is repeated": {"30 1 * * *", 90 * time.Minute, 30 * time.Minute, -time.Hour, 25 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var f *harness.Fixture
			var due time.Time
			var added simdiscord.Response
			for lead := 5 * time.Second; ; lead *= 2 {
				f = harness.NewFixture(t, harness.Options{NoRateLimits: true})
				harness.Binary(t) // so that no build uses up the lead
				due = time.Now().Add(lead).Truncate(time.Second)
				offset := c.reading - due.Sub(due.Truncate(24*time.Hour))
				f.WriteFile(filepath.Join(f.Dir, "Test", "Changing"), zoneFile(due.Add(c.later), offset, offset+c.shift))
				bot := f.Serve("ZONEINFO="+f.Dir, "TZ=Test/Changing")
				f.NewAgent(agent, "sandboxed")
				added = f.Command(agent, "schedule add", simdiscord.Args{"when": c.when, "prompt": "Good morning"})
				if time.Now().Before(due) { // or else the machine is too busy for so short a lead
					break
				}
				require.Zero(t, bot.Stop())
			}
			require.Contains(t, added.Content, fmt.Sprintf("(for you, <t:%d:F>)", due.Unix()))
			awaitPost(f, "You said: Good morning")
			require.Contains(t, f.Command(agent, "schedule list", nil).Content, fmt.Sprintf("next <t:%d:f>", due.Add(c.untilNext).Unix()))
			require.Equal(t, 1, strings.Count(strings.Join(f.Texts(agent), "\n"), "**Schedule 1**"))
		})
	}
}

// zoneFile describes, as RFC 8536 has it, a zone whose offset changes once.
func zoneFile(change time.Time, before, after time.Duration) string {
	file := append([]byte("TZif"), make([]byte, 28)...)
	for _, field := range []any{
		[]int32{1, 2, 4}, int32(change.Unix()), byte(1), // the numbers of changes, offsets and letters, and the change
		int32(before.Seconds()), int16(0), int32(after.Seconds()), int16(0), []byte("TST\x00"),
	} {
		file, _ = binary.Append(file, binary.BigEndian, field) // each has a fixed size
	}
	return string(file)
}
