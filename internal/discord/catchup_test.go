package discord

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// sql changes the database behind DisClaw's back.
func (w *fixture) sql(statement string) {
	w.t.Helper()
	db, err := sql.Open("sqlite", "file:"+w.database+"?_pragma=busy_timeout(60000)")
	require.NoError(w.t, err)
	_, err = db.ExecContext(w.t.Context(), statement)
	require.NoError(w.t, err)
	require.NoError(w.t, db.Close())
}

// whileDisconnected runs what people do in a gap between two sessions.
func (w *fixture) whileDisconnected(meanwhile func()) {
	w.LoseEvents(true)
	meanwhile()
	w.EndSessions()
	w.LoseEvents(false)
}

func (w *recorder) adopt(name string) string {
	w.t.Helper()
	channel := w.AddChannel(name).ID
	agent := store.Agent{Name: name, Profile: "sandboxed", ChannelID: channel, State: store.AgentReady, CreatedAt: time.Now().Add(-time.Millisecond)}
	require.NoError(w.t, w.db.AddAgent(w.t.Context(), &agent))
	return channel
}

func TestMissedMessagesRunOnceAndAheadOfLiveOnes(t *testing.T) {
	w := newRecorder(t)
	first, owner := w.open(), w.Owner()
	active, closed := owner.StartThread("scribe", "active").ID, owner.StartThread("scribe", "closed").ID
	w.awaitReaction(owner.Say(closed, "before"), "✅")
	first.stop()

	owner.Say(closed, "1")
	owner.Say("scribe", "2", withFile("notes.txt", "content"))
	for range 120 {
		w.AddWebhook("hook").Say("scribe", "chatter")
	}
	owner.Say(active, "3")
	owner.Say(owner.StartThread("scribe", "fresh").ID, "4")
	owner.Say("scribe", "5")
	owner.Say(closed, "6")
	w.ArchiveThread(closed)
	lift := w.Fail(simdiscord.Fault{Method: "GET", Path: active + "/messages", Kind: simdiscord.Stall})
	second := w.start()
	w.awaitRequest("GET /channels/" + active + "/messages")
	owner.Say(active, "7")
	last := owner.Say("scribe", "8")
	lift()
	w.awaitReaction(last, "✅")
	require.Equal(t, []string{"before", "1", "2", "3", "4", "5", "6", "7", "8"}, w.askedTexts())
	second.stop()

	w.sql("DELETE FROM facts WHERE key GLOB 'agent/*/cursor/*'") // as after a kill before they were saved
	w.start()
	w.awaitReaction(owner.Say("scribe", "9"), "✅")
	require.Equal(t, []string{"9"}, w.askedTexts())
}

func TestArchivedPrivateThreadsAreCaughtUpOn(t *testing.T) {
	w := newRecorder(t)
	first, owner := w.open(), w.Owner()
	// Unlike a public thread, a private one leaves its channel without a message.
	private := func() string {
		thread := owner.StartPrivateThread("scribe", "private").ID
		w.AddWebhook("hook").Say(thread, "<@"+w.BotID()+">")
		return thread
	}
	oldest := private()
	w.awaitReaction(owner.Say(oldest, "before"), "✅")
	first.stop()

	for range 120 { // which puts the oldest on the second page
		w.ArchiveThread(private())
	}
	newest := private()
	owner.Say(oldest, "1")
	owner.Say(newest, "2")
	last := owner.Say(oldest, "3")
	w.ArchiveThread(oldest)
	w.ArchiveThread(newest)
	second := w.start()
	w.awaitReaction(last, "✅")
	require.Equal(t, []string{"before", "1", "2", "3"}, w.askedTexts())
	second.stop()

	w.ArchiveThread(oldest)
	w.start()
	w.awaitReaction(owner.Say("scribe", "4"), "✅")
	require.Equal(t, []string{"4"}, w.askedTexts())
}

