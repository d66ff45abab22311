package trust

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// leftOut says what is not loaded, and offers what can be trusted. It is empty if everything is loaded.
func (s *Service) leftOut(agent store.Agent, folder, subject string, profile *profiles.Profile, found survey) (content store.Content) {
	if lines := reasons(folder, profile, found); len(lines) > 0 {
		content.Notice = notice.New("🧩 %s", notice.Join("\n", lines...))
	}
	if !found.Trusted && found.canBeTrusted(folder, profile) {
		content.Files = s.inFull(found)
		content.Buttons = []store.Button{{Label: "Trust", Action: fmt.Sprintf("%s:%d:%s", verb, agent.ID, subject)}}
	}
	return content
}

// reasons has a line for each reason why something is not loaded.
func reasons(folder string, profile *profiles.Profile, found survey) (lines []notice.Notice) {
	say := func(format string, names []string) {
		if len(names) > 0 {
			lines = append(lines, notice.New(format, list(names)))
		}
	}
	programs := slices.Sorted(maps.Keys(found.programs))
	switch {
	case found.Trusted:
	case !profile.HasShell():
		say("The hooks, settings, servers and shell lines in %s are off, since this agent's profile has no shell.", programs)
	case folder == "":
		say("The hooks, servers and shell lines in %s are off. They run only along with a project that an admin has trusted.", programs)
	case !found.canBeTrusted(folder, profile):
		say("The hooks, settings, servers and shell lines in %s are off.", programs)
	default:
		say("The hooks, settings, servers and shell lines in %s are off until an admin trusts them. They run programs in the agent's sandbox "+
			"with no question: a hook can change a command unseen after it was allowed, and can run any other file of the project, "+
			"which the agent may edit. Read them first.", programs)
	}
	say("Cannot be trusted until these are plain files in the workspace, valid, and at most 200 and 1 MB in all: %s.", found.unreadable)
	say("Not loaded, being links out of the workspace: %s. Put the files themselves there.", found.outside)
	say("Not loaded, being links to files that may hold secrets: %s.",
		slices.DeleteFunc(slices.Clone(found.SecretLinks), func(name string) bool { return slices.Contains(found.outside, name) }))
	say("These MCP servers do not start: %s. A project may have 20, of the types stdio, http and sse, "+
		"with plain names that DisClaw and the profile do not use.", found.badServers)
	say("The MCP servers in %s never start. Move them to the project's `.mcp.json`.", found.otherServers)
	return lines
}

func (s *Service) trusted(by orchestrator.Person, found survey) store.Content {
	return store.Content{Files: s.inFull(found), Notice: notice.New("✅ %s trusted %s. They count from the next message, until one of them changes.",
		notice.Text(by.Name), list(slices.Sorted(maps.Keys(found.programs))))}
}

// inFull is never cut, since it is what an admin agrees to.
func (s *Service) inFull(found survey) []store.File {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(found.programs)) {
		shown := s.orch.Secrets().Mask(found.programs[name].Data)
		if secret.IsFile(found.programs[name].Path) {
			shown = fmt.Sprintf("Not shown, since %q may hold secrets.", found.programs[name].Path)
		}
		fmt.Fprintf(&text, "===== %q\n%s\n\n", name, shown)
	}
	return []store.File{{Name: "project-setup.txt", Data: []byte(notice.Visible(text.String()))}}
}

func list(names []string) string {
	const maxNames, maxLength = 4, 70
	var shown []string
	for _, name := range names[:min(len(names), maxNames)] {
		shown = append(shown, notice.Code(notice.Clip(name, maxLength)))
	}
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-maxNames)
	}
	return strings.Join(shown, ", ")
}
