package orchestrator_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

// A turn is one message put to the fake engine.
type turn struct {
	orchestrator.Plan
	orchestrator.Prompt
	orchestrator.Host
}

type script func(ctx context.Context, t turn) orchestrator.Outcome

func answered(text string) orchestrator.Outcome {
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: text}
}

func echo(_ context.Context, t turn) orchestrator.Outcome { return answered("re: " + t.Text) }

// after plays a script once some time has passed, or is interrupted.
func after(d time.Duration, then script) script {
	return func(ctx context.Context, t turn) orchestrator.Outcome {
		select {
		case <-time.After(d):
			return then(ctx, t)
		case <-ctx.Done():
			return orchestrator.Outcome{Kind: orchestrator.Interrupted}
		}
	}
}

type fakeEngine struct {
	orchestrator.Engine // A call of RunJob panics.
	sync.Mutex
	script                   script
	prepareErr               error
	prepareTakes, closeTakes time.Duration
	// isFinishing makes a box refuse additions, as the CLI does once it has its result.
	isFinishing bool
	// edits counts the changes to what a box loads.
	edits      int
	cloned     orchestrator.Cloned
	turns      []turn
	steered    []string
	sessions   int
	open, peak int
}

func (e *fakeEngine) Prepare(_ context.Context, plan orchestrator.Plan) (orchestrator.Box, error) {
	time.Sleep(e.prepareTakes)
	e.Lock()
	defer e.Unlock()
	if e.prepareErr != nil {
		return nil, e.prepareErr
	}
	e.open++
	e.peak = max(e.peak, e.open)
	box := &fakeBox{engine: e, plan: plan, session: plan.Session, edits: e.edits}
	if box.session == "" {
		e.sessions++
		box.session = fmt.Sprint("session-", e.sessions)
	}
	return box, nil
}

func (e *fakeEngine) Check(context.Context) error {
	e.Lock()
	defer e.Unlock()
	return e.prepareErr
}

func (e *fakeEngine) Clone(ctx context.Context, _ orchestrator.Plan, _ string) (orchestrator.Cloned, error) {
	if !retry.Sleep(ctx, e.prepareTakes) {
		return orchestrator.Cloned{}, ctx.Err()
	}
	err := e.Check(ctx)
	e.Lock()
	defer e.Unlock()
	return e.cloned, err
}

func (e *fakeEngine) set(change func(*fakeEngine)) {
	e.Lock()
	defer e.Unlock()
	change(e)
}

func (e *fakeEngine) asked() (texts []string) {
	e.Lock()
	defer e.Unlock()
	for _, t := range e.turns {
		texts = append(texts, t.Text)
	}
	return texts
}

func (e *fakeEngine) last() turn {
	e.Lock()
	defer e.Unlock()
	return e.turns[len(e.turns)-1]
}

type fakeBox struct {
	engine  *fakeEngine
	plan    orchestrator.Plan
	session string
	edits   int
	closed  sync.Once
}

func (b *fakeBox) Stale() (stale bool) {
	b.engine.set(func(e *fakeEngine) { stale = e.edits != b.edits })
	return stale
}

func (b *fakeBox) Session() string { return b.session }

func (b *fakeBox) Run(ctx context.Context, prompt orchestrator.Prompt, host orchestrator.Host) (orchestrator.Outcome, error) {
	t := turn{b.plan, prompt, host}
	var play script
	b.engine.set(func(e *fakeEngine) { e.turns, play = append(e.turns, t), e.script })
	return play(ctx, t), nil
}

func (b *fakeBox) Steer(prompt orchestrator.Prompt) (taken bool) {
	b.engine.set(func(e *fakeEngine) {
		if taken = !e.isFinishing; taken {
			e.steered = append(e.steered, prompt.Text)
		}
	})
	return taken
}

func (b *fakeBox) Close() error {
	b.closed.Do(func() {
		time.Sleep(b.engine.closeTakes)
		b.engine.set(func(e *fakeEngine) { e.open-- })
	})
	return nil
}

type shownPost struct {
	orchestrator.Post
	id    string
	edits []time.Time
}

type fakeChat struct {
	sync.Mutex
	posts     []shownPost
	created   int
	reactions map[string][]store.Reaction
	typing    []time.Time
	channels  map[string]bool
	// down fails every call. loseAnswers fails so many posts after they were made.
	down        error
	loseAnswers int
	banned      string
	// fails, if set, picks the posts, and failsOn names the message whose reactions, that get a 500.
	fails   func(orchestrator.Post) bool
	failsOn string
	// hidesRoles fails every lookup of a person.
	hidesRoles bool
}

func (c *fakeChat) set(change func(*fakeChat)) {
	c.Lock()
	defer c.Unlock()
	change(c)
}

const attachAfter = 8000

func (*fakeChat) Split(n notice.Notice) []string { return split(render.Words(n)) }
func (*fakeChat) Pace() orchestrator.Pace        { return render.Pace }

