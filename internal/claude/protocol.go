package claude

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/disclaw/disclaw/sandbox/gateway"
)

// maxLineBytes is far above anything the model can write in one turn. Longer lines are echoes
// of files and images, which nothing here needs.
const maxLineBytes = 4 << 20

// maxIDBytes bounds the ids that are kept or sent back.
const maxIDBytes = 256

var errGarbage = errors.New("the CLI wrote a line that breaks its protocol")

// An event is one line from the CLI. Its type says which of the fields are set.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	// Parent is set on the events of a sub-agent.
	Parent string `json:"parent_tool_use_id"`

	RequestID string          `json:"request_id"` // control_request, control_cancel_request
	Request   controlRequest  `json:"request"`    // control_request
	Response  controlResponse `json:"response"`   // control_response
	Stream    streamEvent     `json:"event"`      // stream_event
	Message   struct {
		Model   string        `json:"model"`
		Content []block       `json:"content"`
		Usage   gateway.Usage `json:"usage"`
	} `json:"message"` // assistant, user
	ToolResult json.RawMessage `json:"tool_use_result"` // user
	Compacted  struct {
		Tokens int64 `json:"post_tokens"`
	} `json:"compact_metadata"` // compact_boundary

	UUID string `json:"uuid"`
	// ThinkingDisplay is "updates" if the text of a thinking block is a progress update, and not reasoning.
	ThinkingDisplay string `json:"thinking_display"` // assistant
	// Both name earlier messages that the CLI takes back.
	Supersedes []string `json:"supersedes"`              // assistant
	Retracted  []string `json:"retracted_message_uuids"` // user, model_refusal_fallback

	LineID    string `json:"command_uuid"` // command_lifecycle
	LineState string `json:"state"`        // command_lifecycle

	Tasks []backgroundTask `json:"tasks"` // background_tasks_changed

	Attempt     int `json:"attempt"`      // api_retry
	RetryStatus int `json:"error_status"` // api_retry

	result
}

type result struct {
	Result         string   `json:"result"`
	IsError        bool     `json:"is_error"`
	APIStatus      int      `json:"api_error_status"`
	APIError       string   `json:"api_error"`
	StopReason     string   `json:"stop_reason"`
	ResumeFailed   bool     `json:"resume_failed"`
	StartupFailure string   `json:"startup_failure_reason"`
	Errors         []string `json:"errors"`
	Turns          int      `json:"num_turns"`
	Origin         struct {
		Kind string `json:"kind"`
	} `json:"origin"`
	// Spent has the turn's models. Its costs are left out, being only the container's word.
	Spent map[string]struct {
		ContextSize int64 `json:"contextWindow"`
	} `json:"model_usage_since_last_result"`
}

type streamEvent struct {
	Type  string `json:"type"`
	Delta struct {
		Text string `json:"text"`
	} `json:"delta"`
	Usage gateway.Usage `json:"usage"`
}

