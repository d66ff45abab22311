package files

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	maxSent = 10
	// maxPosts also bounds the notes that stand in for files.
	maxPosts = 2 * maxSent
	// maxCaption leaves room in the post for such a note.
	maxCaption = 1500

	errTooManySent = orchestrator.Problem("one answer can bring 10 files. The rest can follow the next message.")
	errSendInput   = orchestrator.Problem("Give `path`, and `caption` if you like, as strings.")
	errLongCaption = orchestrator.Problem("Nothing was sent, because the caption is over 1,500 characters. Shorten it.")
)

var sendFileSpec = orchestrator.ToolSpec{
	Name: "send_file",
	Description: "Post a file from /workspace or /tmp in the chat, where people can view or download it. They cannot open your workspace, " +
		"so use this to hand over what they asked for. At most 10 MB a file and 10 files an answer.",
	Schema: json.RawMessage(`{"type":"object","required":["path"],"properties":{
		"path":{"type":"string","description":"An ordinary file in /workspace or /tmp"},
		"caption":{"type":"string","maxLength":1500,"description":"Shown above the file"}}}`),
}

func (s *Service) sendFile(ctx context.Context, run *orchestrator.Run, input json.RawMessage) (string, error) {
	var request struct {
		Path    string `json:"path"`
		Caption string `json:"caption"`
	}
	if json.Unmarshal(input, &request) != nil || request.Path == "" {
		return "", errSendInput
	}
	if notice.Length(request.Caption) > maxCaption {
		return "", errLongCaption
	}
	file, refusal := s.readForRun(ctx, run, request.Path)
	// The agent can correct a wrong path by itself. The person is told of a file that cannot be sent at all.
	if refusal != nil && !errors.Is(refusal, errHoldsSecret) && !errors.Is(refusal, workspace.ErrTooLarge) {
		return "", notSent(request.Path, refusal)
	}
	posts := run.Counter("send_file posts").Add(1)
	if posts > maxSent {
		refusal = errTooManySent
	}
	if refusal != nil {
		refusal = notSent(request.Path, refusal)
	}
	switch caption := strings.TrimSpace(request.Caption); {
	case posts > maxPosts:
		return "", refusal
	case refusal != nil:
		note := notice.Join("\n", notice.Markdown(caption), notice.New("⚠️ %s", orchestrator.Explain(refusal)))
		told := notice.New("%s The chat was told so, below your caption.", orchestrator.Explain(refusal))
		return "", cmp.Or[error](run.Post(ctx, store.Content{Notice: note}), told)
	default:
		if err := run.Post(ctx, store.Content{Text: caption, Files: []store.File{file}}); err != nil {
			return "", err
		}
		return "Sent as " + file.Name + ".", nil
	}
}
