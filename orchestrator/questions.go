package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

const (
	questionLife = 10 * time.Minute
	// maxQuestions keeps one run from flooding its channel, or from waiting without end.
	maxQuestions = 30
	maxButtons   = 4
	maxOptions   = 25

	answerVerb = "answer"
	// An answer's argument is the question's id, then an option's position or one of these.
	fromMenu, inOwnWords = "menu", "text"

	// ErrUnanswered is returned by Ask when a question has expired.
	ErrUnanswered = Problem("Nobody answered within 10 minutes.")
	// ErrSettled is returned by Ask when SettleQuestions has closed a question.
	ErrSettled          = Problem("Settled by the answer to another question.")
	errTooManyQuestions = Problem("This run has asked as many questions as it may.")
)

// A Question is put to the people in a run's channel.
type Question struct {
	Text notice.Notice
	// Hint is small print that shows only while the question is open.
	Hint    string
	Files   []store.File
	Options []Option
	// Many lets a person pick several options, and FreeText answer in their own words, also by a message.
	Many, FreeText bool
	AdminsOnly     bool
	// Key makes all that ask with it in one run share one question, and its answer. Such a
	// question stays open when they stop waiting, for the next to come.
	Key string
	// Accept, if set, sees the answer first. If it fails, the question stays open.
	Accept func(ctx context.Context, answer Answer) error
	// IsSettled, if set, reports whether the question no longer needs an answer.
	IsSettled func() bool
}

// SettleQuestions closes those of an agent's open questions that no longer need an answer. Accept must not call it.
func (o *Orchestrator) SettleQuestions(agent store.Agent) {
	for _, found := range o.questions.Range {
		if q := found.(*openQuestion); q.run.Agent.ID == agent.ID && q.IsSettled != nil && q.IsSettled() {
			q.giveUp(ErrSettled, string(ErrSettled))
		}
	}
}

// An Option is one answer on offer.
type Option struct {
	Label  string
	Detail string
	Style  store.Style
	// Outcome, such as "Denied", is how the closed question tells of this option. It may be empty.
	Outcome string
}

// An Answer is a person's reply to a Question.
type Answer struct {
	By Person
	// Picked holds positions in Options. Only with FreeText may there be Text, beside them or alone.
	Picked []int
	Text   string
}

// An openQuestion is a Question that has been asked.
type openQuestion struct {
	Question
	run     *Run
	stored  store.Question
	askedAt time.Time
	expiry  *time.Timer

	mu     sync.Mutex
	closed chan struct{}
	answer Answer
	err    error
	// unstoredEnding is set while the store still has the question as open.
	unstoredEnding string
	// dropKept undoes keep.
	dropKept func() error
	// recordEnding tells the turn how the question ended.
	recordEnding func(person, ending string)
}

