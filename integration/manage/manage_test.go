//go:build integration

// Package manage_test manages agents through the real binary, from a simulated Discord.
package manage_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

type args = simdiscord.Args

type fixture struct{ *harness.Fixture }

func newFixture(t *testing.T) fixture {
	t.Parallel()
	return fixture{harness.NewFixture(t, harness.Options{Settings: "access:\n  members: [everyone]\n"})}
}

func (f fixture) manage(command string, args args) simdiscord.Response {
	return f.Command(harness.Management, command, args)
}

// awaitReply waits for the text that a person gets back, at once or later.
func (f fixture) awaitReply(to *simdiscord.Interaction) (text string) {
	f.T.Helper()
	f.Await("an answer", func() bool {
		response := to.Response()
		if len(response.FollowUps) > 0 {
			text = response.FollowUps[0].Content
		} else if response.Callback != simdiscord.CallbackDeferUpdate {
			text = response.Content
		}
		return text != ""
	})
	return text
}

func (f fixture) click(on simdiscord.Message, label string) string {
	return f.awaitReply(f.Discord.Owner().Click(on, label))
}

func (f fixture) channelID(name string) string {
	channel, _ := f.Discord.Channel(name)
	return channel.ID
}

// database returns the bytes of disclaw.db and its side files.
func (f fixture) database() (all string) {
	files, _ := filepath.Glob(filepath.Join(f.Dir, ".disclaw", "disclaw.db*"))
	require.NotEmpty(f.T, files)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(f.T, err)
		all += string(data)
	}
	return all
}

func TestAnAgentIsChangedBesideARunAndThenDeleted(t *testing.T) {
	f := newFixture(t)
	f.StayFarFromMidnight()
	f.Serve()
	f.NewAgent("scout", "sandboxed")
	f.WriteFile(f.Path("scout", "CLAUDE.md"), "Written by hand.\n")
	changed := f.Command("scout", "agent-config", args{"role": "Keep the lighthouse", "model": "claude-test-1"}).Content
	require.Contains(t, changed, "`CLAUDE.md` has been edited")
	require.Equal(t, "Written by hand.\n", f.ReadFile("scout", "CLAUDE.md"))

	f.Say("scout", "the safe opens with tangerine "+simmodel.Steps(simmodel.Say("Working on it.").ThenHang()))
	f.Await("the run to begin", func() bool { return slices.Contains(f.Texts("scout"), "Working on it.") })
	request := f.Model.Requests()[0]
	require.True(t, request.Contains("Keep the lighthouse"))
	require.Equal(t, "claude-test-1", request.Model)
	require.Contains(t, f.manage("agent-config", args{"agent": "scout", "profile": "writer"}).Content, "A run at work keeps")
	require.Regexp(t, `scout.* working\n-# writer · used <t:\d+:R> · today 1 run`, f.manage("list-agents", nil).Content)
	require.True(t, strings.Contains(f.database(), "tangerine"))

	question := f.Command("scout", "delete-agent", args{"name": "scout"})
	require.Contains(t, f.awaitReply(f.Discord.AddMember("member").Command("scout", "delete-agent", args{"name": "scout"})), "admins")
	require.DirExists(t, f.Path("scout", ""))
	f.Discord.Owner().Click(question.Message, "Delete")
	f.Await("the channel to go", func() bool { return f.channelID("scout") == "" })
	require.Eventually(t, func() bool { return !strings.Contains(f.database(), "tangerine") }, time.Minute, 20*time.Millisecond)
	require.False(t, strings.Contains(f.database(), "lighthouse"))
	require.NoDirExists(t, f.Path("scout", ""))
	require.Contains(t, f.manage("list-agents", nil).Content, "no agent")
}

func TestADeletionSurvivesFailuresAndACrash(t *testing.T) {
	f := newFixture(t)
	bot := f.Serve()
	ask := func(name string) simdiscord.Message { return f.manage("delete-agent", args{"name": name}).Message }
	f.NewAgent("scout", "sandboxed")
	first, second := ask("scout"), ask("scout")
	require.Contains(t, f.click(first, "Delete"), "is deleted")
	f.NewAgent("scout", "sandboxed")
	require.Contains(t, f.click(second, "Delete"), "stale", "the name is another agent's now")

	path := "/channels/" + f.channelID("scout")
	f.manage("agent-config", args{"agent": "scout", "role": "tangerine"})
	lift := f.Discord.Fail(simdiscord.Fault{Method: "DELETE", Path: path, Times: 1000})
	require.Contains(t, f.click(ask("scout"), "Delete"), "keep trying")
	bot.Kill()
	lift()
	require.False(t, strings.Contains(f.database(), "tangerine"), "only the channel waits for Discord")
	require.NoDirExists(t, f.Path("scout", ""))
	require.NotEmpty(t, f.channelID("scout"))
	f.Serve()
	f.Await("the channel to go", func() bool { return f.channelID("scout") == "" })
}

