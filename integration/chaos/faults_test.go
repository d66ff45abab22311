//go:build slow || chaos

package chaos

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// A shorter usage limit would be left to the CLI's own retries.
const limitLasts = 23 * time.Second

// A fault is one failure. inject reports whether it found the moment that it is named for.
type fault struct {
	name   string
	inject func(*run) bool
}

var kills = []fault{
	{"kill -9 at a random time", func(r *run) bool { return r.crashWhen(r.after(r.upTo(time.Second))) }},
	{"kill -9 during start-up", func(r *run) bool {
		return r.crashWhen(r.after(0)) && r.crashWhen(r.after(r.upTo(400*time.Millisecond)))
	}},
	{"kill -9 as a container is created", func(r *run) bool { return r.crashWhen(grows(func() int { return len(r.watcher.containers()) })) }},
	{"kill -9 as the model gets a prompt", func(r *run) bool { return r.crashWhen(counts(&r.model.prompts)) }},
	{"kill -9 after a tool ran", func(r *run) bool { return r.crashWhen(counts(&r.model.results)) }},
	{"kill -9 in the middle of an answer", func(r *run) bool { return r.crashWhen(counts(&r.model.halfAnswers)) }},
	{"kill -9 with a post unconfirmed", unconfirmed(http.MethodPost, "/messages")},
	{"kill -9 with an edit unconfirmed", unconfirmed(http.MethodPatch, "")},
	{"kill -9 with a reaction unconfirmed", unconfirmed(http.MethodPut, "/@me")},
}

var (
	storedThenCut = fault{"Discord stores, then cuts", discordFails(simdiscord.Fault{Kind: simdiscord.StoreThenCut})}
	endedSession  = fault{"gateway session ended", gatewayDoes((*simdiscord.Server).EndSessions)}
	outage        = fault{"Discord out for longer than a nonce lasts", (*run).outage}
	overload      = fault{"model 529", modelFails(4, simmodel.Fail(529, "overloaded_error", "Overloaded", nil))}
	deadContainer = fault{"container killed", (*run).killContainer}
	dockerAway    = fault{"Docker unreachable", (*run).cutDocker}
	usageLimit    = fault{"model usage limit", func(r *run) bool { return r.await(r.model.limitUsage(limitLasts)) }}
)

var otherFaults = []fault{
	storedThenCut, endedSession, outage, overload, deadContainer, dockerAway,
	{"gateway dropped", gatewayDoes(func(s *simdiscord.Server) { s.Disrupt(simdiscord.Drop) })},
	{"gateway asks to reconnect", gatewayDoes(func(s *simdiscord.Server) { s.Disrupt(simdiscord.Reconnect) })},
	{"gateway session invalid", gatewayDoes(func(s *simdiscord.Server) { s.Disrupt(simdiscord.InvalidSession) })},
	{"gateway repeats events", (*run).repeatEvents},
	{"Discord 500", discordFails(simdiscord.Fault{Kind: simdiscord.Refuse})},
	{"Discord 429 for a route", discordFails(simdiscord.Fault{Kind: simdiscord.RouteLimit})},
	{"Discord 429 for the bot", discordFails(simdiscord.Fault{Kind: simdiscord.GlobalLimit})},
	{"Discord 429, shared", discordFails(simdiscord.Fault{Kind: simdiscord.SharedLimit})},
	{"Discord 429 with no time", discordFails(simdiscord.Fault{Kind: simdiscord.LimitWithoutWait})},
	{"Discord 429 as a page", discordFails(simdiscord.Fault{Kind: simdiscord.LimitNotJSON})},
	{"Discord cuts", discordFails(simdiscord.Fault{Kind: simdiscord.Cut})},
	{"Discord stalls", discordFails(simdiscord.Fault{Kind: simdiscord.Stall})},
	{"Discord stores, then 502", discordFails(simdiscord.Fault{Kind: simdiscord.StoreThen502})},
	{"Discord stores, then stalls", discordFails(simdiscord.Fault{Kind: simdiscord.StoreThenStall})},
	{"model 500", modelFails(2, simmodel.Fail(http.StatusInternalServerError, "api_error", "Internal server error", nil))},
	{"model stream cut", modelFails(1, simmodel.Say("Let me see").Cut())},
}

var engineRestarts = []fault{
	{"Docker restarted", func(r *run) bool { return r.restartEngine(syscall.SIGTERM) }},
	{"Docker killed and restarted", func(r *run) bool { return r.restartEngine(syscall.SIGKILL) }},
}

