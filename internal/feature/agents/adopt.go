package agents

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const (
	// safestProfile is used when a folder names no existing profile.
	safestProfile  = "sandboxed"
	maxDisplayName = 100
)

// An Adoption is what became of a folder that had no agent.
type Adoption struct {
	// Folder is untrusted text.
	Folder string
	// Skipped is the reason why no agent was made, or empty.
	Skipped     notice.Notice
	Agent       store.Agent
	KeptChannel bool
	// Notes name what was not taken over unchanged.
	Notes []notice.Notice
}

func (a *Adoption) note(format string, args ...any) {
	a.Notes = append(a.Notes, notice.New(format, args...))
}

// Adopt makes an agent of each folder under the root that has CLAUDE.md, agent.yaml and no agent.
func (s *Service) Adopt(ctx context.Context, by orchestrator.Person) (adoptions []Adoption, err error) {
	if err := s.orch.CheckAdmin(by); err != nil {
		return nil, err
	}
	s.channelsMu.Lock()
	defer s.channelsMu.Unlock()
	// Agents are read first, so that a folder which is being deleted never looks like one without an agent.
	agents, err := s.opts.Store.Agents(ctx)
	if err != nil {
		return nil, err
	}
	folders, err := s.opts.Workspaces.Folders()
	if err != nil {
		return nil, err
	}
	free, err := s.freeChannels(ctx, agents)
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		if slices.ContainsFunc(agents, func(agent store.Agent) bool { return agent.Name == folder }) {
			continue
		}
		adoption, err := s.adopt(ctx, folder, free)
		if err != nil {
			s.opts.Log.Warn("folder not adopted", "folder", folder, "error", err)
			adoption = Adoption{Folder: folder, Skipped: orchestrator.Explain(err)}
		} else {
			s.opts.Log.Info("agent adopted", "agent", folder, "profile", adoption.Agent.Profile, "person", by.ID)
		}
		adoptions = append(adoptions, adoption)
	}
	return adoptions, nil
}

// freeChannels returns the ChannelClaims of the channels that are not in use.
func (s *Service) freeChannels(ctx context.Context, agents []store.Agent) (map[string][]string, error) {
	management, err := s.opts.Chat.ManagementChannel()
	if err != nil {
		return nil, err
	}
	free, err := s.opts.Chat.ChannelClaims(ctx)
	delete(free, management)
	for _, agent := range agents {
		delete(free, agent.ChannelID)
	}
	return free, err
}

// adopt stores the agent as ready at once: after a crash, an agent that is still being created is
// removed with its folder, while a ready one without a channel only needs a click.
func (s *Service) adopt(ctx context.Context, folder string, free map[string][]string) (Adoption, error) {
	record, err := s.readFolder(folder)
	if err != nil {
		return Adoption{}, err
	}
	a := s.adoptionOf(folder, record)
	s.keepProject(&a)
	if err := s.orch.CheckRoom(ctx, a.Agent, 0); err != nil {
		return a, err
	}
	claims, isFree := free[record.ChannelID]
	switch a.KeptChannel = slices.Contains(claims, folder); {
	case a.KeptChannel:
		a.Agent.ChannelID = record.ChannelID
	case s.orch.IsManagementName(folder):
		return a, orchestrator.Problem("Its new channel would have the name of the management channel. Rename the folder.")
	case isFree:
		a.note("Its `agent.yaml` asks for %s. It did not get that channel, "+
			"since neither the name nor the topic says that it is this agent's.", notice.Channel(record.ChannelID))
	case s.isHidden(ctx, record.ChannelID):
		a.note("Its `agent.yaml` asks for %s, which is hidden from the bot or in another server. "+
			"That channel stays as it is.", notice.Channel(record.ChannelID))
	}
	if a.Agent.Private {
		a.note("It is private.")
	}
	if err := s.opts.Store.AddAgent(ctx, &a.Agent); err != nil {
		return a, err
	}
	s.orch.ReadersChanged()
	delete(free, a.Agent.ChannelID)
	if !a.KeptChannel {
		if a.Agent, err = s.createChannel(ctx, a.Agent); err != nil {
			a.note("It has no channel yet; %s makes one. %s", notice.ConfigureAgent, orchestrator.Explain(err))
		}
	}
	notes, err := s.writeSettings(a.Agent, s.profile(a.Agent.Profile))
	if a.Notes = append(a.Notes, notes...); err != nil {
		s.opts.Log.Error("cannot update a workspace", "agent", folder, "error", err)
		a.note("I cannot write in its folder. Check the folder's owner and permissions.")
	}
	return a, nil
}

// projectImport is the line with which CLAUDE.md loads the rules of the agent's project.
var projectImport = regexp.MustCompile(`(?m)^@([^/\s]+)/CLAUDE\.md\r?$`)

