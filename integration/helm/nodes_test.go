//go:build kubernetes

package helm_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/integration/internal/cluster"
	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// startOn has a message run on one node until the model has begun its answer.
func (r *release) startOn(node, agent, text string) simdiscord.Message {
	r.T.Helper()
	other := map[string]string{"node1": "node2", "node2": "node1"}[node]
	r.kubectl("cordon", other)
	defer func() { require.NoError(r.T, exec.Command("kubectl", "uncordon", other).Run()) }()
	message := r.Say(agent, text)
	_, err := r.Model.Await(r.Context(), func(request simmodel.Request) bool {
		return request.Said() == text && (text != afterTool || request.Step() == 1)
	})
	require.NoError(r.T, err)
	nodes := r.kubectl("get", "pods", "--selector=disclaw.agent="+agent, "--output=jsonpath={.items[*].spec.nodeName}")
	require.Contains(r.T, nodes, node)
	return message
}

func (r *release) requireDashboardByPortForward() {
	r.T.Helper()
	require.Contains(r.T, r.disclaw("dashboard"), "http://127.0.0.1:7878")
	forward := exec.CommandContext(r.Context(), "kubectl", "--namespace", r.namespace, "port-forward", "--address=127.0.0.1", pod, ":7878")
	output, err := forward.StdoutPipe()
	require.NoError(r.T, err)
	require.NoError(r.T, forward.Start())
	defer func() { _, _ = forward.Process.Kill(), forward.Wait() }()
	var address string
	_, err = fmt.Fscanf(output, "Forwarding from %s", &address)
	require.NoError(r.T, err)
	request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, "http://"+address+"/healthz", nil)
	require.NoError(r.T, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(r.T, err)
	defer response.Body.Close()
	require.Equal(r.T, http.StatusOK, response.StatusCode)
}

const (
	beforeTool = "lose the node before a tool"
	afterTool  = "lose the node after a tool"
	elsewhere  = "run on the node that stays"
)

func TestEveryMessageGetsOneOutcomeWhenANodeIsKilled(t *testing.T) {
	killed, markKilled := context.WithCancel(t.Context())
	defer markKilled()
	// These answers wait until their pod has been found, since it goes with them.
	found := map[string]chan struct{}{"hello": make(chan struct{}), "back again": make(chan struct{})}
	r := prepare(newFixture(t, harness.Options{Script: func(ctx context.Context, request simmodel.Request) simmodel.Reply {
		switch said := request.Said(); {
		case said == afterTool && request.Step() == 0:
			return simmodel.Call("Write", harness.File{Path: "/workspace/once.md", Content: "done"})
		case said == afterTool || said == beforeTool || said == elsewhere:
			<-killed.Done()
		case found[said] != nil:
			select {
			case <-found[said]:
			case <-ctx.Done():
			}
		}
		return simmodel.FollowSteps(ctx, request)
	}}), "helm-", "privileged")
	require.Contains(t, r.install(), "port-forward "+pod)
	r.AwaitSession(1)
	r.requireDashboardByPortForward()
	r.NewAgent("talker", "sandboxed")
	r.NewAgent("worker", ownProfile)
	r.NewAgent("bystander", "sandboxed")
	answerOnNode2 := func(text string) {
		message := r.startOn("node2", "talker", text)
		close(found[text])
		require.Equal(t, "✅", r.Outcome(message))
	}

	answerOnNode2("hello")
	stays := r.startOn("node1", "bystander", elsewhere)
	talk, work := r.startOn("node2", "talker", beforeTool), r.startOn("node2", "worker", afterTool)
	r.kubectl("exec", r.kubectl("get", "pods", "--selector=disclaw.agent=worker", "--output=name"), "--", "test", "-e", "/etc/scribe")
	require.NoError(t, os.Remove(r.Path("worker", "once.md")))
	behind := r.Say("talker", "behind it")

	revive := cluster.KillNode(t, "node2")
	markKilled()
	for _, message := range []simdiscord.Message{stays, talk, behind} {
		require.Equal(t, "✅", r.Outcome(message), message.Content)
	}
	require.Equal(t, "❌", r.Outcome(work), "a run that has called a tool is not repeated")
	told := r.posts("worker", "The node node2, on which the agent's pod ran, stopped answering")
	require.Len(t, told, 1)

	revive()
	_, err := r.Discord.Owner().Click(told[0], "Continue").Await(r.Context())
	require.NoError(t, err)
	r.awaitPost("worker", "You said: Continue where you left off")
	require.NoFileExists(t, r.Path("worker", "once.md"), "the tool did not run again")
	answerOnNode2("back again")
	r.kubectl("wait", "pods", "--selector=app.kubernetes.io/name=disclaw-agent", "--for=delete", "--timeout=2m")
	answers := func(agent string) (said []string) {
		for _, text := range r.Texts(agent) {
			if echo, ok := strings.CutPrefix(text, "You said: "); ok {
				said = append(said, echo)
			}
		}
		return said
	}
	require.Equal(t, []string{"hello", beforeTool, "behind it", "back again"}, answers("talker"))
	require.Equal(t, []string{elsewhere}, answers("bystander"))
	require.Len(t, answers("worker"), 1)
	require.Equal(t, 1, r.Discord.Identifies(), "the orchestrator ran throughout")
}