func grows(count func() int) func() bool {
	before := count()
	return func() bool { return count() > before }
}

func counts(counter *atomic.Int64) func() bool {
	return grows(func() int { return int(counter.Load()) })
}

// failRequests makes Discord's next requests of a kind fail, and tells when the first has come.
func (r *run) failRequests(f simdiscord.Fault) (injected func() bool, lift func()) {
	lift = r.Discord.Fail(f)
	earlier := len(r.Discord.Requests())
	return func() bool {
		return slices.ContainsFunc(r.Discord.Requests()[earlier:], func(request string) bool {
			return strings.HasPrefix(request, f.Method) && strings.HasSuffix(request, f.Path)
		})
	}, lift
}

// unconfirmed kills the program when Discord has carried out a request and not yet said so.
func unconfirmed(method, path string) func(*run) bool {
	return func(r *run) bool {
		injected, lift := r.failRequests(simdiscord.Fault{Method: method, Path: path, Kind: simdiscord.StoreThenStall, Times: simdiscord.Always})
		found := r.await(injected)
		r.kill()
		lift()
		r.restart()
		return found
	}
}

// discordFails fails new posts, and a few requests of any other kind.
func discordFails(f simdiscord.Fault) func(*run) bool {
	return func(r *run) bool {
		posts, others := f, f
		posts.Method, posts.Path, posts.Times, others.Times = http.MethodPost, "/messages", 2, 4
		injected, lift := r.failRequests(posts)
		defer lift()
		defer r.Discord.Fail(others)()
		found := r.await(injected)
		harness.Pause(r.upTo(500 * time.Millisecond))
		return found
	}
}

func gatewayDoes(disrupt func(*simdiscord.Server)) func(*run) bool {
	return func(r *run) bool {
		found := r.await(r.Discord.Connected)
		disrupt(r.Discord)
		r.send(1)
		return found
	}
}

func modelFails(times int, reply simmodel.Reply) func(*run) bool {
	return func(r *run) bool { return r.await(r.model.failNext(times, reply)) }
}

func (r *run) repeatEvents() bool {
	found := r.await(r.Discord.Connected)
	r.Discord.RepeatEvents(true)
	defer r.Discord.RepeatEvents(false)
	r.send(2)
	return found
}

// outage begins when Discord has stored a post without saying so, and outlasts that post's nonce.
func (r *run) outage() bool {
	injected, lift := r.failRequests(simdiscord.Fault{Method: http.MethodPost, Path: "/messages", Kind: simdiscord.StoreThenCut, Times: simdiscord.Always})
	stored := grows(func() int { return len(r.Discord.State().Messages) - r.jobs })
	found := r.await(func() bool { return injected() && stored() })
	defer r.Discord.Outage()()
	lift()
	r.Discord.EndSessions()
	r.send(1)
	r.Discord.Advance(4 * time.Minute)
	harness.Pause(r.upTo(1500 * time.Millisecond))
	return found
}

func (r *run) killContainer() bool {
	pick := r.random.Int()
	return r.await(counts(&r.model.prompts)) && r.await(func() bool {
		running := r.watcher.running()
		return len(running) > 0 && r.docker.ContainerKill(r.T.Context(), running[pick%len(running)].ID, "KILL") == nil
	})
}

func (r *run) cutDocker() bool {
	found := r.await(counts(&r.model.prompts))
	r.relay.Cut()
	harness.Pause(time.Second + r.upTo(time.Second))
	r.relay.Open()
	return found
}

func (r *run) restartEngine(signal os.Signal) bool {
	found := r.await(counts(&r.model.prompts))
	r.watcher.stop()
	r.engine.end(signal)
	ended := time.Now()
	r.send(1)
	r.engine.start()
	r.watcher.catchUp(ended)
	r.watcher.follow(r.install, ended)
	return found
}

func (r *run) crashWhen(moment func() bool) bool {
	found := r.await(moment)
	r.kill()
	r.restart()
	return found
}

func (r *run) kill() {
	r.killed = append(r.killed, time.Now())
	r.program.Kill()
	require.Equal(r.T, -1, r.program.Wait(), "the program had ended by itself")
}

// restart holds back every other time until the containers have ended, or the new program's
// sweep would hide one that does not end by itself.
func (r *run) restart() {
	r.send(1)
	if len(r.killed)%2 == 0 {
		r.awaitWithin(orphanLimit+time.Second, func() bool { return len(r.watcher.running()) == 0 })
	}
	r.program = r.Launch([]string{"serve"}, r.dockerHost())
}
