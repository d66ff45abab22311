package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
)

// maxOutgoingLength is what a person can type in the chat, where all of the text is quoted.
const maxOutgoingLength = 4000

// An outgoing is a person's message with its files.
type outgoing struct {
	api.Outgoing
	files []orchestrator.Attachment
}

// readOutgoing reads a JSON body, or a form of that JSON and files.
func readOutgoing(r request) (out outgoing, err error) {
	if kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		body := http.MaxBytesReader(r.writer, r.Body, (files.MaxAttachments+1)*files.MaxFileBytes)
		out, err = readOutgoingForm(multipart.NewReader(idleTimeoutReader{body, http.NewResponseController(r.writer)}, parameters["boundary"]))
	} else {
		out.Outgoing, err = readJSON[api.Outgoing](r)
	}
	return out, cmp.Or(err, out.check())
}

func (out outgoing) check() error {
	text := strings.TrimSpace(out.Text)
	switch length := utf8.RuneCountInString(text); {
	case length > maxOutgoingLength:
		return apiError(http.StatusRequestEntityTooLarge,
			"The message has %d characters, and the most is %d. Attach the text as message.txt, which the agent reads whole.", length, maxOutgoingLength)
	case !slices.Contains([]api.SendAs{"", api.AsSteer, api.AsPlan, api.AsTask}, out.As):
		return orchestrator.Problem("`as` must be `steer`, `plan` or `task`, or be left out.")
	case out.As == api.AsSteer && len(out.files) > 0:
		return orchestrator.Problem("A running turn takes only text. Send the files as a message of their own.")
	case out.As == "" && len(out.files) > 0 && text == "":
		text = out.files[0].Name // Files need no words.
	}
	return checkMessage(api.NewMessage{Text: text, Key: out.Key})
}

func readOutgoingForm(form *multipart.Reader) (out outgoing, err error) {
	part, err := form.NextRawPart()
	if err != nil || part.FormName() != api.MessagePart {
		return out, badOutgoingForm(errors.New("`message` is not the first part"))
	}
	data, err := io.ReadAll(io.LimitReader(part, maxBodyBytes))
	if err = cmp.Or(err, decodeStrict(data, &out.Outgoing)); err != nil {
		return out, badOutgoingForm(err)
	}
	for {
		switch part, err = form.NextRawPart(); {
		case err == io.EOF: //nolint:errorlint // a form that is cut off wraps it
			return out, nil
		case err != nil:
			return out, badOutgoingForm(err)
		case part.FormName() != api.FilePart || part.FileName() == "":
			return out, badOutgoingForm(errors.New("a later part is no `file` with a name"))
		case len(out.files) == files.MaxAttachments:
			return out, apiError(http.StatusRequestEntityTooLarge,
				"Nothing was sent: a message can bring %d files. Send %.100q in another.", files.MaxAttachments, part.FileName())
		}
		file, err := readAttachment(part)
		if err != nil {
			return out, err
		}
		out.files = append(out.files, file)
	}
}

func readAttachment(part *multipart.Part) (orchestrator.Attachment, error) {
	data, err := io.ReadAll(io.LimitReader(part, files.MaxFileBytes+1))
	if err != nil {
		return orchestrator.Attachment{}, badOutgoingForm(err)
	} else if len(data) > files.MaxFileBytes {
		return orchestrator.Attachment{}, apiError(http.StatusRequestEntityTooLarge,
			"Nothing was sent: %.100q is larger than %d MB. Split or compress it.", part.FileName(), files.MaxFileBytes>>20)
	}
	return orchestrator.Attachment{
		Name: part.FileName(), MediaType: part.Header.Get("Content-Type"), Size: int64(len(data)),
		Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
	}, nil
}

func badOutgoingForm(cause error) error {
	return apiError(http.StatusBadRequest,
		"Files come as multipart/form-data, with the JSON in `message` and then each in a `file`, but %.200s. See docs/api.md.", cause)
}
