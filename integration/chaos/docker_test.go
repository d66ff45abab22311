//go:build slow || chaos

package chaos

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
)

// A watcher follows Docker's events for the containers of one installation.
type watcher struct {
	t      *testing.T
	docker *client.Client
	notify func()
	reader sync.WaitGroup
	stop   context.CancelFunc
	ours   filters.Args

	mu   sync.Mutex
	seen []Container
}

func newWatcher(t *testing.T, docker *client.Client, notify func()) *watcher {
	w := &watcher{t: t, docker: docker, notify: notify, stop: func() {}}
	t.Cleanup(func() {
		w.reader.Wait()
		for _, c := range w.list() {
			assert.NoError(t, docker.ContainerRemove(context.Background(), c.ID, container.RemoveOptions{Force: true}))
		}
	})
	return w
}

func (w *watcher) list() []container.Summary {
	list, err := w.docker.ContainerList(context.Background(), container.ListOptions{All: true, Filters: w.ours})
	assert.NoError(w.t, err)
	return list
}

// follow begins, or goes on after a restore has changed the installation's id or the engine has restarted.
func (w *watcher) follow(install string, since time.Time) {
	w.stop()
	w.reader.Wait()
	ctx, stop := context.WithCancel(w.t.Context())
	w.stop, w.ours = stop, filters.NewArgs(filters.Arg("label", "disclaw.install="+install))
	stream, failed := w.docker.Events(ctx, events.ListOptions{Since: strconv.FormatInt(since.Unix(), 10), Filters: w.ours})
	w.reader.Go(func() {
		for {
			select {
			case event := <-stream:
				w.note(event)
				w.notify()
			case err := <-failed:
				assert.Error(w.t, ctx.Err(), "Docker's events ended early: %v", err)
				return
			}
		}
	})
}

// catchUp notes what became of the containers while the engine sent no events.
func (w *watcher) catchUp(at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	list := w.list()
	for i := range w.seen {
		c := &w.seen[i]
		found := slices.IndexFunc(list, func(listed container.Summary) bool { return listed.ID == c.ID })
		if c.runsAt(at) && (found < 0 || list[found].State != container.StateRunning) {
			c.Died = at
		}
		if found < 0 && c.Removed.IsZero() {
			c.Removed = at
		}
	}
}

func (w *watcher) note(event events.Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.seen, func(c Container) bool { return c.ID == event.Actor.ID })
	if i < 0 {
		i, w.seen = len(w.seen), append(w.seen, Container{ID: event.Actor.ID, Agent: event.Actor.Attributes["disclaw.agent"]})
	}
	c := &w.seen[i]
	times := map[events.Action]*time.Time{
		events.ActionCreate: &c.Created, events.ActionStart: &c.Started, events.ActionDie: &c.Died, events.ActionDestroy: &c.Removed,
	}
	if at := times[event.Action]; at != nil {
		*at = time.Unix(0, event.TimeNano)
	}
}

func (w *watcher) containers() []Container {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.seen)
}

func (w *watcher) running() []Container {
	return slices.DeleteFunc(w.containers(), func(c Container) bool { return !c.runsAt(time.Now()) })
}

func (c Container) runsAt(t time.Time) bool {
	return !c.Started.IsZero() && !c.Started.After(t) && (c.Died.IsZero() || c.Died.After(t))
}
