package orchestrator

import (
	"context"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

// Chat is where people read what agents say. It owns its markup and its limits. A thread counts as a channel.
//
// An error that wraps a Problem is final: trying again would not help, and its text says what
// would. After any other error, Put and React are tried again.
type Chat interface {
	// NewLayout is called once for each turn.
	NewLayout() Layout
	// Split words a notice of any length as texts that each fit one post.
	Split(n notice.Notice) []string
	Pace() Pace
	// Put makes the chat show this revision of a post, and returns the chat's id for it.
	// It may be repeated. Calls for one channel never overlap.
	Put(ctx context.Context, post Post) (id string, err error)
	// React replaces the reaction shown on a person's message. It may be repeated.
	React(ctx context.Context, channelID, message string, shown, wanted store.Reaction) error
	// Typing shows for a while that an agent is at work.
	Typing(ctx context.Context, channelID string) error
	// CreateChannel makes an agent's channel, which only its readers see. If an earlier call for this
	// agent made one and its answer was lost, that channel is returned. Calls never overlap.
	CreateChannel(ctx context.Context, channel Channel) (id string, err error)
	// HasMessages reports whether anything was ever written in a channel.
	HasMessages(ctx context.Context, id string) (bool, error)
	// DeleteChannel succeeds when the channel is gone already.
	DeleteChannel(ctx context.Context, id string) error
	// Refresh returns a person with the roles and the ownership that they have now, or ErrNoAccess
	// if they have left. With any other error they have only what is known without asking.
	Refresh(ctx context.Context, person Person) (Person, error)
}

// A Layout turns what an agent said into at least one post, each with room for a footer. A post keeps
// its position from one call to the next, and an empty one shows nothing. shown is how many posts with
// text the last draft had: a turn that grows too long to post keeps those.
type Layout interface {
	Draft(turn Turn, shown int) []store.Content
	// Final also reports whether its last post is one that no draft had.
	Final(turn Turn, shown int) (posts []store.Content, lastIsNew bool)
}

// A Channel describes where an agent lives.
type Channel struct {
	Agent store.Agent
	// Readers may see the channel. Each is a user's or a role's id, Everyone or store.Owners.
	Readers []string
	Memory  Memory
}

// A Memory keeps a Chat's small facts across restarts.
type Memory interface {
	SetFact(ctx context.Context, key, value string) error
	Fact(ctx context.Context, key string) (string, error)
}

// A Post is one revision of one message in the chat.
type Post struct {
	store.Content
	// Key is the same for every revision and is never used for another post.
	Key       string
	ChannelID string
	// ID is the chat's id from an earlier revision. It is empty when the post must be created.
	ID string
	// Attempted is not zero when an attempt to create the post began then and may have succeeded.
	Attempted time.Time
	// After is the id of our last post in the channel, if there is one. A post of
	// ours that is newer than After and than Attempted can only be this one.
	After string
}
