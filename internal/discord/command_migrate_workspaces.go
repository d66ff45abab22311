package discord

var migrateWorkspaces = command{name: "migrate-workspaces", description: "migrate-workspaces"}
