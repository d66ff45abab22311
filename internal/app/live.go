package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/disclaw/disclaw/internal/app/box"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/discord"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	// liveFolder is in the home and in the workspaces' folder. No agent's name begins with a dot.
	liveFolder = ".disclaw-live-check"

	discordTimeout = 45 * time.Second
	answerTimeout  = 3 * time.Minute
	livePoll       = 50 * time.Millisecond
)

// A LiveCheck sends one message through a second, temporary installation. That has the settings and
// the wiring of the real one, but a database, a workspace and a channel of its own. So it needs no
// running bot, and disturbs none.
type LiveCheck struct {
	// Install labels its containers. A run that was killed passes it on, so that the next sweeps them.
	Install string
	// Cleared is set if a run that was killed had left a channel.
	Cleared bool

	cfg  *config.Config
	lock *flock.Flock
	bot  *discord.Bot
}

// OpenLiveCheck removes what a killed run has left. The caller must close it.
func OpenLiveCheck(ctx context.Context, cfg *config.Config) (*LiveCheck, error) {
	folder, own := filepath.Join(cfg.Home, liveFolder), *cfg
	own.Home, own.WorkspacesRoot, own.WarmContainers = filepath.Join(folder, "home"), filepath.Join(cfg.WorkspacesRoot, liveFolder), 0
	own.Temporary = true
	bot, err := newBot(cfg, nil)
	if err != nil {
		return nil, err
	}
	c := &LiveCheck{cfg: &own, lock: flock.New(filepath.Join(folder, "lock")), bot: bot}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, fmt.Errorf("let this user write in DISCLAW_HOME: %w", err)
	}
	if locked, err := c.lock.TryLock(); !locked {
		return nil, cmp.Or(err, errors.New("another `disclaw doctor --live` is running; wait for it to end"))
	}
	if c.Install, err = loadOrCreateID(filepath.Join(folder, "install")); err == nil {
		c.Cleared, err = c.clear(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.unlock())
	}
	return c, nil
}

func loadOrCreateID(path string) (string, error) {
	stored, err := os.ReadFile(path)
	if len(stored) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return string(stored), err
	}
	id := "doctor-" + rand.Text()
	return id, os.WriteFile(path, []byte(id), 0o600)
}

// Close removes the channel and the data, even if ctx has ended.
func (c *LiveCheck) Close(ctx context.Context) error {
	_, err := c.clear(context.WithoutCancel(ctx))
	return errors.Join(err, c.unlock())
}

func (c *LiveCheck) clear(ctx context.Context) (hadChannel bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, discordTimeout)
	defer cancel()
	removed, err := c.bot.RemoveTestChannels(ctx)
	if err != nil {
		err = fmt.Errorf("cannot remove #%s, which the next `disclaw doctor --live` tries again: %w", discord.TestChannelName, err)
	}
	return removed > 0, errors.Join(err, os.RemoveAll(c.cfg.Home), os.RemoveAll(c.cfg.WorkspacesRoot))
}

// unlock lets go first, since Windows removes no open file.
func (c *LiveCheck) unlock() error {
	return errors.Join(c.lock.Close(), os.RemoveAll(filepath.Dir(c.lock.Path())))
}

// Send reports each step that has passed. Its error names the step that failed.
func (c *LiveCheck) Send(ctx context.Context, log *slog.Logger, passed func(step string)) error {
	if err := os.Mkdir(c.cfg.Home, 0o700); err != nil {
		return fmt.Errorf("cannot make a temporary database: %w", err)
	}
	db, err := store.Open(ctx, databasePath(c.cfg))
	if err != nil {
		return fmt.Errorf("cannot make a temporary database: %w", err)
	}
	defer db.Close()
	in := installation{cfg: c.cfg, log: log, db: db}
	profileSet, err := c.cfg.Profiles()
	if err != nil {
		return err
	}
	closeParts, err := in.build(c.Install, profileSet, 0)
	if err != nil {
		return err
	}
	defer closeParts()
	in.plugFeatures() // Their workers, such as removing old images, are for the real installation.
	replying, replied := context.WithCancel(ctx)
	defer replied()
	in.core.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{AfterReply: func(context.Context, store.Message) { replied() }}})

	message, err := in.receive(ctx, passed)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() { defer close(stopped); stop(in.core.Run(ctx)) }()
	defer func() { stop(nil); <-stopped }()
	if err := in.answer(ctx, message); err != nil {
		return fmt.Errorf("the message got no answer: %w", err)
	}
	passed("the queue ran it in a box, and the model answered through the gateway")

	retry.Sleep(replying, discordTimeout)
	reading, cancel := context.WithTimeout(ctx, discordTimeout)
	defer cancel()
	if err := in.bot.CheckAnswered(reading, message.ChannelID, message.SourceID); err != nil {
		return fmt.Errorf("cannot deliver the answer: %w", err)
	}
	passed("the answer was posted, and the message marked as done")
	return nil
}

// receive makes the channel, and gets a message from it.
func (in installation) receive(ctx context.Context, passed func(step string)) (message orchestrator.Message, err error) {
	// Discord goes on with a request that we cancel, and the removal would then come too early.
	creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), discordTimeout)
	defer cancel()
	message = orchestrator.Message{Agent: discord.TestChannelName, ChannelName: discord.TestChannelName, From: orchestrator.Operator()}
	if message.ChannelID, err = in.bot.CreateTestChannel(creating); err != nil {
		return message, fmt.Errorf("cannot make a channel: %w", err)
	}
	passed("made #" + discord.TestChannelName + ", closed to others")

	listening, cancel := context.WithTimeout(ctx, discordTimeout)
	defer cancel()
	if message.SourceID, message.Text, err = in.bot.Echo(listening, message.ChannelID, box.TrialPrompt); err != nil {
		return message, fmt.Errorf("no message came from Discord: %w", err)
	}
	passed("Discord delivered a message from it")
	return message, nil
}

// answer gives up where the queue would wait and try again.
func (in installation) answer(ctx context.Context, message orchestrator.Message) error {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout,
		fmt.Errorf("it took over %.0f minutes; check the machine's load, the network and the proxy", answerTimeout.Minutes()))
	defer cancel()
	request := orchestrator.AgentRequest{Name: message.Agent, Profile: "sandboxed", ChannelLater: true}
	if _, err := in.core.NewAgent(ctx, message.From, request); err != nil {
		return err
	}
	if err := in.core.Submit(ctx, message); err != nil {
		return err
	}
	for retry.Sleep(ctx, livePoll) {
		stored, err := in.db.MessageFrom(ctx, message.SourceID)
		switch reason := in.core.Paused().Or(stored.Reason); {
		case err != nil:
			return cmp.Or(context.Cause(ctx), err)
		case stored.State == store.Answered:
			return nil
		case !reason.IsEmpty() || stored.State.Finished():
			return fmt.Errorf("the channel would be told: %s", reason.Error())
		}
	}
	return context.Cause(ctx)
}
