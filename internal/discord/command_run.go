package discord

var runCommand = command{name: "run", description: "run"}
