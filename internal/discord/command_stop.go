package discord

var stopRun = command{name: "stop", description: "stop"}
