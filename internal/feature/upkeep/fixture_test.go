package upkeep_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/feature/upkeep"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var owner = orchestrator.Person{ID: "1", Name: "owner", Owner: true}

// A fixture is the real orchestrator, store and workspace on a fake clock. Its agent may fill 2 MB, and
// the reserve is 100 MB.
type fixture struct {
	*orchestrator.Orchestrator
	t       *testing.T
	db      *store.Store
	options upkeep.Options
	service *upkeep.Service
	agent   store.Agent
	folder  string
	chat    simcore.Chat
	// freeMB is for the workspaces' disk, which cannot be measured while it is negative.
	freeMB atomic.Int64
	stop   func()

	sent, downloads int
	imageSweeps     []time.Time
	imageWanted     func(tag string) bool
}

func withFixture(t *testing.T, retention config.Retention, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		home, root := t.TempDir(), t.TempDir()
		db := simcore.Store(t)
		f := &fixture{t: t, db: db, folder: filepath.Join(root, "scout"), stop: func() {}}
		f.options = upkeep.Options{
			Store: db, Workspaces: simcore.Workspaces(t, root), Images: f, Home: home, WorkspacesRoot: root, Free: f.free, ReserveMB: 100, Retention: retention,
			Log: simcore.Log(t),
		}
		f.agent = store.Agent{Name: "scout", Profile: "small", ChannelID: "scout", State: store.AgentReady}
		require.NoError(t, db.AddAgent(t.Context(), &f.agent))
		require.NoError(t, os.MkdirAll(filepath.Join(f.folder, "junk"), 0o755))
		require.NoError(t, os.MkdirAll(filepath.Join(home, "profiles.d", "small"), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(home, "profiles.d", "small", "profile.yaml"),
			[]byte("extends: sandboxed\ntools: [Bash]\nlimits: {workspace_mb: 2}\nimage: {packages: [jq]}"), 0o644))
		f.freeMB.Store(1000)
		defer func() { f.stop() }()
		f.restart()
		f.SetManagementChannel("management")
		test(t, f)
	})
}

func (f *fixture) restart() {
	f.stop()
	set, err := profiles.Load(filepath.Join(f.options.Home, "profiles.d"))
	require.NoError(f.t, err)
	f.Orchestrator = simcore.New(f.t, orchestrator.Options{
		Store: f.db, Engine: simcore.Engine{Server: simcore.EmptyServer, Turn: f.turn}, Chat: &f.chat, Workspaces: f.options.Workspaces, Profiles: set,
	})
	f.service = upkeep.Plug(f.Orchestrator, f.options)
	f.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{
		BeforeMessage: func(context.Context, store.Agent, *orchestrator.Message) error {
			f.downloads++
			return nil
		},
	}})
	f.stop = simcore.Start(f.t, f.Orchestrator, f.service.Run)
}

func (f *fixture) free(folder string) (int64, error) {
	switch free := f.freeMB.Load(); {
	case folder == f.options.Home:
		return 1 << 40, nil
	case free < 0:
		return 0, errors.New("no answer")
	default:
		return free << 20, nil
	}
}

// leave sets the free space, and lets one poll pass.
func (f *fixture) leave(freeMB int64) {
	f.freeMB.Store(freeMB)
	simcore.Pass(time.Second)
}

func (f *fixture) grow(megabytes int64) error {
	data := make([]byte, megabytes<<20)
	_, _ = rand.Read(data) // or a file system could compress it away
	return errors.Join(os.MkdirAll(filepath.Join(f.folder, "junk"), 0o755), os.WriteFile(filepath.Join(f.folder, "junk", rand.Text()), data, 0o644))
}

func (f *fixture) RetireImages(_ context.Context, before time.Time, wanted func(string) bool) ([]string, error) {
	f.imageSweeps, f.imageWanted = append(f.imageSweeps, before), wanted
	return nil, nil
}

func (f *fixture) say(text string) string {
	f.sent++
	id := fmt.Sprint("message-", f.sent)
	require.NoError(f.t, f.Submit(f.t.Context(), orchestrator.Message{SourceID: id, Agent: "scout", ChannelID: "scout", From: owner, Text: text}))
	synctest.Wait()
	return id
}

func (f *fixture) posts(holding string) []orchestrator.Post {
	return slices.DeleteFunc(f.chat.Posts(""), func(p orchestrator.Post) bool { return !strings.Contains(p.Text, holding) })
}

func (f *fixture) texts(holding string) (texts []string) {
	for _, post := range f.posts(holding) {
		texts = append(texts, post.Text)
	}
	return texts
}

// turn obeys the words of a prompt: a duration is a pause, "+2" writes
// 2 MB, and "clean" deletes it all. It answers with the notes that it was given.
func (f *fixture) turn(ctx context.Context, _ orchestrator.Plan, prompt orchestrator.Prompt, _ orchestrator.Host) (_ orchestrator.Outcome, failure error) {
	for word := range strings.FieldsSeq(prompt.Text) {
		if pause, err := time.ParseDuration(word); err == nil {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return orchestrator.Outcome{Kind: orchestrator.Interrupted}, nil
			}
		} else if megabytes, err := strconv.ParseInt(word, 10, 64); err == nil {
			failure = f.grow(megabytes)
			f.freeMB.Add(-megabytes)
		} else if word == "clean" {
			failure = os.RemoveAll(filepath.Join(f.folder, "junk"))
		}
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: fmt.Sprint("done ", prompt.Notes)}, failure
}
