package simdiscord

// Disruption is something the gateway does to a connection.
type Disruption func(*Server, *socket)

// What the gateway can do at any moment.
var (
	// Reconnect sends op 7.
	Reconnect Disruption = func(s *Server, k *socket) { s.send(k, frame{Op: opReconnect}) }
	// InvalidSession sends op 9 and forgets the session.
	InvalidSession Disruption = func(s *Server, k *socket) { s.invalidate(k) }
	// HeartbeatAck sends an op 11 that nobody asked for.
	HeartbeatAck Disruption = func(s *Server, k *socket) { s.send(k, frame{Op: opHeartbeatAck}) }
	// Silence keeps the connection open and never sends on it again.
	Silence Disruption = func(_ *Server, k *socket) { k.silent = true }
	// Drop cuts the connection without a close frame.
	Drop Disruption = (*Server).drop
)

// CloseWith closes the connection with a code. 4007 and 4009 also end the session.
func CloseWith(code int) Disruption {
	return func(s *Server, k *socket) { s.closeSocket(k, code, "") }
}

type gatewayFaults struct {
	atHello, atReady   []interruption
	zlib, repeat, lose bool
}

type interruption struct {
	Disruption
	replaces bool
}

// Disrupt acts on every open connection now.
func (s *Server) Disrupt(d Disruption) {
	s.changeGateway(func() {
		for k := range s.sockets {
			d(s, k)
		}
	})
}

// InsteadOfHello disrupts the next connection. Each call covers one more connection.
func (s *Server) InsteadOfHello(d Disruption) {
	s.changeGateway(func() { s.gateway.atHello = append(s.gateway.atHello, interruption{d, true}) })
}

// InsteadOfReady is the only answer to the next identify or resume.
func (s *Server) InsteadOfReady(d Disruption) {
	s.changeGateway(func() { s.gateway.atReady = append(s.gateway.atReady, interruption{d, true}) })
}

// BeforeReady comes ahead of the usual answer to the next identify or resume.
func (s *Server) BeforeReady(d Disruption) {
	s.changeGateway(func() { s.gateway.atReady = append(s.gateway.atReady, interruption{d, false}) })
}

// CompressFrames sends zlib frames to sessions that identified with compress.
func (s *Server) CompressFrames(on bool) { s.changeGateway(func() { s.gateway.zlib = on }) }

// RepeatEvents sends every event twice.
func (s *Server) RepeatEvents(on bool) { s.changeGateway(func() { s.gateway.repeat = on }) }

// LoseEvents keeps events, other than interactions, from every session and from replay.
func (s *Server) LoseEvents(on bool) { s.changeGateway(func() { s.gateway.lose = on }) }

// EndSessions drops every connection and leaves nothing to resume, so what follows is in history only.
func (s *Server) EndSessions() {
	s.changeGateway(func() {
		s.dropSockets()
		clear(s.sessions)
	})
}

func (s *Server) changeGateway(change func()) {
	s.mu.Lock()
	defer s.unlockChanged()
	change()
}

// interrupt plays the next waiting interruption and says whether the handshake stops there.
func (s *Server) interrupt(k *socket, waiting *[]interruption) bool {
	if len(*waiting) == 0 {
		return false
	}
	next := (*waiting)[0]
	*waiting = (*waiting)[1:]
	next.Disruption(s, k)
	return next.replaces || k.closing
}