// Ask puts a question and waits for its answer. Meanwhile the run gives up its slot and its
// clocks stand still.
func (r *Run) Ask(ctx context.Context, question Question) (Answer, error) {
	q, err := r.questions.open(ctx, r, question)
	if err != nil {
		return Answer{}, err
	}
	if q.isOpen() {
		r.timeouts.pause()
		r.o.queue.locks.releaseSlot(r.Message.Tree)
		r.record.changed.Send()
		select {
		case <-q.closed:
		case <-ctx.Done():
		}
		r.o.queue.locks.regainSlot(ctx, r.Message.Tree)
		r.record.changed.Send()
		r.timeouts.resume()
	}
	if ctx.Err() != nil {
		if question.Key == "" {
			q.abandon()
		}
		return Answer{}, ctx.Err() // not the cause, which callers would take for a failure
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.drop()
	return q.answer, q.err
}

// keep stores a person's own words with the message until the agent has them. The run may have to wait for a
// slot first, and if it ends meanwhile, the next run or Continue brings them. Like drop, it is called with mu held.
func (q *openQuestion) keep(answer Answer) (err error) {
	if answer.Text == "" {
		return nil
	}
	text := "My answer to your question:\n\n"
	for _, at := range answer.Picked {
		text += q.Options[at].Label + ", "
	}
	part := store.Part{Kind: store.Addition, From: answer.By.Name, Text: text + answer.Text}
	if q.dropKept, err = q.run.request.keep(part); err != nil {
		q.drop()
	}
	return err
}

func (q *openQuestion) drop() {
	if q.dropKept == nil {
		return
	}
	if err := q.dropKept(); err != nil {
		q.run.Log.Warn("cannot record that the agent has an answer, so a later run may get it again", "error", err)
	}
	q.dropKept = nil
}

// runQuestions are all that one run has asked.
type runQuestions struct {
	mu     sync.Mutex
	asked  []*openQuestion
	closed bool
}

func (all *runQuestions) open(ctx context.Context, r *Run, question Question) (*openQuestion, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, q := range all.asked {
		if q.Key != "" && q.Key == question.Key {
			return q, nil
		}
	}
	if all.closed {
		return nil, context.Canceled
	}
	if len(all.asked) >= maxQuestions {
		return nil, errTooManyQuestions
	}
	ping, err := r.o.whoAnswers(r.Message.Author, question.AdminsOnly)
	if err != nil {
		return nil, err
	}
	r.reply.flush(ctx)
	question.Options = question.Options[:min(len(question.Options), maxOptions)]
	if err := r.postInFull(ctx, question); err != nil {
		return nil, err
	}
	q := &openQuestion{Question: question, run: r, askedAt: time.Now(), closed: make(chan struct{})}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stored = store.Question{MessageID: r.Message.ID, ChannelID: r.Message.ChannelID, ExpiresAt: time.Now().Add(questionLife)}
	err = r.o.store.AddQuestion(ctx, &q.stored, func(id int64) store.Content {
		r.o.questions.Store(id, q)
		return q.content(id, ping)
	})
	if err != nil {
		r.o.questions.CompareAndDelete(q.stored.ID, q)
		return nil, err
	}
	q.expiry = time.AfterFunc(questionLife, func() { q.giveUp(ErrUnanswered, string(ErrUnanswered)) })
	all.asked = append(all.asked, q)
	q.recordEnding = r.record.ask(question)
	r.o.outbox.wake(r.Message.ChannelID)
	return q, nil
}

func (all *runQuestions) stillOpen() []*openQuestion {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(all.asked), func(q *openQuestion) bool { return !q.isOpen() })
}

// closeAll takes back whatever is still open when the run ends.
func (all *runQuestions) closeAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.closed = true
	for _, q := range all.asked {
		q.abandon()
	}
}

// storeEndings stores what close could not.
func (all *runQuestions) storeEndings() (err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, q := range all.asked {
		q.mu.Lock()
		err = errors.Join(err, q.storeEnding())
		q.mu.Unlock()
	}
	return err
}

func (q *openQuestion) content(id int64, ping []string) store.Content {
	choose := func(how any) string { return fmt.Sprintf("%s:%d:%v", answerVerb, id, how) }
	content := store.Content{Notice: q.Text, Footer: q.Hint, Files: q.Files, Ping: ping, NoticeIsAbove: q.hasLongText()}
	if q.Many && len(q.Options) > 0 || len(q.Options) > maxButtons || slices.ContainsFunc(q.Options, func(o Option) bool { return o.Detail != "" }) {
		content.Menu = &store.Menu{Action: choose(fromMenu), Many: q.Many}
	}
	for i, option := range q.Options {
		if content.Menu != nil {
			content.Menu.Items = append(content.Menu.Items, store.MenuItem{Label: option.Label, Detail: option.Detail})
		} else {
			content.Buttons = append(content.Buttons, store.Button{Label: option.Label, Action: choose(i), Style: option.Style})
		}
	}
	if q.FreeText {
		content.Buttons = append(content.Buttons, store.Button{Label: "Something else…", Action: choose(inOwnWords), AsksFor: "Your answer"})
	}
	return content
}

func (q *openQuestion) isOpen() bool { return !isClosed(q.closed) }

