package simmodel

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type wireMessage struct {
	ID         string  `json:"id"`
	Type       string  `json:"type"`
	Role       string  `json:"role"`
	Model      string  `json:"model"`
	Content    []Block `json:"content"`
	StopReason *string `json:"stop_reason"`
	Usage      Usage   `json:"usage"`
}

type wireEvent struct {
	Type         string          `json:"type"`
	Message      *wireMessage    `json:"message,omitempty"`
	Index        *int            `json:"index,omitempty"`
	ContentBlock json.RawMessage `json:"content_block,omitempty"`
	Delta        wireDelta       `json:"delta,omitzero"`
	Usage        *Usage          `json:"usage,omitempty"`
	Error        wireError       `json:"error,omitzero"`
}

type wireDelta struct {
	Type        string `json:"type,omitempty"`
	Text        string `json:"text,omitempty"`
	Thinking    string `json:"thinking,omitempty"`
	Signature   string `json:"signature,omitempty"`
	PartialJSON string `json:"partial_json,omitempty"`
	StopReason  string `json:"stop_reason,omitempty"`
}

type wireError struct {
	Type    string      `json:"type"`
	Message string      `json:"message"`
	Details wireDetails `json:"details,omitzero"`
}

type wireDetails struct {
	Code string `json:"error_code"`
}

func (f *Failure) write(w http.ResponseWriter) {
	for name, values := range f.Header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	writeJSON(w, f.Status, f.event())
}

func (f *Failure) event() wireEvent {
	return wireEvent{Type: "error", Error: wireError{Type: f.Type, Message: f.Message, Details: wireDetails{f.Code}}}
}

func sendEvent(w http.ResponseWriter, event wireEvent) {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	// A client that has hung up is no fault of the script.
	_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event.Type, mustJSON(event))
	_ = http.NewResponseController(w).Flush()
}

func (r Reply) write(ctx context.Context, w http.ResponseWriter, request Request) {
	switch {
	case r.Failure != nil && r.Failure.InStream && request.Stream:
		sendEvent(w, r.Failure.event())
	case r.Failure != nil:
		r.Failure.write(w)
	case request.Stream:
		r.stream(ctx, w, r.message(request))
	default:
		r.breakOff(ctx)
		writeJSON(w, http.StatusOK, r.message(request))
	}
}

func (r Reply) message(request Request) wireMessage {
	message := wireMessage{
		ID: "msg_" + rand.Text(), Type: "message", Role: roleAssistant, Model: request.Model,
		Content: append([]Block{}, r.Blocks...), StopReason: new("end_turn"), Usage: *cmp.Or(r.Usage, &DefaultUsage),
	}
	if r.Echo {
		var lines []string
		for _, result := range request.Results() {
			lines = append(lines, result.Text)
		}
		message.Content = append(message.Content, Say(strings.Join(lines, "\n")).Blocks...)
	}
	for i, block := range message.Content {
		if block.Type == typeToolUse {
			message.Content[i].ID = "toolu_" + rand.Text()
			message.StopReason = new("tool_use")
		}
	}
	if r.BadCall {
		message.StopReason = new("tool_use")
	}
	if r.Refused {
		message.StopReason = new("refusal")
	}
	return message
}

func (r Reply) stream(ctx context.Context, w http.ResponseWriter, message wireMessage) {
	start := message
	start.Content, start.StopReason, start.Usage.OutputTokens = []Block{}, nil, min(1, message.Usage.OutputTokens)
	start.Usage.ServerTools, start.Usage.Iterations = ServerTools{}, nil
	sendEvent(w, wireEvent{Type: "message_start", Message: &start})
	sendEvent(w, wireEvent{Type: "ping"})
	piece := 0
	for i, block := range message.Content {
		opening, deltas := block.pieces(cmp.Or(r.ChunkRunes, 64))
		sendEvent(w, wireEvent{Type: "content_block_start", Index: &i, ContentBlock: opening})
		for _, delta := range deltas {
			if r.Gate != nil {
				r.Gate(ctx, piece)
			}
			piece++
			sendEvent(w, wireEvent{Type: "content_block_delta", Index: &i, Delta: delta})
		}
		if i == len(message.Content)-1 {
			r.breakOff(ctx)
		}
		sendEvent(w, wireEvent{Type: "content_block_stop", Index: &i})
	}
	r.breakOff(ctx)
	sendEvent(w, wireEvent{
		Type: "message_delta", Delta: wireDelta{StopReason: *message.StopReason},
		Usage: &Usage{OutputTokens: message.Usage.OutputTokens, ServerTools: message.Usage.ServerTools, Iterations: message.Usage.Iterations},
	})
	sendEvent(w, wireEvent{Type: "message_stop"})
}

// breakOff returns only if the reply is one that ends properly.
func (r Reply) breakOff(ctx context.Context) {
	if r.Hung {
		<-ctx.Done()
	}
	if r.Hung || r.Broken {
		panic(http.ErrAbortHandler)
	}
}

// pieces splits a block into its empty opening and the deltas that fill it.
func (b Block) pieces(runes int) (opening json.RawMessage, deltas []wireDelta) {
	if b.Type == typeSearchResults {
		return mustJSON(b), nil
	}
	if b.Type == typeToolUse || b.Type == typeServerToolUse {
		for chunk := range slices.Chunk([]rune(string(b.Input)), runes) {
			deltas = append(deltas, wireDelta{Type: "input_json_delta", PartialJSON: string(chunk)})
		}
		b.Input = json.RawMessage(`{}`)
		return mustJSON(b), deltas
	}
	if b.Type == typeThinking {
		for chunk := range slices.Chunk([]rune(b.Thinking), runes) {
			deltas = append(deltas, wireDelta{Type: "thinking_delta", Thinking: string(chunk)})
		}
		return json.RawMessage(`{"type":"thinking","thinking":"","signature":""}`), append(deltas, wireDelta{Type: "signature_delta", Signature: b.Signature})
	}
	for chunk := range slices.Chunk([]rune(b.Text), runes) {
		deltas = append(deltas, wireDelta{Type: "text_delta", Text: string(chunk)})
	}
	return json.RawMessage(`{"type":"text","text":""}`), deltas
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(mustJSON(value))
}
