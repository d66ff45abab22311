package config

import (
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/sandbox/gateway"
)

// anonymousRoute names the routes, without a secret, to an agent's repositories whose hosts have no git route.
const anonymousRoute = "repository"

// Routes returns an agent's routes. given are the URLs of the repositories that an admin gave the agent.
// Those, and no others, are permitted too: each through its host's git route, or else with no secret.
// The remaining git routes come last, with no repository and no secret, so that they can explain a refusal.
// withToken are those of given that may get GitHubVariable.
func (c *Config) Routes(agent string, given, withToken []string) []gateway.Route {
	c = c.Now()
	var routes, anonymous, empty []gateway.Route
	tokens, given := c.tokenRoute(agent, given, withToken)
	byRoute := map[int][]string{}
	for _, repository := range given {
		if address, index, name := c.gitRouteFor(agent, repository); index >= 0 {
			byRoute[index] = append(byRoute[index], name)
		} else if address != nil {
			anonymous = addAnonymous(anonymous, address.Scheme+"://"+address.Host, name)
		}
	}
	for i, r := range c.RouteEntries {
		allowed := gateway.Route{Name: r.Name, Upstream: r.Upstream, Git: r.Git}
		if r.serves(agent) {
			allowed.Repositories = slices.Clone(r.Repositories)
		}
		for _, name := range byRoute[i] {
			if !slices.Contains(allowed.Repositories, name) {
				allowed.Repositories = append(allowed.Repositories, name)
			}
		}
		switch {
		case r.Git && len(allowed.Repositories) == 0:
			empty = append(empty, allowed)
		case r.Git || r.serves(agent):
			allowed.Header, allowed.Username, allowed.GitHubAPI = r.Header, r.Username, r.GitHubAPI
			if r.Secret != "" {
				allowed.Secret = func() string { return c.secretOf(r, agent) }
			}
			routes = append(routes, allowed)
		}
	}
	if len(tokens.Repositories) > 0 {
		routes = append(routes, tokens)
	}
	return slices.Concat(routes, anonymous, empty)
}

// secretOf returns "" once the settings have taken a route, or a part of it, from a box that still has it.
// So a new secret never goes to an old upstream either.
func (c *Config) secretOf(r route, agent string) string {
	stands := slices.ContainsFunc(c.Now().RouteEntries, func(now route) bool {
		isNarrower := r.serves(agent) && (!now.serves(agent) || slices.ContainsFunc(r.Repositories, func(name string) bool { return !now.lists(name) }))
		return now.Name == r.Name && now.Upstream == r.Upstream && now.Secret == r.Secret && now.Git == r.Git &&
			(r.GitHubAPI == "" || now.GitHubAPI == r.GitHubAPI) && !isNarrower
	})
	if !stands {
		return ""
	}
	return withoutScheme(c.secrets.now().secret(r.Secret).Value)
}

// addAnonymous keeps one route for each host. The names of further ones have a sign that no operator's route has.
func addAnonymous(routes []gateway.Route, upstream, repository string) []gateway.Route {
	if at := slices.IndexFunc(routes, func(r gateway.Route) bool { return r.Upstream == upstream }); at >= 0 {
		routes[at].Repositories = append(routes[at].Repositories, repository)
		return routes
	}
	name := anonymousRoute
	if len(routes) > 0 {
		name += "~" + strconv.Itoa(len(routes)+1)
	}
	return append(routes, gateway.Route{Name: name, Upstream: upstream, Git: true, Repositories: []string{repository}})
}

// gitRouteFor finds the index of the git route for a repository, or -1, and the repository's name
// there. Of several routes it prefers the agent's own, then one that lists the repository.
// The address is nil if it does not name exactly one repository.
func (c *Config) gitRouteFor(agent, repository string) (address *url.URL, index int, name string) {
	address, err := url.Parse(repository)
	if err != nil || !isWeb(address) || strings.Contains(address.Path, "*") || !repositoryPattern.MatchString(repositoryName(address.Path)) {
		return nil, -1, ""
	}
	whole, best := repositoryName(address.Path), -1
	index, name = -1, whole
	for i, r := range c.RouteEntries {
		there, inside := below(r.Upstream, repository)
		if !r.Git || !inside {
			continue
		}
		rank := 0
		if r.serves(agent) {
			rank += 2
		}
		if r.lists(there) {
			rank++
		}
		if rank > best {
			best, index, name = rank, i, there
		}
	}
	return address, index, name
}

// Variables returns an agent's own variables as of now, each as NAME=value.
func (c *Config) Variables(agent string) []string {
	var set []string
	for _, v := range c.Now().VariableEntries {
		if value := c.secrets.now().secret(v.Name).Value; value != "" && slices.Contains(v.Agents, agent) {
			set = append(set, v.Name+"="+value)
		}
	}
	return set
}

// HasVariables also counts those that were removed since the start, which a running container may still have.
func (c *Config) HasVariables(agent string) bool {
	c = c.Now()
	return slices.Contains(c.hadVariables, agent) || slices.ContainsFunc(c.VariableEntries, func(v agentVariable) bool { return slices.Contains(v.Agents, agent) })
}

func (r route) serves(agent string) bool { return slices.Contains(r.Agents, agent) }

func (r route) lists(repository string) bool {
	return slices.ContainsFunc(r.Repositories, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(repository))
		return matched
	})
}

func repositoryName(written string) string {
	return strings.TrimSuffix(strings.Trim(written, "/"), ".git")
}

func isWeb(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" }

func authority(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Host), ":443") }
