package orchestrator

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/store"
)

// These bound a step's details, in bytes. Once a run has kept maxDetails, each further text gets minDetail.
// They thus also bound the memory of a run whose store is failing.
const (
	maxStepInput, maxStepResult = 64 << 10, 32 << 10
	maxDetails, minDetail       = 16 << 20, 256
	maxFields, maxFieldName     = 30, 60
)

// An openCall is a tool call that has not ended.
type openCall struct {
	store.StepDetail
	// readsSecrets is set if its result may be what a file of secrets holds.
	readsSecrets bool
}

// startCall is called with mu held, as are all methods here that do not take it.
func (r *record) startCall(kind store.StepKind, event Event) {
	if !r.appendStep(store.Step{Kind: kind, Summary: r.secrets.MaskClipped(event.Text)}) {
		return
	}
	call := r.describeCall(event.Input)
	call.Status, call.Parent = store.StepRunning, r.calls[event.Parent]
	r.open[event.ID], r.calls[event.ID] = call, call.Position+1
	r.keep(call.StepDetail)
}

func (r *record) endCall(event Event) {
	call, isOpen := r.open[event.ID]
	if !isOpen {
		return
	}
	delete(r.open, event.ID)
	call.Status, call.DurationMS = store.StepDone, time.Since(call.StartedAt).Milliseconds()
	if event.Failed {
		call.Status = store.StepFailed
	}
	if parent := r.calls[event.Parent]; parent > 0 && parent <= call.Position {
		call.Parent = parent
	}
	if call.readsSecrets {
		call.Withheld = true
	} else {
		result, withheld := secret.WithoutFileLines(event.Result)
		call.Result, call.ResultCut = r.fit(result, maxStepResult)
		call.Withheld, call.ResultCut = call.Withheld || withheld, call.ResultCut || event.ResultLost
	}
	r.keep(call.StepDetail)
}

// abandonCalls ends the calls of a box that is gone.
func (r *record) abandonCalls() {
	for _, call := range r.open {
		call.Status = store.StepUnfinished
		r.keep(call.StepDetail)
	}
	clear(r.open)
}

// describeCall begins the details of the latest step with a tool's input.
func (r *record) describeCall(input json.RawMessage) (call openCall) {
	fields := fieldsOf(input)
	isPath := func(field store.Field) bool { return strings.HasSuffix(field.Name, "path") || field.Name == "glob" }
	call.readsSecrets = slices.ContainsFunc(fields, func(field store.Field) bool {
		return (isPath(field) || field.Name == "command") && secret.NamesFile(field.Text)
	})
	count := len(fields)
	fields = slices.DeleteFunc(fields, func(field store.Field) bool {
		if field.Name == "command" {
			return secret.MayWriteFile(field.Text)
		}
		return call.readsSecrets && !isPath(field) && field.Name != "description"
	})
	call.StepDetail = r.describe(fields)
	call.Withheld = len(fields) < count
	return call
}

// fieldsOf lists an object's members in the order written. A value that is no string stays JSON.
func fieldsOf(input json.RawMessage) (fields store.Fields) {
	decoder := json.NewDecoder(bytes.NewReader(input))
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return nil
	}
	for decoder.More() && len(fields) <= maxFields {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		field := store.Field{Name: fmt.Sprint(name)}
		if json.Unmarshal(value, &field.Text) != nil {
			field.Text = string(value)
		}
		fields = append(fields, field)
	}
	return fields
}

// describe begins the details of the latest step. Short fields get their room first, so that a long text does not displace a path.
func (r *record) describe(input store.Fields) store.StepDetail {
	detail := store.StepDetail{Position: len(r.turn.Steps) - 1, Status: store.StepDone, StartedAt: time.Now()}
	most, room := maxFields, maxStepInput
	if r.detailBytes >= maxDetails {
		most, room = 2, minDetail
	}
	detail.Input, detail.InputCut = slices.Clone(input[:min(len(input), most)]), len(input) > most
	var bySize []*store.Field
	for i := range detail.Input {
		bySize = append(bySize, &detail.Input[i])
	}
	slices.SortStableFunc(bySize, func(a, b *store.Field) int { return len(a.Text) - len(b.Text) })
	for i, field := range bySize {
		text, cut := r.fit(field.Text, max(room, 0)/(len(bySize)-i))
		field.Name, _ = r.fit(field.Name, maxFieldName)
		field.Text, detail.InputCut, room = text, detail.InputCut || cut, room-len(text)
	}
	return detail
}

