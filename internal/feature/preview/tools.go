package preview

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"time"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const (
	maxCommandBytes = 2000
	// maxStartsPerRun bounds the containers and the posts of an agent that keeps trying.
	maxStartsPerRun = 20

	errNoneToAgent = orchestrator.Problem("There is no preview here. `start_preview` starts one.")
)

func (s *Service) tools() []orchestrator.Tool {
	hasShell := func(_ store.Agent, profile *profiles.Profile) bool { return profile.HasShell() }
	noInput := json.RawMessage(`{"type":"object","properties":{}}`)
	return []orchestrator.Tool{
		{Offered: hasShell, Call: s.startTool, ToolSpec: orchestrator.ToolSpec{
			Name: "start_preview",
			Description: "Start a dev server or web app for people to open in their browser. Use it whenever you are asked to start, run or show one: " +
				"a server that you start with Bash ends with your answer, and nobody else can reach it. The command runs in a sandbox of its own, on your " +
				"files, so it sees your later edits, but not your /tmp or your processes. Install dependencies first. It returns once the port listens, " +
				"and you then reach it at localhost:PORT, also in later turns. A second call replaces the first.",
			Schema: json.RawMessage(`{"type":"object","required":["command","port"],"properties":{
				"command":{"type":"string","description":"A shell command that stays in the foreground, such as npm run dev. It starts in the folder where your turn did, and may run again after a pause"},
				"port":{"type":"integer","minimum":1,"maximum":65535,"description":"The port on which it listens. Localhost is enough"}}}`),
		}},
		{Offered: hasShell, Call: s.stopTool, ToolSpec: orchestrator.ToolSpec{
			Name: "stop_preview", Schema: noInput,
			Description: "Stop the preview, and end its links. Do so only when asked: it stops by itself while nobody uses it.",
		}},
		{Offered: hasShell, Call: s.outputTool, ReadsOnly: true, ToolSpec: orchestrator.ToolSpec{
			Name: "preview_output", Schema: noInput,
			Description: "Read the preview's state, and the last that its command has written.",
		}},
	}
}

func parseStart(input json.RawMessage) (command string, port int, err error) {
	var request struct {
		Command string `json:"command"`
		Port    int    `json:"port"`
	}
	switch {
	case json.Unmarshal(input, &request) != nil:
		err = orchestrator.Problem("Give `command` as a string, and `port` as a whole number.")
	case strings.TrimSpace(request.Command) == "":
		err = orchestrator.Problem("Give the `command` that starts the server, such as `npm run dev`.")
	case len(request.Command) > maxCommandBytes:
		err = notice.New("The command has %d bytes, and the limit is %d. Put it in a script, and run that.", len(request.Command), maxCommandBytes)
	case strings.ContainsRune(request.Command, 0):
		err = orchestrator.Problem("The command has a NUL character. Leave that out.")
	case request.Port < 1 || request.Port > math.MaxUint16:
		err = orchestrator.Problem("Give the `port` on which the command listens, from 1 to 65535.")
	case request.Port == wire.GatewayPort:
		err = notice.New("Port %d is DisClaw's own in every sandbox. Choose another.", request.Port)
	}
	return request.Command, request.Port, err
}

func (s *Service) startTool(ctx context.Context, run *orchestrator.Run, input json.RawMessage) (string, error) {
	command, port, err := parseStart(input)
	if err != nil {
		return "", err
	}
	if run.Counter("preview starts").Add(1) > maxStartsPerRun {
		return "", notice.New("One turn may start a preview %d times. Say what is wrong, and go on in the next message.", maxStartsPerRun)
	}
	verdict := run.DecideCommand(ctx, "start_preview", command)
	if verdict.Refused {
		return "", orchestrator.Problem(verdict.Reason)
	}
	b, isNew, err := s.replace(ctx, store.Preview{
		AgentID: run.Agent.ID, Tree: run.Message.Tree, ChannelID: run.Message.ChannelID, Command: command, Port: port,
		ProfileHash: hashOf(run.Profile), NeededConsent: verdict.Reason != "", StartedAt: time.Now(),
	})
	if err != nil {
		return "", err
	}
	if err := b.await(ctx); err != nil {
		return "", s.abandon(context.WithoutCancel(ctx), run, b, isNew, err)
	}
	if err := s.tellOfStart(ctx, run, b.Preview); err != nil {
		run.Log.Error("cannot tell of a preview", "error", err)
	}
	people := fmt.Sprintf("People open it with the Open button that was just posted, or with %s.", notice.Command("preview"))
	if run.Message.ChannelID == store.NoChannel {
		people = fmt.Sprintf("People open it with %s in your channel.", notice.Command("preview"))
	}
	result := []string{"The preview is running, and goes on after your answer.", s.forward(ctx, run, b.Preview), people,
		"You have no link to give them, and a localhost address is of no use to them."}
	if b.NeededConsent {
		result = append(result, "Its command needed consent, so once it has stopped for want of use, only you can start it again.")
	}
	return strings.TrimSpace(strings.Join(append(result, verdict.Advice), " ")) + outputPart(b.server.Output()), nil
}

