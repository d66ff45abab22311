package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

func (s *Server) showRecord(r request, message agentMessage) (api.Record, error) {
	ctx := r.Context()
	turn, err := s.opts.Store.TurnOf(ctx, message.ID)
	if err != nil {
		return api.Record{}, err
	}
	turn.Said = cmp.Or(turn.Said, message.Answer) // which is all that earlier versions kept
	pages := pagesOf(turn)
	page, err := numberInQuery(r, "page", int64(len(pages)), int64(len(pages)))
	if err != nil {
		return api.Record{}, err
	}
	items, err := s.itemsOf(ctx, message.Message, turn, pages[page-1])
	return api.Record{Parts: partsOf(message.Message, turn), Items: items, Page: int(page), Pages: len(pages)}, err
}

// partsOf leaves out the additions that are steps of the turn.
func partsOf(message store.Message, turn store.Turn) []api.RecordPart {
	parts, steered := []api.RecordPart{}, turn.Summaries(store.Steered)
	for _, part := range message.Parts {
		if at := slices.Index(steered, store.SummaryOf(part.Text)); part.Kind == store.Addition && at >= 0 {
			steered = slices.Delete(steered, at, at+1)
			continue
		}
		text := firstCharacters(part.Text, store.ExcerptLength)
		parts = append(parts, api.RecordPart{Kind: part.Kind, From: part.From, Text: text, Cut: len(text) < len(part.Text), Path: part.Path})
	}
	return parts
}

func (s *Server) itemsOf(ctx context.Context, message store.Message, turn store.Turn, pieces []piece) ([]api.RecordItem, error) {
	first, last := len(turn.Steps), 0
	for _, p := range pieces {
		if p.words == "" {
			first, last = min(first, p.position), p.position
		}
	}
	outlines, err := s.opts.Store.StepOutlines(ctx, message.ID, first, last)
	details := map[int]store.StepDetail{}
	for _, detail := range outlines {
		if detail.Status == store.StepRunning && message.State != store.Running { // as after a restore
			detail.Status = store.StepUnfinished
		}
		details[detail.Position] = detail
	}
	items := make([]api.RecordItem, len(pieces))
	for i, p := range pieces {
		item := api.RecordItem{Kind: "words", Text: p.words}
		if p.words == "" {
			item = stepItem(p.position, turn.Steps[p.position], details[p.position])
		}
		if item.Kind == string(store.Steered) {
			item.Tokens = s.textTokens(ctx, item.Text)
		} else if item.Text != "" {
			item.Tokens = s.markdownTokens(ctx, item.Text)
		}
		items[i] = item
	}
	return items, err
}

func stepItem(position int, step store.Step, detail store.StepDetail) api.RecordItem {
	if step.Kind == store.MisusedTool {
		step.Kind = store.UsedTool
	}
	item := api.RecordItem{
		Kind: string(step.Kind), Step: position + 1, Parent: detail.Parent, Summary: step.Summary, Status: detail.Status,
		At: detail.StartedAt, DurationMS: detail.DurationMS, Result: detail.Result, By: detail.Person, Cut: detail.InputCut || detail.ResultCut,
	}
	for i, field := range detail.Input {
		if i == 0 {
			item.Text = field.Text
		} else {
			item.Options = append(item.Options, field.Text)
		}
	}
	for _, file := range detail.Files {
		item.Files = append(item.Files, api.RecordFile{Name: file.Name, Path: file.Text})
	}
	return item
}

func (s *Server) showCall(r request, message agentMessage) (api.Call, error) {
	step, err := wholeNumber("The step", r.PathValue("step"), store.MaxSteps)
	if err != nil {
		return api.Call{}, err
	}
	detail, err := s.opts.Store.StepDetail(r.Context(), message.ID, int(step)-1)
	if errors.Is(err, store.ErrNotFound) {
		err = apiError(http.StatusNotFound, "The turn has no such step, or it is from before DisClaw kept inputs and results.")
	}
	return api.Call{
		Input: append(store.Fields{}, detail.Input...), Result: detail.Result,
		InputCut: detail.InputCut, ResultCut: detail.ResultCut, Withheld: detail.Withheld,
	}, err
}
