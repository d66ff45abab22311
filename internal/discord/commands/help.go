package commands

import (
	"context"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/store"
)

// helpGroups sort the members' commands. There are too many for a line each on a phone, and Discord
// shows a command's description as it is typed.
var helpGroups = []struct{ title, names string }{
	{"Work", "task plan run steer stop preview"},
	{"Session", "new compact rewind fork resume"},
	{"Thinking", "model effort memory"},
	{"Files", "file diff undo"},
	{"Automation", "schedule watch"},
}

var showHelp = command{
	name: "help", description: "List the commands",
	private: true,
	run: func(_ context.Context, c call) (store.Content, error) {
		usable := slices.DeleteFunc(slices.Clone(c.registry), func(cmd command) bool { return cmd.check(c) != nil })
		lines := []string{"Write in an agent's channel to talk to it. A thread is a session of its own. Type a command to see what it does."}
		list := func(title string, belongs func(command) bool) {
			var names []string
			for _, cmd := range usable {
				if belongs(cmd) {
					names = append(names, "`/"+cmd.name+"`")
				}
			}
			if usable = slices.DeleteFunc(usable, belongs); len(names) > 0 {
				lines = append(lines, "**"+title+":** "+strings.Join(names, " "))
			}
		}
		for _, group := range helpGroups {
			list(group.title, func(cmd command) bool { return slices.Contains(strings.Fields(group.names), cmd.name) })
		}
		list("More", func(cmd command) bool { return !cmd.admins })
		list("For admins", func(cmd command) bool { return cmd.admins })
		return say("%s", strings.Join(lines, "\n"))
	},
}