// replace launches a preview in place of its tree's last one. It keeps that one's id, and so its links, unless that was over.
func (s *Service) replace(ctx context.Context, row store.Preview) (b *box, isNew bool, err error) {
	unlock, err := s.lock(ctx, row.Tree)
	if err != nil {
		return nil, false, err
	}
	defer unlock()
	agent, err := s.agentOf(ctx, row)
	if errors.Is(err, store.ErrNotFound) {
		return nil, false, orchestrator.Problem("Your profile has changed during this turn. Start the preview in the next one.")
	} else if err != nil {
		return nil, false, err
	}
	old, err := s.of(ctx, row.Tree)
	if err != nil && !errors.Is(err, ErrNone) {
		return nil, false, err
	}
	row.ID = cmp.Or(old.ID, strings.ToLower(rand.Text()))
	s.endBox(row.Tree)
	if err := s.opts.Store.PutPreview(ctx, row); err != nil {
		return nil, false, err
	}
	if b, err = s.launch(ctx, Preview{Preview: row, Agent: agent, State: Starting}, false); err != nil && old.ID == "" {
		err = errors.Join(err, s.remove(ctx, row))
	}
	return b, old.ID == "", err
}

// abandon ends a start that failed or was given up, and words that for the model. A preview that people
// already have links to stays, so that those work once it is mended.
func (s *Service) abandon(ctx context.Context, run *orchestrator.Run, b *box, isNew bool, cause error) error {
	b.stop()
	<-b.gone
	err := s.withPreview(ctx, b.ID, func(p Preview) error {
		if !isNew || s.boxOf(p.Tree) != nil { // Another call may have replaced it.
			return nil
		}
		return s.remove(ctx, p.Preview)
	})
	if err != nil && !errors.Is(err, ErrNone) {
		run.Log.Error("cannot remove a preview that did not start", "error", err)
	}
	s.freePort(ctx, run)
	if failure, failed := errors.AsType[*orchestrator.ServerError](cause); failed {
		return orchestrator.Problem("The preview did not start. " + failure.Cause + outputPart(failure.Output))
	}
	return cause
}

func (s *Service) stopTool(ctx context.Context, run *orchestrator.Run, _ json.RawMessage) (string, error) {
	p, err := s.of(ctx, run.Message.Tree)
	if err == nil {
		err = s.withPreview(ctx, p.ID, func(p Preview) error { return s.remove(ctx, p.Preview) })
	}
	if errors.Is(err, ErrNone) {
		return "", errNoneToAgent
	} else if err != nil {
		return "", err
	}
	s.freePort(ctx, run)
	return "The preview is stopped, and its links no longer work.", nil
}

func (s *Service) outputTool(ctx context.Context, run *orchestrator.Run, _ json.RawMessage) (string, error) {
	p, err := s.of(ctx, run.Message.Tree)
	if errors.Is(err, ErrNone) {
		return "", errNoneToAgent
	} else if err != nil {
		return "", err
	}
	if b := s.boxOf(p.Tree); b != nil && b.isReady() {
		p.Output = b.server.Output()
	}
	return describe(p) + outputPart(p.Output), nil
}

// describe is for the model.
func describe(p Preview) string {
	subject := fmt.Sprintf("Your preview (%q, port %d) ", p.Command, p.Port)
	switch {
	case p.State == Failed:
		return subject + "has failed. " + p.Failure + " `start_preview` starts it again."
	case p.State == Idle && p.NeededConsent:
		return subject + "has stopped. `start_preview` starts it again."
	case p.State == Idle:
		return subject + "is idle, and starts again when it is opened or you connect to it."
	}
	return subject + "is " + string(p.State) + "."
}

func outputPart(output string) string {
	if strings.TrimSpace(output) == "" {
		return ""
	}
	return "\n\nIts last output:\n" + output
}

// beforePrompt gives a turn its way to the preview. The turn may be the first of a new session, so it is told too.
func (s *Service) beforePrompt(ctx context.Context, run *orchestrator.Run, prompt *orchestrator.Prompt) {
	s.setInTurn(run, true)
	p, err := s.of(ctx, run.Message.Tree)
	switch {
	case errors.Is(err, ErrNone):
	case err != nil:
		run.Log.Warn("cannot look up the preview", "error", err)
	case p.State == Failed || p.State == Idle && p.NeededConsent:
		prompt.Notes = append(prompt.Notes, describe(p))
	default:
		prompt.Notes = append(prompt.Notes, describe(p)+" "+s.forward(ctx, run, p))
	}
}

// forward leads the preview's port in the run's box to the preview, and tells the model how that went.
func (s *Service) forward(ctx context.Context, run *orchestrator.Run, p Preview) string {
	err := run.Forward(ctx, p.Port, func(ctx context.Context) (net.Conn, error) { return s.Dial(ctx, p.ID) })
	switch {
	case err == nil:
		return fmt.Sprintf("You reach it at http://localhost:%d.", p.Port)
	case errors.Is(err, orchestrator.ErrPortTaken):
		return fmt.Sprintf("A program that you started has port %d here, so you reach the preview at localhost only from your next turn on.", p.Port)
	}
	run.Log.Warn("cannot lead a turn to its preview", "error", err)
	return "You cannot reach it yourself in this turn."
}

func (s *Service) freePort(ctx context.Context, run *orchestrator.Run) {
	if err := run.Forward(ctx, 0, nil); err != nil {
		run.Log.Warn("cannot free a preview's port", "error", err)
	}
}
