package config

import (
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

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
