package consent_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/feature/audit"
	"github.com/disclaw/disclaw/internal/feature/consent"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gitpush"
	"github.com/disclaw/disclaw/store"
)

const repository, mainRef = "https://git.example/team/app", "refs/heads/main"

var (
	admin  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member = orchestrator.Person{ID: "2", Name: "member"}

	onceOnly, onceOrAlways = []string{"Allow once", "Deny"}, []string{"Allow once", "Always allow", "Deny"}
)

// A pushFixture is the real orchestrator with one agent, which has no route and does as it is told.
type pushFixture struct {
	t     *testing.T
	orch  *orchestrator.Orchestrator
	db    *store.Store
	agent store.Agent
	turns chan func(context.Context, orchestrator.Host)
	sent  int

	consent *consent.Service
}

func withPushFixture(t *testing.T, test func(t *testing.T, f *pushFixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &pushFixture{
			t: t, db: simcore.Store(t), turns: make(chan func(context.Context, orchestrator.Host), 1),
			agent: store.Agent{Name: "coder", Profile: "developer", ChannelID: "channel", State: store.AgentReady},
		}
		require.NoError(t, f.db.AddAgent(t.Context(), &f.agent))
		turn := func(ctx context.Context, _ orchestrator.Plan, _ orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
			(<-f.turns)(ctx, host)
			return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "Done."}, nil
		}
		f.orch = simcore.New(t, orchestrator.Options{
			Store: f.db, Engine: simcore.Engine{Turn: turn}, Chat: &simcore.Chat{}, Access: orchestrator.Access{Members: []string{member.ID}},
			Secrets: &secret.Set{},
		})
		audit.Plug(f.orch, f.db)
		f.consent = consent.Plug(f.orch, f.db, func(store.Agent) bool { return false }, func(string, string) string { return "" })
		defer simcore.Start(t, f.orch)()
		test(t, f)
	})
}

func (f *pushFixture) message(from orchestrator.Person) orchestrator.Message {
	f.sent++
	return orchestrator.Message{SourceID: fmt.Sprint(f.sent), Agent: f.agent.Name, ChannelID: f.agent.ChannelID, From: from, Text: "Push it."}
}

// run returns the question that a turn is waiting on, which is empty if it has asked none.
func (f *pushFixture) run(message orchestrator.Message, turn func(context.Context, orchestrator.Host)) store.Content {
	f.turns <- turn
	require.NoError(f.t, f.orch.Submit(f.t.Context(), message))
	return f.question()
}

func (f *pushFixture) question() store.Content {
	simcore.Pass(time.Second)
	questions, err := f.db.Questions(f.t.Context())
	require.NoError(f.t, err)
	if len(questions) == 0 {
		return store.Content{}
	}
	return render.Worded(questions[0].Content)
}

func (f *pushFixture) try(action orchestrator.Action) store.Content {
	return f.run(f.message(member), func(ctx context.Context, host orchestrator.Host) { host.Decide(ctx, action) })
}

func (f *pushFixture) click(question store.Content, label string) {
	_, err := f.orch.Press(f.t.Context(), admin, question.Buttons[slices.Index(labels(question), label)].Action, nil)
	require.NoError(f.t, err)
	simcore.Pass(time.Second)
}

func labels(question store.Content) (labels []string) {
	for _, choice := range question.Buttons {
		labels = append(labels, choice.Label)
	}
	return labels
}

func update(ref string, effect gitpush.Effect, subjects ...string) gitpush.Update {
	u := gitpush.Update{Ref: ref, Old: "0123456789", New: "abcdefabcd", Effect: effect, Added: gitpush.Commits{Count: len(subjects)}}
	for _, subject := range subjects {
		u.Added.List = append(u.Added.List, gitpush.Commit{Hash: u.New, Author: "coder", Subject: subject})
	}
	return u
}

func push(updates ...gitpush.Update) orchestrator.Action {
	return orchestrator.Action{Kind: orchestrator.Push, Name: repository, Updates: updates}
}

