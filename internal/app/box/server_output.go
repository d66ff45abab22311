package box

import (
	"context"
	"io"
	"regexp"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/disclaw/disclaw/internal/tail"
)

const (
	maxOutputBytes = 16 << 10
	// outputPerSecond slows a command that floods its output, which would otherwise keep a processor of ours busy.
	outputPerSecond = 4 << 20
)

// terminalCodes are colours and moves of the cursor.
var terminalCodes = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)

// serverOutput keeps the end of what a server has written, with DisClaw's notes in between.
type serverOutput struct {
	mu        sync.Mutex
	kept      tail.Buffer
	lastNote  string
	inLine    bool
	writtenAt time.Time
}

func newServerOutput() *serverOutput {
	return &serverOutput{kept: tail.Buffer{Limit: maxOutputBytes}, writtenAt: time.Now()}
}

func (o *serverOutput) drain(output io.Reader) {
	pace, buffer := rate.NewLimiter(outputPerSecond, outputPerSecond), make([]byte, 32<<10)
	for {
		n, err := output.Read(buffer)
		if n > 0 {
			o.mu.Lock()
			_, _ = o.kept.Write(buffer[:n])
			o.lastNote, o.inLine, o.writtenAt = "", buffer[n-1] != '\n', time.Now()
			o.mu.Unlock()
		}
		if err != nil || pace.WaitN(context.Background(), n) != nil {
			return
		}
	}
}

// note adds a line, unless it is the last one already.
func (o *serverOutput) note(text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if text == o.lastNote {
		return
	}
	line := "[DisClaw] " + text + "\n"
	if o.inLine {
		line = "\n" + line
	}
	_, _ = o.kept.Write([]byte(line))
	o.lastNote, o.inLine = text, false
}

func (o *serverOutput) silence() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	return time.Since(o.writtenAt)
}

func (o *serverOutput) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return terminalCodes.ReplaceAllString(o.kept.String(), "")
}
