// Package config reads the operator's settings from the environment, .env and disclaw.yaml, and
// reports all mistakes together. Secrets follow .env by themselves, and a Reloader follows the rest.
package config

import (
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/sandbox/docker"
)

// Source says where settings come from, and which of them the command cannot do without.
type Source struct {
	WorkDir string
	// Env has the form of os.Environ. The process's own environment is never read.
	Env   []string
	Needs Needs
}

// UnderCompose reports whether WorkDir is where docker-compose.yml mounts the checkout.
func (s Source) UnderCompose() bool { return s.WorkDir == "/config" }

// Needs names the secrets whose absence is a mistake.
type Needs struct {
	Discord    bool
	Credential bool
}

// Config holds checked settings. Its paths are absolute. docs/configuration.md explains each.
type Config struct {
	Settings
	Home string
	// Dir is the folder that holds disclaw.yaml and profiles.d.
	Dir string
	// SilenceLimit and RunLimit are ClaudeTimeoutSeconds and MaxRunMinutes as durations.
	SilenceLimit, RunLimit time.Duration

	Discord  Discord
	GitHub   GitHub
	ModelURL string
	// Location always has an IANA name.
	Location *time.Location
	// Proxy chooses the operator's proxy for a URL, or nil for a direct connection.
	Proxy func(*url.URL) (*url.URL, error)
	// Container is our own container's id, where the host name is not.
	Container string
	// Pod is set on Kubernetes only.
	Pod      Pod
	LogLevel slog.Level
	// Temporary is set for an installation that ends with its process, as the demo's does.
	Temporary bool
	// Warnings are worth logging but do not stop a start.
	Warnings []string

	proxies httpproxy.Config
	secrets *secrets
	reloads *reloads
	// text is disclaw.yaml, and values are those of its variables, as they were loaded.
	text   string
	values []string
	// hadVariables names the agents that had variables under earlier settings.
	hadVariables []string
}

// Discord says how to reach the server. GuildID may be empty.
type Discord struct {
	Token   string
	GuildID string
	APIURL  string
}

// A loader holds the state of one Load.
type loader struct {
	*Config
	workDir  string
	env      environment
	doc      *textfile.Document // disclaw.yaml
	mistakes textfile.Mistakes
}

func newLoader(source Source) (*loader, error) {
	workDir, err := filepath.Abs(source.WorkDir)
	return &loader{Config: &Config{Settings: defaults, reloads: &reloads{source: source}}, workDir: workDir, env: newEnvironment(source.Env)}, err
}

// Load reads and checks every setting. Its error is a textfile.Mistakes with all that is wrong.
func Load(source Source) (*Config, error) {
	l, err := newLoader(source)
	if err != nil {
		return nil, err
	}
	l.readEnvFile()
	l.readSettings()
	l.readVariables()
	l.readGitHub()
	l.readSecrets(source.Needs)
	l.warnIfInCheckout()
	if err := l.mistakes.Err(); err != nil {
		return nil, err
	}
	return l.Config, nil
}

// LogValue describes the settings without their secrets.
func (c *Config) LogValue() slog.Value {
	return slog.GroupValue(
		slog.String("home", c.Home),
		slog.String("dir", c.Dir),
		slog.String("workspaces_root", c.WorkspacesRoot),
		slog.String("management_channel", c.ManagementChannel),
		slog.String("guild_id", c.Discord.GuildID),
		slog.String("model_url", c.ModelURL),
		slog.Any("credential", c.Credential()),
		slog.Int("max_concurrent_agents", c.MaxConcurrentAgents),
		slog.Duration("silence_limit", c.SilenceLimit),
		slog.Duration("run_limit", c.RunLimit),
		slog.String("time_zone", c.Location.String()),
	)
}

func (l *loader) warnIfInCheckout() {
	for dir := l.WorkspacesRoot; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, ".git")) {
			l.Warnings = append(l.Warnings, "The workspaces lie inside the git checkout "+dir+
				", where agents' files could be committed or cleaned away. Set workspaces_root to a folder outside it.")
			return
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func readText(path string, mistakes *textfile.Mistakes) string {
	text, _ := textfile.Read(os.DirFS(filepath.Dir(path)), filepath.Base(path), path, mistakes)
	return text
}

func readEnv(path string, mistakes *textfile.Mistakes) map[string]textfile.Variable {
	return textfile.ParseEnv(path, readText(path, mistakes), mistakes)
}

// SandboxOptions are for a sandbox whose containers carry the given label. log may be nil.
func (c *Config) SandboxOptions(install string, log *slog.Logger) docker.Options {
	return docker.Options{Install: install, Root: c.WorkspacesRoot, Self: c.Container, OCIRuntime: c.OCIRuntime, Proxy: c.proxies, Temporary: c.Temporary, Log: log}
}
