package ingest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// checkWait is how long messages wait to be checked. After that they run as they are stored, and the check follows.
const checkWait = time.Minute

// A Queue lists the messages that must follow the edits and deletions made in a gap.
type Queue interface {
	UnfinishedFromChat(ctx context.Context) ([]store.Message, error)
	MessageFrom(ctx context.Context, sourceID string) (store.Message, error)
}

// Unchecked keeps agents from starting messages that may have been edited or deleted in a gap.
type Unchecked struct {
	mu sync.Mutex
	// resumes has what ends each suspension, by agent.
	resumes map[int64][]func()
}

// Suspend holds up every agent that has an unfinished message from the chat, until a Receiver has checked those.
func (u *Unchecked) Suspend(ctx context.Context, core *orchestrator.Orchestrator, queue Queue) error {
	messages, err := queue.UnfinishedFromChat(ctx)
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.resumes == nil {
		u.resumes = map[int64][]func(){}
	}
	suspended := map[store.Tree]bool{}
	for _, m := range messages {
		if !suspended[m.Tree] {
			suspended[m.Tree], u.resumes[m.AgentID] = true, append(u.resumes[m.AgentID], core.Suspend(m.Tree, checkWait))
		}
	}
	return err
}

func (u *Unchecked) count(agent store.Agent) int {
	u.mu.Lock()
	defer u.mu.Unlock()
	return len(u.resumes[agent.ID])
}

// resume ends an agent's n oldest suspensions.
func (u *Unchecked) resume(agent store.Agent, n int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, resume := range u.resumes[agent.ID][:n] {
		resume()
	}
	u.resumes[agent.ID] = slices.Delete(u.resumes[agent.ID], 0, n)
}

func (r *Receiver) suspendUnchecked() {
	if err := r.Unchecked.Suspend(r.running, r.Core, r.Queue); err != nil {
		r.Log.Warn("cannot hold back the messages that may have changed", "error", err)
	}
}

// checkQueued follows the edits and deletions that an agent's unfinished messages and recent asides had in a gap, and lets them run.
func (r *Receiver) checkQueued(ctx context.Context, p *pass) error {
	suspensions := r.Unchecked.count(p.agent) // a later one is for a gap that this check may precede
	messages, err := r.Queue.UnfinishedFromChat(ctx)
	byChannel, asidesErr := r.recentAsides(ctx, p.agent)
	err = errors.Join(err, asidesErr)
	for _, m := range messages {
		if in := channelOf(m, p.agent); m.AgentID == p.agent.ID && !slices.Contains(byChannel[in], m.SourceID) {
			byChannel[in] = append(byChannel[in], m.SourceID)
		}
	}
	var deleted []string
	for channelID, ids := range byChannel {
		gone, failure := r.checkChannel(ctx, p, channelID, ids)
		if isHidden(failure) {
			r.Log.Warn("cannot tell whether waiting messages were edited or deleted: the bot may not read the channel's history", "channel", channelID)
			failure = nil
		}
		deleted, err = append(deleted, gone...), errors.Join(err, failure)
	}
	if err = errors.Join(err, r.cancelDeleted(ctx, deleted)); err == nil {
		r.Unchecked.resume(p.agent, suspensions)
	}
	return err
}

// checkChannel compares messages with their channel's history. It applies the edits, and returns the ids that are gone.
func (r *Receiver) checkChannel(ctx context.Context, p *pass, channelID string, ids []string) (deleted []string, editErr error) {
	slices.SortFunc(ids, client.CompareIDs)
	for len(ids) > 0 {
		page, err := r.Client.MessagesFrom(p.fetching, channelID, ids[0])
		if client.Is(err, discordgo.ErrCodeUnknownMessage, discordgo.ErrCodeUnknownChannel) {
			return append(deleted, ids...), editErr
		} else if err != nil {
			return deleted, errors.Join(editErr, err)
		}
		for ; len(ids) > 0 && client.CompareIDs(ids[0], page[len(page)-1].ID) <= 0; ids = ids[1:] {
			if at := slices.IndexFunc(page, func(m client.Message) bool { return m.ID == ids[0] }); at < 0 {
				deleted = append(deleted, ids[0])
			} else {
				editErr = errors.Join(editErr, r.checkMessage(ctx, p, page[at]))
			}
		}
	}
	return deleted, editErr
}

func (r *Receiver) checkMessage(ctx context.Context, p *pass, m client.Message) (err error) {
	if err = r.followAttachments(ctx, p.agent, m); err != nil || m.Edited.IsZero() {
		return err
	}
	if m.Member, err = r.member(p, m.Author.ID); err != nil {
		return err
	}
	if err := r.applyEdit(ctx, p.agent, m); err != nil || !hasAsideMark(m) {
		return err
	}
	channel, err := r.tryChannel(p.fetching, m.ChannelID)
	if err != nil {
		return err
	}
	return r.takeFormerAside(ctx, p.agent, channel, m)
}
