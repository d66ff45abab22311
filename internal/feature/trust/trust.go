// Package trust starts a turn in its agent's project, and decides what counts of the project's set-up.
//
// Hooks, settings, MCP servers, plugins and shell lines in commands run programs that the guard never
// sees. They count only in a profile with a shell, and only while an admin's approval has their hash.
package trust

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

const (
	verb = "trust"
	// approvalKey is followed by the hash. Trust is an approval like any other, and is listed and taken back with them.
	approvalKey = "trust:"

	errChanged = orchestrator.Problem("Nothing was trusted, because those files have changed since. The agent's next message shows them as they are now.")
)

// Options are a Service's parts. All are required.
type Options struct {
	Store      *store.Store
	Workspaces *workspace.Root
	Log        *slog.Logger
	// Imports names the files of the workspace that an instruction file may import.
	Imports func(from string, text []byte) []string
}

// A Service decides on the projects of one orchestrator's agents.
type Service struct {
	opts Options
	orch *orchestrator.Orchestrator
	// These search a project for subfolderNames.
	withPackages, withoutPackages *workspace.Finder
}

// An offer is the post that asked for trust in one hash.
type offer struct{ Folder, Post, Channel string }

// Plug adds the feature to an orchestrator. It must come after any that chooses a turn's folder.
func Plug(orch *orchestrator.Orchestrator, opts Options) {
	s := &Service{
		opts: opts, orch: orch,
		withPackages:    opts.Workspaces.NewFinder(subfolderNames, []string{".git"}),
		withoutPackages: opts.Workspaces.NewFinder(subfolderNames, append([]string{".git"}, madeFolders...)),
	}
	orch.Plug(orchestrator.Plugin{
		Hooks:   orchestrator.Hooks{AdjustPlan: s.adjustPlan, WatchStart: s.watchStart, BeforePrompt: s.beforePrompt},
		Buttons: map[string]orchestrator.ButtonHandler{verb: s.clicked},
	})
}

func (s survey) canBeTrusted(folder string, profile *profiles.Profile) bool {
	return folder != "" && profile.HasShell() && len(s.programs) > 0 && len(s.unreadable) == 0
}

func (s *Service) adjustPlan(ctx context.Context, agent store.Agent, plan *orchestrator.Plan) error {
	if project := orchestrator.ProjectFolder(agent); plan.Folder == "" && project != "" {
		// An agent that has removed or locked its project still answers.
		if info, err := s.opts.Workspaces.Lstat(agent.Name, project); err == nil && info.IsDir() && info.Mode()&0o500 == 0o500 {
			plan.Folder = project
		}
	}
	if plan.Folder == "" {
		return nil
	}
	found := s.survey(ctx, agent.Name, plan.Folder, plan.Profile)
	if found.canBeTrusted(plan.Folder, plan.Profile) {
		approved, err := s.opts.Store.ApprovalKeys(ctx, agent.ID)
		if err != nil {
			return err
		}
		found.Trusted = slices.Contains(approved, approvalKey+found.hash)
	}
	found.LeavesOut = len(reasons(plan.Folder, plan.Profile, found)) > 0
	if plan.Setup = found.Setup; !found.Trusted {
		plan.Setup.Servers, plan.Setup.RunsAtStart = nil, false
	}
	return nil
}

// watchStart finds what another run does to trusted files between their hashing and the box's loading them.
// The stamp also shows a file that was changed and changed back.
func (s *Service) watchStart(ctx context.Context, run *orchestrator.Run) (unchanged func() bool) {
	if !run.Setup.Trusted {
		return func() bool { return true }
	}
	stamp := func() workspace.Stamp {
		// Where no stamp can be had, both are zero, and the hash remains.
		stamp, _ := s.opts.Workspaces.Stamp(run.Agent.Name, func(stamper *workspace.Stamper) {
			for _, name := range run.Setup.Files {
				stamper.Stat(name)
			}
		})
		return stamp
	}
	before := stamp()
	return func() bool {
		plan := orchestrator.Plan{Profile: run.Profile, TurnOptions: orchestrator.TurnOptions{Folder: run.Folder}}
		return s.adjustPlan(ctx, run.Agent, &plan) == nil && reflect.DeepEqual(plan.Setup, run.Setup) && stamp() == before
	}
}