func (*fakeChat) NewLayout() orchestrator.Layout {
	return &render.Layout{Split: split, AttachAfter: attachAfter}
}

// split cuts at form feeds, so that a test says where its parts end.
func split(text string) []string {
	return strings.FieldsFunc(strings.TrimSpace(text), func(r rune) bool { return r == '\f' })
}

func (c *fakeChat) Put(_ context.Context, post orchestrator.Post) (string, error) {
	c.Lock()
	defer c.Unlock()
	if c.down != nil {
		return "", c.down
	}
	if c.fails != nil && c.fails(post) {
		return "", errors.New("500")
	}
	post.Content = render.Worded(post.Content)
	if c.banned != "" && strings.Contains(post.Text, c.banned) {
		return "", orchestrator.Problem("A filter blocked it.")
	}
	at := slices.IndexFunc(c.posts, func(p shownPost) bool { return p.id == post.ID })
	if post.ID == "" && !post.Attempted.IsZero() {
		at = slices.IndexFunc(c.posts, func(p shownPost) bool { return p.ChannelID == post.ChannelID && p.id > post.After })
	}
	if at < 0 {
		c.created++
		at, c.posts = len(c.posts), append(c.posts, shownPost{id: fmt.Sprintf("post-%04d", c.created)})
	}
	if c.posts[at].Post = post; post.ID != "" {
		c.posts[at].edits = append(c.posts[at].edits, time.Now())
	}
	id := c.posts[at].id
	if post.Removed {
		c.posts = slices.Delete(c.posts, at, at+1)
	}
	if c.loseAnswers > 0 {
		c.loseAnswers--
		return "", context.DeadlineExceeded
	}
	return id, nil
}

func (c *fakeChat) React(_ context.Context, _, message string, _, wanted store.Reaction) error {
	c.Lock()
	defer c.Unlock()
	if message == c.failsOn {
		return errors.New("500")
	}
	if c.down == nil {
		c.reactions[message] = append(c.reactions[message], wanted)
	}
	return c.down
}

func (c *fakeChat) Typing(context.Context, string) error {
	c.set(func(c *fakeChat) { c.typing = append(c.typing, time.Now()) })
	return nil
}

func (c *fakeChat) Refresh(_ context.Context, p orchestrator.Person) (orchestrator.Person, error) {
	c.Lock()
	defer c.Unlock()
	if c.hidesRoles {
		p.Roles = nil
		return p, errors.New("500")
	}
	return p, nil
}

func (c *fakeChat) CreateChannel(_ context.Context, channel orchestrator.Channel) (string, error) {
	c.Lock()
	defer c.Unlock()
	if c.down != nil {
		return "", c.down
	}
	c.channels["#"+channel.Agent.Name] = true
	return "#" + channel.Agent.Name, nil
}

func (c *fakeChat) HasMessages(_ context.Context, id string) (bool, error) {
	return len(c.in(id)) > 0, nil
}

func (c *fakeChat) DeleteChannel(_ context.Context, id string) error {
	c.set(func(c *fakeChat) { delete(c.channels, id) })
	return nil
}

func (c *fakeChat) in(channelID string) (posts []store.Content) {
	c.Lock()
	defer c.Unlock()
	for _, post := range c.posts {
		if post.ChannelID == channelID {
			posts = append(posts, post.Content)
		}
	}
	return posts
}

func (c *fakeChat) texts(channelID string) (texts []string) {
	for _, post := range c.in(channelID) {
		texts = append(texts, post.Text)
	}
	return texts
}

func (c *fakeChat) reactionOn(message string) store.Reaction {
	c.Lock()
	defer c.Unlock()
	if reactions := c.reactions[message]; len(reactions) > 0 {
		return reactions[len(reactions)-1]
	}
	return store.NoReaction
}

type fakeWorkspaces struct {
	sync.Mutex
	folders   map[string]bool
	createErr error
}

func (w *fakeWorkspaces) Exists(name string) (bool, error) {
	w.Lock()
	defer w.Unlock()
	return w.folders[name], nil
}

func (w *fakeWorkspaces) Create(agent store.Agent, _ *profiles.Profile) error {
	w.Lock()
	defer w.Unlock()
	if w.createErr == nil {
		w.folders[agent.Name] = true
	}
	return w.createErr
}

func (*fakeWorkspaces) RecordChannel(store.Agent) error { return nil }
func (*fakeWorkspaces) RemoveFolder(_, _ string) error  { return nil }

func (w *fakeWorkspaces) Lstat(name, entry string) (info fs.FileInfo, err error) {
	if exists, _ := w.Exists(name + "/" + entry); !exists {
		err = fs.ErrNotExist
	}
	return info, err
}

func (w *fakeWorkspaces) Remove(name string) error {
	w.Lock()
	defer w.Unlock()
	delete(w.folders, name)
	return nil
}
