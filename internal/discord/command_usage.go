package discord

var showUsage = command{name: "usage", description: "usage"}
