//go:build bench && linux

package bench_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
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

// A projectSize is a tree, and a session that has read some chapters.
type projectSize struct{ files, chapters int }

const (
	// A chapter is 2,500 tokens, at four bytes each.
	chapterBytes, chaptersAtOnce = 10_000, 5
	projectName                  = "app"
)

var smallProject, largeProject = projectSize{files: 10}, projectSize{files: 50_000, chapters: 60}

// firstCalls take turns as a message's one call.
var firstCalls = []string{"Read", "Write"}

// turnTimes run from a message until the model has it, and until the model has the result of each of firstCalls.
type turnTimes struct {
	toModel samples
	result  [2]samples
}

// A projectSession is one conversation in a project. ask returns when its message was sent, once its work is over.
type projectSession struct {
	turnTimes

	size   projectSize
	folder string
	model  *simmodel.Server
	ask    func(text string) time.Time
}

func TestLarge(t *testing.T) {
	r := record(t, "developer")
	small, large := warmInProject(t, smallProject), warmInProject(t, largeProject)
	bareSmall, bareLarge := bareInProject(t, r, smallProject), bareInProject(t, r, largeProject)
	sessions := []*projectSession{small, large, bareSmall, bareLarge}
	for _, s := range sessions {
		s.ask(prompt(0))
	}
	order := rand.New(rand.NewPCG(1, 1))
	for round := range unmeasured + len(firstCalls)*((rounds(t)+1)/2) {
		for _, i := range order.Perm(len(sessions)) {
			if round == unmeasured {
				sessions[i].turnTimes = turnTimes{}
			}
			sessions[i].sample(t, round)
		}
	}

	add := func(measure string, of func(*projectSession) samples) {
		growth := max(of(bareLarge).median()-of(bareSmall).median(), 0)
		ratio := float64(of(large).median()-growth) / float64(of(small).median())
		row := of(large).row("150,000 tokens and 50,000 files, warm, " + measure)
		row.ratio = fmt.Sprintf("%.2f × the small case's %s, less the CLI's growth of %s", ratio, milliseconds(of(small).median()), milliseconds(growth))
		row.must, row.aim, row.verdict = "2 ×", "1.1 ×", verdict(ratio <= 2, ratio <= 1.1)
		table.add(row)
	}
	add("message to model", func(s *projectSession) samples { return s.toModel })
	for i, tool := range firstCalls {
		add("message to the result of a first `"+tool+"`", func(s *projectSession) samples { return s.result[i] })
	}
	table.add(lookAtEveryFile(t, large.folder).row("50,000 files, a look at each (the floor of a checkpoint, which a `Write` waits for)"))
}

func lookAtEveryFile(t *testing.T, folder string) (times samples) {
	for range 3 {
		began := time.Now()
		output, err := exec.Command("find", folder, "-size", "+1G").CombinedOutput()
		require.NoError(t, err, "%s", output)
		times = append(times, time.Since(began))
	}
	return times
}

func (s *projectSession) sample(t *testing.T, round int) {
	call, earlier := round%len(firstCalls), len(s.model.Requests())
	began := s.ask(fmt.Sprint(firstCalls[call], " ", round))
	requests := s.model.Requests()[earlier:]
	require.Len(t, requests, 2)
	require.Greater(t, len(requests[0].Raw), s.size.chapters*chapterBytes, "the session has its history")
	require.Len(t, requests[1].Results(), 1)
	require.False(t, requests[1].Results()[0].IsError, requests[1].Results()[0].Text)
	s.toModel = append(s.toModel, requests[0].Time.Sub(began))
	s.result[call] = append(s.result[call], requests[1].Time.Sub(began))
}

// script reads the chapters for the first message, and then makes the call that a message names.
func (p projectSize) script(folder func() string) simmodel.Script {
	return func(_ context.Context, r simmodel.Request) simmodel.Reply {
		tool, round, _ := strings.Cut(r.Said(), " ")
		switch {
		case r.Said() == prompt(0) && r.Step() < p.chapters/chaptersAtOnce:
			var reads []simmodel.Reply
			for i := range chaptersAtOnce {
				reads = append(reads, simmodel.Call("Read", harness.File{Path: fmt.Sprint(folder(), "/chapters/", r.Step()*chaptersAtOnce+i)}))
			}
			return simmodel.Together(reads...)
		case tool == "Read" && r.Step() == 0:
			return simmodel.Call(tool, harness.File{Path: folder() + "/" + sourceFile(0)})
		case tool == "Write" && r.Step() == 0:
			return simmodel.Call(tool, harness.File{Path: folder() + "/notes-" + round, Content: r.Said()})
		}
		return simmodel.Say("Done.")
	}
}

