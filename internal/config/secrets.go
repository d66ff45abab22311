package config

import (
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/textfile"
)

// A CredentialKind is the name of the variable that holds a credential.
type CredentialKind string

// The kinds of model credential.
const (
	AuthToken  CredentialKind = "ANTHROPIC_AUTH_TOKEN"    //nolint:gosec // a name, not a secret
	APIKey     CredentialKind = "ANTHROPIC_API_KEY"       //nolint:gosec // a name, not a secret
	OAuthToken CredentialKind = "CLAUDE_CODE_OAUTH_TOKEN" //nolint:gosec // a name, not a secret
)

// credentialOrder says which kind is used when several are set.
var credentialOrder = []CredentialKind{AuthToken, APIKey, OAuthToken}

// A Credential opens the model API. It is zero when there is none.
type Credential struct {
	Kind   CredentialKind
	Secret string
}

func (c Credential) String() string { return string(c.Kind) }

// LogValue leaves the secret out.
func (c Credential) LogValue() slog.Value { return slog.StringValue(c.String()) }

// Credential returns the model credential as of now. It is cheap and safe for concurrent use.
func (c *Config) Credential() Credential {
	if c.secrets == nil {
		return Credential{}
	}
	return c.secrets.credential()
}

// Secrets lists every secret seen since the start, replaced ones too, for redaction.
func (c *Config) Secrets() []string {
	if c.secrets == nil {
		return nil
	}
	c.secrets.mu.Lock()
	defer c.secrets.mu.Unlock()
	return slices.Clone(c.secrets.seen)
}

// secrets follows .env as it changes.
type secrets struct {
	paths []string

	mu      sync.Mutex
	env     environment
	settled fs.FileInfo // the file as last read, unless it could still change unnoticed
	current Credential
	named   map[string]string // the last value of each variable that disclaw.yaml names
	seen    []string
}

// coarsestClock is the longest time in which a file system gives two writes the same stamp.
const coarsestClock = 2 * time.Second

func (s *secrets) credential() Credential {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return s.current
}

func (s *secrets) value(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return s.named[name]
}

func (s *secrets) refresh() {
	for _, path := range s.paths {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		if old := s.settled; old == nil || !os.SameFile(old, info) || !old.ModTime().Equal(info.ModTime()) || old.Size() != info.Size() {
			s.reread(path, info)
		}
		break
	}
}

// reread keeps the last value of a secret when the file offers no usable one, as in the middle of a save.
func (s *secrets) reread(path string, info fs.FileInfo) {
	s.settled = nil
	if time.Since(info.ModTime()).Abs() > coarsestClock {
		s.settled = info
	}
	var ignored textfile.Mistakes // A slip on another line must not hold back a new credential.
	s.env.file = readEnv(path, &ignored)
	s.remember()
	if found := credentialsIn(s.env.file); len(found) > 0 && oneToken.MatchString(found[0].Secret) {
		s.current = found[0]
	}
}

func (s *secrets) remember() {
	for _, set := range []map[string]textfile.Variable{s.env.process, s.env.file} {
		found := []string{bare(set["DISCORD_BOT_TOKEN"].Value)}
		for _, credential := range credentialsIn(set) {
			found = append(found, credential.Secret)
		}
		for name := range s.named {
			if variable, ok := set[name]; ok {
				s.named[name] = variable.Value // .env comes last, and so wins
				found = append(found, bare(variable.Value))
			}
		}
		for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"} {
			if proxy := parseProxy(set[name].Value); proxy != nil {
				password, _ := proxy.User.Password()
				_, encoded, _ := strings.Cut(proxy.User.String(), ":")
				found = append(found, password, encoded)
			}
		}
		for _, secret := range found {
			if secret != "" && !slices.Contains(s.seen, secret) {
				s.seen = append(s.seen, secret)
			}
		}
	}
}

var (
	oneToken     = regexp.MustCompile(`^[!-~]+$`)
	schemePrefix = regexp.MustCompile(`^(?i:Bot|Bearer)\s+`)
)

// bare drops the word that is often copied along from an Authorization header.
func bare(written string) string { return schemePrefix.ReplaceAllString(written, "") }

func credentialsIn(set map[string]textfile.Variable) (found []Credential) {
	for _, kind := range credentialOrder {
		if variable, ok := set[string(kind)]; ok {
			found = append(found, Credential{kind, bare(variable.Value)})
		}
	}
	return found
}

func (l *loader) readSecrets(envPaths []string, needs Needs) {
	l.secrets = &secrets{paths: envPaths, env: l.env, named: map[string]string{}}
	for _, r := range l.routes {
		l.secrets.named[r.Secret] = ""
	}
	for _, v := range l.variables {
		l.secrets.named[v.Name] = ""
	}
	delete(l.secrets.named, "")
	l.secrets.remember()

	token := l.env.get("DISCORD_BOT_TOKEN")
	l.Discord.Token = bare(token.Value)
	if needs.Discord {
		l.require(token.Place, "DISCORD_BOT_TOKEN", l.Discord.Token, "There is no Discord bot token.",
			"Run `disclaw setup`. Or at https://discord.com/developers/applications open your application, choose Bot, then Reset Token, and put it in .env as DISCORD_BOT_TOKEN.")
	}

	found := append(credentialsIn(l.env.file), credentialsIn(l.env.process)...)
	var chosen Credential
	if len(found) > 0 {
		chosen = found[0]
	}
	l.secrets.current = chosen
	if i := slices.IndexFunc(found, func(c Credential) bool { return c.Kind != chosen.Kind }); i >= 0 {
		l.Warnings = append(l.Warnings, fmt.Sprintf("Both %s and %s are set; %[1]s is used. Remove the one you do not want.", chosen, found[i]))
	}
	if needs.Credential {
		l.require(l.env.file[string(chosen.Kind)].Place, string(chosen.Kind), chosen.Secret, "There is no model credential.",
			"Run `disclaw setup`, or put ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN in .env.")
	}
}

func (l *loader) require(at textfile.Place, name, secret, missing, fix string) {
	switch {
	case secret == "":
		// A misspelt name is the likeliest cause, and warnings are not shown when loading fails.
		l.mistakes.Add(textfile.Place{}, missing, strings.Join(append([]string{fix}, l.env.nearMisses()...), "\n  "))
	case !oneToken.MatchString(secret):
		l.mistakes.Add(at, name+" holds spaces or characters that no token has.", "Copy it again, whole and on one line.")
	}
}
