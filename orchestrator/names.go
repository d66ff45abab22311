package orchestrator

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/profiles"
)

var (
	repositoryPath = regexp.MustCompile(`^(/[\w~][\w.~-]*)+$`)
	gitHubName     = regexp.MustCompile(`^\w[\w-]*/[\w.-]+$`)
	sshAddress     = regexp.MustCompile(`^git@([\w.-]+):`)
	// Windows takes these for devices, so no folder can have such a name there.
	deviceNames = regexp.MustCompile(`^(con|prn|aux|nul|com[0-9]|lpt[0-9])$`)
)

// cleanName returns the name as it is stored. Every valid name is one plain element of a path,
// on every system.
func cleanName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if !profiles.ValidAgentName(name) {
		return "", notice.New("That name will not do. Use 2 to %d letters (a-z), digits and hyphens, "+
			"starting with a letter or digit, such as `code-helper`.", profiles.MaxAgentName)
	}
	if deviceNames.MatchString(name) {
		return "", notice.New("`%s` cannot be a folder's name on Windows. Try `%s-agent`.", name, name)
	}
	return name, nil
}

// displayName turns "code-helper" into "Code Helper".
func displayName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '-' })
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, " ")
}

// cleanRepository returns a repository's address as it is stored: over HTTP, with no credential.
func (o *Orchestrator) cleanRepository(typed string, profile *profiles.Profile) (string, error) {
	if strings.Trim(strings.TrimSpace(typed), "<>") == "" {
		return "", nil
	}
	if profile.Image.Base != "dev" {
		return "", notice.New("The `%s` profile has no git. Use `developer` for a repository.", profile.Name)
	}
	return o.cleanAddress(typed)
}

const errNotAnAddress = Problem("That is not a repository's address. Use one such as `https://github.com/owner/project`, or `owner/project` for GitHub.")

func (o *Orchestrator) cleanAddress(typed string) (string, error) {
	const maxAddress = 300
	// Discord's users wrap a link in angle brackets to keep it from unfolding.
	typed = strings.Trim(strings.TrimSpace(typed), "<>")
	if gitHubName.MatchString(typed) {
		typed = cmp.Or(o.opts.GitHubURL, "https://github.com") + "/" + typed
	}
	if typed = sshAddress.ReplaceAllString(typed, "https://$1/"); !strings.Contains(typed, "://") {
		typed = "https://" + typed
	}
	address, err := url.Parse(strings.TrimRight(typed, "/"))
	switch {
	case err == nil && address.User != nil:
		return "", Problem("Leave the user and token out of the address. A token belongs in `.env`: as `GITHUB_TOKEN`, or tied to another host by a route in disclaw.yaml.")
	case err != nil, len(typed) > maxAddress, address.Scheme != "https" && address.Scheme != "http", address.Host == "",
		address.RawQuery != "", !repositoryPath.MatchString(address.EscapedPath()):
		return "", errNotAnAddress
	}
	return address.Scheme + "://" + strings.ToLower(address.Host) + address.Path, nil
}

// IsManagementName reports whether an agent's channel of this name would pass for the management channel.
func (o *Orchestrator) IsManagementName(name string) bool { return name == o.opts.ManagementName }
