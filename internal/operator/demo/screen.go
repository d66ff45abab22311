package demo

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/disclaw/disclaw/internal/operator/console"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
)

// ANSI styles.
const (
	plain = "0"
	bold  = "1"
	faint = "2"
	green = "1;32"
	cyan  = "1;36"
)

// A screen prints a conversation. It is safe for concurrent use.
type screen struct {
	mu       sync.Mutex
	out      io.Writer
	coloured bool
}

func newScreen(out io.Writer, getenv func(string) string) *screen {
	return &screen{out: out, coloured: console.IsTerminal(out) && getenv("NO_COLOR") == ""}
}

// Write lets the bot's log share the screen.
func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out.Write(p)
}

func (s *screen) print(text string) { _, _ = io.WriteString(s, text) }

// styled also drops control characters, so that no agent can steer the terminal.
func (s *screen) styled(style, text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	if !s.coloured {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (s *screen) explain(text string) { s.print("\n" + s.styled(plain, text) + "\n") }

func (s *screen) channel(name string) { s.print("\n" + s.styled(bold, "#"+name) + "\n") }

func (s *screen) speaker(style, name string) string {
	return s.styled(style, fmt.Sprintf("  %-9s", name))
}

func (s *screen) line(speaker, style, text string) {
	s.print(speaker + s.styled(style, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 11))) + "\n")
}

func (s *screen) you(text string) { s.line(s.speaker(cyan, "you"), plain, text) }

func (s *screen) detail(text string) { s.line(s.speaker(plain, ""), faint, text) }

// bot prints a post much as Discord would draw it.
func (s *screen) bot(post simdiscord.Message, channels []simdiscord.Channel) {
	text := post.Content
	for _, id := range post.Pinged {
		text = strings.Replace(text, "<@"+id+">", "@you", 1)
	}
	for _, channel := range channels {
		text = strings.ReplaceAll(text, "<#"+channel.ID+">", "#"+channel.Name)
	}
	text, footer, hasFooter := strings.Cut("\n"+text, "\n-# ")
	s.line(s.speaker(green, "DisClaw"), plain, strings.ReplaceAll(strings.TrimSpace(text), "**", ""))
	if hasFooter {
		s.detail(strings.ReplaceAll(footer, `\`, ""))
	}
	for _, file := range post.Files {
		s.detail("📎 " + file.Name)
		s.line(s.speaker(plain, ""), plain, string(file.Data))
	}
}
