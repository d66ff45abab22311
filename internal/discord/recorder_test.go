package discord

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A recorder is a fixture with real workspaces and an inbox, whose agents pass on what they are told.
type recorder struct {
	*fixture
	prompts  chan orchestrator.Prompt
	root     string
	received func(context.Context, store.Agent, string)
}

func newRecorder(t *testing.T) *recorder {
	t.Helper()
	w := &recorder{fixture: newFixture(t, simdiscord.Options{}), prompts: make(chan orchestrator.Prompt, 64)}
	root, path := w.realWorkspaces()
	w.root = path
	w.configure = func(opts *orchestrator.Options) {
		opts.Engine, opts.Workspaces = recordingEngine{prompts: w.prompts}, root
	}
	w.plug = func(orch *orchestrator.Orchestrator, features *commands.Features) {
		features.Files = files.Plug(orch, files.Options{Store: w.db, Workspaces: root, Received: w.received, Log: w.options.Log})
	}
	return w
}

// open starts DisClaw with the agent scribe.
func (w *recorder) open() process {
	w.t.Helper()
	p := w.start()
	w.awaitLog("msg=ready")
	w.addAgent("scribe")
	return p
}

func recording(t *testing.T) *recorder {
	t.Helper()
	w := newRecorder(t)
	w.open()
	return w
}

// asked returns the next thing that an agent was told.
func (w *recorder) asked() (prompt orchestrator.Prompt) {
	w.t.Helper()
	select {
	case prompt = <-w.prompts:
	case <-w.deadline().Done():
		require.FailNow(w.t, "no agent was asked")
	}
	return prompt
}

func (w *recorder) askedTexts() (texts []string) {
	for len(w.prompts) > 0 {
		texts = append(texts, w.asked().Text)
	}
	return texts
}

// hold keeps scribe at work until the run is stopped.
func (w *recorder) hold() simdiscord.Message {
	w.t.Helper()
	message := w.Owner().Say("scribe", "hold")
	require.Equal(w.t, "hold", w.asked().Text)
	return message
}

func (w *recorder) stallDownloads() (lift func()) {
	return w.Fail(simdiscord.Fault{Contains: "/attachments/", Kind: simdiscord.Stall})
}

func (w *recorder) requestsWith(text string) int {
	return len(slices.DeleteFunc(w.Requests(), func(request string) bool { return !strings.Contains(request, text) }))
}

func (w *recorder) awaitRequest(text string) {
	w.t.Helper()
	w.await(func() bool { return w.requestsWith(text) > 0 })
}

func withFile(name, content string) simdiscord.SayOption {
	return simdiscord.WithFiles(simdiscord.File{Name: name, Data: []byte(content)})
}

type recordingEngine struct {
	echo
	prompts chan<- orchestrator.Prompt
}

func (o recordingEngine) Prepare(context.Context, orchestrator.Plan) (orchestrator.Box, error) {
	return o, nil
}

func (o recordingEngine) Steer(prompt orchestrator.Prompt) bool {
	o.prompts <- prompt
	return true
}

func (o recordingEngine) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	o.prompts <- prompt
	if prompt.Text == "hold" {
		<-ctx.Done()
		return orchestrator.Outcome{}, context.Cause(ctx)
	}
	return o.echo.Run(ctx, prompt, host)
}
