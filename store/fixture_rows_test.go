package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// fillEveryTable makes the rows of a fixture. For a new table, add a call of its method at the end.
func fillEveryTable(t *testing.T, s *Store) {
	ctx, now := t.Context(), time.Date(2026, time.March, 2, 9, 30, 0, 0, time.UTC)
	must := func(err error) { t.Helper(); require.NoError(t, err) }

	agent := Agent{
		Name: "scout", DisplayName: "Scout 🔭", Role: "Finds what's new.\nBriefly.", Profile: "researcher", Model: "sonnet", Private: true,
		Budget: &Budget{Runs: 5, USD: 1.5}, Repository: "https://git.example/notes.git", ChannelID: "100", State: AgentReady, CreatedAt: now,
	}
	must(s.AddAgent(ctx, &agent))
	task := Task{
		AgentID: agent.ID, ThreadID: "150", Name: "fix-login", Project: "notes", Branch: "disclaw/fix-login", Repository: agent.Repository,
		Base: "main", State: TaskReady, CreatedAt: now,
	}
	must(s.AddTask(ctx, &task, 1))
	must(s.SetTaskBranch(ctx, TaskBranch{TaskID: task.ID, Repository: "https://git.example/notes", FirstCommit: "abc123", MayOpen: true}))
	must(s.SetPullRequest(ctx, task.ID, "https://git.example/notes", 12))
	for _, id := range []string{"201", "202"} {
		must(s.AddMessage(ctx, &Message{
			SourceID: id, AgentID: agent.ID, Conversation: "100", ChannelID: "100", ChannelName: "scout", Text: "Message " + id,
			Author: Person{ID: "1", Name: "owner", Roles: []string{"7"}, Owner: true}, SentAt: now, AdmittedAt: now, State: Queued,
		}, Reply{}, nil))
	}
	indexAll(t, s)
	message, _, err := s.Claim(ctx, now, nil)
	must(err)
	run := Run{StartedAt: now}
	must(s.BeginRun(ctx, message, &run, "session-1"))
	must(s.AddQuestion(ctx, &Question{MessageID: message.ID, ChannelID: "100", ExpiresAt: now}, func(int64) Content {
		return Content{Text: "May it?", Buttons: []Button{{Label: "Allow", Action: "allow:1"}}}
	}))
	run.Outcome, run.DurationMS, run.Usage = "answered", 1200, Usage{InputTokens: 100, OutputTokens: 20, CostUSD: 0.25}
	message.Answer = "An answer."
	turn := TurnChange{To: Turn{Said: "Reading.\n\nAn answer.", Steps: []Step{{Kind: UsedTool, At: 8, Summary: "Read notes.md"}}}}
	turn.Details = []StepDetail{{Status: StepDone, StartedAt: now, Input: Fields{{Name: "file_path", Text: "notes.md"}}, Result: "Notes."}}
	must(s.End(ctx, Ending{Transition: Answer, Message: message, Run: &run, Turn: turn, ContextUsed: 120, ContextSize: 200_000, Reply: Reply{Parts: []Content{{Text: "An answer."}}}}))

	must(s.AddAuditEntry(ctx, AuditEntry{AgentID: agent.ID, RunID: run.ID, At: now, Kind: "tool", Summary: "Read notes.md", Requester: message.Requester()}))
	must(s.AddPushes(ctx, []Push{{
		AgentID: agent.ID, MessageID: message.ID, RunID: run.ID, At: now, Repository: "https://git.example/notes", Ref: "refs/heads/main", NewCommit: "5ca1ab1e",
	}}))
	must(s.AddApprovals(ctx, []Approval{{AgentID: agent.ID, Key: "host:example.com", ApprovedBy: "1", ApprovedAt: now}}))
	must(s.AddPermit(ctx, Permit{Who: "2", AgentID: agent.ID, GrantedBy: "1", GrantedAt: now}))
	must(s.SetFact(ctx, agent.Key("note"), "kept"))
	must(s.AddAddresses(ctx, agent.ID, FoundOnWeb, []string{"0123456789abcdef0123456789abcdef"}, 1))
	_, err = s.ChangeOptions(ctx, agent.ID, "100", func(options *ConversationOptions) {
		options.Model, options.Effort, options.Mode, options.PlanID = "haiku", "low", Planning, message.ID
	})
	must(err)
	fillDelegation(t, s, agent)
	fillSchedules(t, s, agent)
	fillWatches(t, s, agent)
	fillFollows(t, s, agent)
	fillPreviews(t, s, agent)
	fillCheckpoints(t, s, agent)
	fillInstructionsAndUploads(t, s, agent)
	fillOrphanedChannels(t, s, now)
}
