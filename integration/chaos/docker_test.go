//go:build slow || chaos

package chaos

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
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
	"github.com/stretchr/testify/require"
)

// A relay is the program's way to Docker. Cutting it leaves the engine itself alone.
type relay struct {
	t      *testing.T
	docker *client.Client
	socket string
	// cut closes the socket and every connection.
	cut func()
}

func newRelay(t *testing.T, docker *client.Client) *relay {
	folder, err := os.MkdirTemp("", "relay") // The path of a socket must be short.
	require.NoError(t, err)
	r := &relay{t: t, docker: docker, socket: filepath.Join(folder, "sock")}
	r.open()
	t.Cleanup(func() {
		r.cut()
		assert.NoError(t, os.RemoveAll(folder))
	})
	return r
}

func (r *relay) open() {
	ctx, cancel := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", r.socket)
	var carriers sync.WaitGroup
	r.cut = func() {
		cancel()
		carriers.Wait()
	}
	require.NoError(r.t, err)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	carriers.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			carriers.Go(func() { r.carry(ctx, near) })
		}
	})
}

func (r *relay) carry(ctx context.Context, near net.Conn) {
	defer near.Close()
	far, err := r.docker.Dialer()(ctx)
	if err != nil {
		return
	}
	hangUp := func() { _, _ = near.Close(), far.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	var both sync.WaitGroup
	for to, from := range map[net.Conn]net.Conn{near: far, far: near} {
		both.Go(func() {
			defer hangUp()
			_, _ = io.Copy(to, from)
		})
	}
	both.Wait()
}

// A watcher follows Docker's events for the containers of one installation.
type watcher struct {
	mu   sync.Mutex
	seen []Container
}

func watch(t *testing.T, docker *client.Client, install string) *watcher {
	w := &watcher{}
	ours := filters.NewArgs(filters.Arg("label", "disclaw.install="+install))
	stream, failed := docker.Events(t.Context(), events.ListOptions{Since: strconv.FormatInt(time.Now().Unix(), 10), Filters: ours})
	var reader sync.WaitGroup
	reader.Go(func() {
		for {
			select {
			case event := <-stream:
				w.note(event)
			case err := <-failed:
				assert.Error(t, t.Context().Err(), "Docker's events ended early: %v", err)
				return
			}
		}
	})
	t.Cleanup(func() {
		reader.Wait()
		left, err := docker.ContainerList(context.Background(), container.ListOptions{All: true, Filters: ours})
		assert.NoError(t, err)
		for _, c := range left {
			assert.NoError(t, docker.ContainerRemove(context.Background(), c.ID, container.RemoveOptions{Force: true}))
		}
	})
	return w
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
