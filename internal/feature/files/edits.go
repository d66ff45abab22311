package files

import (
	"context"
	"errors"
	"slices"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// FollowEdit takes the attachments that an unfinished message has now. One that was removed is deleted, unless the
// agent has had it. The person is told of that, and of any that was added.
func (s *Service) FollowEdit(ctx context.Context, agent store.Agent, sourceID string, now []orchestrator.Attachment) error {
	message, err := s.opts.Store.MessageFrom(ctx, sourceID)
	if errors.Is(err, store.ErrNotFound) || err == nil && message.State.Finished() {
		return nil
	}
	tell := func(id string, text notice.Notice) {
		err = errors.Join(err, s.orch.Announce(ctx, agent.Key("attachment/"+sourceID+"/"+id), message.ChannelID, store.Content{Notice: text, ReplyTo: message.ChatID()}))
	}
	isFromOldRelease := slices.ContainsFunc(message.Parts, func(p store.Part) bool { return p.Kind == store.Attached && p.Of == "" && p.FileID == "" })
	if err != nil || isFromOldRelease {
		return err
	}
	for _, a := range now {
		if !slices.ContainsFunc(message.Parts, func(p store.Part) bool { return p.FileID == a.ID }) {
			tell(a.ID, notice.New("⚠️ Left out: %s, because an edit added it. Send it in a new message.", quoteName(a.Name)))
		}
	}
	isKept := func(p store.Part) bool {
		return p.FileID == "" || slices.ContainsFunc(now, func(a orchestrator.Attachment) bool { return a.ID == p.FileID })
	}
	removed := slices.DeleteFunc(message.Parts, isKept)
	if len(removed) == 0 {
		return err
	}
	switch failure := s.opts.Store.KeepParts(ctx, message.ID, isKept); {
	case failure == nil:
		s.Withdraw(ctx, agent, removed)
	case !errors.Is(failure, store.ErrNotFound):
		return errors.Join(err, failure)
	default:
		for _, saved := range removed {
			if saved.Kind == store.Attached {
				tell(saved.FileID, notice.New("⚠️ The agent already has the file that you removed, as %s. Tell it if it should not use it.", notice.Code(saved.Path)))
			}
		}
	}
	return err
}
