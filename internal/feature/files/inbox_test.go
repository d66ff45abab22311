package files

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// An inboxFixture is the real orchestrator with one agent, whose attachments expire after a week.
type inboxFixture struct {
	*Service
	t     *testing.T
	chat  simcore.Chat
	agent store.Agent
	inbox string
	// hold keeps the turns from ending while it is open.
	hold chan struct{}
}

// sessions gives each new session an id of its own.
type sessions struct{ simcore.Engine }

type sessionBox struct {
	orchestrator.Box
	id string
}

func (b sessionBox) Session() string { return b.id }

func (e sessions) Prepare(ctx context.Context, plan orchestrator.Plan) (orchestrator.Box, error) {
	box, err := e.Engine.Prepare(ctx, plan)
	if plan.Session == "" {
		plan.Session = rand.Text()
	}
	return sessionBox{box, plan.Session}, err
}

func withInbox(t *testing.T, test func(t *testing.T, r *inboxFixture)) { withInboxDays(t, 7, test) }

func withInboxDays(t *testing.T, days int, test func(t *testing.T, r *inboxFixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, root := simcore.Store(t), t.TempDir()
		r := &inboxFixture{t: t, inbox: filepath.Join(root, "scout", workspace.Inbox), hold: make(chan struct{})}
		close(r.hold)
		r.agent = store.Agent{Name: "scout", Profile: "sandboxed", ChannelID: "channel", State: store.AgentReady}
		require.NoError(t, db.AddAgent(t.Context(), &r.agent))
		require.NoError(t, os.MkdirAll(r.inbox, 0o755))
		engine := simcore.Engine{Turn: func(context.Context, orchestrator.Plan, orchestrator.Prompt, orchestrator.Host) (orchestrator.Outcome, error) {
			<-r.hold
			return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "Done."}, nil
		}}
		orch := simcore.New(t, orchestrator.Options{Store: db, Engine: sessions{engine}, Chat: &r.chat})
		r.Service = Plug(orch, Options{Store: db, Workspaces: simcore.Workspaces(t, root), InboxDays: days, Log: simcore.Log(t)})
		defer simcore.Start(t, orch, r.Run)()
		test(t, r)
	})
}

func (r *inboxFixture) submit(message orchestrator.Message) {
	message.SourceID, message.Agent, message.From = rand.Text(), "scout", orchestrator.Operator()
	require.NoError(r.t, r.orch.Submit(r.t.Context(), message))
	synctest.Wait()
}

// upload sends four bytes, and returns where they are saved.
func (r *inboxFixture) upload(channelID, name string) string {
	r.submit(orchestrator.Message{ChannelID: channelID, Attachments: []orchestrator.Attachment{attach(name, "four")}})
	saved, err := filepath.Glob(filepath.Join(r.inbox, "*-"+name))
	require.NoError(r.t, err)
	require.Len(r.t, saved, 1)
	return saved[0]
}

func (r *inboxFixture) reset(channelID string) {
	r.submit(orchestrator.Message{ChannelID: channelID, Kind: store.Reset})
}

// age makes all in the inbox so many days old, and waits for the hourly expiry.
func (r *inboxFixture) age(days int) {
	entries, err := os.ReadDir(r.inbox)
	require.NoError(r.t, err)
	for _, entry := range entries {
		require.NoError(r.t, os.Chtimes(filepath.Join(r.inbox, entry.Name()), time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	simcore.Pass(time.Hour)
}

func TestOnlyAnUnchangedUploadExpiresOnceItsSessionIsOver(t *testing.T) {
	withInbox(t, func(t *testing.T, r *inboxFixture) {
		untouched, inThread := r.upload("channel", "untouched.txt"), r.upload("thread", "thread.txt")
		stay := map[string]string{
			r.upload("channel", "longer.txt"): "longer", r.upload("channel", "same-size.txt"): "FOUR",
			filepath.Join(r.inbox, "unpacked.txt"): "from an archive", filepath.Join(r.inbox, "abcd2345-earlier.txt"): "from before the upgrade",
		}
		for name, text := range stay {
			require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
		}
		r.age(8)
		assert.FileExists(t, untouched, "its session goes on")

		r.age(6)
		r.reset("channel")
		r.upload("channel", "next.txt")
		assert.FileExists(t, untouched, "it is not old enough")
		r.age(8)
		assert.NoFileExists(t, untouched)
		assert.FileExists(t, inThread)
		for name := range stay {
			assert.FileExists(t, name)
		}
		assert.Empty(t, r.chat.Posts("🧹"))
	})
}

func TestAQueuedUploadBelongsToTheSessionThatGetsIt(t *testing.T) {
	withInbox(t, func(t *testing.T, r *inboxFixture) {
		r.hold = make(chan struct{})
		first := r.upload("channel", "first.txt")
		r.reset("channel")
		second, waiting := r.upload("channel", "second.txt"), r.upload("thread", "waiting.txt")
		r.age(8)
		close(r.hold)
		synctest.Wait()
		r.age(8)
		assert.NoFileExists(t, first)
		assert.FileExists(t, second)
		assert.FileExists(t, waiting)
	})
}

func TestAFullInboxLosesItsOldestUploadsAndSaysSo(t *testing.T) {
	withInbox(t, func(t *testing.T, r *inboxFixture) {
		r.inboxBytes = 12
		own := filepath.Join(r.inbox, "own.txt")
		require.NoError(t, os.WriteFile(own, make([]byte, 100), 0o644))
		oldest, ended, edited := r.upload("channel", "oldest.txt"), r.upload("thread", "ended.txt"), r.upload("channel", "edited.txt")
		r.reset("thread")
		fourth := r.upload("channel", "fourth.txt")
		assert.NoFileExists(t, ended)
		assert.FileExists(t, oldest)

		require.NoError(t, os.WriteFile(edited, []byte("FOUR"), 0o644))
		r.upload("channel", "fifth.txt")
		r.upload("channel", "sixth.txt")
		assert.NoFileExists(t, oldest)
		for _, name := range []string{own, edited, fourth} {
			assert.FileExists(t, name)
		}
		notices := r.chat.Posts("🧹")
		require.Len(t, notices, 2)
		assert.Equal(t, []string{"thread", "channel"}, []string{notices[0].ChannelID, notices[1].ChannelID})
		assert.Contains(t, notices[0].Text, "`ended.txt`")
		assert.Contains(t, notices[1].Text, "`oldest.txt`")
	})
}

func TestWithZeroDaysNoUploadExpires(t *testing.T) {
	withInboxDays(t, 0, func(t *testing.T, r *inboxFixture) {
		upload := r.upload("channel", "old.txt")
		r.reset("channel")
		r.upload("channel", "next.txt")
		r.age(400)
		assert.FileExists(t, upload)
	})
}
