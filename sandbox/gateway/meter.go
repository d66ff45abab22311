package gateway

import (
	"bytes"
	"encoding/json"
)

const (
	// bytesPerToken is for estimates, where the service's own count never arrived.
	bytesPerToken = 4
	// maxDocumentBytes bounds one event of a stream, or one whole response that is not streamed.
	maxDocumentBytes = 8 << 20
)

// Usage counts the tokens of one request.
type Usage struct {
	InputTokens      int64 `json:"input_tokens"`
	OutputTokens     int64 `json:"output_tokens"`
	CacheReadTokens  int64 `json:"cache_read_input_tokens"`
	CacheWriteTokens int64 `json:"cache_creation_input_tokens"`
}

// raise keeps the larger of each count, because a stream repeats them as running totals.
func (u *Usage) raise(to Usage) {
	u.InputTokens = max(u.InputTokens, to.InputTokens)
	u.OutputTokens = max(u.OutputTokens, to.OutputTokens)
	u.CacheReadTokens = max(u.CacheReadTokens, to.CacheReadTokens)
	u.CacheWriteTokens = max(u.CacheWriteTokens, to.CacheWriteTokens)
}

// A meter finds the usage in a response as its bytes pass.
type meter struct {
	streamed bool

	pending     []byte
	usage       Usage
	final       bool
	outputBytes int
}

func (m *meter) feed(data []byte) {
	for line := range bytes.Lines(data) {
		m.pending = append(m.pending, line[:min(len(line), maxDocumentBytes-len(m.pending))]...)
		if m.streamed && bytes.HasSuffix(line, []byte("\n")) {
			m.readPending()
		}
	}
}

func (m *meter) readPending() {
	document, isData := bytes.CutPrefix(m.pending, []byte("data:"))
	m.pending = m.pending[:0]
	var event struct {
		Usage   *Usage `json:"usage"`
		Message struct {
			Usage Usage `json:"usage"`
		} `json:"message"`
		Delta struct {
			Text        string `json:"text"`
			Thinking    string `json:"thinking"`
			PartialJSON string `json:"partial_json"`
		} `json:"delta"`
	}
	if m.streamed && !isData {
		return
	}
	if json.Unmarshal(document, &event) != nil {
		m.outputBytes += len(document)
		return
	}
	m.outputBytes += len(event.Delta.Text) + len(event.Delta.Thinking) + len(event.Delta.PartialJSON)
	m.usage.raise(event.Message.Usage)
	if event.Usage != nil {
		m.usage.raise(*event.Usage)
		m.final = true
	}
}

// total estimates whatever the service had not yet counted, so that hanging up saves nothing.
func (m *meter) total(requestBytes int) Usage {
	m.readPending()
	usage := m.usage
	if usage == (Usage{}) {
		usage.InputTokens = estimate(requestBytes)
	}
	if !m.final {
		usage.raise(Usage{OutputTokens: estimate(m.outputBytes)})
	}
	return usage
}

func estimate(size int) int64 { return int64(size+bytesPerToken-1) / bytesPerToken }
