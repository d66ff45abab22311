package orchestrator

import (
	"context"

	"github.com/disclaw/disclaw/store"
)

const (
	historyTurns  = 30
	historyTokens = 8000
	// bytesPerToken is the usual estimate; counting exactly would cost a model request.
	bytesPerToken = 4
)

// history returns what stands in for a lost session: the latest messages with their answers,
// dropped in pairs from the oldest until they fit.
func (o *Orchestrator) history(ctx context.Context, message store.Message) ([]Turn, error) {
	earlier, err := o.store.History(ctx, message.AgentID, message.Conversation, historyTurns/2)
	if err != nil {
		return nil, err
	}
	var turns []Turn
	size := 0
	for _, pair := range earlier {
		turns = append(turns, Turn{Role: "user", Text: pair.Text}, Turn{Role: "assistant", Text: pair.Answer})
		size += len(pair.Text) + len(pair.Answer)
	}
	for size > historyTokens*bytesPerToken {
		size -= len(turns[0].Text) + len(turns[1].Text)
		turns = turns[2:]
	}
	if message.CalledTool { // the agent is told to continue, and must know with what
		turns = append(turns, Turn{Role: "user", Text: message.Text})
	}
	return turns, nil
}
