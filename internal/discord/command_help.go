package discord

var showHelp = command{name: "help", description: "help"}
