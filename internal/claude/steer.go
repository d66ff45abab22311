package claude

import (
	"sync"

	"github.com/google/uuid"

	"github.com/disclaw/disclaw/orchestrator"
)

// mostUnheard keeps steering from filling the outbox, which would drop a line.
const mostUnheard = maxOpenCalls

// steering keeps the promise of Box.Steer. A line that arrives as a turn ends starts another
// turn, so a result is the last only if the CLI has taken up every line.
type steering struct {
	mu sync.Mutex
	// early lines wait for the prompt to go first.
	early    []command
	prompted bool
	unheard  map[string]bool
	settled  bool
}

// Steer implements orchestrator.Box.
func (b *box) Steer(prompt orchestrator.Prompt) bool {
	s := &b.steering
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.unresumable != "" {
		return true // Nothing will be answered here, and the next box is given the amended message.
	}
	if s.settled || len(s.unheard) >= mostUnheard {
		return false
	}
	line := userLine(prompt, b.location)
	line.UUID = uuid.NewString()
	if s.unheard == nil {
		s.unheard = map[string]bool{}
	}
	s.unheard[line.UUID] = true
	if s.prompted {
		b.send(line)
	} else {
		s.early = append(s.early, line)
	}
	return true
}

func (b *box) sendPrompt(prompt command) {
	s := &b.steering
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range append([]command{prompt}, s.early...) {
		b.send(line)
	}
	s.early, s.prompted = nil, true
}

func (s *steering) heard(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.unheard, id)
}

// settle ends the steering and reports true, unless a line is still to be heard and may be.
func (s *steering) settle(regardless bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settled = regardless || len(s.unheard) == 0
	return s.settled
}
