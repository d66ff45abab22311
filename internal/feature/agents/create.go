package agents

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"time"

	"github.com/disclaw/disclaw/internal/feature/agents/project"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const megabyte = 1 << 20

// A Project is a folder to copy into a new workspace.
type Project struct {
	Name string
	// Bytes is the size that the sender states, so that a project which is too large is refused unread.
	Bytes int64
	// Archive is the folder's contents as tar.
	Archive io.Reader
}

// Create makes an agent, with a copy of a project unless that is nil. It needs no chat: it waits a
// moment for the channel, which is otherwise created once the chat is back.
func (s *Service) Create(ctx context.Context, by orchestrator.Person, request orchestrator.AgentRequest, from *Project) (store.Agent, error) {
	request.ChannelLater = true
	if from != nil {
		request.Project = &orchestrator.Project{Name: from.Name, CreateWorkspace: func(agent store.Agent, profile *profiles.Profile) error {
			return s.createWith(agent, profile, *from)
		}}
	}
	agent, err := s.orch.NewAgent(ctx, by, request)
	if err != nil {
		s.channelsDue.Send() // An agent may outlive its failed clone.
		return agent, err
	}
	synced := *s.nextSync.Load()
	if s.channelsDue.Send(); s.opts.Chat.Ready() {
		select {
		case <-synced:
		case <-time.After(chatTimeout):
		}
	}
	return s.agentForAdmin(ctx, by, agent.ID)
}

func (s *Service) createWith(agent store.Agent, profile *profiles.Profile, from Project) error {
	maxBytes, tooLarge := s.projectLimit(profile)
	if from.Bytes > maxBytes {
		return tooLarge
	}
	err := s.opts.Workspaces.CreateWith(agent, profile, func(folder *os.Root) error { return project.Unpack(folder, from.Archive, maxBytes) })
	if errors.Is(err, project.ErrTooLarge) {
		return tooLarge
	}
	if invalid, ok := errors.AsType[project.Invalid](err); ok {
		return orchestrator.Problem("Nothing was created. " + invalid)
	}
	return err
}

// projectLimit returns the bytes that a project may have, and what to say of a larger one.
func (s *Service) projectLimit(profile *profiles.Profile) (maxBytes int64, tooLarge error) {
	const advice = "Leave out what can be built or fetched again, such as node_modules"
	maxBytes = math.MaxInt64
	// If the free space is unknown, the copy itself fails once the disk is full.
	if free, err := s.opts.Workspaces.Free(); err == nil {
		maxBytes = max(0, free-s.reserveMB.Load()*megabyte)
	}
	if limit := int64(profile.WorkspaceMB) * megabyte; limit > 0 && limit <= maxBytes {
		return limit, notice.New("The project is larger than the %d MB that a workspace of the `%s` profile may hold. "+
			"%s, or raise the profile's `workspace_mb`.", profile.WorkspaceMB, profile.Name, advice)
	}
	return maxBytes, notice.New("The project is larger than the %d MB that the workspaces' disk has free above `disk_reserve_mb`. "+
		"%s, or free some space.", maxBytes/megabyte, advice)
}
