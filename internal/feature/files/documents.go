package files

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/feature/files/document"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// readBytes is about as much dense text as the agent can read in one go.
const readBytes = 30_000

// needsReadable reports whether an agent has no shell to open files with.
func (s *Service) needsReadable(agent store.Agent) bool {
	return slices.ContainsFunc(s.orch.Profiles(), func(p *profiles.Profile) bool { return p.Name == agent.Profile && !slices.Contains(p.Tools, "Bash") })
}

// makeReadable saves what can be read of an attachment beside it, and names the rest with what to send instead.
// All of it gets names as attachments do, in the one folder, so none becomes an instruction or a setting.
func (s *Service) makeReadable(ctx context.Context, agent store.Agent, message orchestrator.Message, name string, data []byte, attached *store.Part) []store.Part {
	s.converting.Lock()
	defer s.converting.Unlock()
	files := document.Read(name, data)
	if own := files[0]; own.Name == "" && own.Err == nil && !own.Converted {
		attached.Text = strings.TrimSpace(attached.Text + "\n" + howToRead(own))
		return nil
	}
	parts, err := s.saveReadable(ctx, agent, message, name, files)
	if err != nil {
		s.opts.Log.Warn("cannot save the content of an attachment", "agent", agent.Name, "error", err)
		s.Withdraw(ctx, agent, parts)
		if !orchestrator.IsProblem(err) {
			err = errNotSaved
		}
		parts = []store.Part{{Kind: store.LeftOut, Text: "the content of " + quoteName(name) + ", because " + orchestrator.Explain(err).Error()}}
	} else if why := unreadable(name, files); why != "" {
		parts = append(parts, store.Part{Kind: store.LeftOut, Text: why})
	}
	for i := range parts {
		parts[i].Of, parts[i].FileID = attached.Of, attached.FileID
	}
	return parts
}

// saveReadable asks for room once, for all the files.
func (s *Service) saveReadable(ctx context.Context, agent store.Agent, message orchestrator.Message, name string, files []document.File) (parts []store.Part, err error) {
	var size int64
	for _, file := range files {
		size += int64(len(file.Data))
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.checkRoom(ctx, agent, size); err != nil {
		return nil, err
	}
	for _, file := range files {
		saveAs, what := name, fmt.Sprintf("%q", notice.Shorten(name, 200))
		if file.Name != "" {
			saveAs, what = file.Name, fmt.Sprintf("%q in %s", notice.Shorten(file.Name, 200), what)
		}
		if file.Err != nil {
			if file.Name != "" {
				parts = append(parts, store.Part{Kind: store.Unpacked, Text: what + " is not saved, because " + file.Err.Error()})
			}
			continue
		}
		if file.Converted {
			saveAs, what = saveAs+".txt", "The text of "+what+". Read this in its place"
		}
		saved, err := s.write(ctx, agent, message, saveAs, file.Data)
		if err != nil {
			return parts, err
		}
		parts = append(parts, store.Part{Kind: store.Unpacked, Path: saved, Text: strings.TrimSpace(what + ". " + howToRead(file))})
	}
	return parts, nil
}

// howToRead is empty for a file that can be read in one go.
func howToRead(file document.File) (advice string) {
	if !file.IsText {
		return ""
	}
	if file.Converted && bytes.Contains(file.Data, []byte(document.Continued+"\n")) {
		advice = "A line that ends with " + document.Continued + " goes on in the next. "
	}
	if len(file.Data) > readBytes {
		lines := bytes.Count(bytes.TrimSuffix(file.Data, []byte("\n")), []byte("\n")) + 1
		advice += fmt.Sprintf("It has %d lines. Search it with Grep, or Read it with offset and limit, about %d lines at a time. "+
			"If you answer from a part of it, say so.", lines, max(1, int64(lines)*readBytes/int64(len(file.Data))))
	}
	return advice
}

// unreadable tells the person of the first file that cannot be read, and counts the others. The agent has them all.
func unreadable(name string, files []document.File) string {
	failed := slices.DeleteFunc(slices.Clone(files), func(file document.File) bool { return file.Err == nil })
	switch {
	case len(failed) == 0:
		return ""
	case failed[0].Name == "":
		return "the content of " + quoteName(name) + ", because " + failed[0].Err.Error()
	}
	why := quoteName(failed[0].Name) + " in " + quoteName(name) + ", because " + failed[0].Err.Error()
	if len(failed) > 1 {
		why += fmt.Sprintf(" In all, %d of its files cannot be read. The agent can name them.", len(failed))
	}
	return why
}
