//go:build bench && linux

package bench_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

func TestBurst(t *testing.T) {
	const agents, each, atOnce = 10, 4, 4
	recipe := record(t, "sandboxed")
	b := serve(t, fmt.Sprintf("max_concurrent_agents: %d\n", atOnce)+defaultPool, answerAtOnce)
	names := b.newAgents(agents)
	sessions := make([]*session, agents)
	for i := range sessions {
		sessions[i] = recipe.newSession(t, answerAtOnce)
	}

	var ours, processor, bare samples
	for range max(1, rounds(t)/4) {
		b.awaitNoContainers()
		waitForQuiet(t)
		used, began := processTime(t, b.PID()), time.Now()
		b.answerAll(names, each)
		ours = append(ours, b.awaitRemoval().Sub(began))
		processor = append(processor, (processTime(t, b.PID())-used)/(agents*each))
		b.restart() // so that no container is still starting ahead, and none waits for the next burst

		waitForQuiet(t)
		began = time.Now()
		var work errgroup.Group
		work.SetLimit(atOnce)
		var turns [agents]sync.Mutex
		for i := range agents * each {
			work.Go(func() error {
				turns[i%agents].Lock()
				defer turns[i%agents].Unlock()
				return askOnce(sessions[i%agents].bare(t.Context()), prompt(i/agents))
			})
		}
		require.NoError(t, work.Wait())
		bare = append(bare, time.Since(began))
	}

	// A burst takes every core, so other work can only slow it, and the fastest pass is the truest.
	rate := func(s samples) float64 { return agents * each / slices.Min(s).Seconds() }
	ratio := rate(ours) / rate(bare)
	table.add(row{
		measure: "**Burst** of 40 messages over 10 agents, cap 4", value: fmt.Sprintf("%.1f a second", rate(ours)),
		ratio: fmt.Sprintf("%.2f × new CLIs", ratio), must: "0.55 ×", aim: "0.63 ×", verdict: verdict(ratio >= 0.55, ratio >= 0.63),
	}, row{
		measure: "Burst: DisClaw's processor time for a message", value: milliseconds(processor.median()),
		must: "25 ms", verdict: verdict(processor.median() <= 25*time.Millisecond, false),
	}, row{measure: "The same burst, new CLIs with no sandbox, four at a time", value: fmt.Sprintf("%.1f a second", rate(bare))})
}

// TestCapacity holds many runs at a model that does not answer, and reckons from what they cost
// how many would fill the machine.
func TestCapacity(t *testing.T) {
	const ampleMB = 400 // for one run, so that the machine is never really filled
	runs := max(1, min(size(t, "BENCH_RUNS", 40), int(availableMB(t)/ampleMB)))
	answer := make(chan struct{})
	b := serve(t, fmt.Sprintf("max_concurrent_agents: %d\nclaude_timeout_seconds: 600", runs), func(ctx context.Context, r simmodel.Request) simmodel.Reply {
		select {
		case <-answer:
		case <-ctx.Done():
		}
		return answerAtOnce(ctx, r)
	})
	names := b.newAgents(runs)

	waitForQuiet(t)
	availableBefore, began := availableMB(t), time.Now()
	var messages []simdiscord.Message
	for _, name := range names {
		messages = append(messages, b.Say(name, prompt(0)))
	}
	_, err := b.Model.Await(b.Context(), func(simmodel.Request) bool { return len(b.Model.Requests()) >= runs })
	require.NoError(t, err)
	starting := time.Since(began)
	processes := []int{b.PID()}
	for _, name := range names {
		processes = append(processes, b.processesOf(name)...)
	}
	coresEach := coresUsed(4*time.Second, func() (used time.Duration) {
		for _, pid := range processes {
			used += processTime(t, pid)
		}
		return used
	}) / float64(runs)
	eachMB := (availableBefore - availableMB(t)) / float64(runs)
	close(answer)
	for _, message := range messages {
		require.Equal(t, "✅", b.Outcome(message))
	}
	require.Len(t, b.Model.Requests(), runs, "no run was tried twice")

	table.add(row{
		measure: "**Runs at once**, held by a slow model", value: fmt.Sprint(runs),
		ratio: fmt.Sprintf("all at the model in %.0f s", starting.Seconds()),
	}, row{
		measure: "Memory for each of them", value: fmt.Sprintf("%.0f MB", eachMB),
		ratio: fmt.Sprintf("%.0f would fill the memory", availableBefore/eachMB),
	}, row{
		measure: "Processor for each while it waits", value: fmt.Sprintf("%.1f%% of a core", 100*coresEach),
		ratio: fmt.Sprintf("%.0f would fill the cores", float64(runtime.NumCPU())/coresEach),
	})
}

// processesOf lists the processes in an agent's one container.
func (b *bot) processesOf(agent string) (pids []int) {
	containers := b.Containers(agent)
	require.Len(b.T, containers, 1)
	for _, word := range strings.Fields(harness.Docker(b.T, "top", containers[0], "-o", "pid"))[1:] {
		pid, err := strconv.Atoi(word)
		require.NoError(b.T, err)
		pids = append(pids, pid)
	}
	return pids
}
