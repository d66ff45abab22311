package simdiscord

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opPresence       = 3
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11

	closeUnknownOp        = 4001
	closeDecodeError      = 4002
	closeNotAuthenticated = 4003
	closeBadToken         = 4004
	closeAuthenticated    = 4005
	closeBadSequence      = 4007
	closeRateLimited      = 4008
	closeSessionTimedOut  = 4009
	closeBadVersion       = 4012
	closeBadIntents       = 4013
	closeIntentDisallowed = 4014

	intentGuilds         = 1 << 0
	intentMembers        = 1 << 1
	intentPresences      = 1 << 8
	intentMessages       = 1 << 9
	intentReactions      = 1 << 10
	intentTyping         = 1 << 11
	intentDirectMessages = 1 << 12
	intentMessageContent = 1 << 15
	intentLimit          = 1 << 26

	resumeWindow    = 3 * time.Minute
	dailyIdentifies = 1000
)

type session struct {
	id       string
	intents  int
	compress bool
	log      []frame // every dispatch; the one numbered n is at n-1
	socket   *socket
	detached time.Time
}

// Connected says whether the bot has a live session.
func (s *Server) Connected() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, session := range s.sessions {
		if session.socket != nil && !session.socket.silent {
			return true
		}
	}
	return false
}

// Identifies counts the attempts to start a new session.
func (s *Server) Identifies() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.identifies)
}

// UseIdentifies counts n more of them, as if earlier processes had made them.
func (s *Server) UseIdentifies(n int) {
	s.changeGateway(func() { s.identifies = append(s.identifies, slices.Repeat([]time.Time{s.now()}, n)...) })
}

// Resumes counts the sessions that were resumed.
func (s *Server) Resumes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.resumes
}

func (s *Server) identifiesWithin(d time.Duration) (n int) {
	for _, at := range s.identifies {
		if s.now().Sub(at) < d {
			n++
		}
	}
	return n
}

func (s *Server) getGateway(c *call) (any, *refusal) {
	return struct {
		URL string `json:"url"`
	}{"ws" + origin(c.Request) + "/gateway"}, nil
}

func (s *Server) getGatewayBot(c *call) (any, *refusal) {
	type startLimit struct {
		Total          int   `json:"total"`
		Remaining      int   `json:"remaining"`
		ResetAfter     int64 `json:"reset_after"`
		MaxConcurrency int   `json:"max_concurrency"`
	}
	const day = 24 * time.Hour
	used := s.identifiesWithin(day)
	limit := startLimit{Total: dailyIdentifies, Remaining: max(0, dailyIdentifies-used), MaxConcurrency: dailyIdentifies}
	if used > 0 {
		limit.ResetAfter = (day - s.now().Sub(s.identifies[len(s.identifies)-used])).Milliseconds()
	}
	if s.opts.RateLimits {
		limit.MaxConcurrency = 1
	}
	return struct {
		URL    string     `json:"url"`
		Shards int        `json:"shards"`
		Limit  startLimit `json:"session_start_limit"`
	}{"ws" + origin(c.Request) + "/gateway", 1, limit}, nil
}

func (s *Server) open(k *socket, r *http.Request) {
	s.mu.Lock()
	defer s.unlockChanged()
	s.sockets[k] = true
	k.version, _ = strconv.Atoi(r.URL.Query().Get("v"))
	select {
	case <-s.closed:
		s.drop(k)
		return
	default:
	}
	if k.version != 9 && k.version != 10 || r.URL.Query().Get("encoding") != "json" {
		s.reject(k, closeBadVersion, "Invalid API version")
	} else if !s.interrupt(k, &s.gateway.atHello) {
		s.send(k, frame{Op: opHello, Data: marshal(struct {
			Interval int64 `json:"heartbeat_interval"`
		}{s.opts.Heartbeat.Milliseconds()})})
	}
}

// reject closes a socket for something that no correct client does.
func (s *Server) reject(k *socket, code int, reason string) {
	s.violate("gateway: %d %s", code, reason)
	s.closeSocket(k, code, reason)
}

type credentials struct {
	Token      string          `json:"token"`
	Intents    *int            `json:"intents"`
	Properties json.RawMessage `json:"properties"`
	Compress   bool            `json:"compress"`
	SessionID  string          `json:"session_id"`
	Seq        int             `json:"seq"`
}

func (s *Server) receive(k *socket, data []byte) {
	var f frame
	switch {
	case len(data) > maxClientFrame || json.Unmarshal(data, &f) != nil:
		s.reject(k, closeDecodeError, "Error while decoding payload.")
	case s.opts.RateLimits && !k.frames.take(s.now(), 120, time.Minute):
		s.reject(k, closeRateLimited, "Rate limited.")
	case f.Op == opHeartbeat:
		s.send(k, frame{Op: opHeartbeatAck})
	case f.Op == opIdentify || f.Op == opResume:
		s.authenticate(k, f)
	case k.session == nil:
		s.reject(k, closeNotAuthenticated, "Not authenticated.")
	case f.Op != opPresence:
		s.reject(k, closeUnknownOp, "Unknown opcode.")
	}
}

