package claude

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

// setServers connects the profile's MCP servers. That waits for the run, because the gateway is
// closed until then, and even a server inside the box may download itself.
const setServers = "mcp_set_servers"

// An mcpServer is one entry of the CLI's MCP configuration.
type mcpServer struct {
	Type    string            `json:"type"`
	Name    string            `json:"name,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	URL     string            `json:"url,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`

	route string // empty for a server inside the box
}

// mcpServers are a box's servers, by name.
type mcpServers map[string]mcpServer

// notInToolNames is what the CLI turns into an underscore.
var notInToolNames = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// on names the server under which the calls on a route are judged, if there is one.
func (s mcpServers) on(route string) string {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if s[name].route == route {
			return name
		}
	}
	return ""
}

// GatewayRoutes are the Routes, with those of MCP servers marked as such.
func (l Launch) GatewayRoutes() []gateway.Route {
	routes, servers := slices.Clone(l.Routes), l.servers()
	for i, route := range routes {
		routes[i].MCP = servers.on(route.Name) != ""
	}
	return routes
}

// ToolAction describes an MCP call that the gateway saw, as the CLI's hook would.
func (c *CLI) ToolAction(call gateway.Action) orchestrator.Action {
	name := "mcp__" + c.servers.on(call.Target) + "__" + notInToolNames.ReplaceAllString(call.Tool, "_")
	return toolCall{Name: name, Input: call.Arguments}.action()
}

// judgedAtGateway reports whether the gateway is sure to put this tool to the Host, under this name.
func (s mcpServers) judgedAtGateway(tool string) (judged bool) {
	for name, server := range s {
		if strings.HasPrefix(tool, "mcp__"+name+"__") {
			if server.route == "" || s.on(server.route) != name {
				return false
			}
			judged = true
		}
	}
	return judged
}

// servers leaves out those whose route the agent lacks.
func (l Launch) servers() mcpServers {
	servers := l.projectServers()
	for _, server := range l.Profile.MCP {
		at := slices.IndexFunc(l.Routes, func(route gateway.Route) bool { return route.Name == server.Route })
		switch {
		case server.Name == hostServer: // Its tools would pass for the Host's, which are not put to Decide.
		case len(server.Command) > 0:
			servers[server.Name] = mcpServer{Type: "stdio", Command: server.Command[0], Args: server.Command[1:]}
		case at >= 0:
			servers[server.Name] = mcpServer{Type: "http", URL: wire.GatewayURL + l.Routes[at].Path(), route: server.Route}
		}
	}
	return servers
}

// connectServers repeats the Host's server, since the CLI drops those that are not named.
func (c *CLI) connectServers() command {
	servers := maps.Clone(c.servers)
	if len(c.tools) > 0 {
		servers[hostServer] = mcpServer{Type: "sdk", Name: hostServer}
	}
	return request(hostRequest{Subtype: setServers, Servers: servers})
}

// missingServers has a note for each server that the CLI could not connect.
func (c *CLI) missingServers(response controlResponse) (notes []string) {
	for _, name := range slices.Sorted(maps.Keys(c.servers)) {
		if cause := response.Error + response.Result.Errors[name]; cause != "" {
			c.log.Warn("an MCP server did not connect", "server", name, "error", OneLine(cause, 500))
			notes = append(notes, fmt.Sprintf("The MCP server %s did not connect, so its tools were missing. The log has the cause.", name))
		}
	}
	return notes
}
