package web

import (
	"cmp"
	"context"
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

func (s *Server) names(context.Context) tokens.Names {
	return func(tokens.Type, string) string { return "" }
}
