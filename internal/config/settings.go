package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/textfile"
)

const (
	envFile      = ".env"
	settingsFile = "disclaw.yaml"

	// minMessageDays is well over the day in which catch-up still runs a missed message, so none runs twice.
	minMessageDays = 7
)

// Settings is disclaw.yaml. Load checks each value, and leaves it in its normal form.
type Settings struct {
	WorkspacesRoot        string `yaml:"workspaces_root"`
	ManagementChannel     string `yaml:"management_channel"`
	ClaudeCommand         string `yaml:"claude_command"`
	ClaudeTimeoutSeconds  int    `yaml:"claude_timeout_seconds" range:"1 86400"`
	MaxRunMinutes         int    `yaml:"max_run_minutes" range:"1 10080"`
	MaxConcurrentAgents   int    `yaml:"max_concurrent_agents" range:"1 1000"`
	WarmContainers        int    `yaml:"warm_containers" range:"0 1000" auto:"true"`
	Streaming             bool   `yaml:"streaming"`
	AttachAfterCharacters int    `yaml:"attach_after_characters" range:"1 1000000"`
	UserMessagesPerMinute int    `yaml:"user_messages_per_minute" range:"0 100000"`
	DailyBudget           Budget `yaml:"daily_budget"`
	MonthlyBudget         Budget `yaml:"monthly_budget"`
	Access                Access `yaml:"access"`
	// Listen is host:port, or empty for no listener.
	Listen string `yaml:"listen"`
	// PublicURL is where browsers find the listener, if that is behind a name or a proxy.
	PublicURL string `yaml:"public_url"`
	// PreviewListen and PreviewURL are the same for previews.
	PreviewListen string `yaml:"preview_listen"`
	PreviewURL    string `yaml:"preview_url"`

	Runtime    string     `yaml:"runtime"`
	Kubernetes Kubernetes `yaml:"kubernetes"`
	// OCIRuntime is one of Docker's runtimes, or a RuntimeClass. It is empty for the default.
	OCIRuntime string `yaml:"oci_runtime"`

	DiskReserveMB int       `yaml:"disk_reserve_mb" range:"0 100000000"`
	Retention     Retention `yaml:"retention"`

	RouteEntries     []route         `yaml:"routes"`
	VariableEntries  []agentVariable `yaml:"variables"`
	PrivateHosts     []string        `yaml:"private_hosts"`
	DockerContainers []string        `yaml:"docker_containers"`
}

// A Budget bounds spending. Zero is no limit.
type Budget struct {
	Runs   int     `yaml:"runs" range:"0 1000000000"`
	Tokens int64   `yaml:"tokens" range:"0 1000000000000"`
	USD    float64 `yaml:"usd" range:"0 1000000"`
}

// Retention says for how many days each thing is kept. Zero is for ever.
type Retention struct {
	Messages    int `yaml:"messages_days" range:"0 36500"`
	Audit       int `yaml:"audit_days" range:"0 36500"`
	Transcripts int `yaml:"transcripts_days" range:"0 36500"`
	Inbox       int `yaml:"inbox_days" range:"0 36500"`
	Images      int `yaml:"images_days" range:"0 36500"`
}

// Access lists who is served: user ids, role ids or "everyone".
type Access struct {
	Admins  []string `yaml:"admins"`
	Members []string `yaml:"members"`
}

var defaults = Settings{
	ManagementChannel:     "disclaw",
	ClaudeCommand:         "claude",
	ClaudeTimeoutSeconds:  120,
	MaxRunMinutes:         30,
	MaxConcurrentAgents:   4,
	WarmContainers:        textfile.Auto,
	Streaming:             true,
	AttachAfterCharacters: 8000,
	UserMessagesPerMinute: 10,
	DailyBudget:           Budget{Runs: 200},
	MonthlyBudget:         Budget{USD: 100},
	Listen:                DefaultListen,
	PreviewListen:         DefaultPreviewListen,
	Runtime:               RuntimeDocker,
	Kubernetes:            Kubernetes{NetworkLock: LockInterface},
	DiskReserveMB:         512,
	Retention:             Retention{Messages: 90, Audit: 365, Transcripts: 30, Inbox: 7, Images: 30},
}