func TestFailedCatchUpIsRetriedAndNothingOvertakesIt(t *testing.T) {
	for _, request := range []string{"/messages", "/archived/public", "/archived/private", "/members/"} {
		for _, restart := range []bool{false, true} {
			t.Run(fmt.Sprint(request, restart), func(t *testing.T) {
				w := newRecorder(t)
				first, owner := w.open(), w.Owner()
				lift := w.Fail(simdiscord.Fault{Method: "GET", Contains: request, Times: simdiscord.Always})
				w.whileDisconnected(func() { owner.Say("scribe", "missed") })
				w.awaitLog("waiting in a channel's history")
				live := owner.Say("scribe", "live")
				w.awaitLog("waiting in a channel's history")
				if restart {
					first.stop()
					w.start()
				}
				lift()
				w.awaitReaction(live, "✅")
				require.Equal(t, []string{"missed", "live"}, w.askedTexts())
			})
		}
	}
}

func TestUnstoredMessagesAreToldOfAndTakenLater(t *testing.T) {
	w := newRecorder(t)
	first, owner := w.open(), w.Owner()
	w.sql("CREATE TRIGGER broken BEFORE INSERT ON messages WHEN NEW.text = 'one' BEGIN SELECT RAISE(FAIL, 'no room'); END")
	one, two := owner.Say("scribe", "one"), owner.Say("scribe", "two")
	w.awaitReaction(one, "❌")
	w.awaitReaction(two, "❌")
	require.Len(t, w.said("scribe"), 2)
	require.Contains(t, w.said("scribe")[0], "no need to send it again")
	w.sql("DROP TRIGGER broken")
	first.stop()

	w.start()
	w.awaitReaction(one, "✅")
	w.awaitReaction(two, "✅")
	want := []string{owner.Name + " in #scribe: one", owner.Name + " in #scribe: two"}
	w.await(func() bool { return slices.Equal(want, w.said("scribe")) })
}

func TestMissedMessagesHaveTheirAuthorsRolesAndTimes(t *testing.T) {
	w := newRecorder(t)
	role := w.AddRole("team")
	w.access.Members = []string{role}
	w.open()
	member, leaver := w.AddMember("member", role), w.AddMember("leaver", role)
	var sent []simdiscord.Message
	w.whileDisconnected(func() {
		leaver.Say("scribe", "goodbye")
		leaver.Say("scribe", "and thanks")
		leaver.Leave()
		sent = append(sent, member.Say("scribe", "one"), member.Say("scribe", "two"))
	})
	w.awaitReaction(sent[1], "✅")
	require.Equal(t, []string{"one", "two"}, w.askedTexts())
	require.Equal(t, 1, w.requestsWith("/members/"+leaver.ID), "one lookup serves all of an author's messages")
	stored, err := w.db.MessageFrom(t.Context(), sent[0].ID)
	require.NoError(t, err)
	require.WithinDuration(t, sent[0].Created, stored.SentAt, time.Millisecond)
}

func TestWhatCameBeforeAnAdoptionIsNotRun(t *testing.T) {
	w := recording(t)
	channel := w.AddChannel("old").ID
	before := w.Owner().Say(channel, "before")
	adopted := before.Created.Add(time.Minute)
	require.NoError(t, w.db.AddAgent(t.Context(), &store.Agent{Name: "heir", Profile: "sandboxed", ChannelID: w.AddChannel("unused").ID, State: store.AgentReady, CreatedAt: adopted}))
	w.awaitReaction(w.Owner().Say("scribe", "proof of receipt"), "✅")
	w.sql("UPDATE agents SET channel_id = '" + channel + "' WHERE name = 'heir'")
	w.Advance(2 * time.Minute)
	var after simdiscord.Message
	w.whileDisconnected(func() { after = w.Owner().Say(channel, "after") })
	w.await(func() bool { return len(w.Message(after.ID).Reactions) > 0 })
	_, err := w.db.MessageFrom(t.Context(), before.ID)
	require.ErrorIs(t, err, store.ErrNotFound)
}

