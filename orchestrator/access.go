package orchestrator

import (
	"context"
	"slices"

	"github.com/disclaw/disclaw/store"
)

// Everyone, in a list of Access, stands for any person.
const Everyone = "everyone"

// ErrNoAccess is returned to a person who may not use DisClaw.
const ErrNoAccess = Problem("You do not have access to this bot. Ask its operator to add you under `access` in disclaw.yaml.")

const errAdminsOnly = Problem("Only DisClaw's admins can do that. Ask one of them, or ask to be added under `access.admins` in disclaw.yaml.")

// A Person is whoever asks for something.
type Person = store.Person

// Access lists the ids of the users and roles that are served.
// While Admins is empty, the owners are the admins.
type Access struct {
	Admins  []string
	Members []string
}

func (a Access) isAdmin(p Person) bool {
	if len(a.Admins) == 0 {
		return p.Owner
	}
	return isListed(p, a.Admins)
}

func (a Access) isMember(p Person) bool { return a.isAdmin(p) || isListed(p, a.Members) }

// CheckAdmin returns a Problem unless the person may manage agents and approve what they ask.
func (o *Orchestrator) CheckAdmin(p Person) error {
	switch a := o.opts.Access; {
	case a.isAdmin(p):
		return nil
	case a.isMember(p):
		return errAdminsOnly
	default:
		return ErrNoAccess
	}
}

func isListed(p Person, list []string) bool {
	return slices.ContainsFunc(list, func(id string) bool {
		return id == Everyone || id == p.ID || slices.Contains(p.Roles, id)
	})
}

// CheckMember returns ErrNoAccess unless the person may use DisClaw.
func (o *Orchestrator) CheckMember(p Person) error {
	if !o.opts.Access.isMember(p) {
		return ErrNoAccess
	}
	return nil
}

// whoAnswers names those to ping with a question: the person who asked, if they may answer it.
func (o *Orchestrator) whoAnswers(asker Person, adminsOnly bool) []string {
	switch a := o.opts.Access; {
	case !adminsOnly || a.isAdmin(asker):
		return []string{asker.ID}
	case len(a.Admins) == 0:
		return []string{store.Owners}
	default:
		return a.Admins
	}
}

// CheckAgent returns a Problem unless the person may talk to this agent.
func (o *Orchestrator) CheckAgent(p Person, _ store.Agent) error { return o.CheckMember(p) }

// turnAway tells a person why they get no answer, the first time only.
func (o *Orchestrator) turnAway(ctx context.Context, message Message, why error) error {
	if message.Origin != store.FromChat {
		return nil
	}
	return o.Announce(ctx, "stranger:"+message.From.ID, message.Place, store.Content{Text: Explain(why), ReplyTo: message.SourceID})
}
