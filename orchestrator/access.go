package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// Everyone, in place of an id, stands for any person. As a member of all agents it does not
// reach the private ones, or they could never be private.
const Everyone = "everyone"

// ErrNoAccess is returned to a person who may not use DisClaw. The refusal of one agent wraps it.
var ErrNoAccess error = notice.New("You do not have access to this bot. Ask one of its admins, or the server's owner, to add you with %s.", notice.GrantAccess)

var errAdminsOnly = notice.New("Only DisClaw's admins can do that. Ask one of them to do it, or to make you an admin with %s.", notice.GrantAccess)

// refreshLimit is short, since commands and an agent's first tool may wait for a schedule or a watch.
const refreshLimit, refreshRetry = 2 * time.Second, 5 * time.Second

// maxAccessWait is how long an agent's queue waits for the roles of a message's author.
const maxAccessWait = 30 * time.Minute

// A Person is whoever asks for something.
type Person = store.Person

// Operator stands for whoever holds the installation's own token, and so its machine. They are
// always an admin, and have no account in the chat.
func Operator() Person { return Person{ID: operatorID, Name: "operator"} }

const operatorID = "operator"

// Access lists the ids of the users and roles that the settings let in.
// While Admins is empty, the owners are admins.
type Access struct {
	Admins  []string
	Members []string
}

func (a Access) permits() (permits []Permit) {
	if len(a.Admins) == 0 {
		permits = append(permits, Permit{Who: store.Owners, Level: Admin, Fixed: true})
	}
	for _, who := range a.Admins {
		permits = append(permits, Permit{Who: who, Level: Admin, Fixed: true})
	}
	for _, who := range a.Members {
		permits = append(permits, Permit{Who: who, Level: Member, Fixed: true})
	}
	return permits
}

// CheckMember returns ErrNoAccess unless the person has access of any kind.
func (o *Orchestrator) CheckMember(p Person) error {
	return o.check(p, func(Permit) bool { return true }, func() error { return ErrNoAccess })
}

// CheckAdmin returns a Problem unless the person may manage agents and approve what they ask.
func (o *Orchestrator) CheckAdmin(p Person) error {
	return o.check(p, Permit.isAdmin, func() error { return errAdminsOnly })
}

// CheckAgent returns a Problem that wraps ErrNoAccess unless the person may talk to this agent.
func (o *Orchestrator) CheckAgent(p Person, agent store.Agent) error {
	return o.check(p, func(permit Permit) bool { return permit.reaches(agent) }, func() error {
		refusal := notice.New("You do not have access to **%s**. Ask an admin to add you with %s.", agent.Name, notice.GrantAccess)
		return fmt.Errorf("%w: %w", refusal, ErrNoAccess)
	})
}

// check returns ErrNoAccess to a person with no permit, and refusal to one with none that suffices.
// That is worded only when needed, since every request to a preview is checked.
func (o *Orchestrator) check(p Person, suffices func(Permit) bool, refusal func() error) error {
	if p.ID == operatorID {
		return nil
	}
	permits, err := o.allPermits()
	if err != nil {
		return err
	}
	err = ErrNoAccess
	for _, permit := range permits {
		if permit.heldBy(p) {
			if suffices(permit) {
				return nil
			}
			err = refusal()
		}
	}
	return err
}

// AgentsFor lists by name the agents that a person may talk to.
func (o *Orchestrator) AgentsFor(ctx context.Context, p Person) ([]store.Agent, error) {
	agents, err := o.Agents(ctx)
	return slices.DeleteFunc(agents, func(agent store.Agent) bool { return o.CheckAgent(p, agent) != nil }), err
}

// holders lists, once each, who has a permit of some kind.
func (o *Orchestrator) holders(ofKind func(Permit) bool) (ids []string, err error) {
	permits, err := o.allPermits()
	for _, permit := range permits {
		if ofKind(permit) && !slices.Contains(ids, permit.Who) {
			ids = append(ids, permit.Who)
		}
	}
	return ids, err
}

// whoAnswers names those to ping with a question: the person who asked, if they are in the chat
// and may answer it.
func (o *Orchestrator) whoAnswers(asker Person, adminsOnly bool) ([]string, error) {
	if asker.ID != operatorID && (!adminsOnly || o.CheckAdmin(asker) == nil) {
		return []string{asker.ID}, nil
	}
	return o.Admins()
}

// tellNoAccess tells a person why they get no answer: a stranger once, and a member once for each agent.
func (o *Orchestrator) tellNoAccess(ctx context.Context, message Message, why error) error {
	if message.Origin != store.FromChat {
		return nil
	}
	key := "stranger:" + message.From.ID
	if o.CheckMember(message.From) == nil {
		key += ":" + message.Agent
	}
	return o.Announce(ctx, key, message.ChannelID, store.Content{Notice: Explain(why), ReplyTo: message.SourceID})
}

// CheckAgentNow is CheckAgent for a person who was stored earlier, and returns them as they are now.
// While the chat is unreachable, only access that depends on none of their roles counts. An error that
// is no Problem means that it is not known.
func (o *Orchestrator) CheckAgentNow(ctx context.Context, p Person, agent store.Agent) (Person, error) {
	now := o.lookUp(ctx, p)
	return now.person, now.judge(func(p Person) error { return o.CheckAgent(p, agent) })
}

// checkSender looks up the person behind a schedule, a watch or a delegation. Whoever sends a message
// themselves comes with their roles.
func (o *Orchestrator) checkSender(ctx context.Context, agent store.Agent, message *Message) (err error) {
	if message.Origin == store.FromChat || message.Origin == store.FromCommand {
		return o.CheckAgent(message.From, agent)
	}
	message.From, err = o.CheckAgentNow(ctx, message.From, agent)
	return err
}

// checkAuthor refuses the run if its author has lost access since the message was admitted, or if that stays unknown.
func (o *Orchestrator) checkAuthor(ctx context.Context, r *Run) (err error) {
	// A message whose turn came at once has its roles still, and is spared a request to the chat.
	if r.claimedAt.Sub(r.Message.AdmittedAt) > 100*time.Millisecond {
		_, err = o.CheckAgentNow(ctx, r.Message.Author, r.Agent)
	} else {
		err = o.CheckAgent(r.Message.Author, r.Agent)
	}
	key := "access:" + r.Agent.Name
	switch {
	case errors.Is(err, ErrNoAccess) && r.Message.Began:
		return notAllowed{Problem("This did not go on, because your access was revoked while it waited.")}
	case errors.Is(err, ErrNoAccess):
		return notAllowed{Problem("This did not run, because your access was revoked while it waited.")}
	case err != nil:
		r.Log.Warn("cannot check the author's access", "error", err)
		o.ReportTry(key, Stuck{
			What: notice.New("Messages to %s", notice.Text(r.Agent.Name)), Agent: r.Agent.Name, Until: time.Now().Add(refreshRetry + stuckAfter),
			Why: notice.New("The chat service does not say which roles an author has. After %s their message is refused. "+
				"Check the log, or cancel that message.", spelled(maxAccessWait)),
		}, err)
		if o.stuck.lasted(key) >= maxAccessWait { // The key stays set, so that more such messages do not each wait as long.
			return notAllowed{Problem("I gave up on this, because the chat service would not tell me your roles, on which your access depends. Try again later.")}
		}
		return Delay{time.Now().Add(refreshRetry), notice.Markdown("I cannot check your access just now. This runs as soon as I can.")}
	}
	o.ClearStuck(key)
	return nil
}
