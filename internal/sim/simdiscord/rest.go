package simdiscord

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"regexp"
	"strings"
)

const (
	maxFileBytes    = 10 << 20
	maxRequestBytes = 25 << 20
)

// handler runs under the server's lock. A nil answer is a 204.
type handler func(*Server, *call) (any, *refusal)

// created is an answer with status 201.
type created struct{ body any }

var routes = map[string]handler{
	"GET /gateway":                                 (*Server).getGateway,
	"GET /gateway/bot":                             (*Server).getGatewayBot,
	"GET /applications/@me":                        (*Server).getApplication,
	"GET /oauth2/applications/@me":                 (*Server).getApplication,
	"GET /users/@me":                               (*Server).getBotUser,
	"GET /users/@me/guilds":                        (*Server).listGuilds,
	"GET /guilds/{guild}":                          (*Server).getGuild,
	"GET /guilds/{guild}/roles":                    (*Server).listRoles,
	"GET /guilds/{guild}/members/{user}":           (*Server).getMember,
	"GET /guilds/{guild}/channels":                 (*Server).listChannels,
	"POST /guilds/{guild}/channels":                (*Server).createChannel,
	"GET /guilds/{guild}/threads/active":           (*Server).listActiveThreads,
	"GET /channels/{channel}":                      (*Server).getChannel,
	"PATCH /channels/{channel}":                    (*Server).editChannel,
	"DELETE /channels/{channel}":                   (*Server).deleteChannel,
	"PUT /channels/{channel}/permissions/{who}":    (*Server).putOverwrite,
	"DELETE /channels/{channel}/permissions/{who}": (*Server).deleteOverwrite,
	"POST /channels/{channel}/typing":              (*Server).triggerTyping,

	"POST /channels/{channel}/threads":                           (*Server).createThread,
	"POST /channels/{channel}/messages/{message}/threads":        (*Server).createThread,
	"GET /channels/{channel}/threads/archived/public":            (*Server).listPublicArchive,
	"GET /channels/{channel}/users/@me/threads/archived/private": (*Server).listJoinedPrivateArchive,

	"GET /channels/{channel}/messages":                                    (*Server).listMessages,
	"POST /channels/{channel}/messages":                                   (*Server).createMessage,
	"GET /channels/{channel}/messages/{message}":                          (*Server).getMessage,
	"PATCH /channels/{channel}/messages/{message}":                        (*Server).editMessage,
	"DELETE /channels/{channel}/messages/{message}":                       (*Server).deleteMessage,
	"PUT /channels/{channel}/messages/{message}/reactions/{emoji}/@me":    (*Server).addReaction,
	"DELETE /channels/{channel}/messages/{message}/reactions/{emoji}/@me": (*Server).removeReaction,

	"PUT /applications/{app}/guilds/{guild}/commands":    (*Server).overwriteCommands,
	"POST /interactions/{interaction}/{token}/callback":  (*Server).respond,
	"POST /webhooks/{app}/{token}":                       (*Server).followUp,
	"GET /webhooks/{app}/{token}/messages/{response}":    (*Server).getResponse,
	"PATCH /webhooks/{app}/{token}/messages/{response}":  (*Server).editResponse,
	"DELETE /webhooks/{app}/{token}/messages/{response}": (*Server).deleteResponse,
}

// call is a request with its body read and the things in its path looked up.
type call struct {
	*http.Request
	payload []byte
	files   []File
	guild   *guild
	channel *channel
	message *message
}

// answer is a finished HTTP response.
type answer struct {
	status int
	body   []byte
}

var (
	apiPrefix = regexp.MustCompile(`^/api/v(9|10)`)
	userAgent = regexp.MustCompile(`^DiscordBot \(.+, .+\)`)
)

func (s *Server) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, handle := range routes {
		for _, prefix := range []string{" /api/v9/", " /api/v10/"} {
			mux.Handle(strings.Replace(pattern, " /", prefix, 1), s.endpoint(handle))
		}
	}
	for _, path := range []string{"/gateway", "/gateway/{$}", "/gateway/resume", "/gateway/resume/{$}"} {
		mux.HandleFunc("GET "+path, s.serveGateway)
	}
	mux.HandleFunc("GET /attachments/{id}/{name}", s.serveAttachment)
	mux.Handle("/", s.endpoint(func(*Server, *call) (any, *refusal) { return nil, unknownRoute }))
	return mux
}

// ServeHTTP serves /api/v9, /api/v10, the gateway and attachments.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	select {
	case <-s.closed:
		s.mu.Unlock()
		http.Error(w, "closed", http.StatusServiceUnavailable)
		return
	default:
	}
	s.serving.Add(1)
	defer s.serving.Done()
	down := s.down
	s.origin = origin(r)
	s.mu.Unlock()
	if down {
		http.Error(w, "upstream connect error", http.StatusServiceUnavailable)
		return
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) endpoint(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r}
		unreadable := c.readBody(w)
		reply := s.underFault(w.Header(), c, func() answer {
			s.mu.Lock()
			defer s.unlockChanged()
			if refused := s.checkHeaders(c); refused != nil {
				return s.encode(c, nil, refused)
			}
			if limited, ok := s.rateLimit(w.Header(), c); ok {
				return limited
			}
			if unreadable != nil {
				return s.encode(c, nil, unreadable)
			}
			s.archiveIdleThreads()
			if refused := s.lookUpPath(c); refused != nil {
				return s.encode(c, nil, refused)
			}
			body, refused := handle(s, c)
			return s.encode(c, body, refused)
		})
		s.mu.Lock()
		s.statuses[reply.status]++
		s.unlockChanged()
		if json.Valid(reply.body) {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(reply.status)
		_, _ = w.Write(reply.body)
	}
}

