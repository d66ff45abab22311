//go:build bench && linux

package bench_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/internal/sim/simmodel"
)

// recorderScript stands in front of the CLI, and notes how DisClaw starts it.
const recorderScript = `#!/bin/sh
printf '%s\0' "$@" > /workspace/.disclaw/arguments
cat /proc/$$/environ > /workspace/.disclaw/environment
exec claude "$@"
`

// A recipe is how DisClaw starts the CLI. It is recorded from a real run, so that the baselines
// cannot drift from the product.
type recipe struct {
	arguments, environment []string
	image, workspace       string
	// program is the image's CLI, copied out.
	program string
}

func record(t *testing.T, profile string) recipe {
	seen := make(chan struct{})
	b := serve(t, "claude_command: /workspace/recorderScript\n"+noPool, func(ctx context.Context, _ simmodel.Request) simmodel.Reply {
		select {
		case <-seen:
		case <-ctx.Done():
		}
		return simmodel.Say("Done.")
	})
	defer b.Stop()
	b.NewAgent("agent", profile)
	r := recipe{workspace: filepath.Join(t.TempDir(), "workspace"), program: filepath.Join(t.TempDir(), "claude")}
	require.NoError(t, os.CopyFS(r.workspace, os.DirFS(b.Path("agent", ""))))
	require.NoError(t, os.WriteFile(b.Path("agent", "recorderScript"), []byte(recorderScript), 0o755))

	message := b.Say("agent", prompt(0))
	_, err := b.Model.Await(b.Context(), func(simmodel.Request) bool { return true })
	require.NoError(t, err)
	containers := b.Containers("agent")
	require.Len(t, containers, 1)
	r.image = harness.Docker(t, "inspect", "--format={{.Config.Image}}", containers[0])
	harness.Docker(t, "cp", containers[0]+":/usr/local/bin/claude", r.program)
	close(seen)
	require.Equal(t, "✅", b.Outcome(message))

	list := func(name string) []string {
		return strings.Split(strings.TrimSuffix(b.ReadFile("agent", ".disclaw/"+name), "\x00"), "\x00")
	}
	r.arguments, r.environment = list("arguments"), list("environment")
	return r
}

// A session is a conversation with the CLI that DisClaw has no part in. It has a workspace and a
// model of its own.
type session struct {
	recipe
	model        *simmodel.Server
	url, socket  string
	folder       string
	hasBeenAsked bool
}

func (r recipe) newSession(t *testing.T, script simmodel.Script) *session {
	const key = "disclaw-placeholder"
	s := &session{recipe: r, model: simmodel.New(simmodel.Options{Key: key, Script: script}), folder: t.TempDir()}
	require.NoError(t, os.CopyFS(s.folder, os.DirFS(r.workspace)))
	server := httptest.NewServer(s.model)
	t.Cleanup(server.Close)

	s.url, s.socket = server.URL, filepath.Join(t.TempDir(), "sock")
	listener, err := net.Listen("unix", s.socket)
	require.NoError(t, err)
	local := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s.model}}
	local.Start()
	t.Cleanup(local.Close)
	return s
}

// adapt returns the recorded arguments and environment, with each old text replaced by a new one.
func (s *session) adapt(oldAndNew ...string) (arguments, environment []string) {
	if s.hasBeenAsked {
		oldAndNew = append(oldAndNew, "--session-id=", "--resume=")
	}
	s.hasBeenAsked = true
	replacer := strings.NewReplacer(oldAndNew...)
	replace := func(list []string) (changed []string) {
		for _, item := range list {
			changed = append(changed, replacer.Replace(item))
		}
		return changed
	}
	return replace(s.arguments), replace(s.environment)
}

// bare is the CLI with no sandbox. It gets no variable of this machine.
func (s *session) bare(ctx context.Context) *exec.Cmd {
	arguments, environment := s.adapt("/workspace", s.folder, wire.GatewayURL, s.url)
	cmd := exec.CommandContext(ctx, s.program, arguments...)
	cmd.Dir, cmd.Env = s.folder, environment
	return cmd
}

// dockerRun reaches the model through a mounted socket, which spares Docker the making of a network.
func (s *session) dockerRun(ctx context.Context) *exec.Cmd {
	const variable, socket = "ANTHROPIC_UNIX_SOCKET", "/run/model.sock"
	arguments, environment := s.adapt(`"`+variable+`":""`, `"`+variable+`":"`+socket+`"`)
	run := []string{
		"run", "--rm", "--interactive", "--network=none", "--workdir=/workspace", fmt.Sprintf("--user=%d:%d", os.Getuid(), os.Getgid()),
		"--volume=" + s.folder + ":/workspace", "--volume=" + s.socket + ":" + socket, "--env=" + variable + "=" + socket,
	}
	for _, line := range environment {
		run = append(run, "--env="+line)
	}
	return exec.CommandContext(ctx, "docker", slices.Concat(run, []string{s.image, "claude"}, arguments)...)
}

// A cli is a started CLI.
type cli struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.Reader
	events *json.Decoder
}

func start(cmd *exec.Cmd) (c *cli, err error) {
	c = &cli{cmd: cmd}
	cmd.Stderr = os.Stderr
	if c.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if c.stdout, err = cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	c.events = json.NewDecoder(c.stdout)
	return c, cmd.Start()
}

// ask frames text as DisClaw does, and returns once the CLI has a result.
func (c *cli) ask(text string) error {
	framed := fmt.Sprintf("<discord_message from=\"owner\" channel=\"agent\" time=%q>\n%s\n</discord_message>", time.Now().Format(time.RFC3339), text)
	const line = `{"type":"user","client_composed":true,"message":{"role":"user","content":[{"type":"text","text":%q}]}}` + "\n"
	if _, err := fmt.Fprintf(c.stdin, line, framed); err != nil {
		return err
	}
	for {
		var event struct {
			Type, Result string
			Errors       []string
			IsError      bool `json:"is_error"`
		}
		switch err := c.events.Decode(&event); {
		case err != nil:
			return fmt.Errorf("read from the CLI: %w", err)
		case event.IsError:
			return fmt.Errorf("the CLI failed: %s %s", event.Result, event.Errors)
		case event.Type == "control_request":
			return errors.New("the CLI asks a question, which no baseline answers")
		case event.Type == "result":
			return nil
		}
	}
}

func (c *cli) end() error {
	_ = c.stdin.Close()
	_, _ = io.Copy(io.Discard, c.stdout)
	return c.cmd.Wait()
}

// askOnce starts a CLI for one message, and waits until it has exited.
func askOnce(cmd *exec.Cmd, text string) error {
	c, err := start(cmd)
	if err != nil {
		return err
	}
	return errors.Join(c.ask(text), c.end())
}