// fit masks a text, and reports whether it then had to leave out the middle. The end stays, since errors are there.
func (r *record) fit(text string, limit int) (fitted string, cut bool) {
	if r.detailBytes >= maxDetails {
		limit = min(limit, minDetail)
	}
	text = r.secrets.Mask(text)
	if cut = len(text) > limit; cut {
		text = fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", text[:limit/2], len(text)-limit/2*2, text[len(text)-limit/2:])
	}
	r.detailBytes += len(text)
	return strings.ToValidUTF8(text, ""), cut
}

// keep holds details until they are stored. They replace any earlier ones of their step.
func (r *record) keep(detail store.StepDetail) {
	r.turn.unstored = append(r.turn.unstored, detail)
}

// forgetStored lets go of the details that the store got with a turn.
func (r *record) forgetStored(turn Turn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turn.unstored = slices.Clone(r.turn.unstored[len(turn.unstored):])
}

// refuse adds an action that did not happen.
func (r *record) refuse(summary string, input json.RawMessage, reason string) {
	r.add(store.Step{Kind: store.WasRefused, Summary: summary}, func() store.StepDetail {
		detail := r.describeCall(input).StepDetail
		detail.Result, detail.ResultCut = r.fit(reason, maxStepResult)
		return detail
	})
}

// post adds what the run has put in its channel.
func (r *record) post(content store.Content) {
	r.add(store.Step{Kind: store.Posted}, func() store.StepDetail {
		detail := r.describe(store.Fields{{Name: "text", Text: strings.TrimSpace(content.Notice.MapText(r.secrets.Mask).Formatted(time.UTC) + "\n" + content.Text)}})
		for _, file := range content.Files {
			detail.Files = append(detail.Files, store.Field{Name: file.Name, Text: file.Path})
		}
		return detail
	})
}

// steer adds a message that a person gave the agent at work.
func (r *record) steer(addition Message) {
	r.add(store.Step{Kind: store.Steered, Summary: store.SummaryOf(r.secrets.Mask(addition.Text))}, func() store.StepDetail {
		detail := r.describe(store.Fields{{Name: "text", Text: addition.Text}})
		detail.Person = addition.From.Name
		for _, part := range addition.Parts {
			if part.Kind == store.Attached {
				detail.Files = append(detail.Files, store.Field{Name: path.Base(part.Path), Text: part.Path})
			}
		}
		return detail
	})
}

// ask adds a question. It returns what to call with the name of who answered, or "", and the words for its end.
func (r *record) ask(question Question) (end func(person, ending string)) {
	var detail store.StepDetail
	r.add(store.Step{Kind: store.Asked}, func() store.StepDetail {
		fields := store.Fields{{Name: "text", Text: question.Text.MapText(r.secrets.Mask).Formatted(time.UTC)}}
		for _, option := range question.Options {
			fields = append(fields, store.Field{Name: "option", Text: option.Label})
		}
		detail = r.describe(fields)
		detail.Status = store.StepRunning
		return detail
	})
	return func(person, ending string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if detail.Status == "" { // The turn had no room for it.
			return
		}
		detail.Status, detail.Person, detail.DurationMS = store.StepUnfinished, person, time.Since(detail.StartedAt).Milliseconds()
		if person != "" {
			detail.Status, ending = store.StepDone, strings.TrimSuffix(strings.TrimPrefix(ending, person+": "), " by "+person)
		}
		detail.Result, detail.ResultCut = r.fit(ending, maxStepResult)
		r.keep(detail)
		r.changed.Send()
	}
}
