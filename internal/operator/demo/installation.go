// Package demo shows DisClaw in a terminal. Discord is simulated; the orchestrator, Docker and
// the claude CLI are the real ones.
package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/app"
	"github.com/disclaw/disclaw/internal/app/logging"
	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/sim/simdiscord"
	"github.com/disclaw/disclaw/sandbox/docker"
)

// An installation is a temporary DisClaw, connected to a simulated Discord server.
type installation struct {
	screen  *screen
	discord *simdiscord.Server
	cfg     *config.Config
	// listen is where the dashboard would be served.
	listen string
	// boxes is the demo's own connection to Docker, beside the bot's.
	boxes *docker.Runtime
	// running ends when the bot does, with the reason as its cause.
	running context.Context
	stop    func()
}

// withInstallation sets up an installation, starts the bot, calls script with a new agent, and leaves nothing behind but the image.
// credential is NAME=value, and adjust says where the model is.
func withInstallation(ctx context.Context, screen *screen, getenv func(string) string, credential string, adjust func(*config.Config), script func(inst *installation, agent string) error) error {
	inst := &installation{screen: screen, discord: simdiscord.New(simdiscord.Options{}), stop: func() {}}
	server := httptest.NewServer(inst.discord)
	defer server.Close()
	defer inst.discord.Close()

	home, removeHome, err := disk.TempFolder(os.TempDir(), "disclaw-demo-")
	if err != nil {
		return err
	}
	defer removeHome()
	workspaces, removeWorkspaces, err := makeWorkspacesRoot(getenv)
	if err != nil {
		return err
	}
	defer removeWorkspaces()

	env := []string{
		credential,
		"DISCLAW_HOME=" + home, "DISCLAW_WORKSPACES=" + workspaces,
		"DISCORD_BOT_TOKEN=" + inst.discord.Token(), "DISCORD_API_URL=" + server.URL + "/api",
	}
	// The proxy is for building the image. The stand-ins are on loopback, which never goes through one.
	for _, name := range []string{"TZ", "DISCLAW_CONTAINER", "DISCLAW_LISTEN", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"} {
		env = append(env, name+"="+getenv(name))
	}
	if inst.cfg, err = config.Load(config.Source{WorkDir: home, Env: env}); err != nil {
		return err
	}
	// A terminal shows each reply once, and only one person is here to be limited.
	inst.cfg.Streaming, inst.cfg.UserMessagesPerMinute, inst.cfg.WarmContainers = false, 0, 0
	inst.listen, inst.cfg.Listen, inst.cfg.PreviewListen = inst.cfg.Listen, "", ""
	inst.cfg.Temporary = true
	adjust(inst.cfg)
	if inst.boxes, err = docker.New(inst.cfg.SandboxOptions(filepath.Base(home), nil)); err != nil {
		return err
	}
	defer inst.boxes.Close()
	if err := inst.buildImage(ctx); errors.Is(err, docker.ErrUnreachable) && getenv("KUBERNETES_SERVICE_HOST") != "" {
		return fmt.Errorf("the demo needs Docker, and does not run on Kubernetes; there, use `disclaw doctor --live`: %w", err)
	} else if err != nil {
		return err
	}
	defer func() { inst.stop() }()
	if err := inst.start(ctx); err != nil {
		return err
	}
	screen.channel(inst.cfg.ManagementChannel)
	screen.you("/new-agent profile:sandboxed")
	response, agent, err := inst.newAgent(simdiscord.Args{"profile": "sandboxed"})
	if err != nil {
		return err
	}
	screen.bot(response, inst.discord.Channels())
	screen.channel(agent)
	return script(inst, agent)
}

// makeWorkspacesRoot picks a folder that Docker can mount: Compose's workspaces, or else the user's
// own folder, since not every Docker setup sees the system's temporary one.
func makeWorkspacesRoot(getenv func(string) string) (folder string, remove func(), err error) {
	parent := getenv("DISCLAW_WORKSPACES")
	if !filepath.IsAbs(parent) {
		cache, err := os.UserCacheDir()
		if err != nil {
			cache = os.TempDir()
		}
		parent = filepath.Join(cache, "disclaw")
	}
	if err := os.MkdirAll(parent, 0o750); err != nil {
		return "", nil, err
	}
	return disk.TempFolder(parent, ".demo-")
}

// buildImage comes before the conversation, so that its progress and its errors are seen.
func (inst *installation) buildImage(ctx context.Context) error {
	var began time.Time
	_, err := inst.boxes.Image(ctx, images.Recipe{Base: "minimal"}, func(step string) {
		if began.IsZero() {
			began = time.Now()
			inst.screen.explain("Building the agents' image. This happens once and takes a few minutes.")
		}
		inst.screen.detail(fmt.Sprintf("%4.0fs  %s", time.Since(began).Seconds(), step))
	})
	return err
}

// start runs the bot, after stopping it if it runs, and returns once it has greeted.
func (inst *installation) start(ctx context.Context) error {
	inst.stop()
	running, end := context.WithCancelCause(ctx)
	ended, sessions := make(chan struct{}), inst.discord.Identifies()
	go func() {
		defer close(ended)
		end(app.Run(running, inst.cfg, logging.New(inst.screen, slog.LevelError, inst.cfg.Secrets)))
	}()
	inst.running, inst.stop = running, func() { end(nil); <-ended }
	return inst.await(running, func() bool {
		return inst.discord.Identifies() > sessions && inst.discord.Connected() && len(inst.botPosts(inst.cfg.ManagementChannel)) > 0
	})
}

func (inst *installation) await(ctx context.Context, done func() bool) error {
	if inst.discord.Await(ctx, done) != nil {
		return context.Cause(ctx)
	}
	return nil
}

func (inst *installation) botPosts(channel string) []simdiscord.Message {
	if _, exists := inst.discord.Channel(channel); !exists {
		return nil
	}
	return inst.discord.BotMessages(channel)
}

// newAgent runs /new-agent, and returns the response and the agent's name, which is also its channel's.
func (inst *installation) newAgent(args simdiscord.Args) (response simdiscord.Message, name string, err error) {
	before := len(inst.discord.Channels())
	result, err := inst.discord.Owner().Command(inst.cfg.ManagementChannel, "new-agent", args).Await(inst.running)
	if err != nil {
		return response, "", errors.Join(err, context.Cause(inst.running))
	}
	made := inst.discord.Channels()[before:]
	if len(made) == 0 {
		return response, "", fmt.Errorf("no agent was made: %s", result.Content)
	}
	return result.Message, made[len(made)-1].Name, nil
}

// say sends a message, shows the reply, and reports whether that is an answer.
func (inst *installation) say(channel, text string) (answered bool, err error) {
	earlier := len(inst.botPosts(channel))
	id := inst.discord.Owner().Say(channel, text).ID
	if err := inst.await(inst.running, func() bool { return inst.finalReaction(id) != "" }); err != nil {
		return false, err
	}
	for _, post := range inst.botPosts(channel)[earlier:] {
		inst.screen.bot(post, inst.discord.Channels())
	}
	return inst.finalReaction(id) == "✅", nil
}

// finalReaction returns a message's reaction once that tells its outcome, and "" before.
func (inst *installation) finalReaction(id string) string {
	reaction := strings.Join(inst.discord.Message(id).Reactions, "")
	if strings.ContainsAny(reaction, "👀⏳") {
		return ""
	}
	return reaction
}
