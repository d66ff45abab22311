package commands

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/audit"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/feature/checkpoint"
	"github.com/disclaw/disclaw/internal/feature/consent"
	"github.com/disclaw/disclaw/internal/feature/delegate"
	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/feature/instructions"
	"github.com/disclaw/disclaw/internal/feature/packages"
	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/feature/sessions"
	"github.com/disclaw/disclaw/internal/feature/task"
	"github.com/disclaw/disclaw/internal/feature/watch"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// deferAfter leaves two of Discord's three seconds for the network. A quicker command
	// answers in one step, and so can keep its error private.
	deferAfter = time.Second
	// commandTimeout ends a command while the fifteen minutes for its answer still run.
	commandTimeout = 14 * time.Minute
	// answerGrace lets an answer go out although the bot is stopping.
	answerGrace = 5 * time.Second
)

// Features are what commands use beside the orchestrator.
type Features struct {
	Agents     *agents.Service
	Audit      *audit.Log
	Budget     *budget.Service
	Checkpoint *checkpoint.Service
	Consent    *consent.Service
	// Dashboard is nil while the listener is off.
	Dashboard    Dashboard
	Delegate     *delegate.Service
	Files        *files.Service
	Packages     *packages.Service
	Instructions *instructions.Service
	Preview      *preview.Service
	Schedule     *schedule.Service
	Sessions     *sessions.Service
	Task         *task.Service
	Watch        *watch.Service
}

// A Handler answers interactions.
type Handler struct {
	Features
	Core      *orchestrator.Orchestrator
	Client    *client.Client
	Directory *client.Directory
	Log       *slog.Logger

	ManagementChannel func() (string, error)
	// ThreadOpening returns the message that a thread grew from.
	ThreadOpening func(context.Context, client.Channel) []store.Part
	// SyncReaders makes the channels follow a change of access, and returns what is left for an admin to do.
	SyncReaders func(context.Context) []string
	// SuggestLimit, if set, replaces deferAfter as the time to find suggestions. They cannot be deferred.
	SuggestLimit time.Duration
}

// Handle answers one interaction, and returns when the work that it began has ended.
func (h *Handler) Handle(ctx context.Context, i client.Interaction, from orchestrator.Person) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	cmd, arguments := findCommand(registry, i.Data.Name, i.Data.Options)
	c := call{Handler: h, registry: registry, id: i.ID, from: from, channel: i.Channel, arguments: arguments}

	answering, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(answerGrace, stop) })()

	err := client.CatchPanic(func() error {
		switch i.Type {
		case discordgo.InteractionApplicationCommand:
			job := h.begin(ctx, &jobs, "/"+i.Data.Name, c.from, func(ctx context.Context) (store.Content, error) {
				if err := cmd.check(c); err != nil {
					return store.Content{}, err
				}
				return cmd.run(ctx, c)
			})
			return h.answerCommand(answering, i, job, cmd.answersPrivately(ctx, c))
		case discordgo.InteractionApplicationCommandAutocomplete:
			return h.Client.Suggest(ctx, i, h.suggestions(ctx, cmd, c))
		case discordgo.InteractionMessageComponent, discordgo.InteractionModalSubmit:
			target := render.ParseTarget(i.Data.CustomID)
			if agents.OpensForm(target.Action) {
				return h.editInstructions(answering, i, c.from, target.Action)
			}
			if target.AsksFor != "" && h.Core.CheckMember(c.from) == nil {
				form := client.Form{CustomID: target.FormID(), Title: target.AsksFor, Label: target.AsksFor}
				return acknowledge(answering, func() error { return h.Client.ShowForm(answering, i, form) })
			}
			return h.answerClick(answering, i, h.begin(ctx, &jobs, target.Action, c.from, func(ctx context.Context) (store.Content, error) {
				return c.press(ctx, target.Action, i.Input())
			}))
		default:
			return nil
		}
	})
	if err != nil {
		h.Log.Error("cannot answer an interaction", "what", cmp.Or(i.Data.Name, i.Data.CustomID), "error", err)
	}
}

// A job is the work that a command or a click began. The other fields are set once done is closed.
type job struct {
	done   chan struct{}
	answer client.Draft
	failed bool
}

