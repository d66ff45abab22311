package ingest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// saveCursorsEvery batches writes, so that no message waits for one. A cursor that lags costs only a
// second reading, since the orchestrator runs a message once however often it is submitted.
const saveCursorsEvery = 5 * time.Second

const cursorsKey = "cursors"

// A cursor is the id up to which every message of a channel or thread is handled.
type cursor struct {
	agentID      int64
	agentChannel string
	id           string
}

func cursorKey(agent store.Agent, channelID string) string { return agent.Key("cursor/" + channelID) }

func (r *Receiver) unsavedCursor(key string) string {
	value, _ := r.unsaved.Load(key)
	unsaved, _ := value.(cursor)
	return unsaved.id
}

// cursorOf returns a channel's cursor, which starts at the agent's creation or adoption.
func (r *Receiver) cursorOf(ctx context.Context, agent store.Agent, channelID string) (string, error) {
	key := cursorKey(agent, channelID)
	unsaved := r.unsavedCursor(key)
	saved, err := r.Core.Fact(ctx, key)
	return cmp.Or(client.Newest(saved, unsaved), client.IDAt(r.Client.DiscordTime(agent.CreatedAt))), err
}

// advanceCursor is called with the channel's feed locked.
func (r *Receiver) advanceCursor(agent store.Agent, channelID, id string) {
	key := cursorKey(agent, channelID)
	r.unsaved.Store(key, cursor{agent.ID, agent.ChannelID, client.Newest(r.unsavedCursor(key), id)})
}

func (r *Receiver) saveCursors() {
	for key, value := range r.unsaved.Range {
		saving := value.(cursor)
		// An agent that was erased meanwhile must leave nothing behind.
		agent, err := r.Core.AgentAt(r.storing, saving.agentChannel)
		if agent.ID == saving.agentID && err == nil {
			err = r.Core.SetFact(r.storing, key.(string), saving.id)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			r.Log.Warn("cannot record how far the channels are read; the next start may read some again", "error", err)
			r.Core.ReportTry(cursorsKey, orchestrator.Stuck{What: notice.Markdown("Recording how far the channels are read")}, err)
			return
		}
		r.unsaved.CompareAndDelete(key, saving)
	}
	r.Core.ClearStuck(cursorsKey)
}