// sourceFile puts ten files in a folder, and ten folders in each above.
func sourceFile(i int) string {
	return fmt.Sprintf("src/%d/%d/%d/%d/file%d.txt", i/10_000, i/1000%10, i/100%10, i/10%10, i)
}

// commitTo gives the repository in a folder, which is made if need be, a commit with all the files, and checks it out.
func (p projectSize) commitTo(t *testing.T, folder string) {
	stream := bytes.NewBufferString("commit refs/heads/grown\ncommitter owner <owner@example.test> 0 +0000\ndata 4\nGrow\n")
	add := func(name, text string) { fmt.Fprintf(stream, "M 644 inline %s\ndata %d\n%s\n", name, len(text), text) }
	for i := range p.files {
		add(sourceFile(i), strings.Repeat(fmt.Sprintln("line of file", i), 10))
	}
	for i := range p.chapters {
		line := fmt.Sprintf("Chapter %02d goes on for a while, and has \"quoted words\" in it, as the source of a program does, too.\n", i)
		add(fmt.Sprint("chapters/", i), strings.Repeat(line, chapterBytes/len(line)))
	}
	require.NoError(t, os.MkdirAll(folder, 0o755))
	cmd := exec.Command("sh", "-ec", `git init -q; git fast-import --quiet; git checkout -qf grown; chown -R --reference=. .`)
	cmd.Dir, cmd.Stdin, cmd.Env = folder, stream, []string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=.git", "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func warmInProject(t *testing.T, size projectSize) *projectSession {
	const agent = "coder"
	host := harness.NewGitHost(t)
	address := host.Add(projectName, map[string]string{"README.md": "An app."})
	f := harness.NewFixture(t, harness.Options{
		NoRateLimits: true, Script: size.script(func() string { return "/workspace/" + projectName }),
		Settings: unthrottled + fmt.Sprintf("warm_containers: 4\nroutes: [{name: forge, upstream: %q, secret: FORGE_TOKEN, git: true}]\n", host.URL),
	})
	f.SetVariables("FORGE_TOKEN=" + host.Token)
	b := &bot{f, f.Serve()}
	b.AwaitOutput(sandboxProved)
	b.Command(harness.Management, "new-agent", simdiscord.Args{"name": agent, "profile": "developer", "repo": address})
	b.Ask(agent, "Hello") // which waits for the clone
	b.AwaitCount(runEnded, 1)
	b.AwaitCount(startedAhead, 1)
	size.commitTo(t, b.Path(agent, projectName))
	return &projectSession{size: size, folder: b.Path(agent, projectName), model: b.Model, ask: func(text string) time.Time {
		runs, ahead, warmRuns := b.Count(runEnded), b.Count(startedAhead), b.Count(`"warm":true`)
		waitForQuiet(t)
		began := time.Now()
		require.Equal(t, "✅", b.Outcome(b.Say(agent, text)))
		b.AwaitCount(runEnded, runs+1)
		require.Greater(t, b.Count(`"warm":true`), warmRuns, "the container was started ahead")
		b.AwaitCount(startedAhead, ahead+1)
		if strings.HasPrefix(text, "Write") {
			posts := b.Discord.BotMessages(agent)
			require.Contains(t, posts[len(posts)-1].Content, "1 file changed", "the turn has a checkpoint")
		}
		return began
	}}
}

// bareInProject starts and warms up a CLI with no sandbox ahead of each message, as a warm container does.
func bareInProject(t *testing.T, r recipe, size projectSize) *projectSession {
	var folder string
	r.arguments = append(slices.Clone(r.arguments), "--permission-mode=acceptEdits")
	s := r.newSession(t, size.script(func() string { return folder }))
	folder = filepath.Join(s.folder, projectName)
	size.commitTo(t, folder)
	return &projectSession{size: size, folder: folder, model: s.model, ask: func(text string) time.Time {
		cmd := s.bare(t.Context())
		cmd.Dir = folder
		c, err := start(cmd)
		require.NoError(t, err)
		c.request(t, `{"subtype":"initialize"}`)
		c.request(t, `{"subtype":"get_context_usage","detail":"summary"}`)
		waitForQuiet(t)
		began := time.Now()
		require.NoError(t, c.ask(text))
		require.NoError(t, c.end())
		return began
	}}
}

// request returns once the CLI has answered a control request.
func (c *cli) request(t *testing.T, request string) {
	_, err := fmt.Fprintf(c.stdin, `{"type":"control_request","request_id":%q,"request":%[1]s}`+"\n", request)
	require.NoError(t, err)
	var event struct{ Type string }
	for event.Type != "control_response" {
		require.NoError(t, c.events.Decode(&event))
	}
}
