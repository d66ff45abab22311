package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	gorilla "github.com/gorilla/websocket"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	protocol "k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/client-go/transport/websocket"
	"k8s.io/streaming/pkg/httpstream"
)

const (
	maxMessage = 1 << 20 // The server sends 32 KB at a time.
	// maxWrite fits one WebSocket frame. The server takes each further frame for a message of its own.
	maxWrite   = 32 << 10
	noExitCode = -1
)

// An exec is a program in a pod, and writing to it is its stdin. Each message of the connection begins
// with the number of a stream. client-go's remotecommand speaks this too, but does not tell when it has
// connected, and takes a cut connection for success.
type exec struct {
	conn     *gorilla.Conn
	patience time.Duration // for the last write and the exit code
	writing  sync.Mutex
	closed   atomic.Bool
	ended    chan struct{} // closed at the end of the output
	code     int           // set before that
}

func (a *api) exec(ctx context.Context, pod string, patience time.Duration, command ...string) (*exec, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	address := a.request(http.MethodGet, "pods").Name(pod).SubResource("exec").
		Param("container", agentContainer).Param("stdin", "true").Param("stdout", "true").Param("stderr", "true")
	for _, word := range command {
		address.Param("command", word)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.URL().String(), nil)
	if err != nil {
		return nil, err
	}
	transport, holder, err := websocket.RoundTripperFor(a.config)
	if err != nil {
		return nil, err
	}
	conn, err := websocket.Negotiate(transport, holder, request, protocol.StreamProtocolV5Name)
	if refusal, ok := errors.AsType[*httpstream.UpgradeFailureError](err); ok {
		return nil, refusal.Cause
	} else if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessage)
	return &exec{conn: conn, patience: patience, ended: make(chan struct{}), code: noExitCode}, nil
}

func (e *exec) Write(data []byte) (int, error) {
	e.writing.Lock()
	defer e.writing.Unlock()
	if e.closed.Load() {
		return 0, net.ErrClosed
	}
	for part := range slices.Chunk(data, maxWrite) {
		if err := e.conn.WriteMessage(gorilla.BinaryMessage, append([]byte{protocol.StreamStdIn}, part...)); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// Close closes stdin only, so that the exit code can still arrive. It does not wait, and gives a write
// that is under way a moment to finish.
func (e *exec) Close() error {
	if !e.closed.Swap(true) {
		stuck := time.AfterFunc(e.patience, func() { _ = e.conn.Close() })
		go func() {
			defer stuck.Stop()
			e.writing.Lock()
			defer e.writing.Unlock()
			_ = e.conn.WriteMessage(gorilla.BinaryMessage, []byte{protocol.StreamClose, protocol.StreamStdIn})
		}()
	}
	return nil
}

// copyOutput reads on when nobody wants the output any more, since the exit code comes last.
func (e *exec) copyOutput(stdout, stderr io.Writer) error {
	defer close(e.ended)
	for {
		_, message, err := e.conn.ReadMessage()
		if err != nil {
			return err
		}
		if len(message) < 2 {
			continue
		}
		switch stream, data := message[0], message[1:]; stream {
		case protocol.StreamStdOut:
			_, _ = stdout.Write(data)
		case protocol.StreamStdErr:
			_, _ = stderr.Write(data)
		case protocol.StreamErr:
			e.code = exitCode(data)
			return nil
		}
	}
}

// exitCode finds none in a report of success, which the server also sends when it loses the node.
func exitCode(report []byte) int {
	var status metav1.Status
	if json.Unmarshal(report, &status) != nil || status.Reason != protocol.NonZeroExitCodeReason || status.Details == nil {
		return noExitCode
	}
	for _, cause := range status.Details.Causes {
		if code, err := strconv.Atoi(cause.Message); err == nil && cause.Type == protocol.ExitCodeCauseType {
			return code
		}
	}
	return noExitCode
}

// finish waits a while for the exit code, and closes the connection.
func (e *exec) finish() (code int) {
	select {
	case <-e.ended:
	case <-time.After(e.patience):
	}
	_ = e.conn.Close()
	<-e.ended
	return e.code
}

// hasExited follows finish.
func (e *exec) hasExited() bool { return e.code != noExitCode }
