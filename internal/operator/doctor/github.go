package doctor

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/google/go-github/v93/github"

	"github.com/disclaw/disclaw/internal/config"
)

// GitHubPermissions are those that a fine-grained token needs.
const GitHubPermissions = "Contents, Pull requests and Issues: read and write; Actions and Commit statuses: read"

func checkGitHub(ctx context.Context, r *report, cfg *config.Config) {
	if token := cfg.GitHubToken(); token != "" {
		login, err := CheckGitHub(ctx, cfg, token)
		r.check("GitHub", fmt.Sprintf("%s works, as %q. For each repository it needs %s", config.GitHubVariable, login, GitHubPermissions), err)
	}
}

// CheckGitHub returns whose token it is. GitHub does not tell a fine-grained token's permissions.
func CheckGitHub(ctx context.Context, cfg *config.Config, token string) (login string, err error) {
	transport := &http.Transport{Proxy: func(r *http.Request) (*url.URL, error) { return cfg.Proxy(r.URL) }, DisableKeepAlives: true}
	client, err := github.NewClient(github.WithTransport(transport), github.WithAuthToken(token),
		github.WithURLs(new(cfg.GitHub.APIURL+"/"), nil), github.WithTimeout(serviceTimeout), github.WithUserAgent("disclaw"))
	if err != nil {
		return "", err
	}
	switch user, response, err := client.Users.Get(ctx, ""); {
	case err == nil:
		return user.GetLogin(), nil
	case response != nil && response.StatusCode == http.StatusUnauthorized:
		return "", withFix("It may have expired. Run `disclaw setup`, or put a new one in .env.", "%w %s", ErrRejected, config.GitHubVariable)
	default:
		return "", withFix("Check the network, the proxy and GITHUB_SERVER_URL, and try again.", "%s is untested: %w", config.GitHubVariable, err)
	}
}
