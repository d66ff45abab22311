package discord

var newSession = command{name: "new", description: "new"}
