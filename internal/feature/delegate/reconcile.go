package delegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	maxAnswer = 50_000
	maxReason = 500
)

// reconcile advances or cancels every chain, and returns when to check again, or zero if there is none.
func (s *Service) reconcile(ctx context.Context) (next time.Time, err error) {
	s.chainsMu.Lock()
	defer s.chainsMu.Unlock()
	chains, err := s.chains(ctx)
	for _, c := range chains {
		next = time.Now().Add(recheckEvery)
		if reason := c.stopReason(); reason != "" {
			err = errors.Join(err, s.cancelChain(ctx, c, reason))
		} else {
			err = errors.Join(err, s.advance(ctx, c))
		}
	}
	return next, err
}

// advance returns the delegations that are done, and forgets a chain that is over.
func (s *Service) advance(ctx context.Context, c chain) (err error) {
	if len(c.pendingMessages()) == 0 && !slices.ContainsFunc(c.delegations, delegation.isOpen) {
		return s.opts.Store.DeleteChain(ctx, c.delegations[0].Chain)
	}
	for _, t := range c.delegations {
		if !t.Returned {
			err = errors.Join(err, s.returnIfDone(ctx, c, t))
		}
	}
	return err
}

func (s *Service) returnIfDone(ctx context.Context, c chain, t delegation) error {
	receiver, err := s.opts.Store.Agent(ctx, t.ReceiverID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	var result orchestrator.Message
	last, done := c.finalMessage(t)
	switch {
	case receiver.State != store.AgentReady:
		result = failure(t, "The agent was deleted.")
	case !done:
		if last.State == store.Running {
			s.orch.Expect(ctx, t.AskerID, orchestrator.Expected{ChannelID: t.ChannelID, Conversation: t.Conversation})
		}
		return nil
	case last.ID == 0:
		result = failure(t, "DisClaw was stopped before it had handed the delegation over.")
	case last.State != store.Answered:
		said, err := s.opts.Store.Said(ctx, last.ID, utf8.UTFMax*(maxAnswer+1))
		if err != nil {
			return err
		}
		result = failure(t, cmp.Or(last.Reason.Error(), "The delegation was "+string(last.State)+"."))
		if said != "" {
			result.Text += "\n\nWhat the agent had said by then:\n\n" + clipped(said)
		}
	default:
		said, err := s.opts.Store.SaidOrAnswer(ctx, last, maxAnswer)
		if err != nil {
			return err
		}
		result = success(t, said)
	}
	if result.DueAt, err = s.lastWorkedOn(ctx, c, last); err != nil {
		return err
	}
	if err := s.sendBack(ctx, t, result); err != nil {
		return err
	}
	defer s.changed.Send() // this may complete the parent delegation
	return s.opts.Store.DelegationReturned(ctx, t.ID)
}

// lastWorkedOn returns when a delegation's final message last ran, or else when it was given. So after a restore,
// an outcome goes back unasked only if the work was done since.
func (s *Service) lastWorkedOn(ctx context.Context, c chain, last store.Message) (time.Time, error) {
	if last.ID == 0 {
		last = c.origin
	}
	runs, err := s.opts.Store.Runs(ctx, last.ID)
	if len(runs) == 0 {
		return last.AdmittedAt, err
	}
	return runs[len(runs)-1].StartedAt, err
}

func clipped(answer string) string {
	if notice.Length(answer) <= maxAnswer {
		return answer
	}
	return notice.Clip(answer, maxAnswer) + "\n[The answer goes on. The whole of it is in that agent's channel.]"
}

func success(t delegation, answer string) orchestrator.Message {
	return orchestrator.Message{
		Heading: notice.New("📬 **%s** has answered delegation %d.", t.Receiver, t.ID),
		Text:    fmt.Sprintf("Answer to delegation %d:\n\n%s", t.ID, cmp.Or(clipped(answer), "(It said nothing.)")),
	}
}

func failure(t delegation, reason string) orchestrator.Message {
	reason = notice.Clip(reason, maxReason)
	return orchestrator.Message{
		Heading: notice.New("📭 **%s** did not finish delegation %d.", t.Receiver, t.ID),
		Text:    fmt.Sprintf("Delegation %d was not finished, though part of it may be done. The reason:\n\n%s", t.ID, reason),
	}
}

// sendBack submits a delegation's outcome to the conversation that asked, if that can still be reached.
func (s *Service) sendBack(ctx context.Context, t delegation, result orchestrator.Message) error {
	asker, err := s.opts.Store.Agent(ctx, t.AskerID)
	if err == nil {
		result.SourceID, result.Origin, result.Via, result.From = answerID(t.Delegation), store.FromAgent, t.Receiver, t.Author
		result.Agent, result.Conversation, result.ChannelID, result.ChannelName = asker.Name, t.Conversation, t.ChannelID, t.ChannelName
		err = s.orch.Submit(ctx, result)
	}
	switch {
	case errors.Is(err, store.ErrNotFound): // the asker is being deleted
		return nil
	case errors.Is(err, orchestrator.ErrNoAccess):
		return s.announce(ctx, t, "lost", notice.New("📭 The outcome of delegation %d was not passed on, because the person who asked has lost access.", t.ID))
	}
	return err
}

// announce posts, once, where a delegation was given.
func (s *Service) announce(ctx context.Context, t delegation, what string, n notice.Notice) error {
	key := store.Agent{ID: t.AskerID}.Key(requestID(t.Delegation) + "/" + what)
	return s.orch.Announce(ctx, key, t.ChannelID, store.Content{Notice: n})
}

// stop ends the chain of the message that is stopped. Without one, it ends every chain in which the agent
// owes an answer or waits for one: in the channel that is named, or else anywhere.
func (s *Service) stop(ctx context.Context, by orchestrator.Person, agent store.Agent, message store.Message) (stopped bool) {
	defer s.changed.Send()
	if agent.State == store.AgentDeleting { // its askers go on, and are told
		s.forgetLinks()
		return false
	}
	s.chainsMu.Lock()
	defer s.chainsMu.Unlock()
	involved := func(t delegation) bool {
		if message.ID != 0 {
			return message.SourceID == t.Chain || message.ID == t.request.ID || message.ID == t.answer.ID
		}
		isHere := func(channelID string) bool { return message.ChannelID == "" || message.ChannelID == channelID }
		return t.AskerID == agent.ID && t.isOpen() && isHere(t.ChannelID) || t.ReceiverID == agent.ID && !t.Returned && isHere(agent.ChannelID)
	}
	chains, err := s.chains(ctx)
	for _, c := range chains {
		if c.stopReason() != "" || !slices.ContainsFunc(c.delegations, involved) {
			continue
		}
		// Stored first, so that a crash cannot bring the chain back.
		reason := orchestrator.StoppedBy(by).Error()
		failed := s.opts.Store.StopChain(ctx, c.delegations[0].Chain, reason)
		if failed == nil {
			stopped, failed = true, s.cancelChain(ctx, c, reason)
		}
		err = errors.Join(err, failed)
	}
	if err != nil {
		s.opts.Log.Error("cannot stop a chain of delegations", "agent", agent.Name, "error", err)
	}
	return stopped
}

// cancelChain cancels what is left of a stopped chain, and forgets the chain once nothing is.
func (s *Service) cancelChain(ctx context.Context, c chain, reason string) error {
	err := s.announce(ctx, c.delegations[0], "stopped", notice.New("⏹️ The delegations given to other agents have ended, and no answer will come back. %s", notice.Text(reason)))
	left := c.pendingMessages()
	if err == nil && len(left) == 0 {
		return s.opts.Store.DeleteChain(ctx, c.delegations[0].Chain)
	}
	// The newest go first, so that ending one starts no other.
	slices.SortFunc(left, func(a, b store.Message) int { return cmp.Compare(b.ID, a.ID) })
	for _, message := range left {
		err = errors.Join(err, s.orch.Cancel(ctx, message.SourceID, notice.Text(reason)))
	}
	return err
}
