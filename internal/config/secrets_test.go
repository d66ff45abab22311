package config

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const allSecrets = "ANTHROPIC_API_KEY=key-1\nDISCORD_BOT_TOKEN=bot-1\nHOST=host-1\nTEAM=team-1\nTOOL=tool-1\nHTTPS_PROXY=http://me:pass-1@proxy.test\n"

func inUse(t *testing.T, c *Config) string {
	proxy, err := c.Proxy(&url.URL{Scheme: "https", Host: "far.test"})
	require.NoError(t, err)
	used := append(c.Variables("alpha"), c.Credential().Secret, c.DiscordToken(), c.Routes("alpha", nil, nil)[0].Secret(), proxy.String())
	return strings.Join(strings.Fields(strings.Join(used, " ")), " ")
}

func TestACommentSavedAsANSITakesNoSecretFromARunningBot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := source(t, files{".env": allSecrets, "disclaw.yaml": routed})
		c := load(t, s)
		require.NoError(t, os.WriteFile(filepath.Join(s.WorkDir, ".env"), []byte("# caf\xe9\n"+strings.Replace(allSecrets, "key-1", "key-2", 1)), 0o600))
		c.Credential()
		time.Sleep(3 * time.Second)
		assert.Equal(t, "TOOL=tool-1 key-2 bot-1 team-1 http://me:pass-1@proxy.test", inUse(t, c))
	})
}

func TestARemovedSecretEnds(t *testing.T) {
	for name, remove := range map[string]func(path string) error{
		"its line": func(path string) error { return os.WriteFile(path, []byte("TEAM=\n# TOOL=tool-1\n"), 0o600) },
		"the file": os.Remove,
	} {
		for copied, env := range map[string][]string{"": nil, ", which was also exported": strings.Fields(allSecrets)} {
			t.Run(name+copied, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					s := source(t, files{".env": allSecrets, "disclaw.yaml": routed}, env...)
					c := load(t, s)
					before := inUse(t, c)
					require.Equal(t, "TOOL=tool-1 key-1 bot-1 team-1 http://me:pass-1@proxy.test", before)
					require.NoError(t, remove(filepath.Join(s.WorkDir, ".env")))
					assert.Equal(t, before, inUse(t, c), "it may be in the middle of a save")
					time.Sleep(3 * time.Second)
					assert.Equal(t, "http://proxy.test", inUse(t, c))
					assert.Subset(t, c.Secrets(), []string{"key-1", "bot-1", "team-1", "tool-1", "pass-1"})

					save(t, filepath.Join(s.WorkDir, ".env"), allSecrets)
					assert.Equal(t, before, inUse(t, c))
				})
			})
		}
	}
}

func TestAHalfSavedFileChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := source(t, files{".env": allSecrets, "disclaw.yaml": routed, ".disclaw/.env": "ANTHROPIC_API_KEY=of-another-account"})
		c, path := load(t, s), filepath.Join(s.WorkDir, ".env")
		before, known := inUse(t, c), c.Secrets()
		time.Sleep(time.Minute)
		require.Equal(t, before, inUse(t, c))

		require.NoError(t, os.Rename(path, path+"~"))
		require.Equal(t, before, inUse(t, c))
		for length := range len(allSecrets) {
			save(t, path, allSecrets[:length])
			require.Equal(t, before, inUse(t, c), allSecrets[:length])
		}
		assert.Equal(t, known, c.Secrets())
	})
}
