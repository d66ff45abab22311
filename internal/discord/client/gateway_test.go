package client

import (
	"context"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"
)

func next[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		panic("nothing happened in " + t.Name())
	}
}

// listen calls each of beforeSession, on the client's goroutine, whenever it needs a new session.
func listen(t *testing.T, client *Client, beforeSession ...func(*Client)) <-chan error {
	mayIdentify := func(ctx context.Context, _ discordgo.SessionInformation) error {
		for _, change := range beforeSession {
			change(client)
		}
		return ctx.Err()
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		defer close(ended)
		ended <- client.Listen(ctx, slog.New(slog.DiscardHandler), mayIdentify, func(discordgo.Event) {})
	}()
	t.Cleanup(func() { cancel(); <-ended })
	return ended
}

// scriptedGateway hands each socket to the test, which plays Discord's side frame by frame.
func scriptedGateway(t *testing.T, beforeSession ...func(*Client)) (client *Client, sockets <-chan *websocket.Conn, ended <-chan error) {
	opened := make(chan *websocket.Conn, 16)
	client, _ = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v10/gateway/bot" {
			answer(http.StatusOK, `{"url":"ws://`+r.Host+`"}`)(w, r)
		} else if socket, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			t.Cleanup(func() { _ = socket.Close() })
			opened <- socket
		}
	})
	return client, opened, listen(t, client, beforeSession...)
}

func say(t *testing.T, socket *websocket.Conn, frames ...string) {
	t.Helper()
	for _, f := range frames {
		require.NoError(t, socket.WriteMessage(websocket.TextMessage, []byte(f)))
	}
}

func hello(t *testing.T, socket *websocket.Conn) (reply discordgo.Event) {
	t.Helper()
	say(t, socket, greeting)
	require.NoError(t, socket.ReadJSON(&reply))
	return reply
}

func closeWith(code int) func(*testing.T, *websocket.Conn) {
	return func(t *testing.T, socket *websocket.Conn) {
		require.NoError(t, socket.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(code, "")))
	}
}

const (
	greeting = `{"op":10,"d":{"heartbeat_interval":3600000}}`
	ready    = `{"op":0,"t":"READY","s":4,"d":{"session_id":"first"}}`
)

func TestGatewayComesBack(t *testing.T) {
	saying := func(f string) func(*testing.T, *websocket.Conn) {
		return func(t *testing.T, socket *websocket.Conn) { say(t, socket, f) }
	}
	for name, c := range map[string]struct {
		mishap  func(*testing.T, *websocket.Conn)
		resumes bool
	}{
		"asked to reconnect":    {saying(`{"op":7}`), true},
		"session resumable":     {saying(`{"op":9,"d":true}`), true},
		"session gone":          {saying(`{"op":9,"d":false}`), false},
		"garbage":               {saying(`<html>`), true},
		"unknown error":         {closeWith(4000), true},
		"session timed out":     {closeWith(4009), false},
		"heartbeats unanswered": {saying(`{"op":10,"d":{"heartbeat_interval":1}}`), true}, // They begin only once there is a session.
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, sockets, _ := scriptedGateway(t)
			socket := next(t, sockets)
			require.Equal(t, opIdentify, hello(t, socket).Operation)
			say(t, socket, `{"op":11}`, ready)
			c.mishap(t, socket)

			say(t, next(t, sockets), `{"op":7}`) // in place of Hello
			if reply := hello(t, next(t, sockets)); c.resumes {
				require.JSONEq(t, `{"token":"token","session_id":"first","seq":4}`, string(reply.RawData))
			} else {
				require.Equal(t, opIdentify, reply.Operation)
			}
		})
	}
}

func TestGatewayStopsAtAFatalCloseCode(t *testing.T) {
	for _, code := range []int{4004, 4010, 4011, 4012, 4013, 4014} {
		_, sockets, ended := scriptedGateway(t)
		closeWith(code)(t, next(t, sockets))
		require.Equal(t, &ClosedError{Code: code}, next(t, ended))
	}
}

func TestGatewayGivesUpOnAHandshakeThatHangs(t *testing.T) {
	for name, frames := range map[string][]string{
		"no Hello":                {},
		"no READY":                {greeting},
		"op 7 in place of READY":  {greeting, `{"op":7}`},
		"op 11 in place of READY": {greeting, `{"op":11}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			timeout := 2 * time.Second // for the first socket only
			client, sockets, _ := scriptedGateway(t, func(c *Client) { c.readyTimeout, timeout = timeout, time.Hour })
			hanging := next(t, sockets)
			for _, f := range frames {
				_ = hanging.WriteMessage(websocket.TextMessage, []byte(f)) // The client may have given up already.
			}
			socket := next(t, sockets)
			require.False(t, client.Connected())
			require.Equal(t, opIdentify, hello(t, socket).Operation)
			say(t, socket, ready, `{"op":1}`)
			for beat := (discordgo.Event{}); string(beat.RawData) != "4"; { // until a heartbeat has READY's number
				require.NoError(t, socket.ReadJSON(&beat))
			}
			require.True(t, client.Connected())
		})
	}
}

func TestSessionThatWillNotResumeIsReplaced(t *testing.T) {
	t.Parallel()
	client, sockets, _ := scriptedGateway(t)
	socket := next(t, sockets)
	hello(t, socket)
	say(t, socket, ready, `{"op":7}`)
	for range maxResumes {
		socket = next(t, sockets)
		require.Equal(t, opResume, hello(t, socket).Operation)
		require.False(t, client.Connected())
		say(t, socket, `{"op":7}`)
	}
	require.Equal(t, opIdentify, hello(t, next(t, sockets)).Operation)
}
