//go:build integration

package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestAForkEndsAtItsPositionAndLeavesTheOriginal(t *testing.T) {
	t.Parallel()
	f := newFixture(t, simmodel.FollowSteps)
	first := f.say("apples " + simmodel.Steps(simmodel.Call("Glob", input{"pattern": "*"}), simmodel.Say("Found.")))
	require.NotEmpty(t, first.Position)
	f.say("pears")
	f.write("app/README.md", "")
	f.plan.Folder = "app" // The original stays filed under the folder that it began in.
	fork := func(session, at, text string) orchestrator.Outcome {
		f.plan.Session, f.plan.Fork, f.plan.ForkAt = session, true, at
		defer func() { f.plan.Fork, f.plan.ForkAt = false, "" }()
		return f.say(text)
	}
	known := func() (words []string) {
		for _, word := range []string{"apples", "pears", "plums", "figs"} {
			if f.lastRequest().Contains(word) {
				words = append(words, word)
			}
		}
		return words
	}

	rewound := fork(first.Session, first.Position, "plums")
	require.Equal(t, orchestrator.Answered, rewound.Kind)
	assert.NotEqual(t, first.Session, rewound.Session)
	f.say("and now?")
	assert.Equal(t, []string{"apples", "plums"}, known(), "the copy resumes under its own id")
	fork(first.Session, "", "figs")
	assert.Equal(t, []string{"apples", "pears", "figs"}, known())
	assert.Equal(t, orchestrator.SessionLost, fork(first.Session, rewound.Position, "nowhere").Kind)

	f.plan.Session = first.Session
	require.Equal(t, orchestrator.Answered, f.run(&host{}, orchestrator.Prompt{Text: "/compact", IsCommand: true}).Kind)
	require.Equal(t, orchestrator.Answered, fork(first.Session, first.Position, "plums").Kind)
	assert.Equal(t, []string{"apples", "plums"}, known(), "a fork reaches back past a compaction")
	assert.True(t, f.lastRequest().Contains("Found."))
}

func TestMemoryIsLoadedFromItsPinnedFolderAndImportsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, simmodel.FollowSteps)
	f.write("app/notes.md", "lighthouse")
	f.write(claude.MemoryFolder+"/MEMORY.md", "Prefers pnpm.\n@/workspace/app/notes.md\n")
	f.plan.Folder = "app"
	f.say("hello")
	assert.True(t, f.lastRequest().Contains("Prefers pnpm."))
	assert.False(t, f.lastRequest().Contains("lighthouse"))
}
