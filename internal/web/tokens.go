package web

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/tokens"
)

// markdownTokens is for what an agent wrote.
func (s *Server) markdownTokens(ctx context.Context, text string) []tokens.Node {
	return tokens.Markdown(ctx, text, s.names(ctx))
}

// textTokens is for what a person wrote, which is shown as it was typed.
func (s *Server) textTokens(ctx context.Context, text string) []tokens.Node {
	return tokens.Plain(text, s.names(ctx))
}

// noticeTokens is for what DisClaw says.
func (s *Server) noticeTokens(ctx context.Context, n notice.Notice) []tokens.Node {
	return tokens.Notice(ctx, n, cmp.Or(s.opts.Location, time.UTC), s.names(ctx))
}

// ChatNames knows what the chat calls its channels and roles. It returns nothing for an unknown id.
type ChatNames interface {
	ChannelName(id string) string
	RoleName(id string) string
}

// names names the mentions in one text. A person goes by the name in their latest message.
func (s *Server) names(ctx context.Context) tokens.Names {
	authors := sync.OnceValue(func() map[string]string {
		people, _ := s.opts.Store.RecentAuthors(ctx) // a text is still worth showing without the names
		names := map[string]string{}
		for _, person := range people {
			names[person.ID] = person.Name
		}
		return names
	})
	return func(of tokens.Type, id string) string {
		switch {
		case of == tokens.Person:
			return authors()[id]
		case s.opts.ChatNames == nil:
			return ""
		case of == tokens.Role:
			return s.opts.ChatNames.RoleName(id)
		default:
			return s.opts.ChatNames.ChannelName(id)
		}
	}
}

// withChannelNames puts the names of known channels into a notice that is to become one string.
func (s *Server) withChannelNames(n notice.Notice) notice.Notice {
	n.Spans = slices.Clone(n.Spans)
	for i, span := range n.Spans {
		if span.Type != notice.ChannelSpan || s.opts.ChatNames == nil {
			continue
		}
		if name := s.opts.ChatNames.ChannelName(span.Text); name != "" {
			n.Spans[i] = notice.Span{Type: notice.TextSpan, Text: "#" + name}
		}
	}
	return n
}
