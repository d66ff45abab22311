// Package ask sends one message to the running bot and waits for its outcome, even across restarts.
package ask

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/store"
)

const (
	// pollSeconds is how long one request waits for the outcome, and so how soon a reason to wait is reported.
	pollSeconds = 2
	// stopSeconds is how long a run that is cancelled gets to end.
	stopSeconds   = 5
	callTimeout   = 30 * time.Second
	retryInterval = 250 * time.Millisecond
	// maxOutage is enough for a restart with a rebuild.
	maxOutage = 10 * time.Minute
)

// A Client asks through the bot's API.
type Client struct {
	// Connect is called for each request, since a restart may change the address and the token.
	Connect func() (*api.Client, error)
	// WithClient is Connect for cancelling, which also works while the bot is stopped.
	WithClient func(ctx context.Context, use func(client *api.Client, running bool) error) error
	// OnWait is called with each new reason to wait.
	OnWait func(reason string)

	lastReason string
}

// Run returns the finished message. If ctx ends first, it cancels the message, and returns it as it
// then is with an error that wraps the context's cause.
func (c *Client) Run(ctx context.Context, agent string, request api.NewMessage) (api.Message, error) {
	if _, err := c.Connect(); err != nil {
		return api.Message{}, err
	}
	request.Key = rand.Text()
	message, err := c.call(ctx, func(client *api.Client) (api.Message, error) {
		// Not even Ctrl-C interrupts this, since only the answer says what to cancel.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		return client.Ask(ctx, agent, request)
	})
	if err != nil && !isRefusal(err) {
		return message, fmt.Errorf("%w; whether the message was queued is not known", err)
	}
	for err == nil && !message.State.Finished() {
		var now api.Message
		now, err = c.call(ctx, func(client *api.Client) (api.Message, error) {
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			return client.Message(ctx, message.ID, pollSeconds)
		})
		switch {
		case err == nil:
			message = now
			c.reportWait(message.WaitingFor)
		case ctx.Err() != nil:
			return c.cancel(context.WithoutCancel(ctx), message, context.Cause(ctx))
		case !isRefusal(err):
			err = fmt.Errorf("%w; message %d is kept, and its outcome will be in the dashboard", err, message.ID)
		}
	}
	return message, err
}

// isRefusal tells the bot's refusal from an error that a restart causes.
func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Status < http.StatusInternalServerError
}

// call repeats a request while the bot is unreachable.
func (c *Client) call(ctx context.Context, request func(*api.Client) (api.Message, error)) (message api.Message, err error) {
	began := time.Now()
	isFinal := func(err error) bool {
		return isRefusal(err) || errors.Is(err, api.ErrOff) || time.Since(began) > maxOutage
	}
	err = retry.Policy{First: retryInterval, Max: retryInterval, Permanent: isFinal}.Do(ctx, func() error {
		if err != nil {
			c.reportWait("DisClaw does not answer, as during a restart. This goes on when it is back.")
		}
		var client *api.Client
		if client, err = c.Connect(); err == nil {
			message, err = request(client)
		}
		return err
	})
	if err != nil && !isFinal(err) {
		err = context.Cause(ctx)
	}
	return message, err
}

func (c *Client) reportWait(reason string) {
	if reason != "" && reason != c.lastReason {
		c.OnWait(reason)
	}
	c.lastReason = reason
}

func (c *Client) cancel(ctx context.Context, message api.Message, cause error) (api.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := c.WithClient(ctx, func(client *api.Client, running bool) error {
		now, err := client.Cancel(ctx, message.ID)
		if err == nil {
			message = now
		}
		// The message may have finished by itself, and a run takes a moment to end.
		if running && (isRefusal(err) || err == nil && !message.State.Finished()) {
			if now, failure := client.Message(ctx, message.ID, stopSeconds); failure == nil {
				message = now
			}
		}
		return err
	})
	switch {
	case message.State.Finished() && message.State != store.Cancelled:
		return message, nil
	case err != nil && message.State != store.Cancelled:
		return message, fmt.Errorf("%w, and message %d could not be cancelled: %w", cause, message.ID, err)
	}
	return message, fmt.Errorf("%w; the message is cancelled", cause)
}
