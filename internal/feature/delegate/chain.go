package delegate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/disclaw/disclaw/store"
)

// A delegation is the stored row with its two messages, each of which is zero unless it is stored.
type delegation struct {
	store.Delegation
	request, answer store.Message
}

// The stored prefix "task:" is older than the word delegation.
func requestID(d store.Delegation) string { return fmt.Sprint("task:", d.ID) }
func answerID(d store.Delegation) string  { return fmt.Sprint("answer:", d.ID) }

func pending(message store.Message) bool { return message.ID != 0 && !message.State.Finished() }

// isOpen is true until the asker has handled the answer.
func (t delegation) isOpen() bool { return !t.Returned || pending(t.answer) }

// A chain is all the delegations that grew from one message, the oldest first.
type chain struct {
	origin      store.Message
	delegations []delegation
}

// chains reads the open chains. The caller holds s.chaining.
func (s *Service) chains(ctx context.Context) ([]chain, error) {
	delegations, err := s.opts.Store.Delegations(ctx)
	message := func(sourceID string) store.Message {
		found, failure := s.opts.Store.MessageFrom(ctx, sourceID)
		if !errors.Is(failure, store.ErrNotFound) {
			err = errors.Join(err, failure)
		}
		return found
	}
	var chains []chain
	// Messages keep finishing during these reads. Newest first, no delegation is seen in a later state than an older one.
	for _, d := range slices.Backward(delegations) {
		at := slices.IndexFunc(chains, func(c chain) bool { return c.delegations[0].Chain == d.Chain })
		if at < 0 {
			at, chains = len(chains), append(chains, chain{origin: message(d.Chain)})
		}
		chains[at].delegations = slices.Insert(chains[at].delegations, 0, delegation{d, message(requestID(d)), message(answerID(d))})
	}
	if err != nil {
		return nil, err
	}
	slices.Reverse(chains)
	return chains, nil
}

// locate returns the chain of a message and the delegation that it serves. The chain has no delegations if the
// message begins one, and the delegation is zero if the message serves a person.
func locate(chains []chain, message store.Message) (chain, delegation) {
	for _, c := range chains {
		for _, t := range c.delegations {
			switch message.SourceID {
			case t.Chain:
				return c, delegation{}
			case requestID(t.Delegation):
				return c, t
			case answerID(t.Delegation):
				return c, c.parent(t)
			}
		}
	}
	return chain{origin: message}, delegation{}
}

func (c chain) parent(child delegation) delegation {
	if at := slices.IndexFunc(c.delegations, func(t delegation) bool { return t.ID == child.ParentID }); at >= 0 {
		return c.delegations[at]
	}
	return delegation{}
}

// children returns the top-level delegations for the zero delegation.
func (c chain) children(parent delegation) []delegation {
	return slices.DeleteFunc(slices.Clone(c.delegations), func(t delegation) bool { return t.ParentID != parent.ID })
}

// stopReason is empty unless the chain must end. The first message counts too, as it may be
// stopped in the very moment in which it gives its first delegation.
func (c chain) stopReason() string {
	switch {
	case len(c.delegations) > 0 && c.delegations[0].StopReason != "":
		return c.delegations[0].StopReason
	case c.origin.StopRequested:
		return "Stopped."
	}
	return ""
}

// finalMessage returns the receiver's final message about a delegation, once it has dealt with the answers
// to all the delegations that it gave in turn.
func (c chain) finalMessage(t delegation) (last store.Message, done bool) {
	last, done = t.request, !pending(t.request)
	for _, child := range c.children(t) {
		done = done && !child.isOpen()
		if child.answer.ID > last.ID {
			last = child.answer
		}
	}
	return last, done
}

func (c chain) pendingMessages() []store.Message {
	messages := []store.Message{c.origin}
	for _, t := range c.delegations {
		messages = append(messages, t.request, t.answer)
	}
	return slices.DeleteFunc(messages, func(m store.Message) bool { return !pending(m) })
}
