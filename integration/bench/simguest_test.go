//go:build bench && linux

package bench_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/retry"
)

// One step of a simulated agent: the model thinks, streams its text in pieces, and calls a tool.
const (
	thinkTime  = 4 * time.Second
	stepPieces = 30
	pieceTime  = 200 * time.Millisecond
	toolTime   = 5 * time.Second
	stepTime   = thinkTime + stepPieces*pieceTime + toolTime
)

// The two prompts that a simulated agent knows.
const (
	keepWorking = "Work until the benchmark ends."
	answerNow   = "Answer at once."
)

const piece = "some more words, "

var (
	toolResult = strings.Repeat(`ok  example.com/project/package 0.012s\n`, 50)
	// modelRequest has 100 KB, as a conversation of some 25,000 tokens does.
	modelRequest = []byte(`{"model":"claude-sonnet-4-5","max_tokens":32000,"stream":true,"messages":[` +
		strings.Repeat(`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":"`+toolResult+`"}]},`, 48) +
		`{"role":"user","content":"Go on."}]}`)
)

// streamStep streams one step's text. Unlike simmodel it neither parses nor keeps requests, which would take a core.
func streamStep(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(after time.Duration, kind, fields string) {
		retry.Sleep(r.Context(), after)
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, fields)
		_ = http.NewResponseController(w).Flush()
	}
	send(thinkTime, "message_start", `,"message":{"model":"claude-sonnet-4-5","usage":{"input_tokens":500,"cache_read_input_tokens":25000}}`)
	send(0, "content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`)
	for range stepPieces {
		send(pieceTime, "content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":"`+piece+`"}`)
	}
	send(0, "content_block_stop", `,"index":0`)
	send(0, "message_delta", `,"delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":200}`)
	send(0, "message_stop", "")
}

// simGuests play the guest and the CLI of every container of a simRuntime.
type simGuests struct {
	socket string
	// prompted gets the moment at which each answerNow arrived.
	prompted chan time.Time
	// working counts the agents that have keepWorking, and steps what they have done.
	working, steps atomic.Int64
	// finish makes each of them answer after its present step.
	finish atomic.Bool
}

func serveGuests(t *testing.T) *simGuests {
	g := &simGuests{socket: filepath.Join(t.TempDir(), "guests"), prompted: make(chan time.Time, 1)}
	listener, err := net.Listen("unix", g.socket)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				if err := g.serve(conn); t.Context().Err() == nil {
					assert.NoError(t, err, "a simulated guest")
				}
			}()
		}
	}()
	return g
}

func (g *simGuests) serve(conn net.Conn) error {
	var workspace string
	if err := wire.Receive(conn, &workspace); err != nil {
		return err
	}
	session, err := wire.Guest(conn, conn, func() { _ = conn.Close() })
	if err != nil {
		return err
	}
	control, err := session.AcceptStream()
	stdio, stdioErr := session.AcceptStream()
	if err := errors.Join(err, stdioErr); err != nil {
		return err
	}
	var launch wire.Launch
	if err := errors.Join(wire.Expect(control, wire.ControlStream), wire.Expect(stdio, wire.StdioStream), wire.Receive(control, &launch)); err != nil {
		return err
	}
	if err := errors.Join(os.Remove(filepath.Join(workspace, launch.Marker)), wire.Send(control, wire.Launched{})); err != nil {
		return err
	}
	go answerQueries(session)
	if slices.Contains(launch.Command, ": >written") { // sandbox.Prove
		return errors.Join(os.WriteFile(filepath.Join(workspace, "written"), nil, 0o644), wire.Send(control, wire.Ended{}))
	}
	defer func() { <-session.CloseChan() }()
	return (&simCLI{simGuests: g, session: session, stdio: stdio, input: bufio.NewReader(stdio), workspace: workspace}).run()
}

// answerQueries says that no limit was hit and nothing is left running.
func answerQueries(session *yamux.Session) {
	for stream, err := session.AcceptStream(); err == nil; stream, err = session.AcceptStream() {
		_ = wire.Send(stream, nil)
		_ = stream.Close()
	}
}

// A simCLI speaks the CLI's stream-json for one message.
type simCLI struct {
	*simGuests
	session   *yamux.Session
	stdio     io.Writer
	input     *bufio.Reader
	workspace string
}

// say ignores errors, since the next read meets them too.
func (c *simCLI) say(format string, args ...any) { fmt.Fprintf(c.stdio, format+"\n", args...) }

// await grants DisClaw's requests until a line of that type comes.
func (c *simCLI) await(kind string) ([]byte, error) {
	for {
		line, err := c.input.ReadBytes('\n')
		var command struct {
			Type string `json:"type"`
			ID   string `json:"request_id"`
		}
		if err := errors.Join(err, json.Unmarshal(line, &command)); err != nil || command.Type == kind {
			return line, err
		}
		c.say(`{"type":"control_response","response":{"subtype":"success","request_id":%q}}`, command.ID)
	}
}

func (c *simCLI) run() error {
	prompt, err := c.await("user")
	if err != nil {
		return err
	}
	if bytes.Contains(prompt, []byte(answerNow)) {
		c.prompted <- time.Now()
	} else if err := c.work(); err != nil {
		return err
	}
	c.say(`{"type":"assistant","uuid":"last","message":{"content":[{"type":"text","text":"Done."}]}}`)
	c.say(`{"type":"result","subtype":"success","result":"Done."}`)
	return nil
}

func (c *simCLI) work() error {
	c.working.Add(1)
	defer c.working.Add(-1)
	gateway := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return wire.Open(c.session, wire.GatewayStream)
	}}}
	for step := 0; !c.finish.Load(); step++ {
		if err := c.askModel(gateway, step); err != nil {
			return err
		}
		if err := c.callTool(step); err != nil {
			return err
		}
		c.steps.Add(1)
	}
	return nil
}

func (c *simCLI) askModel(gateway *http.Client, step int) error {
	response, err := gateway.Post(wire.GatewayURL+"/v1/messages", "application/json", bytes.NewReader(modelRequest))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the gateway answered %s", response.Status)
	}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if event, found := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); found {
			c.say(`{"type":"stream_event","event":%s}`, event)
		}
	}
	c.say(`{"type":"assistant","uuid":"text-%d","message":{"content":[{"type":"text","text":%q}]}}`, step, strings.Repeat(piece, stepPieces))
	return lines.Err()
}

// callTool writes a file and runs a command in turn.
func (c *simCLI) callTool(step int) error {
	name, input := "Bash", `{"command":"go test ./... 2>&1 | tail -50"}`
	if step%2 == 0 {
		name, input = "Write", `{"file_path":"/workspace/notes.txt","content":"`+toolResult+`"}`
	}
	c.say(`{"type":"assistant","uuid":"call-%d","message":{"content":[{"type":"tool_use","id":"tool-%[1]d","name":%q,"input":%s}]}}`, step, name, input)
	c.say(`{"type":"control_request","request_id":"hook-%d","request":{"subtype":"hook_callback","callback_id":"guard",`+
		`"input":{"tool_use_id":"tool-%[1]d","tool_name":%q,"tool_input":%s,"cwd":"/workspace"}}}`, step, name, input)
	if verdict, err := c.await("control_response"); !bytes.Contains(verdict, []byte(`"permissionDecision":"allow"`)) {
		return errors.Join(err, fmt.Errorf("%s was not allowed: %s", name, verdict))
	}
	if err := os.WriteFile(filepath.Join(c.workspace, "notes.txt"), []byte(toolResult), 0o644); err != nil {
		return err
	}
	<-time.After(toolTime)
	c.say(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"tool-%d","content":"%s"}]}}`, step, toolResult)
	return nil
}
