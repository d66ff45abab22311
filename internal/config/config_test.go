package config

import (
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/textfile"
)

type files map[string]string

// source makes a folder that is both the working directory and the user's home.
func source(t *testing.T, contents files, env ...string) Source {
	t.Helper()
	dir := t.TempDir()
	for name, text := range contents {
		save(t, filepath.Join(dir, name), text)
	}
	return Source{WorkDir: dir, Env: append(env, "HOME="+dir)}
}

func save(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func load(t *testing.T, s Source) *Config {
	t.Helper()
	c, err := Load(s)
	require.NoError(t, err)
	return c
}

func projectFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", name))
	require.NoError(t, err)
	return string(data)
}

func TestDefaults(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "from-the-process")
	s := source(t, nil)
	c := load(t, s)
	assert.Equal(t, filepath.Join(s.WorkDir, ".disclaw", "workspaces"), c.WorkspacesRoot)
	assert.Equal(t, c.Home, c.Dir)
	assert.Equal(t, 2*time.Minute, c.SilenceLimit)
	assert.Equal(t, 30*time.Minute, c.RunLimit)
	assert.Equal(t, "https://api.anthropic.com", c.ModelURL)
	assert.NotEqual(t, "Local", c.Location.String())
	assert.Zero(t, c.Credential())
}

func TestDocsAndExamplesCoverEverySetting(t *testing.T) {
	docs, env, example := projectFile(t, "docs/configuration.md"), projectFile(t, ".env.example"), projectFile(t, "disclaw.example.yaml")
	for _, name := range variables {
		assert.Contains(t, docs, "`"+name+"`")
		assert.Contains(t, env, name+"=")
	}
	got := defaults
	var mistakes textfile.Mistakes
	doc := textfile.ParseYAML("example", example, &got, &mistakes)
	assert.Empty(t, mistakes)
	assert.Equal(t, defaults, got, "the example shows the defaults")

	var check func(reflect.Type, string)
	check = func(of reflect.Type, prefix string) {
		for i := range of.NumField() {
			key := of.Field(i).Tag.Get("yaml")
			assert.Contains(t, docs, "`"+key+"`")
			assert.Positive(t, doc.Position(prefix+key).Line, "%s is missing from the example", prefix+key)
			if field := of.Field(i).Type; field.Kind() == reflect.Struct {
				check(field, prefix+key+".")
			}
		}
	}
	check(reflect.TypeFor[Settings](), "")
	assert.Empty(t, load(t, source(t, files{".env": env, "disclaw.yaml": example})).Warnings)
}

func TestRetentionKeepsItsOtherDefaultsAndOutlastsCatchUp(t *testing.T) {
	c := load(t, source(t, files{"disclaw.yaml": "retention: {messages_days: 0, inbox_days: 1}"}))
	assert.Equal(t, Retention{Audit: 365, Transcripts: 30, Inbox: 1, Images: 30}, c.Retention)
	_, err := Load(source(t, files{"disclaw.yaml": "retention:\n  messages_days: 1"}))
	assert.ErrorContains(t, err, "disclaw.yaml:2: retention.messages_days is so short")
}

func TestWarmContainersIsANumberOrAuto(t *testing.T) {
	for text, want := range map[string]int{"": textfile.Auto, "Auto": textfile.Auto, "0": 0, "4": 4} {
		assert.Equal(t, want, load(t, source(t, files{"disclaw.yaml": "warm_containers: " + text})).WarmContainers, text)
	}
	_, err := Load(source(t, files{"disclaw.yaml": "warm_containers: -1"}))
	assert.ErrorContains(t, err, "Write a whole number from 0 to 1000, with no unit. Or write auto.")
}