func TestIdleAgentsCostFewRequestsAndArchivedThreadsAreFound(t *testing.T) {
	w := newRecorder(t)
	first, other := w.open(), w.AddBot("other")
	for i := range 200 {
		other.Say(w.adopt("idle-"+strconv.Itoa(i)), "old news")
	}
	// A stop has only a few seconds to save the cursors, and an agent without one does not look idle.
	agents, err := w.db.Agents(t.Context())
	require.NoError(t, err)
	for _, agent := range slices.DeleteFunc(agents, func(agent store.Agent) bool { return agent.Name == "scribe" }) {
		require.Eventually(t, func() bool {
			cursor, err := w.db.Fact(t.Context(), agent.Key("cursor/"+agent.ChannelID))
			return err == nil && cursor != ""
		}, testTimeout, 10*time.Millisecond)
	}
	starter := w.Owner().Say("scribe", "before")
	w.awaitReaction(starter, "✅")
	first.stop()

	thread := w.Owner().StartThreadFrom(starter, "aside").ID
	missed := w.Owner().Say(thread, "missed")
	w.ArchiveThread(thread)
	before := w.requestsWith("GET /channels/")
	w.start()
	w.awaitReaction(missed, "✅")
	require.Less(t, w.requestsWith("GET /channels/")-before, 60)
}

func TestBacklogIsBoundedAndSaysWhatIsSkipped(t *testing.T) {
	w := newRecorder(t)
	w.plugins = []orchestrator.Plugin{{Hooks: orchestrator.Hooks{BeforeRun: func(context.Context, *orchestrator.Run) error {
		return orchestrator.Delay{Until: time.Now().Add(time.Hour)}
	}}}}
	const maxBacklog = 5
	w.configure = func(*orchestrator.Options) { w.bot.maxBacklog = maxBacklog }
	first := w.open()
	var sent []simdiscord.Message
	w.whileDisconnected(func() {
		for range maxBacklog + 2 {
			sent = append(sent, w.Owner().Say("scribe", "flood"))
		}
	})
	w.await(func() bool { return len(w.said("scribe")) > 0 })
	require.Contains(t, w.said("scribe")[0], "I skipped this message")
	require.Equal(t, sent[maxBacklog].ID, w.BotMessages("scribe")[0].ReplyTo)
	first.stop()

	w.start()
	live := w.Owner().Say("scribe", "live")
	w.await(func() bool { return len(w.Message(live.ID).Reactions) > 0 })
	agent, err := w.db.AgentNamed(t.Context(), "scribe")
	require.NoError(t, err)
	queued, err := w.db.Unfinished(t.Context(), agent.ID)
	require.NoError(t, err)
	require.Len(t, queued, maxBacklog+1)
}

func TestQueueFollowsEditsAndDeletionsMadeInAGap(t *testing.T) {
	w := recording(t)
	owner := w.Owner()
	holding := w.hold()
	deleted, edited := owner.Say("scribe", "never mind"), owner.Say("scribe", "tpyo")
	w.awaitReaction(edited, "👀", "⏳")
	w.whileDisconnected(func() {
		owner.Edit(edited, "typo")
		owner.Delete(deleted)
		owner.Delete(holding)
	})
	w.awaitReaction(edited, "✅")
	require.Equal(t, []string{"typo"}, w.askedTexts())
}

func TestFailedLookAtTheQueueIsRetried(t *testing.T) {
	w := recording(t)
	holding := w.hold()
	next := w.Owner().Say("scribe", "next")
	w.awaitReaction(next, "👀", "⏳")
	w.Fail(simdiscord.Fault{Method: "GET", Path: "/messages", Times: 2})
	w.whileDisconnected(func() { w.Owner().Delete(holding) })
	w.awaitReaction(next, "✅")
	require.NotContains(t, fmt.Sprint(w.said("scribe")), "❌", "the deleted message ran until its limit")
}

func TestHiddenHistoryDoesNotHoldUpLiveMessages(t *testing.T) {
	w := recording(t)
	w.Fail(simdiscord.Fault{Method: "GET", Contains: "/channels/", Status: 403, Code: 50001, Times: simdiscord.Always})
	w.whileDisconnected(func() { w.Owner().Say("scribe", "out of reach") })
	w.awaitLog("cannot look for missed messages")
	w.Owner().Say("scribe", "live")
	require.Equal(t, "live", w.asked().Text)
}

