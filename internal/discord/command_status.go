package discord

var showStatus = command{name: "status", description: "status"}
