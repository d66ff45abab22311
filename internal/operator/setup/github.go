package setup

import (
	"context"
	"errors"
	"strings"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/operator/doctor"
	"github.com/disclaw/disclaw/internal/textfile"
)

// setUpGitHub is optional, so piped answers may end before it.
func (w *wizard) setUpGitHub(ctx context.Context) error {
	if w.cfg.GitHub.URL == "" {
		w.say("%s is for another host here. To use it for `gh` too, put that host's address in .env as GITHUB_SERVER_URL.", config.GitHubVariable)
		return nil
	}
	w.say("With a token, an agent can clone, push and open pull requests in the repositories that you give it. It never sees the token.")
	w.say("Make a fine-grained one at %s/settings/personal-access-tokens/new, for those repositories only, with\n%s.", w.cfg.GitHub.URL, doctor.GitHubPermissions)
	question := "Paste the token, or press Enter to skip"
	if w.cfg.GitHubToken() != "" {
		question = "Paste a new token, or press Enter to keep the one that is set"
	}
	for {
		token, err := w.askSecret(ctx, question, func(secret string) bool {
			return secret != w.bot.token && secret != w.cfg.Credential().Secret && !strings.HasPrefix(secret, anthropicPrefix)
		}, "That is the bot's token or a model credential, so it was not sent to GitHub.")
		if errors.Is(err, errNoAnswer) && w.terminal == nil {
			return nil
		} else if token == "" {
			return err
		}
		switch login, err := doctor.CheckGitHub(ctx, w.cfg, token); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, doctor.ErrRejected):
			w.failure("GitHub rejected that token. Copy it again.")
			continue
		case err != nil:
			w.warn("%v", err)
		default:
			w.success("The token works, as %q.", login)
		}
		return w.editEnv(func(text string) string { return textfile.SetEnv(text, config.GitHubVariable, token) })
	}
}