func TestEveryWaitingMessageIsCheckedBeforeAnyRunsAfterARestart(t *testing.T) {
	w := newRecorder(t)
	first, owner := w.open(), w.Owner()
	thread := owner.StartThread("scribe", "aside").ID
	doomed := []simdiscord.Message{w.hold()}
	for range 120 { // more than a page of history
		doomed = append(doomed, owner.Say("scribe", "deleted"))
	}
	kept, edited := owner.Say("scribe", "kept"), owner.Say("scribe", "tpyo")
	lastOfThread := owner.Say(thread, "deleted")
	w.awaitReaction(lastOfThread, "👀", "⏳")
	first.stop()

	w.Purge(doomed...)
	owner.Delete(lastOfThread)
	owner.Edit(edited, "typo")
	lift := w.Fail(simdiscord.Fault{Method: "GET", Path: kept.ChannelID + "/messages", Times: simdiscord.Always})
	w.start()
	w.awaitLog("waiting in a channel's history")
	lift()
	w.awaitReaction(edited, "✅")
	w.awaitReaction(owner.Say("scribe", "new"), "✅")
	require.Equal(t, []string{"kept", "typo", "new"}, w.askedTexts())
}

func TestOfferedMessagesFollowWhatHappenedInAGap(t *testing.T) {
	w := newRecorder(t)
	first, owner := w.open(), w.Owner()
	deleted, edited := owner.Say("scribe", "hold"), owner.Say("scribe", "tpyo")
	w.awaitReaction(edited, "👀", "⏳")
	w.asked()
	first.stop()
	w.sql("UPDATE messages SET state = 'offered'") // as after a restore

	owner.Delete(deleted)
	owner.Edit(edited, "typo")
	w.start()
	w.await(func() bool {
		return slices.ContainsFunc(w.said("scribe"), func(text string) bool { return strings.Contains(text, "1 message") && strings.Contains(text, "typo") })
	})
}

func TestAHistoryThatMayNotBeReadDeletesNothing(t *testing.T) {
	w := recording(t)
	holding, next := w.hold(), w.Owner().Say("scribe", "next")
	w.awaitReaction(next, "👀", "⏳")
	w.whileDisconnected(func() { w.SetOverwrite("scribe", w.BotID(), simdiscord.ViewChannel, simdiscord.ReadMessageHistory) })
	w.awaitLog("may not read the channel's history")
	w.Owner().Delete(holding)
	require.Equal(t, "next", w.asked().Text)
}

func TestWhatKeepsFailingIsGoneRoundReportedAndTakenLater(t *testing.T) {
	for _, failing := range []string{"list the archived threads", "read the history", "look up a message's author", "store a message"} {
		t.Run(failing, func(t *testing.T) {
			w := newRecorder(t)
			configure := w.configure
			w.configure = func(opts *orchestrator.Options) {
				configure(opts)
				w.bot.patience = 0
			}
			role := w.AddRole("team")
			w.access.Members = []string{role}
			first, owner, member := w.open(), w.Owner(), w.AddMember("member", role)
			thread := owner.StartThread("scribe", "aside").ID
			first.stop()

			late, missed := member.Say(thread, "late"), owner.Say("scribe", "missed")
			lift := func() { w.sql("DROP TRIGGER broken") }
			fail := func(path string) {
				lift = w.Fail(simdiscord.Fault{Method: "GET", Contains: path, Times: simdiscord.Always})
			}
			switch failing {
			case "list the archived threads":
				w.ArchiveThread(thread)
				fail("/archived/")
			case "read the history":
				fail(thread + "/messages")
			case "look up a message's author":
				fail("/members/" + member.ID)
			default:
				w.sql("CREATE TRIGGER broken BEFORE INSERT ON messages WHEN NEW.text = 'late' BEGIN SELECT RAISE(FAIL, 'broken'); END")
			}
			w.start()
			w.awaitReaction(missed, "✅")
			w.await(func() bool { return strings.Contains(fmt.Sprint(w.said("disclaw")), "cannot "+failing) })
			require.Equal(t, missed.ChannelID, w.core.AllStuck()[0].ChannelID)
			w.awaitReaction(owner.Say("scribe", "live"), "✅")
			if failing != "list the archived threads" { // which a message would take the thread out of
				w.awaitReaction(owner.Say(thread, "overtakes"), "✅")
			}

			lift()
			w.awaitReaction(owner.Say("scribe", "after"), "✅")
			w.awaitReaction(late, "✅")
			asked := slices.DeleteFunc(w.askedTexts(), func(text string) bool { return text == "overtakes" })
			require.Equal(t, []string{"missed", "live", "late", "after"}, asked)
			require.Empty(t, w.core.AllStuck())
		})
	}
}
