package follow_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/feature/follow"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/internal/sim/simgithub"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/sandbox/ghapi"
	"github.com/disclaw/disclaw/store"
)

const (
	branch = "disclaw/typo"
	// soon is time enough for something new to be seen, gathered and answered.
	soon = time.Minute
)

var (
	owner  = orchestrator.Person{ID: "1", Name: "owner", Owner: true}
	member = orchestrator.Person{ID: "2", Name: "member"}
)

// A fixture is the real orchestrator and store on a fake clock. The member's task has pushed and opened pull request 1.
type fixture struct {
	*orchestrator.Orchestrator
	t       *testing.T
	github  *simgithub.Server
	repo    *simgithub.Repository
	db      *store.Store
	agent   store.Agent
	members []string
	budget  store.Budget
	chat    simcore.Chat
	stop    func()

	mu sync.Mutex
	// act is what the agent does in its next turn.
	act    func(context.Context, orchestrator.Host)
	rounds []orchestrator.Prompt
	// merged has the heads at which the task was ended.
	merged []string
}

func withFixture(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	github := simgithub.New(t)
	repo := github.AddRepository("team/app", map[string]string{"a.txt": "draft"})
	repo.Commit(branch, "Mend a typo", map[string]string{"a.txt": "the"})
	repo.SetRole("ana", "maintain")
	repo.SetRole("reader", "triage")
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, github: github, repo: repo, db: simcore.Store(t), members: []string{member.ID}, stop: func() {}}
		defer func() { f.stop() }()
		f.agent = store.Agent{Name: "one", Profile: "sandboxed", ChannelID: "one", State: store.AgentReady}
		require.NoError(t, f.db.AddAgent(t.Context(), &f.agent))
		require.NoError(t, f.db.AddTask(t.Context(), &store.Task{
			AgentID: f.agent.ID, ThreadID: "thread", Name: "typo", Project: "app", Branch: branch, Repository: repo.CloneURL, State: store.TaskReady,
		}, 1))
		f.restart()
		f.say(member, "thread", nil)
		f.say(owner, "thread", func(ctx context.Context, host orchestrator.Host) {
			host.Decide(ctx, orchestrator.Action{Kind: orchestrator.Push, Name: repo.HTMLURL})
			repo.OpenPull(simgithub.Owner, branch, "Mend a typo")
		})
		require.Empty(t, f.news(soon))
		test(t, f)
	})
}

func (f *fixture) restart() {
	f.stop()
	f.Orchestrator = simcore.New(f.t, orchestrator.Options{
		Store: f.db, Engine: simcore.Engine{Turn: f.turn}, Chat: &f.chat, Workspaces: simcore.Workspaces(f.t, f.t.TempDir()),
		Access: orchestrator.Access{Members: f.members}, Grace: time.Hour,
	})
	budget.Plug(f.Orchestrator, budget.Options{Store: f.db, Monthly: f.budget, Location: time.UTC, Log: simcore.Log(f.t)})
	service := follow.Plug(f.Orchestrator, follow.Options{
		Store: f.db, Transport: f.github, Log: simcore.Log(f.t), HasRoute: func(store.Agent) bool { return true },
		Route: func(_ store.Agent, repository string) (gateway.Route, bool) {
			return gateway.Route{GitHubAPI: f.github.API, Secret: func() string { return f.github.Token }}, repository == f.repo.HTMLURL
		},
		EndMerged: func(ctx context.Context, _ store.Agent, task store.Task, head string, why notice.Notice) (bool, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.merged = append(f.merged, head)
			return true, f.Announce(ctx, "merged", task.ThreadID, store.Content{Notice: why})
		},
	})
	f.stop = simcore.Start(f.t, f.Orchestrator, service.Run)
}

func (f *fixture) turn(ctx context.Context, _ orchestrator.Plan, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	f.mu.Lock()
	act := f.act
	if f.act = nil; prompt.Origin == store.FromPullRequest {
		f.rounds = append(f.rounds, prompt)
	}
	f.mu.Unlock()
	if act != nil {
		act(ctx, host)
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "done"}, nil
}

func (f *fixture) say(by orchestrator.Person, channel string, act func(context.Context, orchestrator.Host)) {
	f.mu.Lock()
	f.act = act
	f.mu.Unlock()
	require.NoError(f.t, f.Submit(f.t.Context(), orchestrator.Message{SourceID: rand.Text(), Agent: "one", ChannelID: channel, From: by, Text: "go"}))
	synctest.Wait()
}

// agentComments comments as the route would: under the name of the token's owner.
func (f *fixture) agentComments(text string) {
	f.say(member, "thread", func(ctx context.Context, host orchestrator.Host) {
		host.Decide(ctx, orchestrator.Action{Kind: orchestrator.GitHubWrite, Name: f.repo.HTMLURL, GitHub: ghapi.Write{
			Operation: ghapi.Comment, Subject: ghapi.PullRequest, Number: 1, Text: text + "\n",
		}})
		f.repo.Comment(1, simgithub.Owner, text)
	})
}

// callTool returns the tool's result or error.
func (f *fixture) callTool(channel, input string) (result string) {
	f.say(member, channel, func(ctx context.Context, host orchestrator.Host) {
		var err error
		if result, err = host.Call(ctx, "follow_pull_request", json.RawMessage(input)); err != nil {
			result = err.Error()
		}
	})
	return result
}

// news lets time pass, and returns the rounds since it was last called, each as a line for each of its parts.
func (f *fixture) news(within time.Duration) (rounds []string) {
	simcore.Pass(within)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, prompt := range f.rounds {
		var parts []string
		for _, part := range prompt.Parts {
			if part.Kind == store.PullComment || part.Kind == store.FailedCheck {
				parts = append(parts, part.From+": "+strings.ReplaceAll(part.Text, "\n", " "))
			}
		}
		rounds = append(rounds, strings.Join(parts, "\n"))
	}
	f.rounds = nil
	return rounds
}

// requests lets time pass, and counts the requests meanwhile by their status.
func (f *fixture) requests(within time.Duration) map[int]int {
	before, counts := len(f.github.Requests()), map[int]int{}
	simcore.Pass(within)
	for _, request := range f.github.Requests()[before:] {
		counts[request.Status]++
	}
	return counts
}
