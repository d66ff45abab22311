//go:build integration

package profiles_test

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/app/box"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

// A lenientHost allows every action and notes its name.
type lenientHost struct {
	orchestrator.Host

	mu    sync.Mutex
	asked []string
}

func (*lenientHost) Emit(orchestrator.Event)                    {}
func (*lenientHost) Read(context.Context, orchestrator.Reading) {}
func (*lenientHost) Meter(store.Usage)                          {}
func (h *lenientHost) Decide(_ context.Context, action orchestrator.Action) orchestrator.Verdict {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.asked = append(h.asked, action.Name)
	return orchestrator.Verdict{}
}

// answer has the real CLI take these steps, and returns its last request and the actions it asked about.
func (f *fixture) answer(steps ...simmodel.Reply) (last simmodel.Request, asked []string) {
	model := simmodel.New(simmodel.Options{Key: "key"})
	upstream := httptest.NewServer(model)
	defer upstream.Close()
	engine, err := box.New(box.Options{
		Runtime: f.boxes, Images: f.boxes, BaseURL: upstream.URL, Log: slog.New(slog.DiscardHandler),
		Credential: func() gateway.Credential { return gateway.Credential{Kind: gateway.APIKey, Secret: "key"} },
	})
	require.NoError(f, err)
	defer engine.Close()
	box, err := engine.Prepare(f.Context(), orchestrator.Plan{Agent: agent, Profile: f.profile, Progress: func(step string) { f.Log(step) }})
	require.NoError(f, err)
	host := &lenientHost{}
	outcome, err := box.Run(f.Context(), orchestrator.Prompt{Text: simmodel.Steps(steps...)}, host)
	require.NoError(f, box.Close())
	require.NoError(f, err)
	require.Equal(f, orchestrator.Answered, outcome.Kind, outcome.Text)
	assert.Empty(f, model.Violations())
	requests := model.Requests()
	return requests[len(requests)-1], host.asked
}

func TestTheCLIFindsWhatAProfileGives(t *testing.T) {
	t.Parallel()
	for name, own := range map[string][]string{
		"researcher": {"web-research: Research a question", "match `notes/**`"},
		"developer":  {"code-review: Review a diff, branch", "test-runner: Runs a project's tests", "end with your answer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "extends: "+name)
			write(t, filepath.Join(f.folder, "shop", "CLAUDE.md"), "Prices are in cents.")
			skill := func(name string) simmodel.Reply { return simmodel.Call("Skill", map[string]string{"skill": name}) }
			request, asked := f.answer(simmodel.Together(skill("status"), skill("handoff"), skill("reset")))

			assert.Equal(t, []string{"Skill", "Skill", "Skill"}, asked)
			assert.Contains(t, request.Model, "claude-sonnet")
			assert.Subset(t, request.Tools(), f.profile.Tools)
			for _, text := range append(own, "Prices are in cents.",
				"status: Report where", "handoff: Write a note", "reset: Put the current task aside",
				"Report only what you saw", "has not seen this conversation", "Delete no file",
			) {
				assert.True(t, request.Contains(text), text)
			}
		})
	}
}

func (*lenientHost) Reserve(context.Context, store.Usage) (func(), bool) { return func() {}, true }
