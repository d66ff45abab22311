package preview

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const maxShownCommand, maxShownOutput = 200, 1000

func buttons(p Preview) []store.Button { return []store.Button{openButton(p), stopButton(p)} }

func (s *Service) shownCommand(p Preview) string {
	return notice.Code(notice.Shorten(s.orch.Secrets().Mask(p.Command), maxShownCommand))
}

func (s *Service) tellOfStart(ctx context.Context, run *orchestrator.Run, p Preview) error {
	if p.ChannelID == store.NoChannel {
		return nil
	}
	return run.Post(ctx, store.Content{Notice: notice.New("🌐 A preview of %s is running.", s.shownCommand(p)), Buttons: buttons(p)})
}

func (s *Service) tellOfFailure(ctx context.Context, p Preview, failure *orchestrator.ServerError) error {
	if p.ChannelID == store.NoChannel {
		return nil
	}
	said := notice.New("⚠️ The preview of %s has failed. %s Ask the agent to mend it.", s.shownCommand(p), notice.Text(failure.Cause))
	if output := []rune(notice.Visible(strings.TrimSpace(failure.Output))); len(output) > 0 {
		said = notice.New("%s\n%s", said, notice.CodeBlock(string(output[max(len(output)-maxShownOutput, 0):])))
	}
	return s.orch.Announce(ctx, p.Agent.Key("preview-failed/"+rand.Text()), p.ChannelID, store.Content{Notice: said, Buttons: buttons(p)})
}
