package packages

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const toolName = "request_packages"

var (
	install = orchestrator.Option{Label: "Install", Style: store.Primary, Outcome: "✅ Approved"}
	deny    = orchestrator.Option{Label: "Deny", Style: store.Danger, Outcome: "⛔ Denied"}

	building = notice.Markdown("Building the agent's image with its packages, which can take a few minutes.")
)

func (s *Service) tool() orchestrator.Tool {
	return orchestrator.Tool{
		ToolSpec: orchestrator.ToolSpec{
			Name: toolName,
			Description: "Have Debian 13 packages installed for good, when a program or a system library is missing. An admin confirms with a button, " +
				"so do not ask first. Your turn then stops, and goes on by itself in a new sandbox, where running processes and /tmp are gone. " +
				"So name all that you need at once, and call no other tool alongside.",
			Schema: json.RawMessage(fmt.Sprintf(`{"type":"object","required":["packages"],"properties":{
				"packages":{"type":"array","minItems":1,"maxItems":%d,"items":{"type":"string"},"description":"Exact names, such as ffmpeg, with no versions"}}}`,
				images.MaxAdded)),
		},
		Offered: func(_ store.Agent, profile *profiles.Profile) bool { return profile.HasShell() },
		Call:    s.request,
	}
}

func (s *Service) request(ctx context.Context, run *orchestrator.Run, input json.RawMessage) (string, error) {
	var request struct {
		Packages []string `json:"packages"`
	}
	if json.Unmarshal(input, &request) != nil || len(request.Packages) == 0 {
		return "", orchestrator.Problem("Give `packages` as a list of one or more names.")
	}
	installed := slices.Concat(run.Agent.Packages, run.Profile.Image.Packages)
	missing, err := checked(slices.DeleteFunc(request.Packages, func(name string) bool { return slices.Contains(installed, name) }))
	if err != nil {
		return "", err
	}
	if len(missing) == 0 {
		return "These are installed already. `dpkg -L NAME` lists a package's files.", nil
	}
	add := func(names []string) []string { return slices.Concat(names, missing) }
	if _, err := checked(add(run.Agent.Packages)); err != nil {
		return "", err
	}

	action := orchestrator.Action{Kind: orchestrator.UseHostTool, Name: toolName, Summary: "installing " + Listed(missing)}
	options := []orchestrator.Option{install, deny}
	answer, err := run.Ask(ctx, orchestrator.Question{
		Text:    notice.New("📦 **%s** asks for %s: %s", run.Agent.Name, notice.Counted(len(missing), "Debian package"), Listed(missing)),
		Hint:    "Only this agent gets them. The message goes on by itself once they are installed.",
		Options: options, AdminsOnly: true,
		// The run ends with the click, since it may have to wait for a slot before Ask returns.
		Accept: func(ctx context.Context, answer orchestrator.Answer) error {
			if options[answer.Picked[0]] != install {
				return nil
			}
			if _, err := s.change(ctx, answer.By, run.Agent, run.Message, add); err != nil {
				return err
			}
			run.Record(action, orchestrator.Verdict{Reason: answer.By.Name + ": " + install.Label})
			run.Requeue(building)
			return nil
		},
	})
	if err != nil || options[answer.Picked[0]] == install {
		return "", cmp.Or(err, context.Canceled)
	}
	reason := answer.By.Name + " denied this. Go on without these packages, or say what you need."
	run.Record(action, orchestrator.Refuse(reason))
	return "", notice.Text(reason)
}

// waitForImage keeps messages in the queue, where they outlast a restart. The build's end cuts the delay short.
func waitForImage(_ context.Context, run *orchestrator.Run) error {
	if run.Agent.PendingPackages == nil {
		return nil
	}
	return orchestrator.Delay{Until: time.Now().Add(time.Minute), Reason: building}
}

func addNote(_ context.Context, run *orchestrator.Run, prompt *orchestrator.Prompt) {
	if run.Agent.PackagesNote != "" {
		prompt.Notes = append(prompt.Notes, run.Agent.PackagesNote)
	}
}

// forgetNote waits for an answer, since any other run may have ended before the model read the note.
func (s *Service) forgetNote(ctx context.Context, run *orchestrator.Run, outcome orchestrator.Outcome) {
	if run.Agent.PackagesNote == "" || outcome.Kind != orchestrator.Answered || run.Message.Kind == store.Command {
		return
	}
	if _, err := s.opts.Store.ChangeAgent(ctx, run.Agent.ID, func(agent *store.Agent) {
		if agent.PackagesNote == run.Agent.PackagesNote {
			agent.PackagesNote = ""
		}
	}); err != nil {
		run.Log.Warn("cannot record that the agent knows of its packages", "error", err)
	}
}
