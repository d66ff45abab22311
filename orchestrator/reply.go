package orchestrator

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/disclaw/disclaw/store"
)

// answer lays out a message's answer: as parts, or as a preview and a file when it is long.
func (o *Orchestrator) answer(message store.Message, footer string) store.Reply {
	reply := o.layOut(message)
	last := &reply.Parts[len(reply.Parts)-1]
	last.Footer = strings.Trim(last.Footer+" · "+footer, " ·")
	return reply
}

// smallPrint tells people what the sandbox stopped, whether or not the agent mentions it.
func (r *Run) smallPrint(outcome Outcome) string {
	const longest = 60
	r.mu.Lock()
	defer r.mu.Unlock()
	var refused []string
	for _, action := range r.judged {
		if action.refused {
			refused = append(refused, clip(action.summary, longest))
		}
	}
	notes := outcome.Notes
	if len(refused) > 0 {
		notes = append(notes, "Refused: "+strings.Join(refused, "; "))
	}
	return strings.Join(notes, " · ")
}

func (o *Orchestrator) layOut(message store.Message) store.Reply {
	texts := o.opts.Chat.Split(message.Answer)
	if len(texts) == 0 {
		return store.Reply{Parts: []store.Content{{Text: "*The agent finished without a reply.*"}}}
	}
	if length := utf8.RuneCountInString(message.Answer); length > o.opts.AttachAfter {
		return store.Reply{Parts: []store.Content{{
			Text:   texts[0],
			Footer: fmt.Sprintf("The whole answer, %d characters, is in the file.", length),
			Files:  []store.File{{Name: "answer.md", Data: []byte(message.Answer)}},
		}}}
	}
	var reply store.Reply
	for _, text := range texts {
		reply.Parts = append(reply.Parts, store.Content{Text: text})
	}
	return reply
}

// failure tells the person why their message got no answer.
func failure(message store.Message, reason string) store.Reply {
	const longest = 1500
	return store.Reply{Parts: []store.Content{{Text: "❌ " + clip(reason, longest), ReplyTo: message.SourceID}}}
}

// advice gives the cause and the next step for an outcome that is no answer.
func advice(outcome Outcome) string {
	const longestDetail = 400
	text := cmp.Or(map[OutcomeKind]string{
		Unauthorized: "The model's service rejected the credential. Put a valid `CLAUDE_CODE_OAUTH_TOKEN` or " +
			"`ANTHROPIC_API_KEY` in `.env`, then send your message again; no restart is needed.",
		Limited:     "The model's usage limit is reached. Send your message again when it lifts.",
		Overloaded:  "The model's service is overloaded or out of reach. Try again in a few minutes.",
		Rejected:    "The model's service refused the request.",
		OutOfMemory: "The agent ran out of memory and was stopped. Ask for smaller steps, or raise its profile's memory limit.",
	}[outcome.Kind], "The agent stopped before it had an answer. Try again; the log has the details.")
	if detail := strings.Join(strings.Fields(outcome.Text), " "); detail != "" {
		text += "\n> " + clip(detail, longestDetail)
	}
	return text
}

// clip shortens text to at most limit characters.
func clip(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}
