package discord

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/feature/watch"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/orchestrator"
)

func TestWatchesAreRemovedByTheirAuthorOrAnAdmin(t *testing.T) {
	w := newFixture(t, simdiscord.Options{})
	root, _ := w.realWorkspaces()
	member, stranger := w.AddMember("member"), w.AddMember("stranger")
	w.access.Members = []string{member.ID}
	w.configure = func(opts *orchestrator.Options) { opts.Workspaces = root }
	w.plug = func(orch *orchestrator.Orchestrator, features *commands.Features) {
		features.Watch = watch.Plug(orch, watch.Options{Store: w.db, Workspaces: root, Log: w.options.Log})
	}
	w.start()
	w.awaitLog("msg=ready")
	w.addAgent("one")
	use := func(by *simdiscord.Person, verb string, args simdiscord.Args) string {
		return w.response(by.Command("one", "watch "+verb, args)).Content
	}
	add := func(by *simdiscord.Person, glob string) string {
		return use(by, "add", simdiscord.Args{"glob": glob, "prompt": "Tell @everyone " + strings.Repeat("a", 1000)})
	}
	remove := func(by *simdiscord.Person, number string) string {
		return use(by, "remove", simdiscord.Args{"watch": number})
	}

	require.Contains(t, use(member, "list", nil), "has no watches")
	require.Contains(t, add(w.Owner(), "notes/"), "Watch 1 is on `notes/**` (0 files now)")
	require.Contains(t, add(member, "*.md"), "Watch 2")
	require.Contains(t, add(member, "*.txt"), "Watch 3")
	require.Contains(t, add(member, "../*"), "inside the workspace")
	require.Contains(t, add(stranger, "*"), "do not have access")
	require.Contains(t, use(member, "list", nil), "- **2** `*.md` (0 files), by `member`: `Tell @everyone a")
	offered := w.response(member.Autocomplete("one", "watch remove", "watch", simdiscord.Args{"watch": "txt"})).Choices
	require.Len(t, offered, 1)
	require.Equal(t, "3 · *.txt", offered[0].Name)

	require.Contains(t, remove(member, "1"), "Only its author or an admin")
	require.Equal(t, "Watch 2 on `*.md` is removed.", remove(member, "2"))
	require.Contains(t, remove(w.Owner(), offered[0].Name), "Watch 3 on `*.txt` is removed")
	require.Contains(t, remove(w.Owner(), "3"), "no such watch")
	require.Contains(t, remove(w.Owner(), "all"), "no such watch")
	require.Equal(t, 1, strings.Count(use(member, "list", nil), "\n- "))
}
