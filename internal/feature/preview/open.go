package preview

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// OpenVerb begins the action of an Open button. The chat passes the rest to Open, since the answer has a button of its own.
const OpenVerb = "preview-open"

const (
	stopVerb  = "preview-stop"
	auditKind = "preview"
)

var (
	previewCommand = notice.Command("preview")
	errStale       = notice.New("That preview was stopped or replaced. %s shows the present one, if there is one.", previewCommand)
)

// Links makes the addresses at which people see previews.
type Links interface {
	// Link is for one person. Opening it also starts a preview that has failed.
	Link(previewID string, person orchestrator.Person) (string, error)
	// IsLocal reports whether links work only on the machine that runs DisClaw.
	IsLocal() bool
}

// SetLinks must be called before the Service is put to any other use. Without it, links are off.
func (s *Service) SetLinks(links Links) { s.links = links }

// argument names one start of a preview. The id alone would not, since it lasts when the agent replaces the command.
func (p Preview) argument() string {
	return p.ID + "." + strconv.FormatInt(p.StartedAt.UnixMicro(), 36)
}

func openButton(p Preview) store.Button {
	return store.Button{Label: "Open", Action: OpenVerb + ":" + p.argument(), Style: store.Primary}
}

func stopButton(p Preview) store.Button {
	return store.Button{Label: "Stop", Action: stopVerb + ":" + p.argument()}
}

// Show returns a conversation's preview with a person's own link. Nobody else may see the answer.
func (s *Service) Show(ctx context.Context, by orchestrator.Person, agent store.Agent, channelID string) (store.Content, error) {
	if err := s.orch.CheckAgent(by, agent); err != nil {
		return store.Content{}, err
	}
	p, err := s.In(ctx, agent, channelID)
	if errors.Is(err, ErrNone) {
		return store.Content{}, s.whyNone(agent)
	} else if err != nil {
		return store.Content{}, err
	}
	return s.show(ctx, by, p)
}

func (s *Service) whyNone(agent store.Agent) error {
	if slices.ContainsFunc(s.orch.Profiles(), func(p *profiles.Profile) bool { return p.Name == agent.Profile && !p.HasShell() }) {
		return notice.New("**%s** has no shell, so it cannot run a preview. An admin can give it a profile that has one with %s.", agent.Name, notice.ConfigureAgent)
	}
	return notice.New("There is no preview here. Ask **%s** to start one, as in \"start the dev server\".", agent.Name)
}

// Open is Show for the argument of an Open button.
func (s *Service) Open(ctx context.Context, by orchestrator.Person, argument string) (store.Content, error) {
	p, err := s.clicked(ctx, by, argument)
	if err != nil {
		return store.Content{}, err
	}
	return s.show(ctx, by, p)
}

// openClicked is for a surface that shows the answer beside the post, which has a Stop already.
func (s *Service) openClicked(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
	content, err := s.Open(ctx, click.By, click.Argument)
	return content.Notice, err
}

// clicked returns the preview of a button, if the person may use its agent and it has not been replaced.
func (s *Service) clicked(ctx context.Context, by orchestrator.Person, argument string) (Preview, error) {
	id, _, _ := strings.Cut(argument, ".")
	p, err := s.ByID(ctx, id)
	if errors.Is(err, ErrNone) || err == nil && p.argument() != argument {
		return Preview{}, errStale
	} else if err != nil {
		return Preview{}, err
	}
	return p, s.orch.CheckAgent(by, p.Agent)
}

func (s *Service) show(ctx context.Context, by orchestrator.Person, p Preview) (store.Content, error) {
	way, err := s.wayTo(ctx, by, p)
	if err != nil {
		return store.Content{}, err
	}
	return store.Content{Notice: notice.Join("\n", s.Describe(p), way), Buttons: []store.Button{stopButton(p)}}, nil
}

// Describe gives a preview's command and state in one line.
func (s *Service) Describe(p Preview) notice.Notice {
	if p.State == Failed {
		return notice.New("The preview of %s has failed. %s", s.shownCommand(p), notice.Text(p.Failure))
	}
	return notice.New("The preview of %s is %s.", s.shownCommand(p), p.State)
}

// wayTo gives a person their link, or else says why none would work.
func (s *Service) wayTo(ctx context.Context, by orchestrator.Person, p Preview) (notice.Notice, error) {
	switch {
	case s.links == nil:
		return notice.New("Links are turned off. Whoever runs DisClaw can turn them on with `preview_listen`."), nil
	case p.NeededConsent && (p.State == Idle || p.State == Failed):
		return notice.New("Its command needs an admin's consent to run again, so ask the agent to start it."), nil
	}
	link, err := s.links.Link(p.ID, by)
	if err == nil {
		err = s.record(ctx, by, p, "Link to the preview")
	}
	if err != nil {
		return notice.Notice{}, err
	}
	// The link is text, since a chat may refuse a whole answer whose button has a host that it does not know.
	lines := []notice.Notice{notice.New("<%s>", link), notice.New("This link is yours, so do not pass it on.")}
	if p.State == Idle || p.State == Failed {
		lines[1] = notice.New("%s Opening it starts the command again.", lines[1])
	}
	if s.links.IsLocal() {
		lines = append(lines, notice.New("It works only on the machine that runs DisClaw. For a phone or another computer, "+
			"whoever runs DisClaw must set `preview_url`: see `docs/previews.md`."))
	}
	return notice.Join("\n", lines...), nil
}

func (s *Service) stopClicked(ctx context.Context, click orchestrator.Click) (notice.Notice, error) {
	p, err := s.clicked(ctx, click.By, click.Argument)
	if err != nil {
		return notice.Notice{}, err
	}
	unlock, err := s.lock(ctx, p.Tree)
	if err != nil {
		return notice.Notice{}, err
	}
	defer unlock()
	if p, err = s.clicked(ctx, click.By, click.Argument); err != nil { // The lock's last holder may have replaced it.
		return notice.Notice{}, err
	}
	if err := s.remove(ctx, p.Preview); err != nil {
		return notice.Notice{}, err
	}
	if err := s.record(context.WithoutCancel(ctx), click.By, p, "Stop the preview"); err != nil {
		s.opts.Log.Error("cannot write the audit log", "error", err)
	}
	return notice.New("The preview is stopped, and its links no longer work."), nil
}

// record adds what a person did to the audit log. It belongs to no run.
func (s *Service) record(ctx context.Context, by orchestrator.Person, p Preview, what string) error {
	return s.opts.Store.AddAuditEntry(ctx, store.AuditEntry{
		AgentID: p.AgentID, At: time.Now(), Kind: auditKind, Summary: what + ": " + s.orch.Secrets().Mask(p.Command),
		Requester: store.Requester{ID: by.ID, Name: by.Name, Origin: store.FromCommand},
	})
}
