package api

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Channel returns a channel or a thread, archived or not.
func (c *Client) Channel(ctx context.Context, id string) (Channel, error) {
	return call[Channel](ctx, c, http.MethodGet, "/channels/"+id, nil)
}

// An ArchivePage lists threads, the most recently archived first.
type ArchivePage struct {
	Threads []Channel `json:"threads"`
	HasMore bool      `json:"has_more"`
}

// ArchivedThreads returns a channel's public threads that were archived before a time, or, for
// the zero time, last.
func (c *Client) ArchivedThreads(ctx context.Context, channel string, before time.Time) (ArchivePage, error) {
	query := url.Values{"limit": {"100"}}
	if !before.IsZero() {
		query.Set("before", before.UTC().Format(time.RFC3339Nano))
	}
	return call[ArchivePage](ctx, c, http.MethodGet, "/channels/"+channel+"/threads/archived/public?"+query.Encode(), nil)
}

// ReopenThread takes a thread out of the archive.
func (c *Client) ReopenThread(ctx context.Context, id string) error {
	return c.send(ctx, http.MethodPatch, "/channels/"+id, struct {
		Archived bool `json:"archived"`
	}{})
}
