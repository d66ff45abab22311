package instructions

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// channelOf is the agent's channel for a message that came from outside the chat.
func channelOf(run *orchestrator.Run) string {
	return cmp.Or(run.Message.ChannelID, run.Agent.ChannelID)
}

func postKey(agent store.Agent, row store.SetAside) string { return agent.Key("set-aside/" + row.Key) }

func (s *Service) setAsideNotice(agent store.Agent, row store.SetAside, found finding) store.Content {
	headline := notice.New("🛡️ A turn changed the instructions of **%s** without consent, so I set that aside.", agent.Name)
	if found.CutOff {
		headline = notice.New("%s DisClaw was stopped during that turn, so this includes any edits by hand since then.", headline)
	}
	if found.Overlapped {
		headline = notice.New("%s Several of its turns were at work, so it may have been one in another thread.", headline)
	}
	if found.InPreview {
		headline = notice.New("🛡️ The instructions of **%s** changed without consent while it had a preview, so I set that aside. "+
			"This includes any edits by hand since the preview started.", agent.Name)
	}
	content := s.describe(headline, found)
	if len(found.Changes) > 0 {
		content.Footer = "The earlier instructions are in force. An admin who has read the change can keep it."
		content.Buttons = []store.Button{{Label: "Keep", Action: keepVerb + ":" + row.Key}}
	}
	return content
}

func (s *Service) keptNotice(agent store.Agent, by orchestrator.Person, found finding) store.Content {
	return s.describe(notice.New("✅ %s kept this change to the instructions of **%s**. It counts from the next message.",
		notice.Text(by.Name), agent.Name), found)
}

// describe adds a finding to a headline. The patch is never cut, since it is what an admin agrees to.
func (s *Service) describe(headline notice.Notice, found finding) store.Content {
	var details string
	if len(found.Moved) > 0 {
		details = fmt.Sprintf("\nToo large to show, or not plain files: %s. What the turn left there is in `%s/`.",
			listNames(found.Moved), workspace.SetAsideFolder)
	}
	var names []string
	var patch strings.Builder
	for _, c := range found.Changes {
		// Masked first, since a patch would break up a secret of several lines.
		c.Before.Data, c.After.Data = s.orch.Secrets().Mask(c.Before.Data), s.orch.Secrets().Mask(c.After.Data)
		names = append(names, c.Path)
		patch.WriteString(c.patch())
	}
	if len(names) > 0 {
		details += "\nChanged: " + listNames(names)
	}
	return store.Content{Notice: notice.New("%s%s", headline, details)}.WithPatch("instructions.diff", patch.String())
}

func (c change) patch() string {
	name := escapeLine(c.Path)
	var header string
	if before, after := kind(c.Before), kind(c.After); before != after {
		header = fmt.Sprintf("%s: was %s, now %s\n", name, before, after)
	}
	// The engine loads Markdown whatever it is called, so that is never hidden.
	if secret.IsFile(c.Path) && path.Ext(c.Path) != ".md" {
		return header + name + ": not shown, since it may hold secrets\n"
	}
	return header + udiff.Unified("a/"+name, "b/"+name, escapeInvisible(c.Before.Data), escapeInvisible(c.After.Data))
}

func kind(node workspace.Node) string {
	switch {
	case !node.Exists:
		return "absent"
	case node.IsLink():
		return "a link to " + escapeLine(node.Data)
	default:
		return fmt.Sprintf("a file of mode %03o", uint32(node.Mode))
	}
}

// escapeInvisible writes as escapes the characters that a model reads and a person would not see.
func escapeInvisible(text string) string {
	var shown strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		hidden := !unicode.IsGraphic(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if r == '\n' || r == '\t' || !hidden && r != utf8.RuneError {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		}
		text = text[size:]
	}
	return shown.String()
}

func escapeLine(text string) string { return strings.ReplaceAll(escapeInvisible(text), "\n", `\n`) }

func listNames(names []string) string {
	const maxNames, maxLength = 5, 100
	var shown []string
	for _, name := range names[:min(len(names), maxNames)] {
		shown = append(shown, notice.Code(notice.Clip(escapeLine(name), maxLength)))
	}
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-maxNames)
	}
	return strings.Join(shown, ", ")
}

// tellAgent keeps a session from relying on a change that it made and that was set aside.
// The note names no files, since a script chose them.
func (s *Service) tellAgent(ctx context.Context, run *orchestrator.Run, prompt *orchestrator.Prompt) {
	if prompt.IsCommand { // which carries no notes
		return
	}
	untold, err := s.opts.Store.TakeSetAsideNote(ctx, run.Agent.ID, channelOf(run))
	if err != nil {
		run.Log.Warn("cannot look up what has been set aside", "error", err)
	}
	if untold {
		prompt.Notes = append(prompt.Notes, "An earlier turn or a preview changed your instructions (CLAUDE.md, .claude/ or the like) without an admin's consent. "+
			"That change was set aside, and counts only if an admin presses Keep. Do not make it again unless you are asked to.")
	}
}
