package packages_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/feature/packages"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/store"
)

var (
	owner  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member = orchestrator.Person{ID: "2", Name: "member"}
)

// A fixture has the agent "one". A message that is JSON is its input for request_packages.
type fixture struct {
	*orchestrator.Orchestrator
	t       *testing.T
	db      *store.Store
	service *packages.Service
	chat    simcore.Chat
	stop    func()
	// results end the builds.
	results chan error
}

func withFixture(t *testing.T, profile string, test func(f *fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, db: simcore.Store(t), stop: func() {}, results: make(chan error)}
		defer func() { f.stop() }()
		require.NoError(t, f.db.AddAgent(t.Context(), &store.Agent{Name: "one", Profile: profile, ChannelID: "one", State: store.AgentReady}))
		f.restart()
		test(f)
	})
}

func (f *fixture) restart() {
	f.stop()
	f.Orchestrator = simcore.New(f.t, orchestrator.Options{
		Store: f.db, Engine: simcore.Engine{Turn: turn}, Chat: &f.chat, Access: orchestrator.Access{Members: []string{member.ID}},
	})
	f.service = packages.Plug(f.Orchestrator, packages.Options{
		Store: f.db, Images: f, Explain: orchestrator.Explain, PushCommand: pushCommand, Log: simcore.Log(f.t),
	})
	f.stop = simcore.Start(f.t, f.Orchestrator, f.service.Run)
}

func turn(ctx context.Context, plan orchestrator.Plan, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	said := strings.Join(prompt.Notes, " ")
	if json.Valid([]byte(prompt.Text)) {
		var err error
		if said, err = host.Call(ctx, "request_packages", json.RawMessage(prompt.Text)); ctx.Err() != nil {
			return orchestrator.Outcome{Kind: orchestrator.Interrupted, Session: "session"}, nil
		} else if err != nil {
			said = orchestrator.Explain(err).Error()
		}
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Session: "session", Text: fmt.Sprint("with ", plan.Packages, ": ", said)}, nil
}

