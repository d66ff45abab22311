package simmodel

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// A Reply is one turn of the model. Make it with the functions of this package.
type Reply struct {
	Blocks  []Block  `json:"blocks,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
	// Usage defaults to DefaultUsage.
	Usage *Usage `json:"usage,omitempty"`
	// ChunkRunes is how much of a block one piece of the stream holds. The default is 64.
	ChunkRunes int `json:"chunk_runes,omitempty"`
	// Broken drops the connection after the blocks, before the message is complete.
	Broken bool `json:"broken,omitempty"`
	// Hung keeps the connection open and silent after the blocks, until the client gives up.
	Hung bool `json:"hung,omitempty"`
	// Refused ends the message with the stop reason "refusal".
	Refused bool `json:"refused,omitempty"`
	// BadCall ends the message as if it called a tool, though it holds no call.
	BadCall bool `json:"bad_call,omitempty"`
	// Echo answers with the request's Results.
	Echo bool `json:"echo,omitempty"`
	// Gate is called before each piece is streamed, counting from 0, and may block.
	// It does not travel in Steps.
	Gate func(ctx context.Context, piece int) `json:"-"`
}

// A Failure is an error response.
type Failure struct {
	Status  int    `json:"status"`
	Type    string `json:"type"`
	Message string `json:"message"`
	// Code is the error_code in the error's details.
	Code   string      `json:"code,omitempty"`
	Header http.Header `json:"header,omitempty"`
	// InStream sends it to a request for a stream as the only event, after the status 200.
	InStream bool `json:"in_stream,omitempty"`
}

// Usage counts the tokens of one request.
type Usage struct {
	InputTokens      int64 `json:"input_tokens,omitempty"`
	OutputTokens     int64 `json:"output_tokens,omitempty"`
	CacheReadTokens  int64 `json:"cache_read_input_tokens,omitempty"`
	CacheWriteTokens int64 `json:"cache_creation_input_tokens,omitempty"`
	// CacheWrites divides CacheWriteTokens by how long the entry lasts.
	CacheWrites CacheWrites `json:"cache_creation,omitzero"`
	ServerTools ServerTools `json:"server_tool_use,omitzero"`
	Speed       string      `json:"speed,omitempty"`
	Region      string      `json:"inference_geo,omitempty"`
	// Iterations are the service's own steps, each perhaps with its own Model. The totals leave some out.
	Iterations []Usage `json:"iterations,omitempty"`
	Model      string  `json:"model,omitempty"`
}

// CacheWrites is a part of Usage.
type CacheWrites struct {
	FiveMinutes int64 `json:"ephemeral_5m_input_tokens"`
	OneHour     int64 `json:"ephemeral_1h_input_tokens"`
}

// ServerTools is a part of Usage.
type ServerTools struct {
	WebSearches int64 `json:"web_search_requests"`
}

// DefaultUsage is what a Reply costs unless it says otherwise.
var DefaultUsage = Usage{InputTokens: 100, OutputTokens: 20}

// Say answers with text; with an empty text, it answers with nothing.
func Say(text string) Reply {
	if text == "" {
		return Reply{}
	}
	return Reply{Blocks: []Block{{Type: typeText, Text: text}}}
}

// Think answers with a thinking block. Whether that is reasoning or a progress update depends on what the request asked for.
func Think(text string) Reply {
	return Reply{Blocks: []Block{{Type: typeThinking, Thinking: text, Signature: "c2lnbmVk"}}}
}

// Call uses a tool. It panics if input cannot be encoded as JSON.
func Call(tool string, input any) Reply {
	return Reply{Blocks: []Block{{Type: typeToolUse, Name: tool, Input: mustJSON(input)}}}
}

// Together puts the blocks of several replies into one turn.
func Together(replies ...Reply) Reply {
	var turn Reply
	for _, reply := range replies {
		turn.Blocks = append(turn.Blocks, reply.Blocks...)
	}
	return turn
}

// EchoResults answers with the tools' results since the prompt, each starting a new line.
func EchoResults() Reply { return Reply{Echo: true} }

// Fail answers with an error. header may be nil.
func Fail(status int, errorType, message string, header http.Header) Reply {
	return Reply{Failure: &Failure{Status: status, Type: errorType, Message: message, Header: header}}
}

// FailInStream answers as an overloaded service may: with the status 200, and then an error.
func FailInStream() Reply {
	return Reply{Failure: &Failure{Status: 529, Type: "overloaded_error", Message: "Overloaded", InStream: true}}
}

// Refusal answers as the model does when its safeguards stop it: with no content, and the stop reason "refusal".
func Refusal() Reply { return Reply{Refused: true} }

// UsageLimit answers as a subscription's limit does. claim names the limit, such as "five_hour" or "seven_day_opus".
func UsageLimit(claim string, lifts time.Time) Reply {
	const unified = "Anthropic-Ratelimit-Unified-"
	return Fail(http.StatusTooManyRequests, "rate_limit_error", "This request would exceed your account's rate limit. Please try again later.", http.Header{
		unified + "Status": {"rejected"}, unified + "Reset": {fmt.Sprint(lifts.Unix())}, unified + "Representative-Claim": {claim},
	})
}

// CreditsRequired answers as a subscription does for a model that it does not include.
func CreditsRequired() Reply {
	return Reply{Failure: &Failure{Status: http.StatusTooManyRequests, Type: "rate_limit_error", Message: "This model needs credits.", Code: "credits_required"}}
}

// Hang starts a message and never goes on.
func Hang() Reply { return Reply{}.ThenHang() }

// ThenHang streams the reply's blocks and never ends the message.
func (r Reply) ThenHang() Reply {
	r.Hung = true
	return r
}

// Cut drops the connection after the reply's blocks.
func (r Reply) Cut() Reply {
	r.Broken = true
	return r
}

// Using sets the tokens that the reply reports.
func (r Reply) Using(usage Usage) Reply {
	r.Usage = &usage
	return r
}

// InChunks streams the reply in pieces of so many runes. gate may be nil.
func (r Reply) InChunks(runes int, gate func(ctx context.Context, piece int)) Reply {
	r.ChunkRunes, r.Gate = runes, gate
	return r
}

func mustJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic("simmodel: " + err.Error())
	}
	return data
}
