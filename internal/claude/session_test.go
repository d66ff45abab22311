package claude

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
)

func TestTheCommandLineNamesTheSession(t *testing.T) {
	command := func(options orchestrator.TurnOptions, session string) []string {
		return Launch{Plan: orchestrator.Plan{Profile: &profiles.Profile{}, TurnOptions: options}, Location: time.UTC}.Command("claude", session)
	}
	assert.Contains(t, command(orchestrator.TurnOptions{}, "new"), "--session-id=new")
	assert.Contains(t, command(orchestrator.TurnOptions{Session: "old"}, "old"), "--resume=old")
	assert.Subset(t, command(orchestrator.TurnOptions{Session: "old", Fork: true, ForkAt: "here"}, "new"),
		[]string{"--resume=old", "--fork-session", "--session-id=new", "--resume-session-at=here"})
}