func (s *Service) beforePrompt(ctx context.Context, run *orchestrator.Run, _ *orchestrator.Prompt) {
	if err := s.tell(ctx, run); err != nil && ctx.Err() == nil {
		run.Log.Error("cannot tell what is left out of the project's set-up", "error", err)
	}
}

// tell names what is not loaded, unless that is the same as the last time.
func (s *Service) tell(ctx context.Context, run *orchestrator.Run) error {
	agent, channel := run.Agent, cmp.Or(run.Message.ChannelID, run.Agent.ChannelID)
	var found survey
	if run.Folder == "" || run.Setup.LeavesOut { // Otherwise the plan's survey has just found nothing to tell.
		found = s.survey(ctx, agent.Name, run.Folder, run.Profile)
	}
	if channel == store.NoChannel || ctx.Err() != nil {
		return nil
	}
	found.Trusted = run.Setup.Trusted
	subject := found.hash
	if run.Task.ID != 0 { // Tasks have the same files, and each has a post of its own.
		subject += fmt.Sprint(":", run.Task.ID)
	}
	content, told := s.leftOut(agent, run.Folder, subject, run.Profile, found), ""
	if !content.Notice.IsEmpty() {
		told = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, content.Notice.Error(), content.Buttons)))
	}
	toldKey := agent.Key("trust/told:" + run.Folder)
	if before, err := s.opts.Store.Fact(ctx, toldKey); err != nil || before == told {
		return err
	}
	if told != "" {
		post := agent.Key(fmt.Sprintf("trust/%d-%.16s", run.Message.ID, told))
		encoded, _ := json.Marshal(offer{run.Folder, post, channel}) // Strings cannot fail.
		if err := s.opts.Store.SetFact(ctx, offerKey(agent, subject), string(encoded)); err != nil {
			return err
		}
		if err := s.orch.Announce(ctx, post, channel, content); err != nil {
			return err
		}
	}
	return s.opts.Store.SetFact(ctx, toldKey, told)
}

// offerKey takes a hash, which may be followed by a colon and a task's id.
func offerKey(agent store.Agent, subject string) string { return agent.Key("trust/offer:" + subject) }

// clicked trusts the files if they are still as they were shown.
func (s *Service) clicked(ctx context.Context, click orchestrator.Click) (none notice.Notice, err error) {
	if err := s.orch.CheckAdmin(click.By); err != nil {
		return none, err
	}
	number, subject, _ := strings.Cut(click.Argument, ":")
	hash, _, _ := strings.Cut(subject, ":")
	id, _ := strconv.ParseInt(number, 10, 64) // 0 is no agent's id
	agent, err := s.opts.Store.Agent(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && agent.State != store.AgentReady {
		return none, orchestrator.ErrStale
	} else if err != nil {
		return none, err
	}
	encoded, err := s.opts.Store.Fact(ctx, offerKey(agent, subject))
	if err != nil {
		return none, err
	}
	var offered offer
	all := s.orch.Profiles()
	at := slices.IndexFunc(all, func(profile *profiles.Profile) bool { return profile.Name == agent.Profile })
	if json.Unmarshal([]byte(encoded), &offered) != nil || at < 0 || !all[at].HasShell() {
		return none, orchestrator.ErrStale
	}
	found := s.survey(ctx, agent.Name, offered.Folder, all[at])
	if found.hash != hash || !found.canBeTrusted(offered.Folder, all[at]) {
		return none, errChanged
	}
	approval := store.Approval{AgentID: agent.ID, Key: approvalKey + hash, ApprovedBy: click.By.ID, ApprovedAt: time.Now()}
	if err := s.opts.Store.AddApprovals(ctx, []store.Approval{approval}); err != nil {
		return none, err
	}
	s.opts.Log.Info("project trusted", "agent", agent.Name, "person", click.By.ID, "files", len(found.programs), "hash", hash)
	// So that it is offered anew if the trust is taken back before the next message.
	if err := s.opts.Store.SetFact(ctx, agent.Key("trust/told:"+offered.Folder), ""); err != nil {
		return none, err
	}
	return none, s.orch.Revise(ctx, offered.Post, offered.Channel, s.trusted(click.By, found))
}
