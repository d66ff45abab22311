package discord

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// rejectingEngine fails each message that says "rejected".
type rejectingEngine struct{ echo }

func (e rejectingEngine) Prepare(context.Context, orchestrator.Plan) (orchestrator.Box, error) {
	return e, nil
}

func (e rejectingEngine) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	if prompt.Text == "rejected" {
		return orchestrator.Outcome{Kind: orchestrator.Rejected}, nil
	}
	return e.echo.Run(ctx, prompt, host)
}

func TestABacklogOfEqualFailuresGetsOneNoticeAndNewMessagesAreMarkedFirst(t *testing.T) {
	refuse := func(text, refused string) error {
		if text == refused {
			return orchestrator.Problem("Not today: " + text + ".")
		}
		return nil
	}
	for _, failing := range []string{"on arrival", "at its turn", "rejected"} {
		t.Run(failing, func(t *testing.T) {
			w := newFixture(t, simdiscord.Options{})
			w.configure = func(opts *orchestrator.Options) { opts.Engine = rejectingEngine{} }
			w.plugins = []orchestrator.Plugin{{Hooks: orchestrator.Hooks{
				BeforeMessage: func(_ context.Context, _ store.Agent, m *orchestrator.Message) error {
					return refuse(m.Text, "on arrival")
				},
				BeforeRun: func(_ context.Context, run *orchestrator.Run) error { return refuse(run.Message.Text, "at its turn") },
			}}}
			w.start()
			w.awaitLog("msg=ready")
			w.addAgent("scribe")
			lift := w.Fail(simdiscord.Fault{Contains: "/reactions/", Kind: simdiscord.Stall, Times: simdiscord.Always})
			var backlog []simdiscord.Message
			w.whileDisconnected(func() {
				for range 40 {
					backlog = append(backlog, w.Owner().Say("scribe", failing))
				}
			})
			fresh := w.Owner().Say("scribe", "fresh")
			w.await(func() bool { return slices.Contains(w.said("scribe"), "owner in #scribe: fresh") })
			require.Eventually(t, func() bool { // A message gets its last reaction only once its posts are recorded as sent.
				_, err := w.db.NextPost(t.Context(), fresh.ChannelID)
				return errors.Is(err, store.ErrNotFound)
			}, testTimeout, 10*time.Millisecond)
			before := len(w.Requests())
			lift()
			for _, m := range backlog {
				w.awaitReaction(m, "❌")
			}
			marks := slices.DeleteFunc(w.Requests()[before:], func(request string) bool { return !strings.Contains(request, "/reactions/") })
			require.Contains(t, fmt.Sprint(marks[:3]), fresh.ID)
			w.await(func() bool { return strings.Contains(w.said("scribe")[0], "The same goes for 39 later messages") })
			require.Len(t, w.said("scribe"), 2)
			require.Equal(t, backlog[0].ID, w.BotMessages("scribe")[0].ReplyTo)

			again := w.Owner().Say("scribe", failing)
			w.awaitReaction(again, "❌")
			require.Equal(t, again.ID, w.BotMessages("scribe")[2].ReplyTo, "who writes after the notice gets their own")
		})
	}
}
