package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/profiles"
)

func TestTheExamplesInTheDocsLoad(t *testing.T) {
	page := projectFile(t, "docs/integrations.md")
	env := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(page)[1]
	examples := regexp.MustCompile("(?s)```yaml\n# (\\S+)\n(.*?)```").FindAllStringSubmatch(page, -1)
	require.Len(t, examples, strings.Count(page, "```yaml"))
	for _, example := range examples {
		c := load(t, source(t, files{".env": env, example[1]: example[2]}))
		assert.Empty(t, c.Warnings)
		_, err := profiles.Load(filepath.Join(c.Dir, "profiles.d"))
		require.NoError(t, err)
	}
}

func TestMistakesInIntegrations(t *testing.T) {
	const good = "routes:\n- name: api\n  upstream: https://api.test\n  agents: [alpha]\n"
	const upstream = "routes:\n- name: api\n  agents: [alpha]\n  upstream: "
	for text, want := range map[string]string{
		good + "  secret: ghp_S3cr3t":                                        "5: This looks like a secret's value",
		good + "  secret: AKIAS3CR3T":                                        "5: This names no variable",
		good + "  secret: ANTHROPIC_API_KEY":                                 "5: This is one of DisClaw's own",
		good + "  header: X-Key":                                             "2: This route says how to send a secret",
		good + "  secret: TOKEN\n  header: 'X-Key: S3cr3t'":                  "6: header is not",
		good + "  secret: TOKEN\n  username: owner":                          "6: Only a git route has",
		good + "  secret: TOKEN\n  header: X-Key\n  git: true":               "6: A git route sends",
		good + "  secret: TOKEN\n  username: owner:S3cr3t\n  git: true":      "6: username cannot",
		good + "  secret: TOKEN\n  github_api: true":                         "6: github_api needs a git route",
		good + "  secret: TOKEN\n  git: true\n  github_api: S3cr3t":          "7: github_api is neither",
		good + "  secret: TOKEN\n  git: true\n  github_api: http://api.test": "7: Plain http",
		good + "  repositories: [owner/one]":                                 "5: Only a git route",
		good + "  git: true\n  repositories: [owner/../other]":               "6: This is not a repository",
		good + "  git: true\n  repositories: ['*']":                          "6: This is not a repository",
		good + strings.TrimPrefix(good, "routes:\n"):                         "5: Another route",
		upstream + "https://owner:S3cr3t@api.test":                           "4: upstream holds a user",
		upstream + "https://api.test?key=S3cr3t":                             "4: A route needs a plain",
		upstream + "http://api.test":                                         "4: Plain http",
		upstream + "http://192.0.2.1":                                        "4: Plain http",
		"routes:\n- {agents: alpha, upstream: 'https://api.test'}":           "2: A route needs a name",
		"variables:\n- {name: DISCORD_BOT_TOKEN, agents: alpha}":             "2: This is one of DisClaw's own",
		"variables:\n- {name: https_proxy, agents: alpha}":                   "2: This is one of DisClaw's own",
		"variables:\n- {name: TOKEN=S3cr3t, agents: alpha}":                  "2: This looks like",
		"variables:\n- {name: HOME, agents: alpha}":                          "2: The sandbox keeps",
		"variables:\n- name: TOKEN":                                          "2: No agent is named",
		"variables:\n- {name: TOKEN, agents: '*'}":                           "2: This is not an agent's name",
		"private_hosts:\n- nas.lan\n- https://owner:S3cr3t@nas.lan":          "3: This is not a host",
		"docker_containers: [web-*]":                                         "1: This is not a container's name",
	} {
		_, err := Load(source(t, files{".env": "TOKEN=S3cr3t\nANTHROPIC_API_KEY=S3cr3t", "disclaw.yaml": text}))
		var mistakes textfile.Mistakes
		require.ErrorAs(t, err, &mistakes, text)
		assert.Len(t, mistakes, 1, text)
		require.ErrorContains(t, err, "disclaw.yaml:"+want, text)
		assert.NotContains(t, strings.ToLower(err.Error()), "s3cr3t")
	}
	for _, private := range []string{"http://10.0.0.1", "http://[::1]:8080", "http://mcp:8080", "http://api.test\nprivate_hosts: api.test"} {
		load(t, source(t, files{"disclaw.yaml": upstream + private}))
	}
}

const routed = `
routes:
- {name: host, upstream: 'https://git.test', secret: HOST, git: true}
- {name: team, upstream: 'https://git.test/', secret: $TEAM, git: true, agents: [alpha], repositories: [team/*]}
- {name: deep, upstream: 'https://deep.test/git', secret: HOST, git: true}
- {name: api, upstream: 'https://api.test', secret: TEAM, agents: ['#Alpha']}
variables:
- {name: TOOL, agents: [alpha]}
`

func TestAnAgentGetsItsRoutesAndExactlyItsRepository(t *testing.T) {
	c := load(t, source(t, files{".env": "HOST=h\nTEAM=t\nTOOL=x", "disclaw.yaml": routed}))
	for _, test := range []struct{ agent, repository, want string }{
		{"alpha", "https://git.test/owner/one", "team [team/* owner/one] t; api [] t"},
		{"alpha", "", "team [team/*] t; api [] t"},
		{"beta", "", ""},
		{"beta", "https://GIT.test:443/owner/one.git", "host [owner/one] h"},
		{"beta", "https://git.test/team/two", "team [team/two] t"},
		{"beta", "https://deep.test/git/owner/one", "deep [owner/one] h"},
		{"beta", "https://deep.test/github/one", "repository [github/one] https://deep.test"},
		{"beta", "https://git.test:8443/owner/one", "repository [owner/one] https://git.test:8443"},
		{"beta", "https://api.test/owner/one", "repository [owner/one] https://api.test"},
		{"beta", "https://git.test/owner/one https://git.test/team/two https://git.test/owner/three", "host [owner/one owner/three] h; team [team/two] t"},
		{"beta", "https://a.test/x https://b.test/y https://a.test/z", "repository [x z] https://a.test; repository~2 [y] https://b.test"},
		{"beta", "https://git.test/owner/*", ""},
		{"beta", "https://git.test/owner/../other", ""},
	} {
		var got []string
		for _, r := range c.Routes(test.agent, strings.Fields(test.repository), nil) {
			if r.Git && len(r.Repositories) == 0 {
				assert.Nil(t, r.Secret, "a route that only explains a refusal")
				continue
			}
			secretOrUpstream := r.Upstream
			if r.Secret != nil {
				secretOrUpstream = r.Secret()
			}
			got = append(got, fmt.Sprintf("%s %v %s", r.Name, r.Repositories, secretOrUpstream))
		}
		assert.Equal(t, test.want, strings.Join(got, "; "), test)
	}
}

func TestNamedSecretsFollowTheFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // No time passes, so an emptied file never counts as saved.
		s := source(t, files{".env": "HOST=host-1\nTEAM=team-1\nTOOL=tool-1\nUNNAMED=other", "disclaw.yaml": routed})
		c := load(t, s)
		team := c.Routes("alpha", nil, nil)[0]
		for _, text := range []string{"TEAM=team-2\nTOOL=tool-2", ""} {
			save(t, filepath.Join(s.WorkDir, ".env"), text)
			assert.Equal(t, "team-2", team.Secret())
			assert.Equal(t, []string{"TOOL=tool-2"}, c.Variables("alpha"))
		}
		assert.Empty(t, c.Variables("beta"))
		assert.ElementsMatch(t, []string{"host-1", "team-1", "tool-1", "team-2", "tool-2"}, c.Secrets())
	})
}
