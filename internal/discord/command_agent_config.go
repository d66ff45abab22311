package discord

var configureAgent = command{name: "agent-config", description: "agent-config"}