// keptAs returns where a reply says that a file has gone.
func keptAs(t *testing.T, reply, name string) string {
	t.Helper()
	_, rest, named := strings.Cut(reply, "The earlier `"+name+"` is kept as `")
	require.True(t, named, reply)
	aside, _, _ := strings.Cut(rest, "`")
	return aside
}

func TestSettingsAndTheForm(t *testing.T) {
	f := newFixture(t)
	f.Serve()
	f.NewAgent("scout", "researcher")
	config := func(args args) simdiscord.Response { return f.Command("scout", "agent-config", args) }

	changed := config(args{"profile": "Developer", "role": "Mend @everyone's *boats*", "daily-usd": "$2.5", "model": "opus"})
	require.Contains(t, changed.Content, "Profile: `developer`\nModel: `opus`\nDaily budget: 200 runs, $2.50\n")
	require.Contains(t, f.ReadFile("scout", "CLAUDE.md"), "Mend @everyone's *boats*")
	require.Contains(t, f.ReadFile("scout", "agent.yaml"), "profile: developer")
	require.FileExists(t, f.Path("scout", ".claude/skills/code-review/SKILL.md"))
	require.NoDirExists(t, f.Path("scout", ".claude/skills/web-research"))
	require.Contains(t, config(args{"daily-runs": 0}).Content, "Daily budget: $2.50\n")
	require.Contains(t, config(args{"reset": "budget"}).Content, "Daily budget: 200 runs (default)")
	require.NotContains(t, config(args{"reset": "model"}).Content, "opus")
	for refusal, bad := range map[string]args{
		"not a model's name": {"model": "--settings x"}, "no such profile": {"profile": "root"}, "goes from 0": {"daily-usd": "NaN"},
		"as a number": {"daily-usd": "2,50"}, "the limit is 1000": {"role": strings.Repeat("é", 1001)},
	} {
		require.Contains(t, config(bad).Content, refusal)
	}

	owner := f.Discord.Owner()
	open := func() *simdiscord.Interaction {
		form := owner.Click(changed.Message, "Edit CLAUDE.md")
		response, err := form.Await(f.Context())
		require.NoError(t, err)
		require.Equal(t, f.ReadFile("scout", "CLAUDE.md"), response.Modal.Components[0].Component.Value)
		return form
	}
	first, second, third := open(), open(), open()
	require.Contains(t, f.awaitReply(owner.Submit(first, map[string]string{"CLAUDE.md": "First."})), "Saved")
	require.Contains(t, f.awaitReply(owner.Submit(second, map[string]string{"CLAUDE.md": "Second."})), "not overwritten")
	require.Equal(t, "First.\n", f.ReadFile("scout", "CLAUDE.md"))
	require.Equal(t, "Second.\n", f.ReadFile("scout", "CLAUDE.unsaved.md"))
	refusal := f.awaitReply(owner.Submit(third, map[string]string{"CLAUDE.md": "Third."}))
	require.Equal(t, "Second.\n", f.ReadFile("scout", keptAs(t, refusal, "CLAUDE.unsaved.md")))

	f.WriteFile(f.Path("scout", "agent.yaml"), "my notes: [")
	require.Equal(t, "my notes: [", f.ReadFile("scout", keptAs(t, config(args{"role": "Mend nets"}).Content, "agent.yaml")))
	f.WriteFile(f.Path("scout", "CLAUDE.md"), strings.Repeat("x", 4001))
	require.Contains(t, f.click(changed.Message, "Edit CLAUDE.md"), "has 4001 characters")
}

func TestAChannelDeletedByHandCanBeRecreated(t *testing.T) {
	f := newFixture(t)
	bot := f.Serve()
	f.NewAgent("scout", "sandboxed")
	require.Zero(t, bot.Stop())
	f.Discord.DeleteChannel("scout")
	f.Serve()
	require.Contains(t, f.manage("list-agents", nil).Content, "**scout** · no channel")
	var notice simdiscord.Message
	f.Await("the notice", func() bool {
		for _, post := range f.Discord.BotMessages(harness.Management) {
			if strings.Contains(post.Content, "was deleted") {
				notice = post
			}
		}
		return notice.ID != ""
	})
	require.Contains(t, f.awaitReply(f.Discord.AddMember("member").Click(notice, "Recreate channel")), "admins")
	answer := f.click(notice, "Recreate channel")
	require.Contains(t, answer, "<#"+f.channelID("scout")+">")
	require.Equal(t, answer, f.click(notice, "Recreate channel"))
	require.Contains(t, f.ReadFile("scout", "agent.yaml"), f.channelID("scout"))

	f.Discord.DeleteChannel("scout")
	f.Await("a second notice, unasked", func() bool {
		return strings.Count(strings.Join(f.Texts(harness.Management), "\n"), "was deleted") == 2
	})
}

