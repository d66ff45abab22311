package config

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/disclaw/disclaw/internal/hostrule"
	"github.com/disclaw/disclaw/profiles"
)

// A route is an entry under routes in disclaw.yaml.
type route struct {
	Name         string   `yaml:"name"`
	Upstream     string   `yaml:"upstream"`
	Secret       string   `yaml:"secret"` // a variable's name
	Agents       []string `yaml:"agents"`
	Git          bool     `yaml:"git"`
	GitHubAPI    string   `yaml:"github_api"` // true, false or an address; once checked, an address or empty
	Repositories []string `yaml:"repositories"`
	Username     string   `yaml:"username"`
	Header       string   `yaml:"header"`
}

// An agentVariable is an entry under variables in disclaw.yaml.
type agentVariable struct {
	Name   string   `yaml:"name"`
	Agents []string `yaml:"agents"`
}

var (
	routeName         = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}$`)
	containerName     = regexp.MustCompile(`^[a-zA-Z0-9][\w.-]*$`)
	repositoryPattern = regexp.MustCompile(`^\.?[\w~][\w.~-]*(/\.?[\w~][\w.~-]*)*(/\*)?$`)
	variableName      = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	usualVariableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	setBySandbox      = regexp.MustCompile(`^(?:(?:ANTHROPIC|CLAUDE|DISCLAW|GIT_CONFIG)_\w*|HOME|PATH|CI)$`)
	privateName       = regexp.MustCompile(`^[^.]+$|\.(?:localhost|local|lan|internal|home\.arpa)$`)
)

func (l *loader) readIntegrations() {
	var private []hostrule.Private
	for i, written := range l.PrivateHosts {
		host, err := hostrule.ParsePrivate(written)
		if err != nil { // Its text is left out, because it quotes the value.
			l.at("private_hosts").at(i).reject("This is not a host.",
				"Write one like nas.lan, *.corp.example, 192.168.1.5:8080 or registry.lan:4873=192.168.1.5, with no scheme, path or range.")
			continue
		}
		private = append(private, host)
	}
	var containers []string
	for i, name := range l.DockerContainers {
		if len(name) > 255 || !containerName.MatchString(name) {
			l.at("docker_containers").at(i).reject("This is not a container's name.", "Write each name in full, as `docker ps` shows it, with no pattern.")
		} else if !slices.Contains(containers, name) {
			containers = append(containers, name)
		}
	}
	l.DockerContainers = containers
	for i := range l.RouteEntries {
		l.at("routes").at(i).checkRoute(&l.RouteEntries[i], l.RouteEntries[:i], private)
	}
	for i := range l.VariableEntries {
		l.at("variables").at(i).checkVariable(&l.VariableEntries[i], l.VariableEntries[:i])
	}
}

func (e entry) checkRoute(r *route, earlier []route, private []hostrule.Private) {
	switch {
	case !routeName.MatchString(r.Name):
		e.at("name").reject("A route needs a name of up to 40 lower-case letters, digits and hyphens.", "Write one like name: github.")
	case r.Name == anonymousRoute || slices.ContainsFunc(earlier, func(other route) bool { return other.Name == r.Name }):
		e.at("name").reject("Another route has this name.", "Give each route a name of its own, other than "+anonymousRoute+".")
	}
	e.at("upstream").checkUpstream(r.Upstream, private)
	if r.Secret != "" {
		r.Secret = e.at("secret").secretName(r.Secret)
	} else if r.Header != "" || r.Username != "" {
		e.reject("This route says how to send a secret, but names none.", "Add secret: with the name of a variable in .env.")
	}
	e.at("github_api").checkGitHubAPI(r, private)
	e.at("agents").checkAgents(r.Agents, !r.Git)
	if len(r.Repositories) > 0 && !r.Git {
		e.at("repositories").reject("Only a git route is limited to repositories.", "Add git: true, or remove repositories.")
	}
	for i, written := range r.Repositories {
		if r.Repositories[i] = repositoryName(written); !repositoryPattern.MatchString(r.Repositories[i]) {
			e.at("repositories").at(i).reject("This is not a repository's name.", "Write owner/name or owner/*, without the host.")
		}
	}
	switch {
	case r.Header != "" && r.Git:
		e.at("header").reject("A git route sends its secret as a password.", "Remove header. If the host needs a certain user, give it as username.")
	case r.Username != "" && !r.Git:
		e.at("username").reject("Only a git route has a username.", "Add git: true, or remove username.")
	case r.Header != "" && !httpguts.ValidHeaderFieldName(r.Header):
		e.at("header").reject("header is not a header's name.", "Write the name alone, like X-Api-Key. Its value is the secret.")
	case strings.Contains(r.Username, ":"):
		e.at("username").reject("username cannot hold a colon.", "Write the name alone. Its password is the secret.")
	}
}

func (e entry) checkGitHubAPI(r *route, private []hostrule.Private) {
	switch u, err := url.Parse(r.GitHubAPI); {
	case r.GitHubAPI == "" || r.GitHubAPI == "false":
		r.GitHubAPI = ""
	case !r.Git || r.Secret == "":
		e.reject("github_api needs a git route with a token.", "Add git: true and secret: GITHUB_TOKEN, or remove github_api.")
	case r.GitHubAPI == "true":
		r.GitHubAPI = gitHubAPIOf(r.Upstream)
	case err != nil || !isWeb(u) || u.User != nil || strings.ContainsAny(r.GitHubAPI, "?#"):
		e.reject("github_api is neither true nor a plain web address.", "Write github_api: true, or an address like https://github.example.com/api/v3.")
	default:
		e.checkUpstream(r.GitHubAPI, private)
		r.GitHubAPI = strings.TrimRight(r.GitHubAPI, "/")
	}
}

// gitHubAPIOf returns where GitHub, or GitHub Enterprise, serves the API of a host.
func gitHubAPIOf(upstream string) string {
	if u, err := url.Parse(upstream); err == nil && (authority(u) == "github.com" || strings.HasSuffix(authority(u), ".ghe.com")) {
		return "https://api." + authority(u)
	}
	return strings.TrimRight(upstream, "/") + "/api/v3"
}

func (e entry) checkUpstream(written string, private []hostrule.Private) {
	const example = "Write one like upstream: https://github.com, with no query."
	u, err := url.Parse(written)
	if err != nil || !isWeb(u) || strings.ContainsAny(written, "?#") {
		e.reject("A route needs a plain web address as its upstream.", example)
		return
	}
	switch target, err := hostrule.ParseTarget(u.Host, 80); {
	case u.User != nil:
		e.reject("upstream holds a user or password.", "Put the password in .env, and name its variable in secret. A git route takes the user as username.")
	case err != nil:
		e.reject("upstream has no valid host and port.", example)
	case u.Scheme == "http" && !isPrivate(target, private):
		e.reject("Plain http would cross the internet unencrypted.", "Use https, or if the host is on your own network, list it under private_hosts.")
	}
}

func isPrivate(target hostrule.Target, listed []hostrule.Private) bool {
	if slices.ContainsFunc(listed, func(host hostrule.Private) bool { return host.Matches(target) }) {
		return true
	}
	if address, ok := target.Addr(); ok {
		return address.IsLoopback() || address.IsPrivate()
	}
	return privateName.MatchString(target.Host)
}

func (e entry) checkVariable(v *agentVariable, earlier []agentVariable) {
	switch v.Name = e.at("name").secretName(v.Name); {
	case v.Name == "":
	case setBySandbox.MatchString(v.Name):
		e.at("name").reject("The sandbox keeps this name for itself.", "Give the variable another name.")
	case slices.ContainsFunc(earlier, func(other agentVariable) bool { return other.Name == v.Name }):
		e.at("name").reject("This variable is listed twice.", "List it once, with all its agents.")
	}
	e.at("agents").checkAgents(v.Agents, true)
}

// secretName checks the name of a variable in .env. It returns "" for one that it has rejected.
func (e entry) secretName(written string) string {
	name := strings.Trim(written, "${}")
	isSet := variableName.MatchString(name) && e.env.get(name).Value != ""
	switch {
	case slices.Contains(variables, strings.ToUpper(name)):
		e.reject("This is one of DisClaw's own variables, which no route or agent may have.", "Put a separate secret in .env under another name, and name that.")
	case isSet:
		return name
	case name == "" || usualVariableName.MatchString(name):
		e.reject("This names no variable that is set in .env.", "Add a line NAME=value to .env, and write the same NAME here.")
	default:
		e.reject("This looks like a secret's value, where its name belongs.", "Move the value to .env, as in GITHUB_TOKEN=value, and write only GITHUB_TOKEN here.")
	}
	return ""
}

func (e entry) checkAgents(names []string, required bool) {
	if required && len(names) == 0 {
		e.reject("No agent is named, so none could use this.", "Add a line like agents: [backend].")
	}
	for i, name := range names {
		if names[i] = strings.ToLower(strings.TrimPrefix(name, "#")); !profiles.ValidAgentName(names[i]) {
			e.at(i).reject("This is not an agent's name.", "Name each agent as its workspace folder is named, like agents: [backend, docs].")
		}
	}
}
