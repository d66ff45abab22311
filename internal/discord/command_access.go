package discord

var manageAccess = command{name: "access", description: "access"}