func (c *call) path() string { return apiPrefix.ReplaceAllString(c.URL.Path, "") }

func (c *call) String() string { return c.Method + " " + c.path() }

func (s *Server) checkHeaders(c *call) *refusal {
	if c.Pattern == "/" {
		return unknownRoute
	}
	if !userAgent.MatchString(c.UserAgent()) {
		s.violate("%s: User-Agent %q is not a DiscordBot one", c, c.UserAgent())
		return refuse(403, 40333, "internal network error")
	}
	if c.PathValue("token") != "" || c.path() == "/gateway" {
		return nil
	}
	authorization := c.Header.Get("Authorization")
	if !strings.HasPrefix(authorization, "Bot ") {
		s.violate("%s: no bot Authorization header", c)
	}
	if authorization != "Bot "+s.opts.Token {
		return unauthorized
	}
	return nil
}

func (s *Server) lookUpPath(c *call) *refusal {
	if id := c.PathValue("app"); id != "" && id != s.bot.ID {
		return missingAccess
	}
	if id := c.PathValue("guild"); id != "" {
		if c.guild = find(s.guilds, func(g *guild) bool { return g.id == id && g.joined }); c.guild == nil {
			return unknownGuild
		}
	}
	if id := c.PathValue("channel"); id != "" {
		if c.channel = s.channelByID(id); c.channel == nil {
			return unknownChannel
		}
		if !s.botMay(c.channel, ViewChannel) {
			return missingAccess
		}
	}
	if id := c.PathValue("message"); id != "" {
		if c.message = c.channel.message(id); c.message == nil || c.message.ephemeral() {
			return unknownMessage
		}
	}
	return nil
}

func (s *Server) encode(c *call, body any, refused *refusal) answer {
	if refused != nil {
		if refused.isClientBug() {
			s.violate("%s: %s", c, marshal(refused))
		}
		return answer{refused.status, marshal(refused)}
	}
	switch body := body.(type) {
	case nil:
		return answer{status: http.StatusNoContent}
	case created:
		return answer{http.StatusCreated, marshal(body.body)}
	default:
		return answer{http.StatusOK, marshal(body)}
	}
}

func (c *call) readBody(w http.ResponseWriter) *refusal {
	body, err := io.ReadAll(http.MaxBytesReader(w, c.Body, maxRequestBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge
	} else if err != nil {
		return refuse(400, 0, "400: Bad Request")
	}
	mediaType, params, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	switch {
	case len(body) == 0 || mediaType == "application/json":
		c.payload = body
		return nil
	case mediaType == "multipart/form-data":
		return c.readParts(multipart.NewReader(bytes.NewReader(body), params["boundary"]))
	default:
		return invalid("Content-Type", "Expected application/json or multipart/form-data.")
	}
}

func (c *call) readParts(parts *multipart.Reader) *refusal {
	c.payload = []byte("{}")
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a truncated body.
			return nil
		}
		var data []byte
		if err == nil {
			data, err = io.ReadAll(part)
		}
		switch {
		case err != nil:
			return invalid("body", "Malformed multipart body.")
		case part.FormName() == "payload_json":
			c.payload = data
		case !strings.HasPrefix(part.FormName(), "files[") || part.FileName() == "":
			return invalid(part.FormName(), "Expected payload_json, or files[n] with a file name.")
		case len(data) > maxFileBytes:
			return tooLarge
		default:
			c.files = append(c.files, File{Name: part.FileName(), ContentType: part.Header.Get("Content-Type"), Data: data})
		}
	}
}

// decode tolerates nulls and unknown keys, as Discord does.
func (c *call) decode(into any) *refusal {
	err := json.Unmarshal(c.payload, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid(mismatch.Field, "Cannot be a "+mismatch.Value+".")
	} else if err != nil {
		return invalidJSON
	}
	return nil
}

// marshal is for this package's own types, which always encode.
func marshal(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// with adds fields that never vary to an object, which keeps the structs down to what matters.
func with(object any, constantFields string) json.RawMessage {
	data := marshal(object)
	return append(data[:len(data)-1], ","+constantFields+"}"...)
}

// each maps a list, and gives [] rather than null for an empty one.
func each[T, U any](list []T, convert func(T) U) []U {
	out := make([]U, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// origin is what follows "http" or "ws" in a link back to the address that r came to.
func origin(r *http.Request) string {
	if r.TLS != nil {
		return "s://" + r.Host
	}
	return "://" + r.Host
}