type block struct {
	Type      string       `json:"type"`
	Text      string       `json:"text,omitempty"`
	Thinking  string       `json:"thinking,omitempty"`
	ToolUseID string       `json:"tool_use_id,omitempty"`
	Source    *imageSource `json:"source,omitempty"`

	ID      string          `json:"id,omitempty"`       // tool_use
	Name    string          `json:"name,omitempty"`     // tool_use
	Input   json.RawMessage `json:"input,omitempty"`    // tool_use
	Content json.RawMessage `json:"content,omitempty"`  // tool_result
	IsError bool            `json:"is_error,omitempty"` // tool_result
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

type controlRequest struct {
	Subtype    string          `json:"subtype"`
	CallbackID string          `json:"callback_id"`
	ToolUseID  string          `json:"tool_use_id"`
	Input      json.RawMessage `json:"input"`
	MCP        mcpRequest      `json:"message"`
}

type controlResponse struct {
	Subtype   string `json:"subtype"`
	RequestID string `json:"request_id"`
	Error     string `json:"error"`
	Result    struct {
		Errors map[string]string `json:"errors"` // by MCP server
	} `json:"response"`
}

// toolCall is the input of a hook's callback.
type toolCall struct {
	ID     string          `json:"tool_use_id"`
	Name   string          `json:"tool_name"`
	Input  json.RawMessage `json:"tool_input"`
	Dir    string          `json:"cwd"`
	Output json.RawMessage `json:"tool_response"` // PostToolUse

	afterProgram bool // as when the call was judged; see webCalls
}

// readEvents hands each line of r to yield. It returns nil when r ends or yield returns false.
func readEvents(r io.Reader, yield func(event) bool) error {
	lines := bufio.NewReader(r)
	for {
		line, err := readLine(lines)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var e event
		err = json.Unmarshal(line, &e)
		// A field of another type than ours belongs to a kind of event that is not used.
		mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
		readable := err == nil || len(line) == 0 || isMismatch && mismatch.Field != ""
		if !readable || max(len(e.RequestID), len(e.Request.MCP.ID)) > maxIDBytes {
			return fmt.Errorf("%w: %.80q", errGarbage, line)
		}
		if !yield(e) {
			return nil
		}
	}
}

// readLine returns an empty line in place of one that is too long.
func readLine(r *bufio.Reader) ([]byte, error) {
	var line []byte
	for size := 0; ; {
		part, more, err := r.ReadLine()
		if size += len(part); size <= maxLineBytes {
			line = append(line, part...)
		} else {
			line = nil
		}
		if err != nil || !more {
			return line, err
		}
	}
}

// A command is one line to the CLI.
type command struct {
	Type      string       `json:"type"`
	RequestID string       `json:"request_id,omitempty"`
	Request   *hostRequest `json:"request,omitempty"`
	Response  *hostReply   `json:"response,omitempty"`
	Message   *userMessage `json:"message,omitempty"`
	// UUID makes the CLI report what becomes of a user line, in command_lifecycle events.
	UUID string `json:"uuid,omitempty"`
	// Verbatim keeps the CLI from running a slash command or expanding @path in the message.
	Verbatim bool `json:"client_composed,omitempty"`
}

type userMessage struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type hostRequest struct {
	Subtype     string                 `json:"subtype"`
	Hooks       json.RawMessage        `json:"hooks,omitempty"`
	HostServers []string               `json:"sdkMcpServers,omitempty"`
	Manifests   map[string]mcpManifest `json:"sdkMcpServerManifests,omitempty"`
	Servers     map[string]mcpServer   `json:"servers,omitempty"`
	Detail      string                 `json:"detail,omitempty"`
	Settings    any                    `json:"settings,omitempty"`
	Source      string                 `json:"source,omitempty"`
	Trust       *folderTrust           `json:"workspaceTrust,omitempty"`
}

type hostReply struct {
	Subtype   string `json:"subtype"`
	RequestID string `json:"request_id"`
	Response  any    `json:"response,omitempty"`
	Error     string `json:"error,omitempty"`
}

type hookAnswer struct {
	Output hookOutput `json:"hookSpecificOutput"`
}

type hookOutput struct {
	Event    string          `json:"hookEventName"`
	Decision string          `json:"permissionDecision"`
	Reason   string          `json:"permissionDecisionReason,omitempty"`
	Input    json.RawMessage `json:"updatedInput,omitempty"`
	Context  string          `json:"additionalContext,omitempty"`
}

type permissionAnswer struct {
	Behavior string          `json:"behavior"`
	Message  string          `json:"message,omitempty"`
	Input    json.RawMessage `json:"updatedInput,omitempty"`
}

// guardHook sends every tool call here first. The CLI waits a week for the answer, and then refuses.
const guardHook = `{"PreToolUse":[{"matcher":null,"hookCallbackIds":["guard"],"timeout":604800}],` +
	`"PostToolUse":[{"matcher":"WebFetch|WebSearch","hookCallbackIds":["` + afterWebTool + `"]}]}`

// encode is for values that JSON can always hold.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// request uses the subtype as the id, since each is sent once.
func request(r hostRequest) command {
	return command{Type: "control_request", RequestID: r.Subtype, Request: &r}
}

func reply(requestID string, answer any) command {
	return command{Type: "control_response", Response: &hostReply{Subtype: "success", RequestID: requestID, Response: answer}}
}

func unsupported(requestID string) command {
	return command{Type: "control_response", Response: &hostReply{Subtype: "error", RequestID: requestID, Error: "DisClaw does not support this request."}}
}

var aboutMessages = regexp.MustCompile(`^API Error: 400 messages[.:]`)

// refusesSession reports whether the service refused the conversation itself. The CLI gives such a
// result only once compacting, and leaving out what it can, have not helped.
func (r result) refusesSession() bool {
	return slices.Contains([]string{"prompt_too_long", "request_too_large", "media_removed", "tool_history_mismatch"}, r.APIError) ||
		aboutMessages.MatchString(r.Result)
}

// needsCredits reports whether the service's 429 is one that only a payment lifts.
func (r result) needsCredits() bool {
	return r.APIError == "model_requires_usage_credits" || r.APIError == "long_context_credits_required"
}
