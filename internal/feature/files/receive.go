package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	maxAttachments = 4
	fetchTimeout   = 30 * time.Second

	errTooMany  = orchestrator.Problem("a message can bring 4 files. Send this one in another.")
	errStalled  = orchestrator.Problem("its download took more than 30 seconds. Send it again.")
	errNoFetch  = orchestrator.Problem("it could not be downloaded. Send it again.")
	errNotSaved = orchestrator.Problem("it could not be saved. Ask the operator to check the disk's free space and the log.")
)

// A fetched attachment has its data and path, or an error.
type fetched struct {
	orchestrator.Attachment
	data []byte
	path string
	err  error
}

// receive fetches attachments at once, since their links expire while a message waits.
func (s *Service) receive(ctx context.Context, agent store.Agent, message *orchestrator.Message) error {
	if isOfOpening := func(a orchestrator.Attachment) bool { return a.Of == store.Opening }; slices.ContainsFunc(message.Attachments, isOfOpening) {
		// Every message of a thread brings these, and only the first needs them.
		if begun, _ := s.opts.Store.HasBegun(ctx, agent.ID, message.ChannelID); begun {
			message.Attachments = slices.DeleteFunc(message.Attachments, isOfOpening)
		}
	}
	if len(message.Attachments) == 0 {
		return nil
	}
	var parts []store.Part
	pasteBudget := maxPasteBytes
	for _, a := range s.fetchAll(ctx, agent, *message) {
		part := store.Part{Kind: store.Attached, Path: a.path}
		if a.AltText != "" {
			part.Text = "Alt text: " + a.AltText
		}
		if a.err != nil {
			s.opts.Log.Warn("attachment left out", "agent", agent.Name, "message", message.SourceID, "error", a.err)
			part = store.Part{Kind: store.LeftOut, Text: quoteName(a.Name) + ", because " + orchestrator.Explain(a.err).Error()}
		} else if strings.EqualFold(a.Name, pasteName) {
			var err error
			if part.Text, err = readPaste(a.data, pasteBudget); err != nil {
				why := "the text of " + quoteName(a.Name) + ", because it " + err.Error() + ". The agent has the file. To have its text read too, save it as UTF-8 and send it again."
				parts = append(parts, store.Part{Kind: store.LeftOut, Text: why, Of: a.Of, FileID: a.ID})
			}
			pasteBudget = max(0, pasteBudget-len(part.Text))
		}
		if a.err == nil && a.Of == "" && s.opts.Received != nil {
			// Only web addresses are wanted, and a few unreadable characters leave those intact.
			if text, err := textfile.ToUTF8(a.data[:min(len(a.data), maxPasteBytes)]); !errors.Is(err, textfile.ErrNotText) {
				s.opts.Received(ctx, agent, strings.ToValidUTF8(text, "\uFFFD"))
			}
		}
		part.Of, part.FileID = a.Of, a.ID
		var readable []store.Part
		if a.err == nil && !strings.EqualFold(a.Name, pasteName) && s.needsReadable(agent) {
			readable = s.makeReadable(context.WithoutCancel(ctx), agent, *message, a.Name, a.data, &part)
		}
		parts = append(append(parts, part), readable...)
	}
	message.Parts, message.Attachments = slices.Concat(message.Parts, parts), nil
	s.delivered.Store(message.SourceID, delivery{agent, parts})
	s.trimInbox(ctx, agent, attachedPaths(parts)...)
	return nil
}

// A delivery is what one message brought to an agent's inbox.
type delivery struct {
	agent store.Agent
	parts []store.Part
}

// discardWithdrawn removes the attachments of a message that has lost its parts, as one does that is
// deleted while it is queued. After a restart they are left to expire.
func (s *Service) discardWithdrawn(ctx context.Context, message store.Message) {
	kept, _ := s.delivered.LoadAndDelete(message.SourceID)
	if brought, known := kept.(delivery); known && len(message.Parts) == 0 {
		s.Withdraw(ctx, brought.agent, brought.parts)
	}
}

// fetchAll saves attachments to the inbox concurrently, and keeps their order.
func (s *Service) fetchAll(ctx context.Context, agent store.Agent, message orchestrator.Message) []fetched {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	all, taken := make([]fetched, len(message.Attachments)), 0
	var fetches sync.WaitGroup
	for i, attachment := range message.Attachments {
		a := &all[i]
		switch a.Attachment = attachment; {
		case a.Size > maxFileBytes:
			a.err = errTooBig
		case taken == maxAttachments:
			a.err = errTooMany
		default:
			taken++
			fetches.Go(func() { a.err = s.fetchOne(ctx, agent, message, a) })
		}
	}
	fetches.Wait()
	return all
}

func (s *Service) fetchOne(ctx context.Context, agent store.Agent, message orchestrator.Message, a *fetched) (err error) {
	switch a.data, err = download(ctx, a.Attachment); {
	case len(a.data) > maxFileBytes:
		return errTooBig
	case orchestrator.IsProblem(err):
		return err
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return errStalled
	case err != nil:
		return fmt.Errorf("%w: %w", errNoFetch, err)
	}
	if a.path, err = s.Save(context.WithoutCancel(ctx), agent, message, a.Name, a.data); err != nil && !orchestrator.IsProblem(err) {
		return fmt.Errorf("%w: %w", errNotSaved, err)
	}
	return err
}

// download reads one byte more than is allowed, if there is one.
func download(ctx context.Context, attachment orchestrator.Attachment) ([]byte, error) {
	body, err := attachment.Open(ctx)
	if err != nil {
		return nil, err
	}
	closeBody := sync.OnceFunc(func() { _ = body.Close() })
	defer closeBody()
	defer context.AfterFunc(ctx, closeBody)() // not every reader honours ctx
	return io.ReadAll(io.LimitReader(body, maxFileBytes+1))
}

const (
	// pasteName is what Discord calls text that is too long for a message.
	pasteName = "message.txt"
	// maxPasteBytes is for all the pastes of a message. It is about 80,000 tokens.
	maxPasteBytes  = 320 << 10
	pasteTruncated = "\n[The text goes on. Read the rest in the saved file.]"
)

// readPaste returns the first limit bytes of a paste as UTF-8.
func readPaste(data []byte, limit int) (string, error) {
	text, err := textfile.ToUTF8(data)
	switch {
	case err != nil:
		return "", err
	case len(text) > limit:
		return firstBytes(text, limit) + pasteTruncated, nil
	}
	return text, nil
}
