package simulation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	management   = "disclaw"
	errNoChannel = orchestrator.Problem("That channel is gone.")
)

var errChat = errors.New("the chat answered 500")

// A channel is a channel or a thread, as people see it.
type channel struct {
	id    string
	agent *agent
	posts []*post
	// isTask is set for a task's thread, and mayHaveEnded once Merge or Discard was pressed there.
	isTask, mayHaveEnded bool
	// isBusy is set during a call of Put.
	isBusy bool
	// failingSince is when the posts began to fail, or zero.
	failingSince time.Time
	// foundEmptyAt is when DisClaw was last told that nobody has written here.
	foundEmptyAt time.Time
}

// A post is one of the bot's messages.
type post struct {
	store.Content
	// words are the agent's, without those that a notice quotes.
	words     []string
	id        int
	key       string
	channel   *channel
	createdAt time.Time
	// restores counts those that came before the post.
	restores int
	// isForgotten is set if a restore may have left DisClaw without it.
	isForgotten bool
	// isPressed is set once one of this revision's buttons was pressed with all faults lifted.
	isPressed bool
}

// chat is the chat as one process reaches it.
type chat struct{ *process }

func (chat) NewLayout() orchestrator.Layout {
	return &render.Layout{Split: render.Split, AttachAfter: 8000}
}
func (chat) Split(n notice.Notice) []string       { return render.Split(render.Words(n)) }
func (chat) Pace() orchestrator.Pace              { return render.Pace }
func (chat) Typing(context.Context, string) error { return nil }

// request may fail, or crash the process, before or after it is carried out.
func (c chat) request(carryOut func() error) error {
	if !c.survives() || c.has(chatDown) || c.has(chatFlaky) && c.luck.IntN(4) == 0 {
		return errChat
	}
	if err := carryOut(); c.survives() && (!c.has(chatFlaky) || c.luck.IntN(3) > 0) {
		return err
	}
	return errChat
}

func (c chat) Put(ctx context.Context, wanted orchestrator.Post) (id string, err error) {
	defer c.lock()()
	in := c.channels[wanted.ChannelID]
	if in == nil {
		return "", c.request(func() error { return errNoChannel })
	}
	if in.isBusy {
		c.violate("order", nil, "two posts go to %s at once", in.id)
	}
	in.isBusy = true
	defer func() { in.isBusy = false }()
	if c.has(chatFlaky) && !c.sleep(ctx, ticks(c.luck, 0, 1, 6)) {
		return "", ctx.Err()
	}
	err = c.request(func() error {
		if len(wanted.Files) > 0 && c.has(filesFail) {
			return errChat
		}
		id = c.put(in, wanted)
		return nil
	})
	if err != nil {
		in.failingSince = cmp.Or(in.failingSince, time.Now())
		return "", err
	}
	in.failingSince = time.Time{}
	return id, nil
}

// put finds an earlier attempt as the Discord adapter does, by its place and not by its key.
func (c chat) put(in *channel, wanted orchestrator.Post) (id string) {
	after, _ := strconv.Atoi(wanted.After)
	at := slices.IndexFunc(in.posts, func(p *post) bool {
		if wanted.ID != "" {
			return strconv.Itoa(p.id) == wanted.ID
		}
		return !wanted.Attempted.IsZero() && p.id > after && !p.createdAt.Before(wanted.Attempted)
	})
	switch {
	case wanted.Removed && at < 0:
		return ""
	case wanted.Removed:
		c.note("%s loses post %d: %q", in.id, in.posts[at].id, in.posts[at].Text)
		in.posts = slices.Delete(in.posts, at, at+1)
		return wanted.ID
	case at < 0:
		at, in.posts = len(in.posts), append(in.posts, &post{id: c.next(), key: wanted.Key, channel: in, createdAt: time.Now(), restores: c.restores})
	}
	shown := in.posts[at]
	shown.words = wordPattern.FindAllString(wanted.Text, -1)
	shown.Content, shown.isPressed = render.Worded(wanted.Content), false
	c.note("%s shows post %d: %.200q %s [%s] %v", in.id, shown.id, shown.Text, shown.ReplyTo, shown.Footer, shown.Buttons)
	c.checkPost(shown, wanted.Key)
	return strconv.Itoa(shown.id)
}

func (c chat) React(_ context.Context, _, sourceID string, _, wanted store.Reaction) error {
	defer c.lock()()
	return c.request(func() error {
		m := c.byName[sourceID]
		c.note("%s gets the reaction %q", m.name, wanted)
		c.checkReaction(m, wanted)
		m.reaction, m.reactedAt = wanted, time.Now()
		return nil
	})
}

func (c chat) CreateChannel(_ context.Context, wanted orchestrator.Channel) (id string, err error) {
	defer c.lock()()
	id = "#" + wanted.Agent.Name
	err = c.request(func() error {
		if c.channels[id] == nil {
			a := &agent{Agent: wanted.Agent}
			a.ChannelID, c.agents, c.channels[id] = id, append(c.agents, a), &channel{id: id, agent: a}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

func (c chat) HasMessages(_ context.Context, id string) (bool, error) {
	defer c.lock()()
	used := slices.ContainsFunc(c.messages, func(m *message) bool { return m.agent != nil && m.agent.ChannelID == id })
	if in := c.channels[id]; in != nil && !used {
		in.foundEmptyAt = time.Now()
	}
	return used, c.request(func() error { return nil })
}

func (c chat) WrittenSince(_ context.Context, id string, since time.Time) (bool, error) {
	defer c.lock()()
	written := slices.ContainsFunc(c.messages, func(m *message) bool {
		return m.origin == store.FromChat && m.agent != nil && m.agent.ChannelID == id && m.sentAt.After(since)
	})
	return written, c.request(func() error { return nil })
}

func (c chat) DeleteChannel(_ context.Context, id string) error {
	defer c.lock()()
	return c.request(func() error {
		if gone := c.channels[id]; gone != nil {
			c.note("%s is deleted", id)
			c.checkDeletion(gone)
			gone.agent.isGone = true
			delete(c.channels, id)
		}
		return nil
	})
}

func (c chat) Refresh(_ context.Context, person orchestrator.Person) (orchestrator.Person, error) {
	defer c.lock()()
	return person, c.request(func() error { return nil })
}

func (c chat) Ready() bool {
	defer c.lock()()
	return !c.has(chatDown)
}

func (c chat) FindChannel(ctx context.Context, name string, _ time.Time) (string, error) {
	if gone, err := c.ChannelIsGone(ctx, "#"+name); gone || err != nil {
		return "", err
	}
	return "#" + name, nil
}

func (c chat) ChannelIsGone(_ context.Context, id string) (bool, error) {
	defer c.lock()()
	err := c.request(func() error { return nil })
	return err == nil && c.channels[id] == nil, err
}

func (chat) ManagementChannel() (string, error)                         { return management, nil }
func (chat) ChannelClaims(context.Context) (map[string][]string, error) { return nil, nil }
