package web

import (
	"math"

	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

const (
	maxRuns         = 20
	actionsPerPage  = 500
	maxChangedFiles = 500
)

func (s *Server) listRuns(r request, message agentMessage) (api.Runs, error) {
	runs, err := s.opts.Store.Runs(r.Context(), message.ID)
	if err != nil {
		return api.Runs{}, err
	}
	said, err := s.said(r.Context(), message.Message, store.MaxSaid)
	if err != nil {
		return api.Runs{}, err
	}
	entry, err := s.entryOf(r.Context(), message.Message, message.agent.Name, runs, said)
	if err != nil {
		return api.Runs{}, err
	}
	list := api.Runs{Message: entry, Runs: []api.Run{}}
	for _, run := range runs[max(0, len(runs)-maxRuns):] {
		list.Runs = append(list.Runs, api.Run{
			ID: run.ID, StartedAt: run.StartedAt, Outcome: run.Outcome, DurationMS: run.DurationMS, USD: run.CostUSD,
			InputTokens: run.InputTokens, OutputTokens: run.OutputTokens, CacheReadTokens: run.CacheReadTokens, CacheWriteTokens: run.CacheWriteTokens,
		})
	}
	return list, nil
}

func (s *Server) listActions(r request, id int64) (page api.Page[api.Action], err error) {
	after, err := numberInQuery(r, "after", 0, math.MaxInt64)
	if err != nil {
		return page, err
	}
	entries, err := s.opts.Store.AuditOfRun(r.Context(), id, after, actionsPerPage+1)
	page = api.Page[api.Action]{Items: []api.Action{}, More: len(entries) > actionsPerPage}
	for _, e := range entries[:min(len(entries), actionsPerPage)] {
		page.Items = append(page.Items, api.Action{ID: e.ID, At: e.At, Kind: e.Kind, Summary: e.Summary, Refused: e.Refused, Reason: e.Reason, AskedBy: askedBy(e.Requester)})
	}
	return page, err
}

func (s *Server) showDiff(r request, message agentMessage) (api.Diff, error) {
	changes, err := s.opts.Checkpoint.ChangesOf(r.Context(), r.person(), message.agent, message.ID)
	diff := api.Diff{Files: []api.ChangedFile{}, Patch: changes.Patch, Cut: changes.Cut, Undone: changes.Checkpoint.Undone}
	for _, change := range changes.Paths {
		if change.IsFolder {
			continue
		}
		if diff.FileCount++; diff.FileCount <= maxChangedFiles {
			diff.Files = append(diff.Files, api.ChangedFile{Path: change.Path, Change: string(change.Kind)})
		}
	}
	return diff, err
}
