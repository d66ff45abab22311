package config

import (
	"net/url"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/internal/hostrule"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// GitHubVariable holds the token that brings GitHub's routes with no disclaw.yaml. It is also their name, which no operator's route can have.
const GitHubVariable = "GITHUB_TOKEN"

const gitHubURL = "https://github.com"

// GitHub says where GitHubVariable is sent.
type GitHub struct{ URL, APIURL string }

// GitHubToken returns the token as of now. Only .env counts, since many shells and CI systems set the same name for other programs.
func (c *Config) GitHubToken() string {
	if c.Now().GitHub.URL == "" {
		return ""
	}
	return withoutScheme(c.secrets.now().file[GitHubVariable].Value)
}

// readGitHub leaves GitHub empty if the token seems to be meant for another host.
func (l *loader) readGitHub() {
	const serverName, apiName = "GITHUB_SERVER_URL", "GITHUB_API_URL"
	server, api := l.env.file[serverName], l.env.file[apiName]
	l.GitHub.URL = l.webAddress(serverName, server, gitHubURL)
	l.GitHub.APIURL = l.webAddress(apiName, api, gitHubAPIOf(l.GitHub.URL))
	isForOtherHost := l.GitHub.APIURL != gitHubAPIOf(gitHubURL) || slices.ContainsFunc(l.RouteEntries, func(r route) bool {
		_, isGitHub := below(gitHubURL, strings.TrimRight(r.Upstream, "/")+"/name")
		return r.Git && r.Secret == GitHubVariable && !isGitHub
	})
	if server.Value == "" && isForOtherHost {
		l.GitHub = GitHub{}
	}
	for name, address := range map[string]string{serverName: l.GitHub.URL, apiName: l.GitHub.APIURL} {
		if u, err := url.Parse(address); err == nil && u.Scheme == "http" && l.env.file[name].Value != "" && !isLocal(u) {
			l.mistakes.Add(l.env.file[name].Position, name+" would send the token over the internet unencrypted.", "Use https.")
		}
	}
}

func isLocal(u *url.URL) bool {
	target, err := hostrule.ParseTarget(u.Host, 80)
	return err == nil && isPrivate(target, nil)
}

// tokenRoute returns the route of GitHubVariable, with those of the repositories that it serves, and the others.
// A repository stays with an operator's route that has another secret, or the API already.
func (c *Config) tokenRoute(agent string, given, withToken []string) (tokens gateway.Route, others []string) {
	tokens = gateway.Route{Name: GitHubVariable, Upstream: c.GitHub.URL, Git: true, GitHubAPI: c.GitHub.APIURL, Secret: c.GitHubToken}
	for _, repository := range given {
		address, index, _ := c.gitRouteFor(agent, repository)
		isFree := index < 0 || c.RouteEntries[index].GitHubAPI == "" && slices.Contains([]string{"", GitHubVariable}, c.RouteEntries[index].Secret)
		name, isGitHub := below(c.GitHub.URL, repository)
		if address != nil && isFree && isGitHub && slices.Contains(withToken, repository) && c.GitHubToken() != "" {
			tokens.Repositories = append(tokens.Repositories, name)
		} else {
			others = append(others, repository)
		}
	}
	return tokens, others
}

// GitHubRoute finds, among an agent's routes, the one with GitHub's API for a repository, and the repository's owner/name.
func GitHubRoute(routes []gateway.Route, repository string) (found gateway.Route, name string, ok bool) {
	for _, r := range routes {
		if name, ok := below(r.Upstream, repository); ok && r.GitHubAPI != "" && (route{Repositories: r.Repositories}).lists(name) {
			return r, name, true
		}
	}
	return found, "", false
}

// below returns the name of a repository that lies below an upstream.
func below(upstream, repository string) (name string, ok bool) {
	base, err := url.Parse(upstream)
	if err != nil {
		return "", false
	}
	address, err := url.Parse(repository)
	if err != nil || authority(base) != authority(address) {
		return "", false
	}
	return strings.CutPrefix("/"+repositoryName(address.Path), strings.TrimRight(base.Path, "/")+"/")
}