func (l *loader) readSettings() {
	path, text := l.findSettings()
	l.Dir, l.text = filepath.Dir(path), text
	l.doc = textfile.ParseYAML(path, text, &l.Settings, &l.mistakes)

	switch override := l.env.get("DISCLAW_WORKSPACES"); {
	case override.Value != "":
		l.WorkspacesRoot = l.path(override.Position, override.Value, l.workDir)
	case l.WorkspacesRoot != "":
		l.WorkspacesRoot = l.path(l.doc.Position("workspaces_root"), l.WorkspacesRoot, l.Dir)
	default:
		l.WorkspacesRoot = filepath.Join(l.Home, "workspaces")
	}
	// Spelt as Discord will spell it, so that the channel is found again.
	l.ManagementChannel = strings.Join(strings.Fields(strings.ToLower(strings.TrimPrefix(l.ManagementChannel, "#"))), "-")
	if !channelName.MatchString(l.ManagementChannel) {
		l.at("management_channel").reject("management_channel is not a channel's name.", "Use up to 100 letters, digits, hyphens and underscores.")
	}
	l.ClaudeCommand = cmp.Or(l.env.get("CLAUDE_PATH").Value, l.ClaudeCommand)
	l.SilenceLimit = time.Duration(l.ClaudeTimeoutSeconds) * time.Second
	l.RunLimit = time.Duration(l.MaxRunMinutes) * time.Minute
	l.Access.Admins = l.at("access.admins").people(l.Access.Admins)
	l.Access.Members = l.at("access.members").people(l.Access.Members)
	l.readListeners()
	if days := l.Retention.Messages; days > 0 && days < minMessageDays {
		l.at("retention.messages_days").reject("retention.messages_days is so short that a message could run twice.",
			fmt.Sprintf("Write at least %d, or 0 to keep messages for ever.", minMessageDays))
	}
	l.readIntegrations()
	l.readRuntime()
}

// An entry is a part of disclaw.yaml, such as "routes.0".
type entry struct {
	*loader
	key string
}

func (l *loader) at(key string) entry { return entry{l, key} }

func (e entry) at(part any) entry { return entry{e.loader, fmt.Sprint(e.key, ".", part)} }

// reject reports a mistake at the entry's line, or at its parent's if the entry was left out.
func (e entry) reject(problem, fix string) {
	key := e.key
	for e.doc.Position(key).Line == 0 && strings.Contains(key, ".") {
		key = key[:strings.LastIndex(key, ".")]
	}
	e.mistakes.Add(e.doc.Position(key), problem, fix)
}

var misnamedSettings = []string{"disclaw.yml", "disclaw.yaml.txt", "disclaw.yml.txt"}

// findSettings returns the file's path and text. Without a file, the path is where one would go.
func (l *loader) findSettings() (path, text string) {
	for _, dir := range slices.Compact([]string{l.workDir, l.Home}) {
		if path = filepath.Join(dir, settingsFile); exists(path) {
			return path, readText(path, &l.mistakes)
		}
		l.rejectMisnamed(dir, settingsFile, misnamedSettings...)
	}
	if l.secrets.path == filepath.Join(l.workDir, envFile) || exists(filepath.Join(l.workDir, "profiles.d")) {
		return filepath.Join(l.workDir, settingsFile), ""
	}
	return path, ""
}

var (
	homePrefix   = regexp.MustCompile(`^(?:~|\$HOME|\$\{HOME\}|(?i:%USERPROFILE%))(?:[/\\]|$)`)
	windowsDrive = regexp.MustCompile(`^[A-Za-z]:[/\\]|^\\\\`)
	channelName  = regexp.MustCompile(`^[^\x00-\x2c./:-@\[-^\x60{-\x7f]{1,100}$`) // no ASCII punctuation but - and _
	snowflake    = regexp.MustCompile(`^[0-9]{1,20}$`)
	mention      = regexp.MustCompile(`^<@[!&]?([0-9]+)>$|^@(everyone)$`)
)

// path makes a written path absolute.
func (l *loader) path(at textfile.Position, written, base string) string {
	if runtime.GOOS != "windows" && windowsDrive.MatchString(written) {
		l.mistakes.Add(at, "This is a Windows path, but DisClaw is not running on Windows.",
			"Use a path of this system. With Docker Compose, put the Windows folder in DISCLAW_WORKSPACES in .env.")
	}
	if prefix := homePrefix.FindString(written); prefix != "" {
		written, base = written[len(prefix):], l.env.get("HOME", "USERPROFILE").Value
		if base == "" {
			l.mistakes.Add(at, "The user's home folder is not known.", "Set HOME, or give DISCLAW_HOME and workspaces_root as full paths.")
		}
	}
	path := filepath.Clean(strings.ReplaceAll(written, `\`, "/"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		l.mistakes.Add(at, path+" is a file, not a folder.", "Name a folder, or move the file away.")
	}
	return path
}

func (e entry) people(written []string) []string {
	var ids []string
	for i, item := range written {
		for _, id := range strings.FieldsFunc(item, func(r rune) bool { return strings.ContainsRune(",; ", r) }) {
			id = mention.ReplaceAllString(strings.ToLower(textfile.Unquote(id)), "$1$2")
			if id != "everyone" && !snowflake.MatchString(id) {
				e.at(i).reject(e.key+" takes user ids, role ids or the word everyone.",
					"Turn on Developer Mode in Discord, right-click the user or role, and choose Copy ID.")
				break
			}
			ids = append(ids, id)
		}
	}
	return ids
}