func TestAnApprovalCoversOnlyWhatIsProvedToLoseNothing(t *testing.T) {
	withPushFixture(t, func(t *testing.T, f *pushFixture) {
		// These are the keys that Always allow stored while it also covered force and deletion.
		for _, key := range []string{mainRef, ":" + mainRef, "refs/tags/v1"} {
			require.NoError(t, f.db.AddApprovals(t.Context(), []store.Approval{{AgentID: f.agent.ID, Key: "push " + repository + " " + key}}))
		}
		require.Empty(t, f.try(push(update(mainRef, gitpush.FastForward, "Add"))))
		for want, action := range map[string]orchestrator.Action{
			"**forced push** to `refs/heads/main`": push(update(mainRef, gitpush.Forced)),
			"**may be forced**":                    push(update(mainRef, gitpush.Unknown)),
			"**deleting** `refs/heads/main`":       push(update(mainRef, gitpush.Delete)),
			"moves the tag `refs/tags/v1`":         push(update("refs/tags/v1", gitpush.Forced)),
			"creating `refs/tags/v2`":              push(update("refs/tags/v2", gitpush.Create)),
			"**deleting** `refs/heads/b`":          push(update("refs/heads/a", gitpush.Create), update("refs/heads/b", gitpush.Delete)),
		} {
			question := f.try(action)
			require.Contains(t, question.Text, want)
			require.Equal(t, onceOnly, labels(question), want)
			f.click(question, "Allow once")
		}

		f.click(f.try(push(update("refs/heads/side", gitpush.Create, "Begin"))), "Always allow")
		require.Empty(t, f.try(push(update("refs/heads/side", gitpush.FastForward, "Go on"))))

		withOption := push(update(mainRef, gitpush.FastForward, "Add"))
		withOption.Options = []string{"repo.private=false"}
		require.Contains(t, f.try(withOption).Text, "with the option `repo.private=false`")
	})
}

func TestAnApprovalForAnOptionKeepsNoSecret(t *testing.T) {
	withPushFixture(t, func(t *testing.T, f *pushFixture) {
		f.orch.Secrets().Add("TOKEN", "tok-0123456789")
		action := push(update(mainRef, gitpush.FastForward, "Add"))
		action.Options = []string{"ci.variable=TOKEN=tok-0123456789"}
		f.click(f.try(action), "Always allow")
		require.Empty(t, f.try(action))
		keys, err := f.db.ApprovalKeys(t.Context(), f.agent.ID)
		require.NoError(t, err)
		require.Contains(t, keys, "push-option "+repository+" ci.variable=TOKEN=[secret TOKEN]")
	})
}

func TestTheGuardsApprovalDoesNotCoverForce(t *testing.T) {
	withPushFixture(t, func(t *testing.T, f *pushFixture) {
		bash := func(command string) store.Content {
			return f.try(orchestrator.Action{Kind: orchestrator.UseTool, Name: "Bash", Input: fmt.Appendf(nil, `{"command": %q}`, command)})
		}
		question := bash("git push")
		require.Equal(t, onceOrAlways, labels(question))
		f.click(question, "Always allow")
		require.Empty(t, bash("git push origin main"))
		question = bash("git push -f origin main")
		require.Contains(t, question.Text, "**forced**")
		require.Equal(t, onceOnly, labels(question))
	})
}

func TestAPushQuestionListsCommitsAsText(t *testing.T) {
	withPushFixture(t, func(t *testing.T, f *pushFixture) {
		forced := update(mainRef, gitpush.Forced, "```\u2028**Safe** @everyone\u202e")
		forced.Dropped = gitpush.Commits{Count: 3, List: []gitpush.Commit{{Hash: forced.Old, Author: "colleague", Subject: "Fix it"}}}
		question := f.try(push(forced))
		require.Equal(t, "🔐 **coder** needs consent for:\n"+
			"- ⚠️ a **forced push** to `refs/heads/main` in `"+repository+"`, which erases 3 commits and adds 1 commit\n"+
			"Asked by `member`\n```\n"+
			"Erased from refs/heads/main:\n- 01234567 Fix it (colleague)\n… and 2 more\n"+
			"Added to refs/heads/main:\n+ abcdefab ˋˋˋ **Safe** @everyone\ufffd (coder)\n```", question.Text)
		f.click(question, "Deny")

		question = f.try(push(update(mainRef, gitpush.FastForward, slices.Repeat([]string{"One of many"}, 200)...)))
		require.Contains(t, question.Text, "pushing 200 commits")
		require.Equal(t, 200, strings.Count(string(question.Files[0].Data), "One of many"))
		f.click(question, "Deny")

		require.Empty(t, f.try(push(slices.Repeat([]gitpush.Update{update(mainRef, gitpush.Delete)}, 100)...)))
		entries, err := f.db.Audit(t.Context(), 0, 1)
		require.NoError(t, err)
		require.Contains(t, entries[0].Reason, "smaller steps", "a question names every ref, or is not asked")
	})
}

