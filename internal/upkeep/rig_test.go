package upkeep_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/upkeep"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var owner = orchestrator.Person{ID: "1", Name: "owner", Owner: true}

// A rig is the real orchestrator, store and workspace on a fake clock. Its agent may fill 2 MB, and
// the reserve is 100 MB.
type rig struct {
	*orchestrator.Orchestrator
	t       *testing.T
	db      *store.Store
	options upkeep.Options
	agent   store.Agent
	folder  string
	chat    *fakeChat
	// freeMB is for the workspaces' disk, which cannot be measured while it is negative.
	freeMB atomic.Int64
	stop   func()

	sent, downloads int
	imageSweeps     []time.Time
	imageWanted     func(tag string) bool
}

func withRig(t *testing.T, retention config.Retention, test func(t *testing.T, r *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		home, root := t.TempDir(), t.TempDir()
		db, err := store.Open(t.Context(), filepath.Join(home, "disclaw.db"))
		require.NoError(t, err)
		defer func() { require.NoError(t, db.Close()) }()
		folders, err := workspace.Open(root)
		require.NoError(t, err)
		r := &rig{t: t, db: db, folder: filepath.Join(root, "scout"), chat: &fakeChat{marks: map[string]store.Mark{}}, stop: func() {}}
		r.options = upkeep.Options{
			Store: db, Workspaces: folders, Images: r, Home: home, WorkspacesRoot: root, Free: r.free, ReserveMB: 100, Retention: retention,
			Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
		}
		r.agent = store.Agent{Name: "scout", Profile: "small", ChannelID: "scout", State: store.AgentReady}
		require.NoError(t, db.AddAgent(t.Context(), &r.agent))
		require.NoError(t, os.MkdirAll(filepath.Join(r.folder, "junk"), 0o755))
		require.NoError(t, os.MkdirAll(filepath.Join(home, "profiles.d", "small"), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(home, "profiles.d", "small", "profile.yaml"),
			[]byte("extends: sandboxed\nlimits: {workspace_mb: 2}\nimage: {packages: [jq]}"), 0o644))
		r.freeMB.Store(1000)
		defer func() { r.stop() }()
		r.restart()
		r.SetOffice("office")
		test(t, r)
	})
}

func (r *rig) restart() {
	r.stop()
	set, err := profiles.Load(filepath.Join(r.options.Home, "profiles.d"))
	require.NoError(r.t, err)
	r.Orchestrator = orchestrator.New(orchestrator.Options{
		Store: r.db, Engine: fakeEngine{rig: r}, Chat: r.chat, Workspaces: r.options.Workspaces, Profiles: set, Log: r.options.Log,
		MaxConcurrent: 4, SilenceLimit: 24 * time.Hour, RunLimit: 24 * time.Hour, AttachAfter: 8000,
	})
	service := upkeep.Plug(r.Orchestrator, r.options)
	r.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{
		BeforeMessage: func(context.Context, store.Agent, *orchestrator.Message) orchestrator.Verdict {
			r.downloads++
			return orchestrator.Verdict{}
		},
	}})
	ctx, cancel := context.WithCancel(context.Background())
	var parts sync.WaitGroup
	parts.Go(func() { assert.NoError(r.t, r.Run(ctx)) })
	parts.Go(func() { service.Run(ctx) })
	r.stop = func() {
		cancel()
		parts.Wait()
	}
	synctest.Wait()
}

func (r *rig) free(folder string) (uint64, error) {
	switch free := r.freeMB.Load(); {
	case folder == r.options.Home:
		return 1 << 40, nil
	case free < 0:
		return 0, errors.New("no answer")
	default:
		return uint64(free) << 20, nil
	}
}

// leave sets the free space, and lets one poll pass.
func (r *rig) leave(freeMB int64) {
	r.freeMB.Store(freeMB)
	r.pass(time.Second)
}

func (r *rig) grow(megabytes int64) error {
	data := make([]byte, megabytes<<20)
	_, _ = rand.Read(data) // or a file system could compress it away
	return errors.Join(os.MkdirAll(filepath.Join(r.folder, "junk"), 0o755), os.WriteFile(filepath.Join(r.folder, "junk", rand.Text()), data, 0o644))
}

func (r *rig) RetireImages(_ context.Context, before time.Time, wanted func(string) bool) ([]string, error) {
	r.imageSweeps, r.imageWanted = append(r.imageSweeps, before), wanted
	return nil, nil
}

func (r *rig) say(text string) string {
	r.sent++
	id := fmt.Sprint("message-", r.sent)
	require.NoError(r.t, r.Submit(r.t.Context(), orchestrator.Message{SourceID: id, Agent: "scout", Place: "scout", From: owner, Text: text}))
	synctest.Wait()
	return id
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) mark(message string) store.Mark {
	r.chat.Lock()
	defer r.chat.Unlock()
	return r.chat.marks[message]
}

func (r *rig) posts(holding string) []orchestrator.Post {
	r.chat.Lock()
	defer r.chat.Unlock()
	return slices.DeleteFunc(slices.Clone(r.chat.posts), func(p orchestrator.Post) bool { return !strings.Contains(p.Text, holding) })
}

func (r *rig) texts(holding string) (texts []string) {
	for _, post := range r.posts(holding) {
		texts = append(texts, post.Text)
	}
	return texts
}

// A fakeEngine is also its Box. It obeys the words of a prompt: a duration is a pause, "+2" writes
// 2 MB, and "clean" deletes it all. It answers with the notes that it was given.
type fakeEngine struct {
	orchestrator.Engine
	orchestrator.Box
	rig *rig
}

func (e fakeEngine) Prepare(context.Context, orchestrator.Plan, func(string)) (orchestrator.Box, error) {
	return e, nil
}

func (fakeEngine) Session() string { return "session" }
func (fakeEngine) Close() error    { return nil }

func (e fakeEngine) Run(ctx context.Context, prompt orchestrator.Prompt, _ orchestrator.Host) (_ orchestrator.Outcome, failure error) {
	for word := range strings.FieldsSeq(prompt.Text) {
		if pause, err := time.ParseDuration(word); err == nil {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return orchestrator.Outcome{Kind: orchestrator.Interrupted}, nil
			}
		} else if megabytes, err := strconv.ParseInt(word, 10, 64); err == nil {
			failure = e.rig.grow(megabytes)
			e.rig.freeMB.Add(-megabytes)
		} else if word == "clean" {
			failure = os.RemoveAll(filepath.Join(e.rig.folder, "junk"))
		}
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: fmt.Sprint("done ", prompt.Notes)}, failure
}

type fakeChat struct {
	orchestrator.Chat
	sync.Mutex
	posts []orchestrator.Post
	marks map[string]store.Mark
}

func (*fakeChat) Split(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\f' })
}
func (*fakeChat) Typing(context.Context, string) error                   { return nil }
func (*fakeChat) SetReaders(context.Context, orchestrator.Channel) error { return nil }

func (c *fakeChat) Put(_ context.Context, post orchestrator.Post) (string, error) {
	c.Lock()
	defer c.Unlock()
	c.posts = append(slices.DeleteFunc(c.posts, func(p orchestrator.Post) bool { return p.Key == post.Key }), post)
	return post.Key, nil
}

func (c *fakeChat) Mark(_ context.Context, _, message string, _, wanted store.Mark) error {
	c.Lock()
	defer c.Unlock()
	c.marks[message] = wanted
	return nil
}