func isClosed(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

const noLongerOpen = "No longer open."

func (q *openQuestion) abandon() { q.giveUp(context.Canceled, noLongerOpen) }

func (q *openQuestion) giveUp(cause error, ending string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.isOpen() {
		q.err = cause
		q.close(ending)
	}
}

// close is called with mu held. If the store fails, the buttons stay until the run ends, and say that they are stale.
func (q *openQuestion) close(ending string) {
	q.expiry.Stop()
	q.run.o.questions.Delete(q.stored.ID)
	q.recordEnding(q.answer.By.Name, ending)
	q.unstoredEnding = ending
	if err := q.storeEnding(); err != nil {
		q.run.Log.Error("cannot close a question", "error", err)
	}
	close(q.closed)
}

func (q *openQuestion) storeEnding() error {
	if q.unstoredEnding == "" {
		return nil
	}
	if err := q.run.o.store.CloseQuestion(context.Background(), q.stored, q.unstoredEnding); err != nil {
		return err
	}
	q.unstoredEnding = ""
	q.run.o.outbox.wake(q.stored.ChannelID)
	return nil
}

// answerQuestion is the ButtonHandler of every question's buttons and menu.
func (o *Orchestrator) answerQuestion(ctx context.Context, click Click) (notice.Notice, error) {
	number, how, _ := strings.Cut(click.Argument, ":")
	id, _ := strconv.ParseInt(number, 10, 64) // 0 is no question's id
	found, open := o.questions.Load(id)
	if !open {
		return notice.Notice{}, ErrStale
	}
	q := found.(*openQuestion)
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.isOpen() {
		return notice.Notice{}, ErrStale
	}
	if err := o.CheckAgent(click.By, q.run.Agent); err != nil {
		return notice.Notice{}, err
	}
	if err := o.CheckAdmin(click.By); q.AdminsOnly && err != nil {
		return notice.Notice{}, err
	}
	answer, words, err := q.read(click, how)
	if err == nil && q.Accept != nil {
		err = q.Accept(ctx, answer)
	}
	if err == nil {
		err = q.keep(answer)
	}
	if err != nil {
		return notice.Notice{}, err
	}
	q.answer = answer
	if len(answer.Picked) == 1 && q.Options[answer.Picked[0]].Outcome != "" {
		q.close(q.Options[answer.Picked[0]].Outcome + " by " + click.By.Name)
	} else {
		q.close(click.By.Name + ": " + words)
	}
	return notice.Notice{}, nil
}

// read checks a click against the question, and also returns it in words.
func (q *openQuestion) read(click Click, how string) (answer Answer, words string, err error) {
	const errNoAnswer = Problem("That is not an answer to this question. Pick an option.")
	answer.By = click.By
	picks := []string{how}
	switch how {
	case inOwnWords:
		if answer.Text = strings.TrimSpace(strings.Join(click.Input, "\n")); !q.FreeText || answer.Text == "" {
			return answer, "", errNoAnswer
		}
		return answer, answer.Text, nil
	case fromMenu:
		picks = click.Input
	}
	if len(picks) == 0 || (len(picks) > 1 && !q.Many) {
		return answer, "", errNoAnswer
	}
	var labels []string
	for _, pick := range picks {
		at, err := strconv.Atoi(pick)
		if err != nil || at < 0 || at >= len(q.Options) {
			return answer, "", errNoAnswer
		}
		answer.Picked, labels = append(answer.Picked, at), append(labels, q.Options[at].Label)
	}
	if answer.Text = strings.TrimSpace(click.Words); answer.Text != "" {
		if !q.FreeText {
			return answer, "", Problem("This question takes no words, only one of its options.")
		}
		labels = append(labels, answer.Text)
	}
	return answer, strings.Join(labels, ", "), nil
}

// closeOldQuestions takes the buttons off the questions of an earlier process.
func (o *Orchestrator) closeOldQuestions(ctx context.Context) error {
	questions, err := o.store.Questions(ctx)
	for _, question := range questions {
		err = errors.Join(err, o.store.CloseQuestion(ctx, question, noLongerOpen))
	}
	return err
}
