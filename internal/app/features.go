package app

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/disclaw/disclaw/internal/app/box"
	"github.com/disclaw/disclaw/internal/app/runtimes"
	"github.com/disclaw/disclaw/internal/claude"
	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/feature/agents"
	"github.com/disclaw/disclaw/internal/feature/audit"
	"github.com/disclaw/disclaw/internal/feature/backuphold"
	"github.com/disclaw/disclaw/internal/feature/browse"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/feature/checkpoint"
	"github.com/disclaw/disclaw/internal/feature/consent"
	"github.com/disclaw/disclaw/internal/feature/delegate"
	"github.com/disclaw/disclaw/internal/feature/dockertools"
	"github.com/disclaw/disclaw/internal/feature/files"
	"github.com/disclaw/disclaw/internal/feature/instructions"
	"github.com/disclaw/disclaw/internal/feature/packages"
	"github.com/disclaw/disclaw/internal/feature/preview"
	"github.com/disclaw/disclaw/internal/feature/schedule"
	"github.com/disclaw/disclaw/internal/feature/sessions"
	"github.com/disclaw/disclaw/internal/feature/task"
	"github.com/disclaw/disclaw/internal/feature/trust"
	"github.com/disclaw/disclaw/internal/feature/upkeep"
	"github.com/disclaw/disclaw/internal/feature/watch"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox/docker"
	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/store"
)

// plugFeatures adds each feature to the orchestrator. Their hooks are asked in this order.
// It returns those that Discord or the web server calls, and the background work of all.
func (in installation) plugFeatures() (f commands.Features, workers []func(context.Context)) {
	f.Budget = budget.Plug(in.core, budget.Options{
		Store: in.db, Daily: store.Budget(in.cfg.DailyBudget), Monthly: store.Budget(in.cfg.MonthlyBudget),
		MessagesPerMinute: in.cfg.UserMessagesPerMinute, Location: in.cfg.Location, Log: in.log,
	})
	retirable, _ := in.runtime.(upkeep.Images)
	cleanup := upkeep.Plug(in.core, upkeep.Options{
		Store: in.db, Workspaces: in.workspaces, Images: retirable, Home: in.cfg.Home, WorkspacesRoot: in.cfg.WorkspacesRoot,
		Free: disk.Free, ReserveMB: in.cfg.DiskReserveMB, Retention: in.cfg.Retention, Log: in.log,
	})
	f.Agents = in.plugAgents(in.bot, f.Budget, func(agentID int64) error {
		return f.Checkpoint.Remove(agentID) // which is plugged below
	})
	f.Audit = audit.Plug(in.core, in.db)
	f.Consent = consent.Plug(in.core, in.db, in.pushesByRoute, in.workspaces.Link)
	f.Consent.SetGitHub(in.hasGitHub)
	f.Consent.SetGhByRoute(in.ghByRoute)
	addresses := browse.Plug(in.core, browse.Options{
		Store: in.db, Ask: f.Consent.AskToFetch, PrivateHosts: func() []string { return in.cfg.Now().PrivateHosts }, Log: in.log,
	})
	f.Files = files.Plug(in.core, files.Options{
		Store: in.db, Workspaces: in.workspaces, InboxDays: in.cfg.Retention.Inbox, Received: addresses.Received, Log: in.log,
	})
	if daemon, isDocker := in.runtime.(*docker.Runtime); isDocker {
		in.core.Plug(orchestrator.Plugin{Tools: dockertools.Tools(dockertools.Options{
			Sandbox: daemon, Containers: func() []string { return in.cfg.Now().DockerContainers }, Confirm: f.Consent.Confirm,
		})})
	}
	f.Packages = packages.Plug(in.core, packages.Options{
		Store: in.db, Images: in.runtime, Explain: box.Explain, Log: in.log,
		PushCommand: func(failure error, profile string, names []string) string {
			return runtimes.PushCommand(in.cfg, failure, profile, names)
		},
	})
	f.Delegate = delegate.Plug(in.core, delegate.Options{Store: in.db, Files: f.Files, Log: in.log})
	f.Schedule = schedule.Plug(in.core, schedule.Options{Store: in.db, Location: in.cfg.Location, Log: in.log})
	f.Watch = watch.Plug(in.core, watch.Options{Store: in.db, Workspaces: in.workspaces, Log: in.log})
	trust.Plug(in.core, trust.Options{Imports: claude.Imports, Store: in.db, Workspaces: in.workspaces, Log: in.log})
	f.Instructions = instructions.Plug(in.core, instructions.Options{
		Store: in.db, Workspaces: in.workspaces, Dir: in.checkpointOptions().Dir, Loaded: claude.Loaded(), Imports: claude.Imports,
		Memory: claude.MemoryFolder, Log: in.log,
		EndLeftovers: func(ctx context.Context) error { return runtimes.EndLeftovers(ctx, in.runtime) },
	})
	checkpoints := in.checkpointOptions()
	checkpoints.Link, checkpoints.Instructions = in.workspaces.Link, f.Instructions.Paths
	f.Checkpoint = checkpoint.Plug(in.core, checkpoints)
	f.Task = task.Plug(in.core, task.Options{
		Store: in.db, Workspaces: in.workspaces, Instructions: f.Instructions.Paths, Checkpoints: f.Checkpoint, CreateThread: in.bot.CreateThread, Log: in.log,
	})
	f.Preview = preview.Plug(in.core, preview.Options{Store: in.db, MaxRunning: in.cfg.MaxConcurrentAgents, Log: in.log})
	f.Sessions = sessions.Plug(in.core, in.db, f.Checkpoint.Rewind)
	f.Consent.SetSurveyor(f.Checkpoint.Survey)
	in.workspaces.SetRecorder(f.Checkpoint.RecordOwnWrite)
	following := in.plugFollow(f.Task)
	return f, []func(context.Context){
		f.Instructions.Run, f.Files.Run, f.Agents.Run, f.Agents.SyncProfiles, cleanup.Run,
		f.Delegate.Run, f.Schedule.Run, f.Watch.Run, following.Run, f.Packages.Run, f.Checkpoint.Run, f.Task.Run, f.Preview.Run,
		func(ctx context.Context) { in.followSettings(ctx, f, cleanup) },
		func(ctx context.Context) { backuphold.Run(ctx, in.core, databasePath(in.cfg), in.log) },
	}
}

