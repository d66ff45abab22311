package discord

var compactSession = command{name: "compact", description: "compact"}
