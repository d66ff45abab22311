package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/disclaw/disclaw/images/wire"
)

const (
	programsTimeout = 2 * time.Second
	fileTimeout     = time.Minute
)

// Why ReadTemp gives no file, besides fs.ErrNotExist.
var (
	ErrNotFile  = errors.New("it is not an ordinary file")
	ErrTooLarge = errors.New("the file is too large")
)

// MissingPrograms returns those of names that are in no folder of path. An agent can influence the
// answer, so no program may be allowed because of it.
func (c *Container) MissingPrograms(ctx context.Context, path string, names []string) (missing []string, err error) {
	err = c.pipe.request(ctx, programsTimeout, wire.ProgramsStream, wire.FindPrograms{Path: path, Names: names}, func(answer io.Reader) error {
		return wire.Receive(answer, &missing)
	})
	return missing, err
}

// ReadTemp returns a file of at most limit bytes, by its name relative to the container's /tmp.
func (c *Container) ReadTemp(ctx context.Context, name string, limit int64) (data []byte, err error) {
	err = c.pipe.request(ctx, fileTimeout, wire.TempFileStream, wire.ReadTemp{Name: name, Limit: limit}, func(answer io.Reader) error {
		var file wire.TempFile
		switch err := wire.Receive(answer, &file); {
		case err != nil:
			return err
		case file.Failure == wire.NoSuchFile:
			return fs.ErrNotExist
		case file.Failure == wire.NotAFile:
			return ErrNotFile
		case file.Failure == wire.TooLarge, file.Size < 0, file.Size > limit:
			return ErrTooLarge
		case file.Failure != "":
			return fmt.Errorf("the guest sent no file: %.100s", file.Failure)
		}
		data = make([]byte, file.Size)
		_, err := io.ReadFull(answer, data)
		return err
	})
	return data, err
}

// request sends the guest one message on a stream of its own, and has read take the answer.
func (p *pipe) request(ctx context.Context, timeout time.Duration, kind wire.StreamKind, message any, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stream, err := p.open(ctx, kind)
	if err != nil {
		return err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.SetDeadline(time.Unix(1, 0)) })()
	if err := wire.Send(stream, message); err != nil {
		return err
	}
	return read(stream)
}

// open gives up when ctx ends. yamux would wait for ever on a guest that accepts no more streams.
func (p *pipe) open(ctx context.Context, kind wire.StreamKind) (*yamux.Stream, error) {
	return await(ctx, func() (*yamux.Stream, error) { return wire.Open(p.session, kind) })
}

// await runs a step that takes no context, and closes its result if that comes too late.
func await[T io.Closer](ctx context.Context, step func() (T, error)) (none T, _ error) {
	done, failed := make(chan T), make(chan error, 1)
	go func() {
		result, err := step()
		if err != nil {
			failed <- err
			return
		}
		select {
		case done <- result:
		case <-ctx.Done():
			_ = result.Close()
		}
	}()
	select {
	case result := <-done:
		return result, nil
	case err := <-failed:
		return none, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
