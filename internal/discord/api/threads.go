package api

import (
	"context"
	"net/http"
)

// Channel returns a channel or a thread, archived or not.
func (c *Client) Channel(ctx context.Context, id string) (Channel, error) {
	return call[Channel](ctx, c, http.MethodGet, "/channels/"+id, nil)
}

// ReopenThread takes a thread out of the archive.
func (c *Client) ReopenThread(ctx context.Context, id string) error {
	return c.send(ctx, http.MethodPatch, "/channels/"+id, struct {
		Archived bool `json:"archived"`
	}{})
}