func TestFoldersAreAdoptedOrSkippedWithAReason(t *testing.T) {
	f := newFixture(t)
	f.Serve()
	f.NewAgent("scout", "sandboxed")
	folder := func(name, record string) {
		f.WriteFile(f.Path(name, "CLAUDE.md"), "I am "+name)
		f.WriteFile(f.Path(name, "agent.yaml"), record)
	}
	old := f.Discord.AddChannel("kept").ID
	folder("kept", "\ufeffname: other\r\nchannel_id: "+old+"\r\nprofile: Writer\r\ncolour: blue\r\n")
	f.WriteFile(f.Path("kept", ".claude/settings.json"), `{"env": {"BY": "hand"}}`)
	folder("twin", "channel_id: "+old+"\nprofile: root")
	folder("thief", "channel_id: "+f.channelID("scout"))
	folder("usurper", "channel_id: "+f.channelID(harness.Management))
	folder("broken", "name: [")
	folder("Bad Name", "name: fine")
	f.WriteFile(f.Path("half", "CLAUDE.md"), "alone")
	require.NoError(t, os.Symlink("scout", filepath.Join(f.Workspaces, "link")))

	report := f.manage("migrate-workspaces", nil).Content
	for _, line := range []string{
		"Adopted 4, skipped 4", "`kept` with the `writer` profile, in its old channel <#" + old + ">",
		"`twin` with the `sandboxed` profile, in the new channel <#" + f.channelID("twin") + ">",
		"new channel <#" + f.channelID("thief") + ">", "new channel <#" + f.channelID("usurper") + ">",
		"`broken`. `agent.yaml`, line 1", "`Bad Name`. That cannot", "`half`. It has no `agent.yaml`", "`link`. It or its",
	} {
		require.Contains(t, report, line)
	}
	require.Contains(t, f.ReadFile("kept", "agent.yaml"), "colour: blue")
	require.Equal(t, "I am kept", f.ReadFile("kept", "CLAUDE.md"))
	require.JSONEq(t, `{"env": {"BY": "hand"}}`, f.ReadFile("kept", keptAs(t, report, ".claude/settings.json")))
	require.NotContains(t, f.ReadFile("kept", ".claude/settings.json"), "hand")

	for i := range 195 {
		name := fmt.Sprintf("many-%d", i)
		folder(name, "profile: writer\nchannel_id: "+f.Discord.AddChannel(name).ID)
	}
	require.Contains(t, f.manage("migrate-workspaces", nil).Content, "Adopted 195, skipped 4")
	list := f.manage("list-agents", nil)
	require.Contains(t, list.Content, "of 200. The file has them all.")
	require.Equal(t, 200, strings.Count(string(list.Files[0].Data), "\n"))
}

func TestAdoptionKeepsPrivacyAndGrantsNothingOnARecordsWord(t *testing.T) {
	f := newFixture(t)
	old := f.Serve()
	for _, name := range []string{"renamed", "homeless"} {
		require.Contains(t, f.manage("new-agent", args{"name": name, "profile": "sandboxed", "private": true}).Content, "<#")
	}
	old.Stop()
	own, general := f.channelID("renamed"), f.Discord.AddChannel("announcements").ID
	f.Discord.RenameChannel("renamed", "another-name")
	f.Discord.DeleteChannel("homeless")
	f.WriteFile(f.Path("climber", "CLAUDE.md"), "I am climber")
	f.WriteFile(f.Path("climber", "agent.yaml"), "profile: ops\nchannel_id: "+general)
	f.Serve("DISCLAW_HOME=" + t.TempDir())

	report := f.manage("migrate-workspaces", nil).Content
	for _, line := range []string{
		"in its old channel <#" + own + ">. It is private.", "in the new channel <#" + f.channelID("homeless") + ">. It is private.",
		"`climber` with the `developer` profile, in the new channel", "asks for `ops`", "asks for <#" + general + ">",
	} {
		require.Contains(t, report, line)
	}
	hidden, _ := f.Discord.Channel("homeless")
	require.NotEmpty(t, hidden.Overwrites)
	require.Contains(t, f.ReadFile("climber", "agent.yaml"), "profile: developer")
}

func TestOnlyAnEarlierAgentHasTheManagementChannelsName(t *testing.T) {
	f := newFixture(t)
	first := f.Serve()
	require.Contains(t, f.manage("new-agent", args{"name": "DisClaw"}).Content, "`disclaw` is the name of the management channel")
	f.WriteFile(f.Path("disclaw", "CLAUDE.md"), "I am disclaw")
	f.WriteFile(f.Path("disclaw", "agent.yaml"), "profile: sandboxed")
	require.Contains(t, f.manage("migrate-workspaces", nil).Content, "management channel. Rename the folder")
	f.NewAgent("office", "sandboxed")
	channel := f.channelID("office")
	first.Stop()

	f.Discord.RenameChannel("office", "annex")
	f.SetSettings("management_channel: office\nwarm_containers: 0\nlisten: 127.0.0.1:0\n")
	f.Serve()
	require.Contains(t, f.Ask(channel, "still here?"), "still here?")
}
