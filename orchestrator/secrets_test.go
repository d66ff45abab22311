package orchestrator_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const token = "sntrys_0123456789abcdefghijklmnopqrstuvwxyz"

func withSecret(t *testing.T, play script, test func(t *testing.T, r *fixture)) {
	t.Helper()
	withFixture(t, func(t *testing.T, r *fixture) {
		r.opts.Streaming, r.engine.script, r.opts.Secrets = true, play, &secret.Set{}
		r.opts.Secrets.Add("TOKEN", token)
		r.start("scout")
		test(t, r)
	})
}

func TestNoDraftShowsThePartOfASecretThatHasArrived(t *testing.T) {
	const text, masked = "It is " + token + ", as it says", "It is [secret TOKEN], as it says"
	withSecret(t, writing(answered(text), strings.Split(text, "")...), func(t *testing.T, r *fixture) {
		r.say("scout", "hello")
		for range text {
			draft := r.onlyText("#scout")
			require.Equal(t, masked[:len(draft)], draft)
			for _, turn := range r.Turns() {
				require.NotContains(t, turn.Said, token[:2])
			}
			r.pass(100 * time.Millisecond)
		}
		r.pass(time.Minute)
		require.Equal(t, masked, r.onlyText("#scout"), "the last letter could have begun the secret")
	})
}

func TestARunThatIsCutOffInASecretShowsNoneOfIt(t *testing.T) {
	withSecret(t, writing(orchestrator.Outcome{Kind: orchestrator.Rejected, Text: "bad key " + token[:30] + "…"}, "It is ", token[:30]), func(t *testing.T, r *fixture) {
		r.say("scout", "hello")
		r.pass(time.Minute)
		require.Equal(t, []string{"It is", "❌ The model's service refused the request.\n> bad key …"}, r.chat.texts("#scout"))
	})
}

func TestASecretIsMaskedBeforeALineIsShortened(t *testing.T) {
	play := func(ctx context.Context, t turn) orchestrator.Outcome {
		t.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: "Reading the logs"})
		t.Emit(orchestrator.Event{Kind: orchestrator.ToolStarted, ID: "1", Text: "Bash: login " + token[:35] + "…"})
		t.Record(orchestrator.Action{Kind: orchestrator.Request, Summary: "Request /api/projects/list?key=" + token}, orchestrator.Refuse("no"))
		time.Sleep(10 * time.Second)
		_, _ = t.Ask(ctx, orchestrator.Question{Text: notice.Markdown(strings.Repeat("?", 1680) + token), Options: []orchestrator.Option{{Label: strings.Repeat("!", 60) + token}}})
		return answered("")
	}
	withSecret(t, play, func(t *testing.T, r *fixture) {
		r.say("scout", "hello")
		r.pass(2 * time.Second)
		require.Equal(t, "Reading the logs", r.onlyText("#scout"))
		require.Contains(t, r.chat.in("#scout")[0].Footer, "Running Bash: login …")

		r.pass(time.Minute)
		inFull, question := r.chat.in("#scout")[1], r.chat.in("#scout")[2]
		require.Contains(t, inFull.Text, `!\[secret TOKEN\]`)
		require.True(t, strings.HasSuffix(question.Text, "?[secret TOKEN]"))
		require.True(t, strings.HasSuffix(question.Buttons[0].Label, "![secret TOKEN]"))

		r.pass(time.Hour)
		posts := r.chat.in("#scout")
		require.Contains(t, posts[len(posts)-1].Footer, "Refused: Request /api/projects/list?key=[secret TOKEN]")
	})
}

func TestWhatAPersonWritesIsMaskedAndAnEditThatChangesNothingIsNoNews(t *testing.T) {
	withSecret(t, after(time.Minute, echo), func(t *testing.T, r *fixture) {
		running, queued := r.say("scout", "use "+token), r.say("scout", "wait")
		require.NoError(t, r.Edit(t.Context(), running, "use "+token))
		require.NoError(t, r.Edit(t.Context(), queued, "or "+token))
		r.pass(time.Hour)
		require.Equal(t, []string{"use [secret TOKEN]", "or [secret TOKEN]"}, r.engine.asked())
		require.Empty(t, r.engine.steered)
	})
}

func TestASecretIsMaskedInOlderRowsButNotInAnID(t *testing.T) {
	const channelID = "123456789012345678"
	withSecret(t, echo, func(t *testing.T, r *fixture) {
		r.opts.Secrets.Add("CHANNEL", channelID)
		message := r.message("scout", "soon-to-be-a-secret")
		message.ChannelID = channelID
		r.submit(message)
		require.Equal(t, "re: soon-to-be-a-secret", r.onlyText(channelID))

		r.opts.Secrets.Add("LATE", "soon-to-be-a-secret")
		listed, err := r.opts.Store.AllMessages(t.Context(), store.Page{Size: 1})
		require.NoError(t, err)
		require.Equal(t, []string{"[secret LATE]", "re: [secret LATE]"}, []string{listed[0].Text, listed[0].Answer})
	})
}

func TestTheNameOfWhoeverStopsARunStaysText(t *testing.T) {
	withStreaming(t, after(time.Hour, echo), func(t *testing.T, r *fixture) {
		r.say("scout", "hello")
		agent, err := r.AgentNamed(t.Context(), "scout")
		require.NoError(t, err)
		by := member
		by.Name = "**[prize](https://x.test)** @here"
		require.NoError(t, r.Stop(t.Context(), by, agent))
		r.pass(time.Minute)
		require.Equal(t, `⏹️ Stopped by \*\*\[prize\](https\://x.test)\*\* \@here.`, r.onlyText("#scout"))
	})
}

func TestTheReceiptNamesAFewCutOffCommandsWithoutTheirSecrets(t *testing.T) {
	long := "serve " + strings.Repeat("x", 34) + " "
	play := func(context.Context, turn) orchestrator.Outcome {
		return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "Done.", CutOff: []string{long + token, "curl " + token[:30] + "…", "make", "a", "b"}}
	}
	withSecret(t, play, func(t *testing.T, r *fixture) {
		r.say("scout", "hello")
		r.pass(time.Minute)
		footer := r.chat.in("#scout")[0].Footer
		require.Regexp(t, `Cut off at the turn's end: serve x+ \[secret TOKEN\]; curl .*…; make; and 2 more \(to keep a web server running, ask for a preview\)$`, footer)
		require.NotContains(t, footer, token[:10])
	})
}
