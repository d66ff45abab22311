package discord

var fetchFile = command{name: "file", description: "file"}
