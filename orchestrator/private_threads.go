package orchestrator

import (
	"context"
	"slices"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// workedPrivately is the key under which an agent has the author of its latest work from a private thread.
const workedPrivately = "private-threads"

func privateThreadKey(agent store.Agent, channelID string) string {
	return agent.Key(workedPrivately + "/" + channelID)
}

// checkPrivateThread returns a Problem if anyone but admins and a private thread's author may use
// an agent, since a workspace keeps no secret from its users. Without an author there is no such thread.
func (o *Orchestrator) checkPrivateThread(agent store.Agent, author string) error {
	if author == "" {
		return nil
	}
	admins, err := o.Admins()
	if err != nil {
		return err
	}
	others, err := o.holders(func(p Permit) bool {
		return p.reaches(agent) && p.Who != author && (p.Who == Everyone || !slices.Contains(admins, p.Who))
	})
	if len(others) > 0 {
		return notice.New("**%s** does not work in this private thread, because other people may use it and could read the thread's files, "+
			"changes and transcript. Write in its channel or in a public thread. For private work, ask an admin for an agent that only you may use: "+
			"%s, then %s with your `user` and that `agent`. Members of all agents would reach that one too.", agent.Name, notice.NewPrivateAgent, notice.GrantAccess)
	}
	return err
}

// AdmitPrivateWork refuses work from a private thread if others may use the agent. Otherwise it notes the
// work for ExposedBy.
func (o *Orchestrator) AdmitPrivateWork(ctx context.Context, agent store.Agent, author string) error {
	if err := o.checkPrivateThread(agent, author); err != nil || author == "" {
		return err
	}
	return o.SetFact(ctx, agent.Key(workedPrivately), author)
}

// PrivateThreadAuthor returns who started a private thread in which an agent has worked, or "" for any other channel.
func (o *Orchestrator) PrivateThreadAuthor(ctx context.Context, agent store.Agent, channelID string) (string, error) {
	if channelID == agent.ChannelID {
		return "", nil
	}
	return o.Fact(ctx, privateThreadKey(agent, channelID))
}

// ExposedBy lists the agents whose work in a private thread a permit opens to somebody else.
func (o *Orchestrator) ExposedBy(ctx context.Context, permit Permit) (names []string, err error) {
	agents, err := o.Agents(ctx)
	for _, agent := range agents {
		if permit.isAdmin() || !permit.reaches(agent) {
			continue
		}
		author, err := o.Fact(ctx, agent.Key(workedPrivately))
		if err != nil {
			return nil, err
		}
		if author != "" && author != permit.Who {
			names = append(names, agent.Name)
		}
	}
	return names, err
}

// admitFromPrivateThread comes before the hook that saves attachments in the workspace.
func (o *Orchestrator) admitFromPrivateThread(ctx context.Context, agent store.Agent, message *Message) error {
	author := message.PrivateThreadAuthor
	err := o.AdmitPrivateWork(ctx, agent, author)
	if err == nil && author != "" {
		err = o.SetFact(ctx, privateThreadKey(agent, message.ChannelID), author)
	}
	return err
}

// runInPrivateThread covers a grant made while a message waited, Continue, and the answer to a delegation.
func (o *Orchestrator) runInPrivateThread(ctx context.Context, run *Run) error {
	author, err := o.PrivateThreadAuthor(ctx, run.Agent, run.Message.ChannelID)
	if err == nil {
		err = o.checkPrivateThread(run.Agent, author)
	}
	return err
}
