package instructions

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/consent/guard"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// predictablePrograms do what their command line says, and leave nothing running.
var predictablePrograms = strings.Fields("cat cd chmod cp diff echo grep head ls mkdir mv printf pwd rm sed tail tee test [ touch true wc")

// A step is a tool call, or the start of an MCP server, that a turn is about to make.
type step struct {
	orchestrator.Action
	guard.Decision
	// runsCode is set if it starts a program whose effects cannot be read from the call.
	runsCode bool
}

// beforeStart covers a trusted project's programs that run as the box starts.
func (s *Service) beforeStart(ctx context.Context, run *orchestrator.Run) (failed func(), err error) {
	if !run.Setup.RunsAtStart {
		return func() {}, nil
	}
	if err := s.beforeBox(ctx, run.Agent); err != nil { // An earlier turn's baseline must not pass for this one's.
		return nil, err
	}
	if verdict := s.prepareFor(ctx, run, step{runsCode: true}); verdict.Refused {
		return nil, orchestrator.Problem(verdict.Reason)
	}
	return func() { s.afterRun(context.WithoutCancel(ctx), run, orchestrator.Outcome{}) }, nil
}

// beforePrompt covers a project's hooks and the MCP servers that run in the box, since they start with no tool call.
func (s *Service) beforePrompt(ctx context.Context, run *orchestrator.Run, prompt *orchestrator.Prompt) {
	s.tellAgent(ctx, run, prompt)
	if run.Setup.Trusted || slices.ContainsFunc(run.Profile.MCP, func(server profiles.MCPServer) bool { return len(server.Command) > 0 }) {
		if verdict := s.prepareFor(ctx, run, step{runsCode: true}); verdict.Refused {
			run.EndAtLimit(orchestrator.Problem(verdict.Reason))
		}
	}
}

func (s *Service) beforeAction(ctx context.Context, run *orchestrator.Run, action orchestrator.Action) orchestrator.Verdict {
	if action.Kind != orchestrator.UseTool {
		return orchestrator.Verdict{}
	}
	next := step{Action: action, Decision: guard.Check(run.Profile, guard.Call{
		Tool: action.Name, Input: action.Input, Dir: action.Dir,
		Link: func(name string) string { return s.opts.Workspaces.Link(run.Agent.Name, name) },
	})}
	if action.Name == "Bash" {
		next.runsCode = len(next.Programs) == 0 ||
			slices.ContainsFunc(next.Programs, func(name string) bool { return !slices.Contains(predictablePrograms, name) })
	} else if len(next.Writes) == 0 {
		return orchestrator.Verdict{}
	}
	return s.prepareFor(ctx, run, next)
}

// prepareFor makes sure that a baseline is stored before a step that may change the instructions.
func (s *Service) prepareFor(ctx context.Context, run *orchestrator.Run, next step) orchestrator.Verdict {
	ctx = context.WithoutCancel(ctx)
	err := s.locked(run.Agent, func(state *agentState) (err error) {
		b := state.baseline
		isNew := b.turnOf(run) == nil
		if isNew {
			if b, err = s.join(ctx, run.Agent, newTurn(run), b); err != nil || !next.mayChange(b, run.Profile) {
				return err
			}
		}
		t := b.turnOf(run)
		changed := s.applyAllowed(ctx, run.Agent, b)
		changed = s.noteAllowed(ctx, run.Agent, b, t, next) || changed
		changed = s.noteMemoryWrites(t, next) || changed
		if next.runsCode && !t.RanCode {
			t.RanCode, changed = true, true
		}
		if state.baseline != nil { // The other turns have been changed in place.
			state.baseline = b
		}
		if changed || isNew || state.unsaved {
			err := s.saveBaseline(run.Agent, b)
			if state.unsaved = err != nil; err != nil {
				return err
			}
		}
		state.baseline = b
		return nil
	})
	if err != nil {
		run.Log.Error("cannot store the agent's instructions", "error", err)
		return orchestrator.Refuse(orchestrator.Explain(err).Error())
	}
	return orchestrator.Verdict{}
}

