package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// screenedKeys decide a verdict. Some decoders ignore case, so each may be spelled only this way.
var screenedKeys = []string{"type", "tools", "source", "url", "file_id", "image_url", "mcp_servers", "container"}

var errFetchedSource = errors.New("images and documents must be part of the request, not given by URL or file id")

// screen refuses a request that would make the model's service act for the agent, and so get
// round the network policy. A repeated key is refused too: readers differ on which one counts.
func screen(body []byte, webSearch bool) error {
	// Text that was cut inside a surrogate pair is the service's to judge. It can spell no key of ours.
	s := screener{jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true)), webSearch}
	malformed := errors.New("the body must be one JSON object with no repeated key")
	if s.PeekKind() != '{' {
		return malformed
	}
	err := s.value("")
	if _, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return malformed // The decoder's own text can quote the body.
	}
	if err != nil {
		return err
	}
	if _, err := s.ReadToken(); !errors.Is(err, io.EOF) {
		return malformed
	}
	return nil
}

type screener struct {
	*jsontext.Decoder

	webSearch bool
}

// value screens the next value, which stands under the key parent, perhaps in an array.
func (s screener) value(parent string) error {
	kind := s.PeekKind()
	if parent == "mcp_servers" && kind != '[' {
		return errors.New("the model's service may not call MCP servers; the operator can add one to the profile")
	}
	if kind != '{' && kind != '[' {
		return s.SkipValue()
	}
	if _, err := s.ReadToken(); err != nil {
		return err
	}
	for next := s.PeekKind(); next != '}' && next != ']'; next = s.PeekKind() {
		var err error
		if kind == '{' {
			err = s.member(parent)
		} else {
			err = s.value(parent)
		}
		if err != nil {
			return err
		}
	}
	_, err := s.ReadToken()
	return err
}

func (s screener) member(parent string) error {
	token, err := s.ReadToken()
	if err != nil {
		return err
	}
	key := token.String()
	if slices.ContainsFunc(screenedKeys, func(screened string) bool { return key != screened && strings.EqualFold(key, screened) }) {
		return fmt.Errorf("the key %q must be in plain lower case", key)
	}
	switch {
	case s.PeekKind() == 'n', key == "input", key == "input_schema", key == "input_examples", key == "schema":
		return s.SkipValue() // A tool's own data may hold any key, and the service does not act on it.
	case key == "container":
		return errors.New("the model's service may not run containers")
	case key == "file_id", key == "image_url", key == "url" && parent == "source":
		return errFetchedSource
	case key == "type" && (parent == "tools" || parent == "source"):
		if token, err = s.ReadToken(); err != nil {
			return err
		}
		return s.judgeType(parent, token.String())
	}
	return s.value(key)
}

func (s screener) judgeType(parent, name string) error {
	switch {
	case parent == "source" && name != "base64" && name != "text" && name != "content":
		return errFetchedSource
	case parent == "tools" && name != "custom" && (!s.webSearch || !strings.HasPrefix(name, "web_search_")):
		return fmt.Errorf("this agent's profile does not allow the server tool %.60q", name)
	}
	return nil
}
