package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/disclaw/disclaw/internal/diff"
	"github.com/disclaw/disclaw/internal/feature/checkpoint"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var errReviewChanged = apiError(http.StatusConflict, "The changes are no longer those that were listed. Load the review again.")

// A reviewSource is a turn or a task.
type reviewSource struct {
	// head is the review without its files. A task's has no version, which is known only once it is loaded.
	head    api.Review
	agentID int64
	load    func(context.Context) (changes, error)
}

// A messageTurn is a message with its checkpoint.
type messageTurn struct {
	agentMessage
	turn checkpoint.Reviewed
}

func (s *Server) turnInPath(r request) (m messageTurn, err error) {
	if m.agentMessage, err = s.messageInPath(r); err == nil {
		m.turn, err = s.opts.Checkpoint.TurnOf(r.Context(), r.person(), m.agent, m.ID)
	}
	return m, err
}

func (s *Server) turnSource(r request) (source reviewSource, err error) {
	m, err := s.turnInPath(r)
	if err != nil {
		return source, err
	}
	source.agentID, source.head = m.agent.ID, api.Review{
		Agent: m.agent.Name, Conversation: m.Conversation, Version: cmp.Or(m.turn.Version(), "none"), Undone: m.turn.Undone, CanUndo: len(m.turn.Buttons()) > 0,
	}
	source.load = func(ctx context.Context) (loaded changes, err error) {
		loaded.Set, loaded.git, err = s.opts.Checkpoint.Review(ctx, m.turn)
		loaded.Version = source.head.Version
		return loaded, err
	}
	if m.turn.Tree == m.agent.Tree() && m.Tree.IsTask() { // A merge's files are in the agent's own tree, and its task may have ended.
		source.head.Conversation = m.agent.ChannelID
	} else if m.Tree.IsTask() {
		task, err := s.opts.Store.TaskOf(r.Context(), m.Tree)
		if err != nil {
			return source, err
		}
		shown, err := s.showTask(r, agentTask{task, m.agent})
		source.head.Task = &shown
		return source, err
	}
	return source, nil
}

func (s *Server) taskSource(r request) (reviewSource, error) {
	task, err := s.taskInPath(r)
	if err != nil {
		return reviewSource{}, err
	}
	shown, err := s.showTask(r, task)
	return reviewSource{
		head: api.Review{Agent: task.agent.Name, Conversation: shown.Conversation, Task: &shown}, agentID: task.agent.ID,
		load: func(ctx context.Context) (loaded changes, err error) {
			loaded.Set, err = s.opts.Tasks.Review(ctx, task.agent, task.Task)
			return loaded, err
		},
	}, err
}

func (s *Server) showReview(r request, source reviewSource) (api.Review, error) {
	review := source.head
	if review.Version != "" && review.Version == r.URL.Query().Get("known") {
		return review, nil
	}
	loaded, err := s.reviews.get(r.Context(), source, review.Version)
	review.Version, review.Files = loaded.Version, make([]api.ReviewFile, len(loaded.Files))
	for i, file := range loaded.Files {
		review.Files[i] = s.reviewFile(file)
	}
	for _, name := range loaded.git {
		review.Git = append(review.Git, s.core.Secrets().Mask(name))
	}
	return review, err
}

func (s *Server) reviewFile(file diff.File) api.ReviewFile {
	mask, summary := s.core.Secrets().Mask, file.Summary()
	return api.ReviewFile{
		Path: mask(file.Path), OldPath: mask(file.OldPath), Change: file.Change, OldMode: file.OldMode, Mode: file.Mode, Added: file.Added, Removed: file.Removed,
		Rows: summary.Rows, Omitted: file.Omitted, Folded: summary.Folded, MixedEndings: summary.MixedEndings,
	}
}

func (s *Server) undoTurn(r request, m messageTurn) (api.Pressed, error) {
	if m.turn.ID == 0 {
		return api.Pressed{}, apiError(http.StatusConflict, "There is nothing to undo: that turn is not over, changed nothing, or is no longer kept.")
	}
	m.ChannelID = m.turn.ChannelID
	return s.pressLabelled(r, m.agentMessage, m.turn.Buttons(), "Undo")
}

func (s *Server) pressLabelled(r request, message agentMessage, buttons []store.Button, label string) (api.Pressed, error) {
	at := slices.IndexFunc(buttons, func(button store.Button) bool { return button.Label == label })
	if at < 0 {
		return api.Pressed{}, orchestrator.ErrStale
	}
	return s.press(r, message, buttons[at], nil)
}
