package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"github.com/disclaw/disclaw/internal/retry"
)

// The close codes that a caller can explain.
const (
	CloseBadToken      = 4004
	CloseIntentRefused = 4014
)

const (
	// A connection that lasted this long was healthy, so the next one follows at once.
	healthyAfter      = time.Minute
	maxReconnectPause = time.Minute
	// flappingPause is the longest pause after a connection that worked, however briefly.
	flappingPause = 4 * time.Second
	// maxResumes is how many sockets in a row may fail to resume a session before it is given up.
	maxResumes = 3
)

// A ClosedError means that Discord closed the gateway and forbids connecting again.
type ClosedError struct{ Code int }

func (e *ClosedError) Error() string {
	return fmt.Sprintf("Discord closed the connection for good, with code %d", e.Code)
}

// gateway is ours because discordgo's can hang for ever while connecting, hides close codes,
// and ends the session that it is about to resume.
type gateway struct {
	client *Client
	handle func(discordgo.Event)
	log    *slog.Logger
	// session is zero when there is nothing to resume.
	session session
	// readyAt is when the latest socket brought READY or RESUMED, if it did.
	readyAt time.Time
	// failedSockets counts the sockets opened since the last READY or RESUMED.
	failedSockets int
	mayIdentify   IdentifyGate
}

type session struct {
	ID       string `json:"session_id"`
	URL      string `json:"resume_gateway_url"`
	sequence *int64
}

// An IdentifyGate is called before each new session, with what Discord says of its limits on them. It may wait.
type IdentifyGate func(context.Context, discordgo.SessionInformation) error

// Connected is true from READY or RESUMED until the connection is found to be lost.
func (c *Client) Connected() bool { return c.connected.Load() }

// Listen passes events to handle, in order, and reconnects until ctx ends or Discord refuses
// for good. A READY begins a new session, which replays nothing.
// handle must be quick.
func (c *Client) Listen(ctx context.Context, log *slog.Logger, mayIdentify IdentifyGate, handle func(discordgo.Event)) error {
	g := &gateway{client: c, handle: handle, log: log, mayIdentify: mayIdentify}
	afterFailure := retry.Policy{Max: maxReconnectPause, Jitter: jitter}.BackOff()
	afterDrop := retry.Policy{Max: flappingPause, Jitter: jitter}.BackOff()
	for {
		g.readyAt = time.Time{}
		err := g.connect(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if StatusOf(err) == http.StatusUnauthorized {
			return err
		}
		if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
			switch closed.Code {
			case CloseBadToken, 4010, 4011, 4012, 4013, CloseIntentRefused:
				return &ClosedError{Code: closed.Code}
			case 4007, 4009: // a bad sequence number; the session timed out
				g.session = session{}
			}
		}
		log.Warn("no connection to Discord; trying again", "error", err)
		if g.failedSockets >= maxResumes {
			g.session = session{}
		}
		pauses := afterFailure
		if !g.readyAt.IsZero() {
			afterFailure.Reset()
			if pauses = afterDrop; time.Since(g.readyAt) > healthyAfter {
				afterDrop.Reset()
			}
		}
		if !retry.Sleep(ctx, pauses.NextBackOff()) {
			return ctx.Err()
		}
	}
}

// connect serves one connection and returns why it ended.
func (g *gateway) connect(ctx context.Context) error {
	address, err := g.address(ctx)
	if err != nil {
		return err
	}
	dialer := websocket.Dialer{Proxy: g.client.transport.Proxy, HandshakeTimeout: connectTimeout}
	socket, response, err := dialer.DialContext(ctx, address+"?v=10&encoding=json", http.Header{"User-Agent": {userAgent}})
	if response != nil {
		_ = response.Body.Close()
	}
	if err != nil {
		g.session.URL = "" // that host may be gone; the general one can resume too, or says it cannot
		return fmt.Errorf("opening the gateway: %w", err)
	}
	g.failedSockets++
	return (&connection{gateway: g, socket: socket}).serve(ctx)
}

// address returns where to connect, as soon as that is allowed.
func (g *gateway) address(ctx context.Context) (string, error) {
	if g.session.URL != "" {
		return g.session.URL, nil
	}
	info, err := call[discordgo.GatewayBotResponse](ctx, g.client, http.MethodGet, "/gateway/bot", nil)
	if err != nil {
		return "", err
	}
	if g.session.ID == "" {
		err = g.mayIdentify(ctx, info.SessionStartLimit)
	}
	return info.URL, err
}

// Decode passes the data of an event to handle.
func Decode[T any](event discordgo.Event, handle func(T)) error {
	var data T
	if err := json.Unmarshal(event.RawData, &data); err != nil {
		return err
	}
	handle(data)
	return nil
}
