package config

import (
	"io/fs"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/internal/textfile"
)

// Secrets lists every secret seen since the start, replaced ones too, for redaction.
func (c *Config) Secrets() []string { return c.SecretSet().Values() }

// SecretSet holds the same secrets, and gains each new one.
func (c *Config) SecretSet() *secret.Set { return &c.secrets.seen }

// DiscordToken returns the bot's token as of now, which Discord.Token may no longer be.
func (c *Config) DiscordToken() string {
	return withoutScheme(c.secrets.now().get("DISCORD_BOT_TOKEN").Value)
}

// saveTime is how long .env must stay unchanged to count as saved. It also covers the file
// systems that give two writes within two seconds the same timestamp.
const saveTime = 2 * time.Second

var proxyVariables = []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"}

// secrets follows .env as it changes. A new value counts at once, and a removal once the file is saved.
type secrets struct {
	paths []string
	// named are GitHubVariable and the variables that disclaw.yaml names.
	named []string
	seen  secret.Set

	mu sync.Mutex
	// The maps in env are replaced and never changed, so they can be handed out.
	env environment
	// path is the file that env has come from, and info what was last seen there: nil if nothing.
	path      string
	info      fs.FileInfo
	noticedAt time.Time
	isSaved   bool
}

// Credential returns the model credential as of now. It is cheap and safe for concurrent use.
func (c *Config) Credential() Credential {
	env := c.secrets.now()
	for _, set := range []map[string]textfile.Variable{env.file, env.process} {
		if found := credentialsIn(set); len(found) > 0 && tokenPattern.MatchString(found[0].Secret) {
			return found[0]
		}
	}
	return Credential{}
}

func (s *secrets) now() environment {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return s.env
}

func (s *secrets) refresh() {
	// Many editors move a file away as they save it, so the next path counts only once that is over.
	if at := slices.IndexFunc(s.paths, exists); at >= 0 && (exists(s.path) || s.info == nil && s.isSaved || s.path == "") {
		s.path = s.paths[at]
	}
	info, _ := os.Stat(s.path)
	if !isSame(info, s.info) || s.noticedAt.IsZero() {
		s.info, s.noticedAt, s.isSaved = info, time.Now(), false
	}
	if s.isSaved {
		return
	}
	var ignored textfile.Mistakes // A mistake on another line must not hold back a new credential.
	read := readEnv(s.path, &ignored)
	if after, _ := os.Stat(s.path); !isSame(after, info) {
		return
	}
	if s.isSaved = time.Since(s.noticedAt) > saveTime || info != nil && time.Since(info.ModTime()) > saveTime; !s.isSaved {
		keepTruncated(read, s.env.file)
	}
	s.update(read)
}

func isSame(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}

// keepTruncated is for a file that may be half saved. It keeps each earlier value that is now missing or cut short.
func keepTruncated(read, earlier map[string]textfile.Variable) {
	hasNewCredential := slices.ContainsFunc(credentialsIn(read), func(c Credential) bool {
		return tokenPattern.MatchString(c.Secret) && !strings.HasPrefix(withoutScheme(earlier[string(c.Kind)].Value), c.Secret)
	})
	for name, variable := range earlier {
		isReplaced := hasNewCredential && slices.Contains(CredentialKinds, CredentialKind(name))
		if !isReplaced && strings.HasPrefix(variable.Value, read[name].Value) {
			read[name] = variable
		}
	}
}

// update makes a file's variables the current ones.
func (s *secrets) update(file map[string]textfile.Variable) {
	s.remember(s.env.process)
	s.remember(file)
	// `source .env`, systemd and Compose's env_file copy the file into the environment. Such a copy
	// must not stand in for a value that is removed from the file.
	process := maps.Clone(s.env.process)
	maps.DeleteFunc(process, func(name string, variable textfile.Variable) bool { return variable.Value == file[name].Value })
	s.env = environment{process: process, file: file}
}

// follow adds to the variables that are secrets.
func (s *secrets) follow(names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.named = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.named, names))))
	s.refresh()
	s.remember(s.env.process)
	s.remember(s.env.file)
}

func (s *secrets) remember(set map[string]textfile.Variable) {
	s.seen.Add("DISCORD_BOT_TOKEN", withoutScheme(set["DISCORD_BOT_TOKEN"].Value))
	for _, credential := range credentialsIn(set) {
		s.seen.Add(string(credential.Kind), credential.Secret)
	}
	for _, name := range s.named {
		s.seen.Add(name, withoutScheme(set[name].Value))
	}
	for _, name := range proxyVariables {
		if proxy := parseProxy(set[name].Value); proxy != nil {
			password, _ := proxy.User.Password()
			_, encoded, _ := strings.Cut(proxy.User.String(), ":")
			s.seen.Add(name, password)
			s.seen.Add(name, encoded)
		}
	}
}

// withCurrentLogin gives a proxy the user and password that its variable has now. Its address
// stays, so that traffic never leaves the proxy without a restart.
func (s *secrets) withCurrentLogin(choose func(*url.URL) (*url.URL, error)) func(*url.URL) (*url.URL, error) {
	return func(target *url.URL) (*url.URL, error) {
		chosen, err := choose(target)
		if chosen == nil {
			return nil, err
		}
		proxy, name := *chosen, target.Scheme+"_proxy"
		proxy.User = nil
		if now := parseProxy(s.now().get(strings.ToUpper(name), name).Value); now != nil && now.Host == proxy.Host {
			proxy.User = now.User
		}
		return &proxy, err
	}
}
