package discord

var deleteAgent = command{name: "delete-agent", description: "delete-agent"}
