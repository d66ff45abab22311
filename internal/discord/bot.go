// Package discord puts DisClaw into a Discord server. Its Bot is the orchestrator's Chat: it posts, reacts,
// makes channels and decides who reads them. Run sets the server up and joins the packages below:
// ingest takes messages in, commands answers interactions, render writes Discord's markup, and
// client speaks the protocols.
package discord

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/ingest"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
)

// Options say which bot to be, and where.
type Options struct {
	Token string
	// GuildID may be empty when the bot is in one server.
	GuildID string
	// APIURL defaults to https://discord.com/api.
	APIURL string
	// ManagementChannel is a name, and defaults to disclaw.
	ManagementChannel string
	// AttachAfter is the number of characters above which an answer comes as a preview and a file.
	AttachAfter int
	// Proxy picks the proxy for REST and the gateway. Nil means none.
	Proxy func(*url.URL) (*url.URL, error)
	Log   *slog.Logger
}

// A Bot is DisClaw's presence in one server. As a Chat it works with or without Run.
type Bot struct {
	client         *client.Client
	log            *slog.Logger
	managementName string
	attachAfter    atomic.Int64
	directory      *client.Directory
	// stallLimit, patience, maxBacklog and unchecked are for ingest.Receiver.
	stallLimit, patience time.Duration
	maxBacklog           int
	unchecked            ingest.Unchecked
	// suggestLimit is for commands.Handler.
	suggestLimit time.Duration
	// offlineLimit is how long the gateway may be down before that shows as stuck.
	offlineLimit time.Duration
	// management is the id of the management channel, and nil until the guild is set up.
	management atomic.Pointer[string]
}

var _ orchestrator.Chat = (*Bot)(nil)

// New returns a bot that has not yet spoken to Discord.
func New(opts Options) (*Bot, error) {
	token := strings.TrimPrefix(strings.TrimSpace(opts.Token), "Bot ")
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, ErrBadToken
	}
	base := cmp.Or(opts.APIURL, "https://discord.com/api")
	if u, err := url.Parse(base); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errBadURL
	}
	b := &Bot{
		client:         client.New(token, base, opts.Proxy),
		log:            cmp.Or(opts.Log, slog.New(slog.DiscardHandler)),
		managementName: cmp.Or(opts.ManagementChannel, "disclaw"),
		directory:      client.NewDirectory(opts.GuildID),
		stallLimit:     15 * time.Second,
		patience:       15 * time.Second,
		maxBacklog:     500,
		offlineLimit:   time.Minute,
	}
	b.SetAttachAfter(opts.AttachAfter)
	return b, nil
}

// Connected reports whether the gateway is up. It is false from a drop until the session is
// resumed or a new one has begun.
func (b *Bot) Connected() bool { return b.client.Connected() }

// clockSlack covers the error in client.Client.DiscordTime.
const clockSlack = 5 * time.Second

var errNoGuild = errors.New("the bot has not joined a server yet")

// Split implements orchestrator.Chat.
func (*Bot) Split(n notice.Notice) []string { return render.Split(render.Words(n)) }

// NewLayout implements orchestrator.Chat.
func (b *Bot) NewLayout() orchestrator.Layout {
	return &render.Layout{Split: render.Split, AttachAfter: int(b.attachAfter.Load())}
}

// SetAttachAfter replaces AttachAfter of the Options, from the next turn on.
func (b *Bot) SetAttachAfter(characters int) { b.attachAfter.Store(int64(characters)) }

// Pace implements orchestrator.Chat.
func (*Bot) Pace() orchestrator.Pace { return render.Pace }

// Typing implements orchestrator.Chat.
func (b *Bot) Typing(ctx context.Context, channelID string) error {
	return render.Explain(b.client.Typing(ctx, channelID), client.ToPost)
}

// idBefore returns an id that is older than anything Discord made after our clock read t.
func (b *Bot) idBefore(t time.Time) string {
	return client.IDAt(b.client.DiscordTime(t).Add(-clockSlack))
}
