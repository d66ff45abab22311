package config

import (
	"cmp"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// A CredentialKind is the name of the variable that holds a credential.
type CredentialKind string

// The kinds of model credential.
const (
	AuthToken  CredentialKind = "ANTHROPIC_AUTH_TOKEN"    //nolint:gosec // a name, not a secret
	APIKey     CredentialKind = "ANTHROPIC_API_KEY"       //nolint:gosec // a name, not a secret
	OAuthToken CredentialKind = "CLAUDE_CODE_OAUTH_TOKEN" //nolint:gosec // a name, not a secret
)

// WorkspaceVariable names the Anthropic workspace, for a key that is not scoped to one.
const WorkspaceVariable = "ANTHROPIC_WORKSPACE_ID"

// CredentialKinds lists the kinds. When several are set, the first is used.
var CredentialKinds = []CredentialKind{AuthToken, APIKey, OAuthToken}

// A Credential authenticates to the model API. It is zero when there is none.
type Credential struct {
	Kind   CredentialKind
	Secret string
}

func (c Credential) String() string { return string(c.Kind) }

// LogValue leaves the secret out.
func (c Credential) LogValue() slog.Value { return slog.StringValue(c.String()) }

// GatewayCredential is Credential as the gateway takes it.
func (c *Config) GatewayCredential() gateway.Credential { return c.ForGateway(c.Credential()) }

// ForGateway adds the workspace as of now to a credential, which need not be the one in use.
func (c *Config) ForGateway(credential Credential) gateway.Credential {
	kinds := map[CredentialKind]gateway.CredentialKind{APIKey: gateway.APIKey, OAuthToken: gateway.OAuthToken, AuthToken: gateway.AuthToken}
	result := gateway.Credential{Kind: kinds[credential.Kind], Secret: credential.Secret}
	if credential.Kind != OAuthToken { // A subscription has no workspaces.
		// A malformed value is left out, since it may be a key pasted on the wrong line.
		result.WorkspaceID = WorkspaceID.FindString(c.secrets.now().secret(WorkspaceVariable).Value)
	}
	return result
}

var (
	// WorkspaceID matches the id of an Anthropic workspace.
	WorkspaceID  = regexp.MustCompile(`^wrkspc_\w{1,100}$`)
	tokenPattern = regexp.MustCompile(`^[!-~]+$`)
	schemePrefix = regexp.MustCompile(`^(?i:Bot|Bearer)\s+`)
)

// withoutScheme drops the word that is often copied along from an Authorization header.
func withoutScheme(written string) string { return schemePrefix.ReplaceAllString(written, "") }

func credentialsIn(set map[string]textfile.Variable) (found []Credential) {
	for _, kind := range CredentialKinds {
		if variable, ok := set[string(kind)]; ok {
			found = append(found, Credential{kind, withoutScheme(variable.Value)})
		}
	}
	return found
}

func (l *loader) readSecrets(needs Needs) {
	l.secrets.env, l.secrets.named = l.env, []string{GitHubVariable}
	for _, r := range l.RouteEntries {
		l.secrets.named = append(l.secrets.named, r.Secret)
	}
	for _, v := range l.VariableEntries {
		l.secrets.named = append(l.secrets.named, v.Name)
		l.values = append(l.values, l.env.secret(v.Name).Value)
	}
	l.secrets.update(l.env.file)
	l.Proxy = l.secrets.withCurrentLogin(l.Proxy)

	token := l.env.get("DISCORD_BOT_TOKEN")
	l.Discord.Token = withoutScheme(token.Value)
	if needs.Discord {
		l.require(token.Position, "DISCORD_BOT_TOKEN", l.Discord.Token, "There is no Discord bot token.",
			"Run `disclaw setup`. Or at https://discord.com/developers/applications open your application, choose Bot, then Reset Token, and put it in .env as DISCORD_BOT_TOKEN.")
	}

	found := append(credentialsIn(l.env.file), credentialsIn(l.env.process)...)
	chosen := cmp.Or(found...)
	if i := slices.IndexFunc(found, func(c Credential) bool { return c.Kind != chosen.Kind }); i >= 0 {
		l.Warnings = append(l.Warnings, fmt.Sprintf("Both %s and %s are set; %[1]s is used. Remove the one you do not want.", chosen, found[i]))
	}
	if id := l.env.secret(WorkspaceVariable); id.Value != "" && !WorkspaceID.MatchString(id.Value) {
		l.mistakes.Add(id.Position, WorkspaceVariable+" is not a workspace's id.",
			"Copy the id that starts with wrkspc_ from Settings > Workspaces in the Claude Console.")
	}
	if needs.Credential {
		l.require(l.env.file[string(chosen.Kind)].Position, string(chosen.Kind), chosen.Secret, "There is no model credential.",
			"Run `disclaw setup`, or put ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN in .env.")
	}
}

func (l *loader) require(at textfile.Position, name, secret, missing, fix string) {
	switch {
	case secret == "":
		// A misspelt name is the likeliest cause, and warnings are not shown when loading fails.
		l.mistakes.Add(textfile.Position{}, missing, strings.Join(append([]string{fix}, l.env.misspeltNames()...), "\n  "))
	case !tokenPattern.MatchString(secret):
		l.mistakes.Add(at, name+" holds spaces or characters that no token has.", "Copy it again, whole and on one line.")
	}
}
