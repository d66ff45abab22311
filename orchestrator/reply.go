package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/store"
)

// After longRun the person may have looked away, so the end of the run notifies them.
const longRun = time.Minute

// nothingToReport is the answer with which a run that may stay quiet does so.
const nothingToReport = "NOTHING_TO_REPORT"

// A reply stores a run's turn and shows it in the chat: as drafts with a status line, and at the end with a receipt.
type reply struct {
	*Run
	added Receipt

	// mu guards the rest while isStreaming is set. At other times only the run's own goroutine uses layout and stored.
	mu          sync.Mutex
	isStreaming bool
	layout      turnLayout
	// stored is the turn as the store has it.
	stored store.Turn
}

// A turnLayout lays out one message's turn, over all of its runs.
type turnLayout struct {
	Layout
	isStreamed bool
	// shown is how many posts with text the last draft had.
	shown int
}

func (o *Orchestrator) newTurnLayout(message store.Message) turnLayout {
	return turnLayout{Layout: o.opts.Chat.NewLayout(), isStreamed: o.settings.Load().Streaming && !message.MayStayQuiet}
}

// load returns what a message's earlier runs said and did, and goes on from their drafts.
func (l *turnLayout) load(ctx context.Context, db *store.Store, message store.Message) (store.Turn, error) {
	turn, err := db.TurnOf(ctx, message.ID)
	if err != nil {
		return turn, err
	}
	parts, err := db.ReplyParts(ctx, message.ID)
	l.shown = store.CountTexts(parts)
	return turn, err
}

// draft returns no posts unless the turn is streamed.
func (l *turnLayout) draft(turn Turn) (posts []store.Content) {
	if l.isStreamed {
		posts = l.Draft(turn, l.shown)
		l.shown = store.CountTexts(posts)
	}
	return posts
}

func (l *turnLayout) final(turn Turn) (posts []store.Content, lastIsNew bool) {
	if !l.isStreamed { // All of its posts follow whatever else the turn posted.
		turn.Steps = slices.DeleteFunc(slices.Clone(turn.Steps), func(step store.Step) bool { return step.Kind != store.Resumed })
	}
	return l.Final(turn, l.shown)
}

// storedReply returns the posts of all that was said for a message that has no run at work: as they
// stay for good, and as they stand while it waits for another run.
func (o *Orchestrator) storedReply(ctx context.Context, message store.Message) (final, draft []store.Content, err error) {
	layout := o.newTurnLayout(message)
	turn, err := layout.load(ctx, o.store, message)
	final, _ = layout.final(Turn{Turn: turn})
	return final, layout.draft(Turn{Turn: turn}), err
}

// TurnOf returns a message's turn so far if a run is at work on it, and else an empty one.
func (o *Orchestrator) TurnOf(message store.Message) Turn {
	if run := o.queue.locks.runOf(message); run != nil && message.State == store.Running {
		return run.turn()
	}
	return Turn{}
}

// restore makes the run add to the turn of the message's earlier runs.
func (r *reply) restore(ctx context.Context) error {
	if !r.Message.Began {
		return nil
	}
	earlier, err := r.layout.load(context.WithoutCancel(ctx), r.o.store, r.Message)
	r.record.restore(earlier)
	return err
}

// unstored is what the store lacks of a turn. A run's first change writes all of it, since masking may have moved the earlier words.
func (r *reply) unstored(turn Turn) store.TurnChange {
	return store.TurnChange{From: r.stored, To: turn.Turn, Details: turn.unstored}
}

// stream keeps the stored turn and the drafts in step with the record until it is stopped. The first text
// goes out at once, unless the runs together are over their Pace.
func (r *reply) stream(ctx context.Context) (stop func()) {
	const minTick, maxTick = 4 * time.Second, 30 * time.Second
	ctx, cancel := context.WithCancel(ctx)
	r.setStreaming(true)
	var streaming sync.WaitGroup
	streaming.Go(func() {
		for open := true; open; open = retry.Sleep(ctx, r.o.opts.Chat.Pace().Edit) {
			select {
			case <-r.record.changed:
			case <-time.After(min(max(r.elapsed()/6, minTick), maxTick)):
			case <-ctx.Done():
				return
			}
			if !r.o.pace().awaitDraft(ctx) {
				return
			}
			r.mu.Lock()
			r.showDraft(ctx, r.turn())
			r.mu.Unlock()
		}
	})
	return func() { cancel(); streaming.Wait(); r.setStreaming(false) }
}

func (r *reply) setStreaming(is bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isStreaming = is
}

// flush stores the words that wait for the next draft, so that a post which follows them also comes after them.
func (r *reply) flush(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if turn := r.turn(); r.isStreaming && turn.Said != r.stored.Said {
		r.showDraft(ctx, turn)
	}
}

// showDraft is called with mu held.
func (r *reply) showDraft(ctx context.Context, turn Turn) {
	posts := r.layout.draft(turn)
	if len(posts) > 0 {
		last := &posts[len(posts)-1]
		last.Footer, last.Buttons = turn.Doing()+" · "+shortDuration(r.elapsed()), []store.Button{r.o.stopButton(r.Message)}
	}
	if r.show(ctx, r.unstored(turn), store.Reply{Parts: posts}) {
		r.stored = turn.Turn
		r.record.forgetStored(turn)
	}
}

func (r *reply) showPreparing(ctx context.Context, step string) {
	r.record.prepare(step)
	r.show(ctx, store.TurnChange{}, store.Reply{Note: notice.New("🛠️ %s", step)})
}