// mayChange is false for a file tool that writes elsewhere, unless a shell may have made a hard link.
func (next step) mayChange(b *baseline, profile *profiles.Profile) bool {
	return next.runsCode || slices.Contains(profile.Tools, "Bash") || slices.ContainsFunc(next.Writes, func(name string) bool {
		// The host's file system may ignore letter case.
		return slices.ContainsFunc(b.Roots, func(r root) bool {
			return root{strings.ToLower(r.Path), r.Recursive}.covers(strings.ToLower(name))
		})
	})
}

// An allowedWrite is a tool call that an admin has allowed to change one file.
type allowedWrite struct {
	Tool  string
	Input toolInput
	// Before is the file as it was when the call was allowed.
	Before workspace.Node
}

type toolInput struct {
	Command    string `json:"command"`
	Content    string `json:"content"`
	OldString  string `json:"old_string"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
}

// noteAllowed records the writes for which a step has been given consent, and reports whether there are any.
func (s *Service) noteAllowed(ctx context.Context, agent store.Agent, b *baseline, t *turn, next step) (noted bool) {
	for _, need := range next.Needs {
		name, isWrite := strings.CutPrefix(need.Key, guard.WriteKey)
		if !isWrite {
			continue
		}
		if link := b.Trusted[name]; link.IsLink() {
			name, _ = linkTarget(name, link)
		}
		write := allowedWrite{Tool: next.Name}
		tree, err := s.read(ctx, agent, root{Path: name})
		if err != nil || !b.covers(name) || json.Unmarshal(next.Input, &write.Input) != nil {
			continue
		}
		if t.Allowed == nil {
			t.Allowed = map[string]allowedWrite{}
		}
		write.Before = tree[name]
		t.Allowed[name], noted = write, true
	}
	return noted
}

// applyAllowed trusts the allowed writes that have happened by now, and reports whether there are any.
func (s *Service) applyAllowed(ctx context.Context, agent store.Agent, b *baseline) (applied bool) {
	for _, t := range b.Turns {
		applied = s.applyAllowedOf(ctx, agent, b, t) || applied
	}
	return applied
}

func (s *Service) applyAllowedOf(ctx context.Context, agent store.Agent, b *baseline, t *turn) (applied bool) {
	for name, write := range t.Allowed {
		tree, err := s.read(ctx, agent, root{Path: name})
		now, trusted := tree[name], b.Trusted[name]
		switch {
		case err != nil:
			continue
		case now == write.Before && (write.Tool != "Write" || now.Data != write.Input.Content): // not yet, or it failed
			continue
		case now == trusted && len(b.Turns) > 1: // What changed it is accounted for, so this write may be still to come.
			write.Before = now
			t.Allowed[name] = write
			continue
		case len(b.ranCode()) == 0 && write.Before == trusted: // nothing else can have changed it
			trusted = now
		default:
			if text, known := write.applyTo(trusted.Data, now.Data); known && trusted.Exists {
				trusted.Data = text
			} else if known {
				trusted = workspace.FileNode(text)
			}
		}
		b.set(name, trusted)
		delete(t.Allowed, name)
		applied = true
	}
	return applied
}

// applyTo works out from the call alone what it makes of a text, so that nothing which a script
// wrote before or after it comes along.
func (w allowedWrite) applyTo(text, now string) (result string, known bool) {
	in := w.Input
	switch w.Tool {
	case "Write":
		return in.Content, true
	case "Edit":
		count := strings.Count(text, in.OldString)
		return strings.ReplaceAll(text, in.OldString, in.NewString), count == 1 || count > 1 && in.ReplaceAll && in.OldString != ""
	case "Bash": // Only appended lines that stand in the command can be told from a script's.
		added, isAppended := strings.CutPrefix(now, w.Before.Data)
		command, end := strings.ReplaceAll(in.Command, `\n`, "\n"), 0
		for line := range strings.Lines(added) {
			if end+len(line) > len(command) || !strings.Contains(command, strings.TrimSpace(added[:end+len(line)])) {
				break
			}
			end += len(line)
		}
		return text + added[:end], isAppended && strings.TrimSpace(added[:end]) != ""
	}
	return "", false
}