func (in installation) plugAgents(chat agents.Chat, budgets *budget.Service, removeCheckpoints func(agentID int64) error) *agents.Service {
	return agents.Plug(in.core, agents.Options{
		Store: in.db, Workspaces: in.workspaces, Chat: chat, Budget: budgets, DailyBudget: store.Budget(in.cfg.DailyBudget),
		ReserveMB: in.cfg.DiskReserveMB, RemoveCheckpoints: removeCheckpoints, Log: in.log,
	})
}

func (in installation) checkpointOptions() checkpoint.Options {
	return checkpoint.Options{
		Store: in.db, Dir: filepath.Join(in.cfg.Home, "checkpoints"), WorkspacesRoot: in.cfg.WorkspacesRoot,
		Free: disk.Free, ReserveMB: in.cfg.DiskReserveMB, Log: in.log,
	}
}

func (in installation) ghByRoute(agent store.Agent) bool {
	return in.pushesByRoute(agent) && slices.ContainsFunc(in.routes(agent), gateway.Route.ServesGitHub)
}

// pushesByRoute is false for an agent with variables, since one of them may be a token of its own.
func (in installation) pushesByRoute(agent store.Agent) bool {
	return !in.cfg.HasVariables(agent.Name) &&
		slices.ContainsFunc(in.routes(agent), func(route gateway.Route) bool { return len(route.Repositories) > 0 })
}
