//go:build integration

package engine_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
)

// announcing is a Runtime that tells when a spare has started.
type announcing struct {
	sandbox.Runtime

	started chan error
}

func (a announcing) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Container, error) {
	c, err := a.Runtime.Start(ctx, spec)
	if spec.Spare {
		a.started <- err
	}
	return c, err
}

func TestTheRequestIsTheSameFromASpareAndCold(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.useShell()
	zone, err := time.LoadLocation(harness.NoonZone)
	require.NoError(t, err)
	f.options.Location = zone
	runtime := announcing{f.options.Runtime, make(chan error, 1)}
	f.options.Runtime = runtime

	// The spare is older than the session and the instructions that it has to load.
	engine, plan, kept := f.engine(), f.plan, make(chan error, 1)
	go func() { kept <- engine.KeepSpare(t.Context(), plan) }()
	require.NoError(t, <-runtime.started)
	f.say("the first message")
	f.write("CLAUDE.md", "You speak only of lighthouses.")
	transcripts, err := filepath.Glob(f.path(".disclaw/home/.claude/projects/*/*.jsonl"))
	require.NoError(t, err)
	require.Len(t, transcripts, 1)
	transcript, err := os.ReadFile(transcripts[0])
	require.NoError(t, err)

	box, err := engine.Prepare(t.Context(), f.plan)
	require.NoError(t, err)
	require.NoError(t, <-kept, "the box took the spare")
	outcome, err := box.Run(t.Context(), orchestrator.Prompt{Text: "the second message"}, &host{})
	require.NoError(t, err)
	require.Equal(t, orchestrator.Answered, outcome.Kind)
	require.NoError(t, box.Close())
	ahead := f.lastRequest()
	require.True(t, ahead.Contains("the first message"))
	require.True(t, ahead.Contains("only of lighthouses"))

	f.write(strings.TrimPrefix(transcripts[0], f.workspace), string(transcript))
	f.say("the second message")
	require.Equal(t, string(f.lastRequest().Raw), string(ahead.Raw))
}

// A run does not wait for the warm box that it cannot use to exit.
func TestAnUnusedBoxThatExitsLateLeavesTheSessionAsItIs(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.say("the first message")
	transcript := func() string {
		found, err := filepath.Glob(f.path(".disclaw/home/.claude/projects/*/*.jsonl"))
		require.NoError(t, err)
		require.Len(t, found, 1)
		text, err := os.ReadFile(found[0])
		require.NoError(t, err)
		return string(text)
	}
	unused, err := f.prepare()
	require.NoError(t, err)
	defer unused.Close()
	require.Equal(t, orchestrator.Answered, f.say("the second message").Kind)

	before := transcript()
	require.NoError(t, unused.Close())
	require.Equal(t, before, transcript())
	f.say("the third message")
	require.True(t, f.lastRequest().Contains("the first message"))
	require.True(t, f.lastRequest().Contains("the second message"))
}