func (s *Server) authenticate(k *socket, f frame) {
	if f.Op == opIdentify {
		s.identifies = append(s.identifies, s.now())
	}
	var c credentials
	switch {
	case json.Unmarshal(f.Data, &c) != nil || f.Op == opIdentify && c.Properties == nil:
		s.reject(k, closeDecodeError, "Error while decoding payload.")
	case k.session != nil:
		s.reject(k, closeAuthenticated, "Already authenticated.")
	case strings.TrimPrefix(c.Token, "Bot ") != s.opts.Token || s.identifiesWithin(24*time.Hour) > dailyIdentifies:
		s.closeSocket(k, closeBadToken, "Authentication failed.")
	case s.interrupt(k, &s.gateway.atReady):
	case f.Op == opResume:
		s.resume(k, c)
	default:
		s.identify(k, c)
	}
}

func (s *Server) identify(k *socket, c credentials) {
	disallowed := intentMembers | intentPresences
	if s.opts.NoMessageContent {
		disallowed |= intentMessageContent
	}
	switch {
	case c.Intents == nil || *c.Intents < 0 || *c.Intents >= intentLimit:
		s.reject(k, closeBadIntents, "Invalid intent(s).")
		return
	case *c.Intents&disallowed != 0:
		s.closeSocket(k, closeIntentDisallowed, "Disallowed intent(s).")
		return
	case s.opts.RateLimits && !s.bucket("identify").take(s.now(), 1, 5*time.Second):
		s.invalidate(k)
		return
	}
	started := &session{id: rand.Text(), intents: *c.Intents, compress: c.Compress, socket: k}
	s.sessions[started.id], k.session, k.compress = started, started, c.Compress
	s.dispatch(started, "READY", struct {
		Version     int               `json:"v"`
		User        json.RawMessage   `json:"user"`
		SessionID   string            `json:"session_id"`
		ResumeURL   string            `json:"resume_gateway_url"`
		Application json.RawMessage   `json:"application"`
		Guilds      []json.RawMessage `json:"guilds"`
	}{
		k.version, s.bot.userJSON(), started.id, "ws" + k.origin + "/gateway/resume",
		with(identified{ID: s.bot.ID}, `"flags":`+strconv.Itoa(s.applicationFlags())),
		each(s.joinedGuilds(), func(g *guild) json.RawMessage { return with(identified{ID: g.id}, `"unavailable":true`) }),
	})
	if started.intents&intentGuilds != 0 {
		for _, g := range s.joinedGuilds() {
			s.dispatch(started, "GUILD_CREATE", s.guildCreateJSON(g))
		}
	}
}

func (s *Server) resume(k *socket, c credentials) {
	s.expireSessions()
	resumed := s.sessions[c.SessionID]
	if resumed == nil {
		s.invalidate(k)
		return
	}
	if resumed.socket != nil {
		s.drop(resumed.socket)
	}
	resumed.socket, k.session, k.compress = k, resumed, resumed.compress
	if c.Seq < 0 || c.Seq > len(resumed.log) {
		s.closeSocket(k, closeBadSequence, "Invalid seq.")
		return
	}
	for _, missed := range resumed.log[c.Seq:] {
		s.send(k, missed)
	}
	s.resumes++
	s.dispatch(resumed, "RESUMED", struct{}{})
}

func (s *Server) invalidate(k *socket) {
	s.send(k, frame{Op: opInvalidSession, Data: marshal(false)}) // not resumable
	if k.session != nil {
		delete(s.sessions, k.session.id)
	}
	s.detach(k)
	k.session = nil
}

func (s *Server) expireSessions() {
	for id, session := range s.sessions {
		if session.socket == nil && s.now().Sub(session.detached) > resumeWindow {
			delete(s.sessions, id)
		}
	}
}

func (s *Server) sessionsWith(intent int) (sessions []*session) {
	s.expireSessions()
	for _, session := range s.sessions {
		if session.intents&intent != 0 && !s.gateway.lose {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

func (s *Server) dispatch(to *session, event string, payload any) {
	copies := 1
	if s.gateway.repeat && event != "READY" && event != "RESUMED" {
		copies = 2
	}
	for range copies {
		f := frame{Op: opDispatch, Data: marshal(payload), Seq: new(len(to.log) + 1), Event: &event}
		to.log = append(to.log, f)
		if to.socket != nil {
			s.send(to.socket, f)
		}
	}
}

func (s *Server) broadcast(intent int, event string, payload any) {
	for _, session := range s.sessionsWith(intent) {
		s.dispatch(session, event, payload)
	}
}

func (s *Server) broadcastIn(ch *channel, intent int, event string, payload any) {
	if s.botMay(ch, ViewChannel) {
		s.broadcast(intent, event, payload)
	}
}
