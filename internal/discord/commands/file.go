package commands

import (
	"context"
	"strings"
	"unicode"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/store"
)

var pathOption = option[string]{name: "path", description: "Its path in the workspace", required: true, suggest: withAgent(call.channelAgent, suggestPaths)}

// fetchFile is private because an admin may fetch what members must not see.
var fetchFile = command{
	name: "file", description: "Fetch a file from the workspace", private: true,
	options: []parameter{pathOption},
	run: withAgent(call.channelAgent, func(ctx context.Context, c call, agent store.Agent) (store.Content, error) {
		file, err := c.Files.FetchIn(ctx, c.from, agent, c.channel.ID, pathOption.of(c))
		if err != nil {
			return store.Content{}, err
		}
		return store.Content{Text: notice.Code(pathOption.of(c)), Files: []store.File{file}}, nil
	}),
}

func suggestPaths(ctx context.Context, c call, agent store.Agent) (choices []client.Choice, err error) {
	paths, err := c.Files.Paths(ctx, c.from, agent, c.channel.ID, c.typed)
	for _, path := range paths {
		// A path that would not come back as it is cannot be offered.
		garbled := strings.ContainsFunc(path, func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar })
		if !garbled && path == strings.TrimSpace(path) && notice.Length(path) <= client.ChoiceLimit {
			choices = append(choices, client.Choice{Name: path, Value: path})
		}
	}
	return choices, err
}