// begin does work for a member in its own goroutine, so that it cannot delay the first answer.
func (h *Handler) begin(ctx context.Context, jobs *sync.WaitGroup, what string, by orchestrator.Person, work func(context.Context) (store.Content, error)) *job {
	j := &job{done: make(chan struct{})}
	jobs.Go(func() {
		defer close(j.done)
		ctx, cancel := context.WithTimeout(ctx, commandTimeout)
		defer cancel()
		var content store.Content
		err := client.CatchPanic(func() (err error) {
			if err = h.Core.CheckMember(by); err == nil {
				content, err = work(ctx)
			}
			return err
		})
		if j.failed = err != nil; j.failed {
			content = store.Content{Notice: orchestrator.Explain(err).WithKind("")}
			if orchestrator.IsProblem(err) {
				h.Log.Info("interaction refused", "what", what, "user", by.ID, "reason", err)
			} else {
				h.Log.Error("interaction failed", "what", what, "user", by.ID, "error", err)
			}
		}
		content = render.Worded(content.Masked(h.Core.Secrets()))
		content.Text = notice.Shorten(content.Text, client.MessageLimit)
		j.answer = render.Draft(content, render.Audience{})
	})
	return j
}

// isQuick reports whether the job ends in time for the first answer.
func (j *job) isQuick() bool {
	select {
	case <-j.done:
		return true
	case <-time.After(deferAfter):
		return false
	}
}

func (h *Handler) answerCommand(ctx context.Context, i client.Interaction, j *job, private bool) error {
	if j.isQuick() && len(j.answer.Files) == 0 { // an upload could miss the deadline
		return acknowledge(ctx, func() error { return h.Client.Reply(ctx, i, j.answer, private || j.failed) })
	}
	if err := acknowledge(ctx, func() error { return h.Client.Defer(ctx, i, private) }); err != nil {
		return err
	}
	<-j.done
	err := client.Retry.Do(ctx, func() error { return h.Client.EditReply(ctx, i, j.answer) })
	if client.IsRefused(err) { // or the bot would seem to think for ever
		failure := client.Draft{Content: render.Words(orchestrator.Explain(render.Explain(err, client.ToPost|discordgo.PermissionAttachFiles)))}
		return errors.Join(err, h.Client.EditReply(ctx, i, failure))
	}
	return err
}

// answerClick shows only what is for the person who clicked. The outbox edits the post itself.
func (h *Handler) answerClick(ctx context.Context, i client.Interaction, j *job) error {
	if j.isQuick() && j.answer.Content != "" {
		return acknowledge(ctx, func() error { return h.Client.Reply(ctx, i, j.answer, true) })
	}
	if err := acknowledge(ctx, func() error { return h.Client.Acknowledge(ctx, i) }); err != nil {
		return err
	}
	if <-j.done; j.answer.Content == "" {
		return nil
	}
	return client.Retry.Do(ctx, func() error { return h.Client.FollowUp(ctx, i, j.answer) })
}

func (h *Handler) suggestions(ctx context.Context, cmd command, c call) []client.Choice {
	if cmd.check(c) != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(h.SuggestLimit, deferAfter))
	defer cancel()
	for _, argument := range c.arguments {
		for _, o := range cmd.options {
			if argument.Focused && o.declaration().Name == argument.Name {
				return o.suggestions(ctx, c)
			}
		}
	}
	return nil
}

// editInstructions answers a click with an agent's CLAUDE.md in a form. A form cannot be deferred.
func (h *Handler) editInstructions(ctx context.Context, i client.Interaction, by orchestrator.Person, action string) error {
	form, err := h.Agents.OpenForm(ctx, by, action)
	if length := notice.Length(form.Text); err == nil && length > client.FormTextLimit {
		err = notice.New("CLAUDE.md has %d characters, and a Discord form holds %d. Edit it in the agent's folder, "+
			"or ask the agent to change it. `/file` fetches it.", length, client.FormTextLimit)
	}
	if err != nil {
		h.Log.Info("form refused", "user", by.ID, "reason", err)
		refusal := client.Draft{Content: render.Words(orchestrator.Explain(err))}
		return acknowledge(ctx, func() error { return h.Client.Reply(ctx, i, refusal, true) })
	}
	shown := client.Form{CustomID: render.Target{Action: form.Action}.FormID(), Title: form.Agent, Label: "CLAUDE.md", Text: form.Text}
	return acknowledge(ctx, func() error { return h.Client.ShowForm(ctx, i, shown) })
}

// acknowledge sends the first answer. If Discord says that it has one, an earlier attempt arrived.
func acknowledge(ctx context.Context, send func() error) error {
	return client.Ignore(client.Retry.Do(ctx, send), discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged)
}
