package discord

var listAgents = command{name: "list-agents", description: "list-agents"}
