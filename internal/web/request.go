package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"

	"github.com/disclaw/disclaw/store"
)

const maxBodyBytes = 1 << 20

// A request has its writer only to limit how the body is read.
type request struct {
	*http.Request
	writer http.ResponseWriter
}

// An endpoint answers a request with a JSON body or an error.
type endpoint[Out any] func(request) (Out, error)

// with makes an endpoint that first reads its input: a body, or what the path names.
func with[In, Out any](read func(request) (In, error), answer func(request, In) (Out, error)) endpoint[Out] {
	return func(r request) (out Out, err error) {
		in, err := read(r)
		if err != nil {
			return out, err
		}
		return answer(r, in)
	}
}

func readJSON[In any](r request) (in In, err error) {
	data, err := io.ReadAll(http.MaxBytesReader(r.writer, r.Body, maxBodyBytes))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return in, apiError(http.StatusRequestEntityTooLarge, "The body is above the limit of 1 MB.")
	}
	if err == nil {
		err = decodeStrict(data, &in)
	}
	if err != nil {
		return in, apiError(http.StatusBadRequest, "The body is not this route's JSON object: %.200s. See docs/api.md.", err)
	}
	return in, nil
}

func decodeStrict[In any](data []byte, in *In) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(in); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("more follows it")
	}
	return nil
}

// idInPath reads a route's {id}.
func idInPath(r request) (int64, error) {
	return wholeNumber("The id", r.PathValue("id"), math.MaxInt64)
}

// numberInQuery reads a parameter from 1 to limit, and returns fallback if it is absent.
func numberInQuery(r request, name string, fallback, limit int64) (int64, error) {
	if !r.URL.Query().Has(name) {
		return fallback, nil
	}
	return wholeNumber("`"+name+"`", r.URL.Query().Get(name), limit)
}

func wholeNumber(what, text string, limit int64) (int64, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < 1 || number > limit {
		return 0, apiError(http.StatusBadRequest, "%s must be a whole number from 1 to %d.", what, limit)
	}
	return number, nil
}

// agentInPath returns the agent of a route's {name}.
func (s *Server) agentInPath(r request) (store.Agent, error) {
	name := r.PathValue("name")
	agent, err := s.core.AgentNamed(r.Context(), name)
	if errors.Is(err, store.ErrNotFound) {
		err = apiError(http.StatusNotFound, "There is no agent called %.40q. `disclaw agent list` shows those there are.", name)
	}
	return agent, err
}

// An agentMessage is a stored message with its agent.
type agentMessage struct {
	store.Message
	agent store.Agent
}

// messageInPath returns the message that a route's {id} names.
func (s *Server) messageInPath(r request) (m agentMessage, err error) {
	id, err := idInPath(r)
	if err != nil {
		return m, err
	}
	m.Message, m.agent, err = s.opts.Store.MessageWithAgent(r.Context(), id)
	if errors.Is(err, store.ErrNotFound) {
		err = apiError(http.StatusNotFound, "There is no such message. It may have expired, or its agent was deleted.")
	}
	return m, err
}
