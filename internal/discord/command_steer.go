package discord

var steerRun = command{name: "steer", description: "steer"}
