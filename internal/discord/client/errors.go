package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/retry"
)

// The error codes that discordgo does not name.
const (
	CodeTooManyOverwrites = 30060
	CodeNeedsTwoFactor    = 60003
	CodeBlockedByAutoMod  = 200000
	CodeBlockedLink       = 240000
)

// An Error is an answer other than success. It never holds a URL or a token.
type Error struct {
	Status  int             `json:"-"`
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Fields  json.RawMessage `json:"errors"`
}

func newError(status int, answer []byte) *Error {
	e := &Error{Status: status, Message: http.StatusText(status)}
	_ = json.Unmarshal(answer, e) // a proxy's answer need not be JSON
	if status == http.StatusRequestEntityTooLarge {
		e.Code = discordgo.ErrCodeRequestEntityTooLarge
	}
	return e
}

func (e *Error) Error() string {
	text := fmt.Sprintf("Discord answered %d (code %d): %s", e.Status, e.Code, e.Message)
	if len(e.Fields) > 0 {
		text += " " + string(e.Fields)
	}
	return text
}

// Refusal returns the Error in err if repeating the request would only meet it again.
func Refusal(err error) (*Error, bool) {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Status >= http.StatusInternalServerError || e.Status == http.StatusTooManyRequests || e.Status == http.StatusRequestTimeout {
		return nil, false
	}
	return e, true
}

// StatusOf returns the HTTP status in err, or zero.
func StatusOf(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// Is reports whether err has one of these codes.
func Is(err error, codes ...int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, e.Code)
}

// Ignore drops an error with one of these codes.
func Ignore(err error, codes ...int) error {
	if Is(err, codes...) {
		return nil
	}
	return err
}

// IsRefused reports whether err is a Refusal.
func IsRefused(err error) bool {
	_, refused := Refusal(err)
	return refused
}

// redact replaces net/http's errors, whose URL may hold an interaction's token.
func redact(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("reaching Discord: %w", failed.Err)
	}
	return err
}

const jitter = 0.2

// Retry repeats a request that somebody is waiting for, a few times and soon.
var Retry = retry.Policy{Attempts: 4, Jitter: jitter, Permanent: IsRefused}

// ErrPanic is what CatchPanic wraps.
var ErrPanic = errors.New("panic")

// CatchPanic turns a panic into an error, so that one bad message cannot stop the bot.
func CatchPanic(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrPanic, cause, debug.Stack())
		}
	}()
	return work()
}
