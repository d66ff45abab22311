package claude

import (
	"sync"

	"github.com/google/uuid"

	"github.com/disclaw/disclaw/orchestrator"
)

// maxPending keeps steering from filling the input queue, which would drop a line.
const maxPending = maxOpenCalls

// steering tracks the prompts added to a turn. A line that arrives as a turn ends starts another
// turn, so a result is the last only if the CLI has taken up every line.
type steering struct {
	mu sync.Mutex
	// early lines wait for the prompt to go first.
	early    []command
	prompted bool
	pending  map[string]bool
	finished bool
}

// Steer follows the contract of orchestrator.Box.
func (c *CLI) Steer(prompt orchestrator.Prompt) bool {
	s := &c.steering
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.unresumable != "" {
		return true // Nothing will be answered here, and the next box is given the amended message.
	}
	if s.finished || len(s.pending) >= maxPending {
		return false
	}
	line := userLine(prompt, c.launch.Location)
	line.UUID = uuid.NewString()
	s.pending[line.UUID] = true
	if s.prompted {
		c.send(line)
	} else {
		s.early = append(s.early, line)
	}
	return true
}

func (c *CLI) sendPrompt(prompt command) {
	s := &c.steering
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range append([]command{prompt}, s.early...) {
		c.send(line)
	}
	s.early, s.prompted = nil, true
}

func (s *steering) acknowledge(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pending, id)
}

// finish refuses further lines and reports true, unless one is pending and force is false.
func (s *steering) finish(force bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finished = force || len(s.pending) == 0
	return s.finished
}
