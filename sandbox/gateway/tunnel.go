package gateway

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const maxHeaderBytes = 256 << 10

// tunnel joins the client to the target until the target ends, both fall silent or the run is over.
func (e *Egress) tunnel(w http.ResponseWriter, r *http.Request, via way) {
	upstream, err := e.dial(r.Context(), via)
	if err != nil {
		writeUnreachable(w, via.target, err)
		return
	}
	defer upstream.Close()
	far, fromFar := upstream, io.Reader(upstream)
	if via.proxy != nil {
		if far, fromFar, err = connectThrough(r.Context(), upstream, via); err != nil {
			writeUnreachable(w, via.target, errProxy)
			return
		}
	}
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		writeUnreachable(w, via.target, errUnreachable)
		return
	}
	defer near.Close()

	ctx, watch := e.watchIdle(r.Context())
	var work sync.WaitGroup
	defer work.Wait()
	defer watch.stop()
	work.Go(func() {
		<-ctx.Done()
		_ = near.SetDeadline(time.Now()) // Closing a multiplexed stream would not end a read.
		_ = upstream.Close()
	})
	if _, err := io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	work.Go(func() {
		_, err := io.Copy(far, watch.reader(afterBuffer(buffered.Reader, near)))
		// A client that has finished sending may still be waiting for its answer.
		if half, ok := far.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			watch.stop()
		}
	})
	_, _ = io.Copy(near, watch.reader(fromFar)) // However it ends, the tunnel is over.
}

// connectThrough asks the operator's proxy for a tunnel. Nothing of its answer reaches the container.
func connectThrough(ctx context.Context, conn net.Conn, via way) (net.Conn, io.Reader, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout+dialTimeout)
	defer cancel()
	plain := conn
	defer context.AfterFunc(ctx, func() { _ = plain.Close() })()

	switch via.proxy.Scheme {
	case "https":
		conn = tls.Client(conn, &tls.Config{ServerName: via.proxy.Hostname()})
	case "http":
	default:
		return nil, nil, errProxy
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: via.target.String()}, Host: via.target.String(), Header: http.Header{}}
	if user := via.proxy.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+basicAuth(user.Username(), password))
	}
	if err := request.Write(conn); err != nil {
		return nil, nil, err
	}
	answer := bufio.NewReader(io.LimitReader(conn, maxHeaderBytes))
	response, err := http.ReadResponse(answer, request) //nolint:bodyclose // Its body is the tunnel.
	if err != nil || response.StatusCode != http.StatusOK {
		return nil, nil, errProxy
	}
	return conn, afterBuffer(answer, conn), nil
}

// afterBuffer reads what was read ahead of a header's end, and then conn itself.
func afterBuffer(ahead *bufio.Reader, conn net.Conn) io.Reader {
	return io.MultiReader(io.LimitReader(ahead, int64(ahead.Buffered())), conn)
}

func basicAuth(username, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
}

// An idleWatch ends a context once none of its readers has delivered anything for too long.
type idleWatch struct {
	limit  time.Duration
	timer  *time.Timer
	cancel context.CancelFunc
}

func (e *Egress) watchIdle(ctx context.Context) (context.Context, idleWatch) {
	ctx, cancel := context.WithCancel(ctx)
	return ctx, idleWatch{limit: e.idle, timer: time.AfterFunc(e.idle, cancel), cancel: cancel}
}

func (w idleWatch) stop() {
	w.timer.Stop()
	w.cancel()
}

func (w idleWatch) reader(source io.Reader) io.Reader {
	return &watchedReader{watch: w, source: source}
}

type watchedReader struct {
	watch  idleWatch
	source io.Reader
	err    error
}

// Read repeats its end: a transport reads a request's body once more, when the server may have closed it.
func (r *watchedReader) Read(p []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = r.source.Read(p)
	}
	if n > 0 {
		r.watch.timer.Reset(r.watch.limit)
	}
	return n, r.err
}