// show replaces the reply so far, and reports whether it could. Missing one is harmless: the ending replaces it again.
func (r *reply) show(ctx context.Context, turn store.TurnChange, reply store.Reply) bool {
	err := r.o.store.ShowProgress(context.WithoutCancel(ctx), r.Message, turn, reply)
	if err != nil {
		r.Log.Warn("cannot store the reply so far", "error", err)
	}
	r.o.outbox.wake(r.Message.ChannelID)
	return err == nil
}

func (r *reply) keepTyping(ctx context.Context) {
	for open := true; open; open = retry.Sleep(ctx, r.o.opts.Chat.Pace().Typing) {
		if !r.o.pace().typings.Allow() {
			continue
		}
		if err := r.o.opts.Chat.Typing(ctx, r.Message.ChannelID); err != nil && !errors.Is(err, context.Canceled) {
			r.Log.Debug("cannot show typing", "error", err)
		}
	}
}

// answered is the final reply to a message that has an answer.
func (r *reply) answered(outcome Outcome) store.Reply {
	r.record.conclude(outcome.Text)
	if said := strings.Trim(outcome.Text, " \n.*`"); r.Message.MayStayQuiet && (said == "" || said == nothingToReport) {
		return store.Reply{}
	}
	posts, lastIsNew := r.layout.final(r.record.current())
	if store.CountTexts(posts) == 0 {
		posts[len(posts)-1].Notice = notice.Markdown("*The agent finished without a reply.*")
	}
	// An edit notifies nobody.
	if r.notifies() && r.layout.isStreamed && !lastIsNew {
		posts = append(posts, store.Content{})
	}
	return r.withReceipt(posts, outcome)
}

// unanswered is the final reply to any other: what was said so far, and a post that says why there is no more.
func (r *reply) unanswered(why store.Content, outcome Outcome) store.Reply {
	if r.ID() == 0 && !r.Message.Began {
		return store.Reply{Parts: []store.Content{why}}
	}
	return r.withReceipt(append(r.saidSoFar(), why), outcome)
}

func (r *reply) saidSoFar() []store.Content {
	posts, _ := r.layout.final(r.record.current())
	return posts
}

func (r *reply) notifies() bool {
	return r.elapsed() >= longRun && r.Message.IsFromPerson() && r.Message.Author.ID != operatorID
}

// withReceipt sums the run up under the last post. It tells what the sandbox stopped, whether or not the agent does.
func (r *reply) withReceipt(posts []store.Content, outcome Outcome) store.Reply {
	const maxRefusal = 60
	turn, items := r.record.current(), []string{shortDuration(r.elapsed())}
	if tools := turn.Summaries(store.UsedTool); len(tools) > 0 {
		items = append(items, notice.Counted(len(tools), "tool"))
	}
	items = slices.Concat(items, []string{r.o.spent(r.Message.ID, r.meter.current())}, r.added.Notes, outcome.Notes)
	if len(outcome.CutOff) > 0 {
		items = append(items, r.cutOff(outcome.CutOff))
	}
	if refused := turn.Summaries(store.WasRefused); len(refused) > 0 {
		for i := range refused {
			refused[i] = notice.Shorten(refused[i], maxRefusal)
		}
		items = append(items, "Refused: "+strings.Join(refused, "; "))
	}
	last := &posts[len(posts)-1]
	last.Footer, last.Buttons = strings.Join(items, " · "), append(last.Buttons, r.added.Buttons...)
	if r.notifies() {
		last.Ping, last.ReplyTo = []string{r.Message.Author.ID}, r.Message.ChatID()
	}
	return store.Reply{Parts: posts}
}

// cutOff names the first few commands that ended with the turn.
func (r *reply) cutOff(commands []string) string {
	const maxNamed, maxCommand = 3, 60
	var names []string
	for _, command := range commands[:min(len(commands), maxNamed)] {
		names = append(names, notice.Shorten(r.o.Secrets().MaskClipped(command), maxCommand))
	}
	if more := len(commands) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return "Cut off at the turn's end: " + strings.Join(names, "; ") + " (to keep a web server running, ask for a preview)"
}

// spent words what all runs of a message have used. latest may be newer than its row, or zero.
func (o *Orchestrator) spent(messageID int64, latest store.Run) string {
	runs, err := o.store.Runs(context.Background(), messageID)
	if err != nil {
		o.log.Warn("cannot read a message's earlier runs", "error", err)
	}
	usage := latest.Usage
	for _, run := range runs {
		if run.ID != latest.ID {
			usage = usage.Plus(run.Usage)
		}
	}
	switch tokens := shortCount(usage.Tokens()) + " tokens"; {
	case usage.CostUSD <= 0:
		return tokens
	case usage.CostUSD < 0.01:
		return tokens + " · under $0.01"
	default:
		return fmt.Sprintf("%s · about $%.2f", tokens, usage.CostUSD)
	}
}

func shortDuration(d time.Duration) string {
	seconds := int(max(d.Round(time.Second), time.Second).Seconds())
	if seconds < 60 {
		return fmt.Sprintf("%ds", seconds)
	}
	return fmt.Sprintf("%dm %02ds", seconds/60, seconds%60)
}

func shortCount(count int64) string {
	switch {
	case count < 1000:
		return fmt.Sprint(count)
	case count < 999_950:
		return fmt.Sprintf("%.1fk", float64(count)/1e3)
	default:
		return fmt.Sprintf("%.1fM", float64(count)/1e6)
	}
}
