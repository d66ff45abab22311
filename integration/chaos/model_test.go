//go:build slow || chaos

package chaos

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// The path is absolute, since an agent with a repository starts in that.
const ledgerFile, ledgerPath = "ledger.txt", wire.Workspace + "/" + ledgerFile

var (
	// A delegated job, and its answer on the way back, have DisClaw's words before the id.
	promptOfJob = regexp.MustCompile(`(?s)<(?:discord_message [^>]*channel="[^"]*(agent-\d+)[^>]*>\n|agent_message [^>]*channel="(agent-\d+)[^>]*>.*?)(` + jobID.String() + `).*_message>`)
	// The history that stands in for a lost session names no channel, so the prompt after it has to.
	jobInHistory   = regexp.MustCompile(`(?s).*<turn role="user">\n((` + jobID.String() + `).*?)</turn>`)
	agentOfChannel = regexp.MustCompile(`channel="[^"]*(agent-\d+)`)
	delegation     = regexp.MustCompile(`Have (agent-\d+) do (` + jobID.String() + `)`)
)

// A model does the jobs, and fails when it is told to.
type model struct {
	// notify is called after each change that a fault may be waiting for.
	notify func()
	// These count up, so that a fault can wait for its moment.
	prompts, results, halfAnswers atomic.Int64

	mu        sync.Mutex
	overrides []override
	gates     map[string]*gate
	// openAt holds Request.OpenAt, by the time of a request's arrival.
	openAt map[time.Time]time.Time
}

func (m *model) noteOpen(ctx context.Context, r simmodel.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := time.Now(); ctx.Err() == nil {
		m.openAt[r.Time] = now
	}
}

// A gate keeps a job at the model, however often it is tried, until it is opened.
type gate struct {
	afterTool bool
	reached   atomic.Bool
	opened    chan struct{}
}

func (g *gate) open() { close(g.opened) }

func (m *model) gateFor(job string, afterTool bool) *gate {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.gates[job] = &gate{afterTool: afterTool, opened: make(chan struct{})}
	return m.gates[job]
}

func (m *model) waitAtGate(ctx context.Context, job string, hasCalled bool) {
	m.mu.Lock()
	g := m.gates[job]
	m.mu.Unlock()
	if g == nil || g.afterTool && !hasCalled {
		return
	}
	g.reached.Store(true)
	m.notify()
	select {
	case <-g.opened:
	case <-ctx.Done():
	}
}

// An override may put a fault in the place of a reply.
type override func(task) (reply simmodel.Reply, failed bool)

// A task is what a conversation asks of the model now.
type task struct {
	agent, job, prompt string
	// continued is set if the newest prompt is not the job's own.
	continued bool
}

// taskOf finds the newest job in a conversation.
func taskOf(r simmodel.Request) task {
	for _, message := range slices.Backward(r.Messages) {
		for _, block := range slices.Backward(message.Content) {
			if match := promptOfJob.FindStringSubmatch(block.Text); match != nil {
				return task{agent: match[1] + match[2], job: match[3], prompt: match[0], continued: block.Text != r.Prompt()}
			}
			if match := jobInHistory.FindStringSubmatch(block.Text); match != nil {
				return task{agent: agentOfChannel.FindStringSubmatch(r.Prompt())[1], job: match[2], prompt: match[1], continued: true}
			}
		}
	}
	return task{}
}

// script carries out a prompt each time that it is given, so that a repeated one shows in the ledger.
// Told to continue, it first looks at what is done.
func (m *model) script(ctx context.Context, r simmodel.Request) simmodel.Reply {
	defer m.notify()
	t, hasCalled := taskOf(r), len(r.Results()) > 0
	if hasCalled {
		m.results.Add(1)
	} else {
		m.prompts.Add(1)
	}
	m.waitAtGate(ctx, t.job, hasCalled)
	m.noteOpen(ctx, r)
	if reply, failed := m.overridden(t); failed {
		return reply
	}
	if match := delegation.FindStringSubmatch(t.prompt); match != nil && !hasCalled {
		return simmodel.Call("mcp__disclaw__delegate", map[string]string{"agent": match[1], "task": match[2] + " is yours."})
	}
	if strings.Contains(t.prompt, toolRequest) && !hasCalled {
		command := fmt.Sprintf("echo %s >> %s", t.job, ledgerPath)
		if t.continued {
			command = fmt.Sprintf("grep -qs %s %s || %s", t.job, ledgerPath, command)
		}
		return simmodel.Call("Bash", map[string]string{"command": command})
	}
	const opening = "That went well. "
	return simmodel.Say(opening+answerTo(t.job)).InChunks(len(opening), func(ctx context.Context, piece int) {
		if piece == 1 {
			m.halfAnswers.Add(1)
			m.notify()
			harness.Pause(200 * time.Millisecond) // a slow model, so that a draft reaches Discord
			m.noteOpen(ctx, r)
		}
	})
}

func (m *model) overridden(t task) (simmodel.Reply, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, fail := range m.overrides {
		if reply, failed := fail(t); failed {
			return reply, true
		}
	}
	return simmodel.Reply{}, false
}

// failNext gives the next job that calls this reply, so many times over. injected tells when it has begun to.
func (m *model) failNext(times int, reply simmodel.Reply) (injected func() bool) {
	var victim string
	return m.failWith(func(t task) (simmodel.Reply, bool) {
		if victim != "" && victim != t.job || times == 0 {
			return reply, false
		}
		victim, times = t.job, times-1
		return reply, true
	})
}

// limitUsage refuses everything for a while, from the next request on.
func (m *model) limitUsage(lasts time.Duration) (injected func() bool) {
	lifts := sync.OnceValue(func() time.Time { return time.Now().Add(lasts) })
	return m.failWith(func(task) (simmodel.Reply, bool) {
		header := http.Header{"Anthropic-Ratelimit-Unified-Status": {"rejected"}, "Anthropic-Ratelimit-Unified-Reset": {fmt.Sprint(lifts().Unix())}}
		return simmodel.Fail(http.StatusTooManyRequests, "rate_limit_error", "Usage limit reached", header), time.Now().Unix() < lifts().Unix()
	})
}

// failWith adds a fault behind those that are not over yet.
func (m *model) failWith(fail override) (injected func() bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var wasInjected atomic.Bool
	m.overrides = append(m.overrides, func(t task) (simmodel.Reply, bool) {
		reply, failed := fail(t)
		wasInjected.CompareAndSwap(false, failed)
		return reply, failed
	})
	return wasInjected.Load
}
