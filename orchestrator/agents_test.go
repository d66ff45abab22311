package orchestrator_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestNewAgentFillsInWhatIsLeftOut(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.workspaces.folders["sandboxed-2"] = true
		r.start()
		var made []string
		for _, request := range []orchestrator.AgentRequest{{}, {Profile: "sandboxed"}, {Profile: " Sandboxed "}, {Name: "  Code-Helper "}} {
			agent, err := r.NewAgent(t.Context(), owner, request)
			require.NoError(t, err)
			found, err := r.AgentAt(t.Context(), "#"+agent.Name)
			require.NoError(t, err)
			made = append(made, found.Name+" "+found.DisplayName+" "+found.Profile)
		}
		require.Equal(t, []string{
			"developer-1 Developer 1 developer", "sandboxed-1 Sandboxed 1 sandboxed",
			"sandboxed-3 Sandboxed 3 sandboxed", "code-helper Code Helper developer",
		}, made)
	})
}

func TestNewAgentRefusesBadRequests(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		refuses := func(request orchestrator.AgentRequest, says string) {
			_, err := r.NewAgent(t.Context(), owner, request)
			require.Contains(t, render.Words(orchestrator.Explain(err)), says, request)
		}
		for _, name := range []string{"../etc", "a", "-ab", "a b", "a/b", `a\b`, "a.b", "ab\x00", "ab\ncd", "ünï", strings.Repeat("a", 32)} {
			refuses(orchestrator.AgentRequest{Name: name}, "Use 2 to 31 letters")
		}
		for _, name := range []string{"con", "NUL", "com1", "lpt9"} {
			refuses(orchestrator.AgentRequest{Name: name}, "on Windows")
		}
		refuses(orchestrator.AgentRequest{Name: "Scout"}, "exists already")
		refuses(orchestrator.AgentRequest{Profile: "root"}, "`sandboxed`")
		refuses(orchestrator.AgentRequest{Role: strings.Repeat("a", 1001)}, "limit is 1000")
		require.Equal(t, map[string]bool{"#scout": true}, r.chat.channels)
		require.Equal(t, map[string]bool{"scout": true}, r.workspaces.folders)
	})
}

func TestAnAgentIsMadeWholeOrNotAtAll(t *testing.T) {
	for name, tc := range map[string]struct {
		chat, workspace error
		says            string
	}{
		"no permission": {chat: orchestrator.Problem("I need Manage Channels."), says: "I need Manage Channels."},
		"chat down":     {chat: errors.New("502"), says: "nothing was created"},
		"disk full":     {workspace: errors.New("write /srv: no space"), says: "its disk has room"},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.chat.down, r.workspaces.createErr = tc.chat, tc.workspace
				r.start()
				_, err := r.NewAgent(t.Context(), owner, orchestrator.AgentRequest{Name: "scout"})
				require.Contains(t, render.Words(orchestrator.Explain(err)), tc.says)
				require.Empty(t, r.chat.channels)
				require.Empty(t, r.workspaces.folders)

				r.chat.down, r.workspaces.createErr = nil, nil
				r.start("scout")
			})
		})
	}
}

func TestACreationThatWasCutOffIsFinishedAtTheNextStart(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		require.NoError(t, r.opts.Store.AddAgent(t.Context(), &store.Agent{Name: "scout", Profile: "sandboxed", State: store.AgentCreating}))
		r.start()
		require.True(t, r.workspaces.folders["scout"])
		r.say("scout", "hello")
		require.Equal(t, "re: hello", r.onlyText("#scout"))
	})
}

func TestARepositoryIsCheckedAndAFailedCloneLeavesNothing(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start()
		for _, typed := range []string{"https://Git.example/owner/app/", "<https://git.example/owner/app>", "git.example/owner/app", "git@git.example:owner/app"} {
			agent, err := r.NewAgent(t.Context(), owner, orchestrator.AgentRequest{Repository: typed})
			require.NoError(t, err)
			require.Equal(t, "https://git.example/owner/app", agent.Repository)
		}
		for _, typed := range []string{"file:///etc", "https://git.example", "https://git.example/../x", "https://git.example/a?b", "https://me:token@git.example/a", "--upload-pack=x"} {
			_, err := r.NewAgent(t.Context(), owner, orchestrator.AgentRequest{Repository: typed})
			require.Contains(t, render.Words(orchestrator.Explain(err)), "address", typed)
		}
		_, err := r.NewAgent(t.Context(), owner, orchestrator.AgentRequest{Profile: "sandboxed", Repository: "git.example/a"})
		require.ErrorContains(t, err, "has no git")

		r.engine.prepareErr = orchestrator.Problem("No such repository.")
		_, err = r.NewAgent(t.Context(), owner, orchestrator.AgentRequest{Repository: "git.example/a"})
		require.ErrorContains(t, err, "No such repository.")
		require.Len(t, r.chat.channels, 4)
		require.Len(t, r.workspaces.folders, 4)
	})
}

func TestACloneOutlastsTheCommandThatBeganIt(t *testing.T) {
	for says, failure := range map[string]error{"and it is ready": nil, "No such repository.": orchestrator.Problem("No such repository.")} {
		t.Run(says, func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.engine.prepareTakes, r.engine.prepareErr = 20*time.Minute, failure
				r.start()
				r.SetManagementChannel("management")
				ctx, cancel := context.WithTimeout(t.Context(), 14*time.Minute)
				defer cancel()
				_, err := r.NewAgent(ctx, owner, orchestrator.AgentRequest{Name: "shop", Repository: "git.example/shop", Private: true})
				require.ErrorContains(t, err, "not cloned yet")

				r.pass(6 * time.Minute)
				require.Contains(t, r.onlyText("management"), says)
				require.NotContains(t, r.onlyText("management"), "shop", "it is private")
				require.Equal(t, failure == nil, r.chat.channels["#shop"])
			})
		})
	}
}

func TestAnAgentWhoseChannelIsMadeOutlastsAFailureOfTheStore(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start()
		time.AfterFunc(10*time.Second, r.failStore("UPDATE ON agents"))
		_, err := r.NewAgent(t.Context(), owner, orchestrator.AgentRequest{Name: "scout"})
		require.NoError(t, err)
		r.say("scout", "hello")
		require.Equal(t, "re: hello", r.onlyText("#scout"))
	})
}
