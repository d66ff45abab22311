package discord

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestRunOffersTheProjectsCommandsAndTheEnginesOwn(t *testing.T) {
	w := newFilesFixture(t, echo{})
	w.write("app/.claude/commands/our-ship.md", "Ship it")
	w.write("app/shared/tidy/SKILL.md", "Tidy up")
	w.write("app/.claude/skills/README.md", "")
	w.write("../elsewhere/SKILL.md", "Far away")
	require.NoError(t, os.Symlink("../../shared/tidy", filepath.Join(w.dir, "app/.claude/skills/our-tidy")))
	require.NoError(t, os.Symlink("../../../../elsewhere", filepath.Join(w.dir, "app/.claude/skills/our-far")))
	runs := func(profile, project string) (names []string) {
		agent := store.Agent{Name: "one", Profile: profile, Project: project}
		for _, name := range []string{"our-ship", "our-tidy", "our-far", "init", "security-review", "simplify", "clear"} {
			if _, err := w.service.CommandLine(t.Context(), orchestrator.Person{ID: "1", Owner: true}, agent, "", name, ""); err == nil {
				names = append(names, name)
			}
		}
		return names
	}
	assert.Equal(t, []string{"our-ship", "our-tidy", "init", "security-review", "simplify"}, runs("developer", "app"))
	assert.Equal(t, []string{"our-ship", "our-tidy", "init"}, runs("sandboxed", "app"))
	assert.Equal(t, []string{"init", "security-review", "simplify"}, runs("developer", ""))
}