func TestSettingsAndWhichSourceWins(t *testing.T) {
	s := source(t, files{
		".env": "DISCORD_BOT_TOKEN=Bot abc.def\nDISCORD_GUILD_ID=1\nCLAUDE_PATH=other\nTZ=Asia/Tokyo\nCLAUDE_CODE_OAUTH_TOKEN=from-file\n" +
			"https_proxy=http://owner:pass%40word@proxy.test:3128\nNO_PROXY=near.test\nDISCLAW_LOGLEVEL=debug\nUNRELATED=1",
		".disclaw/disclaw.yaml": "workspaces_root: ~\\agents\nmanagement_channel: '#My Büro'\nclaude_command: mine\nlisten: off\n" +
			"daily_budget: {usd: 2.5}\naccess:\n  admins: 1234567890123456789\n  members: [<@&42>, '@everyone']",
		".git/HEAD": "",
	}, "DISCORD_GUILD_ID=2", "TZ=", "ANTHROPIC_API_KEY=from-process")
	c := load(t, s)
	assert.Equal(t, Discord{"abc.def", "2", "https://discord.com/api"}, c.Discord)
	assert.Equal(t, Credential{OAuthToken, "from-file"}, c.Credential())
	assert.Equal(t, filepath.Join(s.WorkDir, "agents"), c.WorkspacesRoot)
	assert.Equal(t, "my-büro", c.ManagementChannel)
	assert.Equal(t, "other", c.ClaudeCommand)
	assert.Equal(t, "Asia/Tokyo", c.Location.String())
	assert.Equal(t, Budget{Runs: 200, USD: 2.5}, c.DailyBudget)
	assert.Equal(t, Access{[]string{"1234567890123456789"}, []string{"42", "everyone"}}, c.Access)
	assert.Empty(t, c.Listen)

	require.Len(t, c.Warnings, 3)
	assert.Contains(t, c.Warnings[0], ".env:8: DISCLAW_LOGLEVEL is not read. Did you mean DISCLAW_LOG_LEVEL?")
	assert.Contains(t, c.Warnings[1], "CLAUDE_CODE_OAUTH_TOKEN is used")
	assert.Contains(t, c.Warnings[2], "git checkout")

	proxy, _ := c.Proxy(&url.URL{Scheme: "https", Host: "far.test"})
	assert.Equal(t, "proxy.test:3128", proxy.Host)
	proxy, _ = c.Proxy(&url.URL{Scheme: "https", Host: "near.test"})
	assert.Nil(t, proxy)

	assert.ElementsMatch(t, []string{"abc.def", "from-file", "from-process", "pass@word", "pass%40word"}, c.Secrets())
	for _, secret := range c.Secrets() {
		assert.NotContains(t, fmt.Sprint(slog.AnyValue(c).Resolve()), secret)
	}

	s.Env = append(s.Env, "DISCLAW_WORKSPACES=mounted")
	assert.Equal(t, filepath.Join(s.WorkDir, "mounted"), load(t, s).WorkspacesRoot)
}

func TestAllMistakesComeTogetherWithoutSecrets(t *testing.T) {
	const secret = "sk-ant-api03-S3cr3t"
	s := source(t, files{
		".env": strings.ReplaceAll("$\nDISCORD_GUILD_ID=$\nANTHROPIC_API_KEY=\"$\nANTHROPIC_BASE_URL=https://a:$@b.test\n"+
			"TZ=Local\nHTTPS_PROXY=http://a:$ %@b.test\nDISCLAW_LOG_LEVEL=$\nDISCLAW_HOME=a\nDISCLAW_HOME=$\nDISCORD_TOKEN=$", "$", secret),
		"disclaw.yaml": strings.ReplaceAll("$: 1\nmax_run_minutes: $\nlisten: $\nmanagement_channel: a/b\naccess:\n  admins:\n  - 1\n  - $", "$", secret),
	})
	s.Needs = Needs{Discord: true, Credential: true}
	_, err := Load(s)
	for _, want := range []string{
		".env:1: ", ".env:2: ", ".env:3: ", ".env:4: ", ".env:5: ", ".env:6: ", ".env:7: ", ".env:9: ",
		"yaml:1: ", "yaml:2: ", "yaml:3: ", "yaml:4: ", "yaml:8: ",
		"no Discord bot token", "no model credential", "Did you mean DISCORD_BOT_TOKEN?",
	} {
		require.ErrorContains(t, err, want)
	}
	assert.NotContains(t, strings.ToLower(err.Error()), "s3cr3t")
}

func TestMisnamedFilesAreNoticed(t *testing.T) {
	for name, want := range map[string]string{
		".env.txt": "Rename it to .env.", "disclaw.yml": "Rename it to disclaw.yaml.", ".env/x": "a folder", ".disclaw": "is a file",
	} {
		_, err := Load(source(t, files{name: ""}))
		assert.ErrorContains(t, err, want)
	}
}

func TestCredentialFollowsTheFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // No time passes, so an emptied file never counts as saved.
		s := source(t, nil, "ANTHROPIC_API_KEY=key-0")
		s.Needs.Credential = true
		c := load(t, s)
		for _, step := range []struct {
			text string
			want Credential
		}{
			{"ANTHROPIC_API_KEY=key-1", Credential{APIKey, "key-1"}},
			{"ANTHROPIC_API_KEY=key-2", Credential{APIKey, "key-2"}},
			{"", Credential{APIKey, "key-2"}},
			{"a slip\nCLAUDE_CODE_OAUTH_TOKEN=key-3", Credential{OAuthToken, "key-3"}},
		} {
			save(t, filepath.Join(s.WorkDir, ".env"), step.text)
			var readers sync.WaitGroup
			for range 4 {
				readers.Go(func() { assert.Equal(t, step.want, c.Credential()) })
			}
			readers.Wait()
		}
		assert.Equal(t, []string{"key-0", "key-1", "key-2", "key-3"}, c.Secrets())
	})
}