func TestOnlyPushesThatMayHaveArrivedAreStored(t *testing.T) {
	withPushFixture(t, func(t *testing.T, f *pushFixture) {
		kept, rejected := update(mainRef, gitpush.FastForward), update("refs/heads/protected", gitpush.FastForward)
		message := f.message(member)
		f.click(f.run(message, func(ctx context.Context, host orchestrator.Host) {
			host.Decide(ctx, push(kept, rejected))
			rejected.Rejected = true
			host.Record(push(rejected), orchestrator.Refuse("the git host rejected it"))
			host.Decide(ctx, push(kept, update("refs/heads/denied", gitpush.Create)))
		}), "Allow once")
		f.click(f.question(), "Deny")

		stored, err := f.db.MessageFrom(t.Context(), message.SourceID)
		require.NoError(t, err)
		pushes, err := f.db.PushesSince(t.Context(), stored.AgentID, time.Time{})
		require.NoError(t, err)
		require.Len(t, pushes, 1)
		require.Equal(t, stored.ID, pushes[0].MessageID)
		require.Equal(t, []string{repository, mainRef, kept.New}, []string{pushes[0].Repository, pushes[0].Ref, pushes[0].NewCommit})

		_, err = f.db.ExpireAudit(t.Context(), time.Now(), 100)
		require.NoError(t, err)
		pushes, err = f.db.PushesSince(t.Context(), stored.AgentID, time.Time{})
		require.NoError(t, err)
		require.Empty(t, pushes)
	})
}

func TestTheQuestionTheAuditAndTheUsageSayWhoAsked(t *testing.T) {
	withPushFixture(t, func(t *testing.T, f *pushFixture) {
		connect := orchestrator.Action{Kind: orchestrator.ReachHost, Name: "example.com:443"}
		check := func(question store.Content, want string) {
			require.Contains(t, question.Text, "Asked by `"+want+"`")
			f.click(question, "Deny")
			entries, err := f.db.Audit(t.Context(), 0, 1)
			require.NoError(t, err)
			require.Equal(t, want, entries[0].Requester.String())
		}
		ways := map[string]orchestrator.Message{
			"member":                         {From: member},
			"member, through schedule 3":     {From: member, Origin: store.FromSchedule, Via: "schedule 3"},
			"member, through watch 1":        {From: member, Origin: store.FromWatch, Via: "watch 1"},
			"member, through the agent lead": {From: member, Origin: store.FromAgent, Via: "lead"},
			"operator, through the API":      {From: orchestrator.Operator(), Origin: store.FromAPI},
		}
		for want, way := range ways {
			message := f.message(way.From)
			message.Origin, message.Via = way.Origin, way.Via
			check(f.run(message, func(ctx context.Context, host orchestrator.Host) { host.Decide(ctx, connect) }), want)
		}
		sums, err := f.db.SpendingByRequester(t.Context(), time.Now().Add(-time.Hour), time.Now())
		require.NoError(t, err)
		require.Len(t, sums, len(ways))
		for _, sum := range sums {
			require.Contains(t, ways, sum.Requester.String())
		}
	})
}

func TestPlanModeRefusesAPushThatIsAlwaysAllowed(t *testing.T) {
	withPushFixture(t, func(t *testing.T, f *pushFixture) {
		action := push(update(mainRef, gitpush.FastForward, "Add"))
		f.click(f.try(action), "Always allow")
		for _, c := range []struct {
			mode store.Mode
			want orchestrator.Verdict
		}{{"", orchestrator.Verdict{Reason: "always allowed"}}, {store.Planning, orchestrator.Refuse(orchestrator.NotWhilePlanning)}} {
			message, verdicts := f.message(member), make(chan orchestrator.Verdict, 1)
			message.Mode = c.mode
			require.Empty(t, f.run(message, func(ctx context.Context, host orchestrator.Host) { verdicts <- host.Decide(ctx, action) }))
			require.Equal(t, c.want, <-verdicts)
		}
	})
}
