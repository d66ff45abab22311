package files

import (
	"archive/zip"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

func TestAZipIsUnpackedIntoTheInboxOnly(t *testing.T) {
	s, dir := newService(t)
	var packed strings.Builder
	w := zip.NewWriter(&packed)
	for _, name := range []string{"../../CLAUDE.md", `C:\AGENTS.md`, "/.claude/settings.json", "old.xls"} {
		entry, err := w.Create(name)
		require.NoError(t, err)
		_, err = entry.Write([]byte(strings.Repeat(strings.Replace(name, "old", "\x00", 1)+"\n", 1000)))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	agent := scout
	receive := func(profile string) []store.Part {
		agent.Profile = profile
		message := orchestrator.Message{Attachments: []orchestrator.Attachment{attach("all.zip", packed.String())}}
		message.Attachments[0].ID = "7"
		require.NoError(t, s.receive(t.Context(), agent, &message))
		return message.Parts
	}
	inbox := func() []string {
		found, _ := filepath.Glob(filepath.Join(dir, workspace.Inbox, "*"))
		return found
	}

	parts := receive("sandboxed")
	require.Len(t, parts, 6)
	for i, name := range []string{"all.zip", "CLAUDE.md", "AGENTS.md", "settings.json"} {
		require.Regexp(t, `^\.disclaw-inbox/\w{8}-`+name+`$`, parts[i].Path)
		require.Equal(t, "7", parts[i].FileID, "so that it goes when an edit removes the zip")
	}
	saved, err := os.ReadFile(filepath.Join(dir, parts[1].Path))
	require.NoError(t, err)
	require.Equal(t, strings.Repeat("../../CLAUDE.md\n", 1000), string(saved))
	require.Equal(t, store.Part{Kind: store.LeftOut, FileID: "7", Text: "`old.xls` in `all.zip`, because this agent cannot read .xls files. Save it as .xlsx and send that."}, parts[5])
	s.Withdraw(t.Context(), agent, parts)
	require.Empty(t, inbox())

	s.orch.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{BeforeWrite: func(_ context.Context, _ store.Agent, _ *profiles.Profile, adding int64) error {
		if adding > 10_000 {
			return orchestrator.Problem("Its workspace is full.")
		}
		return nil
	}}})
	require.Contains(t, receive("sandboxed")[1].Text, "has no room for it")
	require.Len(t, inbox(), 1)
	require.Len(t, receive("developer"), 1, "an agent with a shell unpacks it by itself")
}