func (f *fixture) Image(ctx context.Context, _ images.Recipe, _ func(string)) (string, error) {
	select {
	case err := <-f.results:
		return "image", err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (f *fixture) endBuild(err error) {
	f.results <- err
	simcore.Pass(5 * time.Second)
}

func (f *fixture) say(text string) {
	require.NoError(f.t, f.Submit(f.t.Context(), orchestrator.Message{SourceID: text, Agent: "one", ChannelID: "one", From: member, Text: text}))
	simcore.Pass(5 * time.Second)
}

func (f *fixture) press(by orchestrator.Person, label string) error {
	defer simcore.Pass(5 * time.Second)
	for _, post := range f.chat.Posts("📦") {
		for _, button := range post.Buttons {
			if button.Label == label {
				_, err := f.Press(f.t.Context(), by, button.Action, nil)
				return err
			}
		}
	}
	return errors.New("no such button")
}

func (f *fixture) set(by orchestrator.Person, typed string) error {
	defer synctest.Wait()
	agent, err := f.AgentNamed(f.t.Context(), "one")
	require.NoError(f.t, err)
	_, err = f.service.Set(f.t.Context(), by, agent, typed)
	return err
}

func (f *fixture) answer() string {
	answers := f.chat.Texts("with ")
	require.NotEmpty(f.t, answers)
	return answers[len(answers)-1]
}

func TestAMessageGoesOnWithItsPackagesAcrossARestartAndAnOutage(t *testing.T) {
	withFixture(t, "developer", func(f *fixture) {
		f.say(`{"packages": ["sox", "ffmpeg", "sox"]}`)
		require.Contains(t, f.chat.Texts("📦")[0], "2 Debian packages: `ffmpeg`, `sox`")
		require.Error(t, f.press(member, "Install"))
		require.NoError(t, f.press(owner, "Install"))
		simcore.Pass(3 * time.Minute)
		f.restart()
		f.endBuild(sandbox.ErrUnavailable)
		f.endBuild(sandbox.ErrNoRoom)
		f.endBuild(sandbox.ErrTakenAway)
		require.Empty(t, f.chat.Texts("with "))

		f.endBuild(nil)
		require.Equal(t, []string{"with [ffmpeg sox]: Your sandbox is new. These Debian packages are now installed in it: `ffmpeg`, `sox`."}, f.chat.Texts("with "))
		require.Len(t, f.chat.Texts("📦 Installed"), 1)
		f.say("next")
		require.Equal(t, "with [ffmpeg sox]:", strings.TrimSpace(f.answer()))
		f.say(`{"packages": ["sox"]}`)
		require.Contains(t, f.answer(), "installed already")
	})
}

func TestAMessageGoesOnByItselfAfterACrashJustAfterInstall(t *testing.T) {
	withFixture(t, "developer", func(f *fixture) {
		f.say(`{"packages": ["sox"]}`)
		require.NoError(t, f.press(owner, "Install"))
		f.stop()
		// The store as it is between the click and the end of the run.
		message, _, err := f.db.Claim(f.t.Context(), time.Now().Add(time.Hour), nil)
		require.NoError(t, err)
		message.CalledTool = true
		require.NoError(t, f.db.AmendRunning(f.t.Context(), message))

		f.restart()
		simcore.Pass(5 * time.Second)
		f.endBuild(nil)
		require.Contains(t, f.answer(), "with [sox]")
		require.Empty(t, f.chat.Texts("❌"))
	})
}

func TestAFailedBuildKeepsTheOldImageAndBothHearWhy(t *testing.T) {
	withFixture(t, "developer", func(f *fixture) {
		require.NoError(t, f.set(owner, "sox"))
		f.endBuild(nil)
		f.say(`{"packages": ["fmpeg"]}`)
		require.NoError(t, f.press(owner, "Install"))
		f.endBuild(errors.New("in /host/path\nReading lists\n\x1b[91mE: Unable to locate package fmpeg\n\x1b[0m"))
		require.Regexp(t, `(?s)^with \[sox\]: .*could not be built.*Unable to locate package fmpeg$`, f.answer())
		posts := f.chat.Texts("❌")
		require.Len(t, posts, 1)
		require.Regexp(t, "(?s)keeps the one it had.*Unable to locate package fmpeg", posts[0])
		require.NotContains(t, posts[0], "/host/path")
	})
}

func TestABadOrDeniedRequestBuildsNothing(t *testing.T) {
	withFixture(t, "developer", func(f *fixture) {
		var many []string
		for i := range images.MaxAdded + 1 {
			many = append(many, fmt.Sprintf(`"lib%d"`, i))
		}
		for list, want := range map[string]string{
			`[]`: "one or more names", `"sox"`: "one or more names", `["sox", "git-"]`: "`git-` is not a Debian package's name",
			"[" + strings.Join(many, ",") + "]": "an agent can have 30",
			"[" + strings.ReplaceAll(strings.Join(many[:20], ","), "lib", strings.Repeat("a", 60)) + "]": "can have 900 characters",
		} {
			f.say(`{"packages": ` + list + `}`)
			require.Contains(t, f.answer(), want)
		}
		require.Empty(t, f.chat.Texts("📦"))
		f.say(`{"packages": ["sox"]}`)
		require.NoError(t, f.press(owner, "Deny"))
		require.Contains(t, f.answer(), "with []: owner denied this")
	})
}

func TestAnAdminsLatestListCounts(t *testing.T) {
	withFixture(t, "developer", func(f *fixture) {
		require.Error(t, f.set(member, "sox"))
		require.ErrorContains(t, f.set(owner, "sox=1"), "not a Debian package's name")
		require.NoError(t, f.set(owner, "sox, ffmpeg"))
		f.say("waits")
		require.Empty(t, f.chat.Texts("with "))
		require.NoError(t, f.set(owner, ""))
		f.endBuild(nil)
		f.say("next")
		require.Len(t, f.chat.Texts("with []"), 2)
		require.Empty(t, f.chat.Texts("📦"))
	})
}

func TestAnAgentWithoutAShellGetsNoPackages(t *testing.T) {
	withFixture(t, "writer", func(f *fixture) {
		require.ErrorContains(t, f.set(owner, "sox"), "no shell")
		f.say(`{"packages": ["sox"]}`)
		require.Contains(t, f.answer(), "no such tool")
	})
}

var errNotPushed = errors.New("no such image")

func pushCommand(err error, profile string, names []string) string {
	if errors.Is(err, errNotPushed) {
		return "push " + profile + "=" + strings.Join(names, ",")
	}
	return ""
}

func TestOnAClusterPackagesWorkOnceTheirImageIsPushed(t *testing.T) {
	withFixture(t, "developer", func(f *fixture) {
		f.say(`{"packages": ["sox"]}`)
		require.NoError(t, f.press(owner, "Install"))
		f.endBuild(errNotPushed)
		require.Regexp(t, "Nothing is installed yet.*\n[`\n]*push developer=sox", strings.Join(f.chat.Texts(""), "\n"))
		require.Contains(t, f.answer(), "with []: Nothing new is installed, since the operator must first push an image with `push developer=sox`")

		require.NoError(t, f.set(owner, "sox"))
		f.endBuild(nil)
		f.say("next")
		require.Contains(t, f.answer(), "with [sox]:")
	})
}
