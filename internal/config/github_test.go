package config

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhichRepositoriesGetTheGitHubToken(t *testing.T) {
	const token, app = "github_pat_0123456789", "https://github.com/team/app"
	const inFile, released = "GITHUB_TOKEN=" + token + "\n", "routes:\n- {name: own, upstream: https://github.com, git: true, secret: GITHUB_TOKEN}"
	const withToken, anonymous = "GITHUB_TOKEN https://api.github.com [team/app] " + token, "repository  [team/app] "
	for name, c := range map[string]struct {
		file, process, yaml, repository, want string
		isOld                                 bool
	}{
		"a token in .env":         {file: inFile, process: "GITHUB_SERVER_URL=https://other.example", repository: app + ".git", want: withToken},
		"a token of the shell's":  {process: "GITHUB_TOKEN=" + token, repository: app, want: anonymous},
		"not given again":         {file: inFile, repository: app, isOld: true, want: anonymous},
		"another host":            {file: inFile, repository: "https://github.com.example/team/app", want: anonymous},
		"an own route":            {file: inFile, yaml: released, repository: app, isOld: true, want: "own  [team/app] " + token},
		"that, given again":       {file: inFile, yaml: released, repository: app, want: withToken},
		"a route's other secret":  {file: inFile + "NARROW=narrow-token", yaml: "routes:\n- {name: own, upstream: https://github.com, git: true, secret: NARROW}", repository: app, want: "own  [team/app] narrow-token"},
		"another host's token":    {file: inFile, yaml: "routes:\n- {name: own, upstream: https://git.example, git: true, secret: GITHUB_TOKEN}", repository: app, want: anonymous},
		"Enterprise Server":       {file: inFile + "GITHUB_SERVER_URL=https://git.example", repository: "https://git.example/team/app", want: "GITHUB_TOKEN https://git.example/api/v3 [team/app] " + token},
		"only the API is changed": {file: inFile + "GITHUB_API_URL=https://git.example/api/v3", repository: app, want: anonymous},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), []byte(c.file), 0o600))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "disclaw.yaml"), []byte(c.yaml), 0o600))
			cfg, err := Load(Source{WorkDir: dir, Env: []string{"DISCLAW_HOME=" + dir, c.process}})
			require.NoError(t, err)
			given, renewed, secret := []string{c.repository}, []string{c.repository}, ""
			if c.isOld {
				renewed = nil
			}
			routes := cfg.Routes("alpha", given, renewed)
			if routes[0].Secret != nil {
				secret = routes[0].Secret()
			}
			require.Equal(t, c.want, fmt.Sprint(routes[0].Name, " ", routes[0].GitHubAPI, " ", routes[0].Repositories, " ", secret))
			_, _, found := GitHubRoute(routes, c.repository)
			require.Equal(t, routes[0].GitHubAPI != "", found)
			require.Contains(t, cfg.Secrets(), token)
		})
	}
}
