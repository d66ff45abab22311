package client

import (
	"context"
	"fmt"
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

func listen(t *testing.T, client *Client) <-chan error {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		defer close(ended)
		ended <- client.Listen(ctx, slog.New(slog.DiscardHandler), func(context.Context, discordgo.SessionInformation) error { return nil }, func(discordgo.Event) {})
	}()
	t.Cleanup(func() { cancel(); <-ended })
	return ended
}

// scriptedGateway hands each socket to the test, which plays Discord's side frame by frame.
func scriptedGateway(t *testing.T, changes ...func(*Client)) (sockets <-chan *websocket.Conn, ended <-chan error) {
	opened := make(chan *websocket.Conn, 16)
	client, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v10/gateway/bot" {
			answer(http.StatusOK, `{"url":"ws://`+r.Host+`"}`)(w, r)
		} else if socket, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			t.Cleanup(func() { _ = socket.Close() })
			opened <- socket
		}
	})
	for _, change := range changes {
		change(client)
	}
	return opened, listen(t, client)
}

func say(t *testing.T, socket *websocket.Conn, frames ...string) {
	t.Helper()
	for _, f := range frames {
		require.NoError(t, socket.WriteMessage(websocket.TextMessage, []byte(f)))
	}
}

func hello(t *testing.T, socket *websocket.Conn, interval time.Duration) (reply discordgo.Event) {
	t.Helper()
	say(t, socket, fmt.Sprintf(`{"op":10,"d":{"heartbeat_interval":%d}}`, interval.Milliseconds()))
	require.NoError(t, socket.ReadJSON(&reply))
	return reply
}

func closeWith(code int) func(*testing.T, *websocket.Conn) {
	return func(t *testing.T, socket *websocket.Conn) {
		require.NoError(t, socket.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(code, "")))
	}
}

const ready = `{"op":0,"t":"READY","s":4,"d":{"session_id":"first"}}`

func TestGatewayComesBack(t *testing.T) {
	saying := func(f string) func(*testing.T, *websocket.Conn) {
		return func(t *testing.T, socket *websocket.Conn) { say(t, socket, f) }
	}
	for name, c := range map[string]struct {
		interval time.Duration
		mishap   func(*testing.T, *websocket.Conn)
		resumes  bool
	}{
		"asked to reconnect":    {time.Hour, saying(`{"op":7}`), true},
		"session resumable":     {time.Hour, saying(`{"op":9,"d":true}`), true},
		"session gone":          {time.Hour, saying(`{"op":9,"d":false}`), false},
		"garbage":               {time.Hour, saying(`<html>`), true},
		"unknown error":         {time.Hour, closeWith(4000), true},
		"session timed out":     {time.Hour, closeWith(4009), false},
		"heartbeats unanswered": {time.Second, func(*testing.T, *websocket.Conn) {}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sockets, _ := scriptedGateway(t)
			socket := next(t, sockets)
			require.Equal(t, opIdentify, hello(t, socket, c.interval).Operation)
			say(t, socket, `{"op":11}`, ready)
			c.mishap(t, socket)

			say(t, next(t, sockets), `{"op":7}`) // in place of Hello
			if reply := hello(t, next(t, sockets), time.Hour); c.resumes {
				require.JSONEq(t, `{"token":"token","session_id":"first","seq":4}`, string(reply.RawData))
			} else {
				require.Equal(t, opIdentify, reply.Operation)
			}
		})
	}
}

func TestGatewayStopsAtAFatalCloseCode(t *testing.T) {
	for _, code := range []int{4004, 4010, 4011, 4012, 4013, 4014} {
		sockets, ended := scriptedGateway(t)
		closeWith(code)(t, next(t, sockets))
		require.Equal(t, &ClosedError{Code: code}, next(t, ended))
	}
}

func TestGatewayGivesUpOnAHandshakeThatHangs(t *testing.T) {
	const greeting = `{"op":10,"d":{"heartbeat_interval":3600000}}`
	for name, frames := range map[string][]string{
		"no Hello":                {},
		"no READY":                {greeting},
		"op 7 in place of READY":  {greeting, `{"op":7}`},
		"op 11 in place of READY": {greeting, `{"op":11}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var client *Client
			sockets, _ := scriptedGateway(t, func(c *Client) { client, c.readyTimeout = c, 2*time.Second })
			say(t, next(t, sockets), frames...)
			socket := next(t, sockets)
			require.False(t, client.Connected())
			require.Equal(t, opIdentify, hello(t, socket, time.Hour).Operation)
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
	var client *Client
	sockets, _ := scriptedGateway(t, func(c *Client) { client = c })
	socket := next(t, sockets)
	hello(t, socket, time.Hour)
	say(t, socket, ready, `{"op":7}`)
	for range maxResumes {
		socket = next(t, sockets)
		require.Equal(t, opResume, hello(t, socket, time.Hour).Operation)
		require.False(t, client.Connected())
		say(t, socket, `{"op":7}`)
	}
	require.Equal(t, opIdentify, hello(t, next(t, sockets), time.Hour).Operation)
}
