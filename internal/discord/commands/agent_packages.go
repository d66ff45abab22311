package commands

import (
	"context"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var configPackages = option[string]{name: "packages", description: "All the Debian packages to add to its image, such as: ffmpeg sox"}

// changePackages returns notes that show the agent's packages. A refusal is one too, since the other settings are saved by then.
func changePackages(ctx context.Context, c call, agent store.Agent) (notes []notice.Notice, err error) {
	const pendingShown = 200
	if typed := configPackages.of(c); strings.TrimSpace(typed) != "" || strings.EqualFold(strings.TrimSpace(configReset.of(c)), "packages") {
		switch agent, err = c.Packages.Set(ctx, c.from, agent, typed); {
		case orchestrator.IsProblem(err):
			notes = append(notes, notice.New("❌ `packages` changed nothing. %s", orchestrator.Explain(err)))
		case err != nil:
			return nil, err
		case len(agent.Packages) == 0 && agent.PendingPackages == nil:
			notes = append(notes, notice.New("It now has only its profile's packages."))
		}
	}
	if len(agent.Packages) > 0 {
		notes = append(notes, notice.New("Added packages: %s", notice.Code(strings.Join(agent.Packages, " "))))
	}
	if pending := agent.PendingPackages; pending != nil {
		notes = append(notes, notice.New("Building its image with %s. Its messages wait, and the result is posted in its channel.",
			notice.Code(notice.Shorten(strings.Join(pending.Packages, " "), pendingShown))))
	}
	return notes, nil
}
