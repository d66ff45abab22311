package simdiscord_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	sim "github.com/disclaw/disclaw/internal/sim/simdiscord"
)

const (
	patience   = 30 * time.Second
	botIntents = "33281"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// bot is a plain client of a fresh stand-in.
type bot struct {
	*sim.Server
	t       *testing.T
	http    *httptest.Server
	general string // the channel's path
	observe func(method, path string, r reply)
}

func start(t *testing.T, opts sim.Options) *bot {
	t.Parallel()
	opts.AckWithin = time.Minute
	b := &bot{Server: sim.New(opts), t: t}
	b.http = httptest.NewServer(b.Server)
	t.Cleanup(b.http.Close)
	t.Cleanup(b.Close)
	general, _ := b.Channel("general")
	b.general = "/channels/" + general.ID
	return b
}

func (b *bot) ctx() context.Context {
	ctx, cancel := context.WithTimeout(b.t.Context(), patience)
	b.t.Cleanup(cancel)
	return ctx
}

type document []byte

// at follows object keys and list indexes.
func (d document) at(path ...any) (value any) {
	_ = json.Unmarshal(d, &value)
	for _, step := range path {
		if i, ok := step.(int); ok {
			value = value.([]any)[i]
		} else {
			object, _ := value.(map[string]any)
			value = object[step.(string)]
		}
	}
	return value
}

func (d document) text(path ...any) string { return d.at(path...).(string) }

type reply struct {
	document
	status int
	header http.Header
}

func (b *bot) try(method, path, body string, headers ...string) (reply, error) {
	req, err := http.NewRequestWithContext(b.t.Context(), method, b.http.URL+"/api/v10"+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("Authorization", "Bot "+b.Token())
	req.Header.Set("User-Agent", "DiscordBot (https://example.com, 1)")
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	res, err := b.http.Client().Do(req)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = res.Body.Close() }()
	data, err := io.ReadAll(res.Body)
	return reply{data, res.StatusCode, res.Header}, err
}

func (b *bot) expect(status int, method, path, body string, headers ...string) reply {
	b.t.Helper()
	r, err := b.try(method, path, body, headers...)
	require.NoError(b.t, err)
	require.Equal(b.t, status, r.status, "%s %s: %s", method, path, r.document)
	if b.observe != nil {
		b.observe(method, path, r)
	}
	return r
}

func (b *bot) refused(status, code int, method, path, body string, headers ...string) {
	b.t.Helper()
	r := b.expect(status, method, path, body, headers...)
	require.EqualValues(b.t, code, r.at("code"), "%s", r.document)
}

func (b *bot) post(body string) string {
	b.t.Helper()
	return b.expect(200, "POST", b.general+"/messages", body).text("id")
}

type socket struct {
	t       *testing.T
	conn    *websocket.Conn
	session string
	binary  bool // of the last frame
}

func (b *bot) dial() *socket {
	conn, res, err := websocket.DefaultDialer.Dial(b.expect(200, "GET", "/gateway", "").text("url")+"/?v=10&encoding=json", nil)
	require.NoError(b.t, err)
	_ = res.Body.Close()
	b.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(b.t, conn.SetReadDeadline(time.Now().Add(patience)))
	return &socket{t: b.t, conn: conn}
}

func (b *bot) greet(first string) *socket {
	k := b.dial()
	k.op(10)
	k.send(first)
	return k
}

func (b *bot) identify(token, intents string) *socket {
	return b.greet(`{"op":2,"d":{"token":"` + token + `","compress":true,"properties":{},"intents":` + intents + `}}`)
}

func (b *bot) resume(old *socket, seq string) *socket {
	return b.greet(`{"op":6,"d":{"token":"` + b.Token() + `","session_id":"` + old.session + `","seq":` + seq + `}}`)
}

func (b *bot) connect(intents string) *socket {
	k := b.identify(b.Token(), intents)
	k.session = k.event("READY").text("session_id")
	k.event("GUILD_CREATE")
	return k
}

func (k *socket) send(frame string) {
	require.NoError(k.t, k.conn.WriteMessage(websocket.TextMessage, []byte(frame)))
}

func (k *socket) op(want int) document {
	k.t.Helper()
	kind, data, err := k.conn.ReadMessage()
	require.NoError(k.t, err)
	if k.binary = kind == websocket.BinaryMessage; k.binary {
		z, err := zlib.NewReader(bytes.NewReader(data))
		require.NoError(k.t, err)
		data, err = io.ReadAll(z)
		require.NoError(k.t, err)
	}
	require.EqualValues(k.t, want, document(data).at("op"), "%s", data)
	return data
}

func (k *socket) event(name string) document {
	k.t.Helper()
	frame := k.op(0)
	require.Equal(k.t, name, frame.at("t"))
	data, err := json.Marshal(frame.at("d"))
	require.NoError(k.t, err)
	return data
}

func (k *socket) closedWith(code int) {
	k.t.Helper()
	_, _, err := k.conn.ReadMessage()
	require.True(k.t, websocket.IsCloseError(err, code), "got %v", err)
}

// interaction reads an interaction and gives it with its callback and webhook paths.
func (k *socket) interaction() (d document, callback, webhook string) {
	d = k.event("INTERACTION_CREATE")
	return d, "/interactions/" + d.text("id") + "/" + d.text("token") + "/callback",
		"/webhooks/" + d.text("application_id") + "/" + d.text("token")
}