// keepProject gives an agent the project that its CLAUDE.md names. It gets no git route by that, since
// an agent can write any address into its folder.
func (s *Service) keepProject(a *Adoption) {
	text, _ := s.opts.Workspaces.ReadFile(a.Folder, workspace.Instructions, workspace.MaxNodeBytes) // without it, there is no project
	for _, match := range projectImport.FindAllSubmatch(text, -1) {
		project := string(match[1])
		// Any other import must stay a protected instruction, which a project's files are not.
		isNamed := bytes.Contains(text, []byte("`/workspace/"+project+"`")) && profiles.RepositoryFolder(project) == project
		if info, err := s.opts.Workspaces.Lstat(a.Folder, project); err != nil || !info.IsDir() || !isNamed {
			continue
		}
		a.Agent.Project = project
		if _, err := s.opts.Workspaces.Lstat(a.Folder, project+"/.git"); err == nil {
			a.note("It keeps its project %s. To let it fetch and push, list the repository in a git route in `disclaw.yaml`.", notice.Code(project))
		}
		return
	}
}

// isHidden is true of a channel that exists, although the chat does not list it.
func (s *Service) isHidden(ctx context.Context, id string) bool {
	if _, notAnID := strconv.ParseUint(id, 10, 63); notAnID != nil { // an agent may have written it
		return false
	}
	listed, err := s.opts.Chat.ChannelClaims(ctx)
	if _, isListed := listed[id]; err != nil || isListed {
		return false
	}
	gone, err := s.opts.Chat.ChannelIsGone(ctx, id)
	return err == nil && !gone
}

func (s *Service) readFolder(folder string) (workspace.Record, error) {
	if !profiles.ValidAgentName(folder) {
		return workspace.Record{}, orchestrator.Problem("That cannot be an agent's name. Rename it to 2 to 31 small letters, digits and hyphens.")
	}
	if err := s.opts.Workspaces.HasInstructions(folder); err != nil {
		return workspace.Record{}, unreadable("CLAUDE.md", err)
	}
	record, err := s.opts.Workspaces.ReadRecord(folder)
	if err != nil {
		return record, unreadable("agent.yaml", err)
	}
	return record, nil
}

func unreadable(file string, err error) error {
	problem := notice.New("Its `%s` cannot be read as a plain file of a usual size.", file)
	switch mistake, isMistake := errors.AsType[textfile.Mistake](err); {
	case isMistake:
		problem = notice.New("`%s`, line %d: %s", file, max(mistake.Line, 1), notice.Text(mistake.Problem+" "+mistake.Fix))
	case errors.Is(err, fs.ErrNotExist):
		problem = notice.New("It has no `%s`.", file)
	case errors.Is(err, workspace.ErrLink):
		problem = notice.New("It or its `%s` is a link, and links are not followed.", file)
	}
	return fmt.Errorf("%w: %w", problem, err)
}

// adoptionOf takes only the safe values from agent.yaml, since an agent with a shell can rewrite
// its own. The name comes from the folder.
func (s *Service) adoptionOf(folder string, record workspace.Record) Adoption {
	displayName := strings.Join(strings.Fields(strings.ReplaceAll(record.DisplayName, "\x00", "")), " ")
	a := Adoption{Folder: folder, Agent: store.Agent{
		Name: folder, DisplayName: cmp.Or(notice.Clip(displayName, maxDisplayName), folder),
		Role: strings.TrimSpace(record.Role), Profile: strings.ToLower(record.Profile), Private: record.Private,
		State: store.AgentReady, CreatedAt: time.Now(),
	}}
	if asked := s.profile(a.Agent.Profile); asked == nil {
		a.Agent.Profile = safestProfile
		a.note("It names no profile that exists, so it got the safest; %s changes that.", notice.ConfigureAgent)
	} else if isPrivileged(asked) {
		a.Agent.Profile = profiles.Default
		if isPrivileged(s.profile(profiles.Default)) {
			a.Agent.Profile = safestProfile
		}
		a.note("Its `agent.yaml` asks for `%s`, which has Docker tools or runs any command. "+
			"An agent can write that file itself, so give that profile with %s if you mean to.", asked.Name, notice.ConfigureAgent)
	}
	if utf8.RuneCountInString(a.Agent.Role) > profiles.MaxRole {
		a.Agent.Role = notice.Clip(a.Agent.Role, profiles.MaxRole)
		a.note("Its role was cut to %d characters. CLAUDE.md is unchanged.", profiles.MaxRole)
	}
	return a
}

func isPrivileged(profile *profiles.Profile) bool {
	return profile.Docker || slices.Contains(profile.Commands, "*")
}
