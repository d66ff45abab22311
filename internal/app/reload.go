package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/discord/commands"
	"github.com/disclaw/disclaw/internal/feature/budget"
	"github.com/disclaw/disclaw/internal/feature/upkeep"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// A liveSetting passes some keys on to the parts that use them, whenever one of the keys changes.
type liveSetting struct {
	keys  []string
	apply func(c *config.Config)
}

// liveSettings has the keys of which a part keeps its own copy. reconfigureCore passes on the core's,
// and the rest are read from config.Config.Now at each use.
func (in installation) liveSettings(f commands.Features, cleanup *upkeep.Service) []liveSetting {
	return []liveSetting{
		{[]string{"daily_budget", "monthly_budget", "user_messages_per_minute"}, func(c *config.Config) {
			f.Budget.SetLimits(budget.Limits{Daily: store.Budget(c.DailyBudget), Monthly: store.Budget(c.MonthlyBudget), MessagesPerMinute: c.UserMessagesPerMinute})
		}},
		{[]string{"daily_budget", "disk_reserve_mb"}, func(c *config.Config) { f.Agents.SetLimits(store.Budget(c.DailyBudget), c.DiskReserveMB) }},
		{[]string{"disk_reserve_mb"}, func(c *config.Config) { f.Checkpoint.SetReserve(c.DiskReserveMB) }},
		{[]string{"disk_reserve_mb", "retention"}, func(c *config.Config) { cleanup.SetLimits(c.DiskReserveMB, c.Retention) }},
		{[]string{"retention"}, func(c *config.Config) { f.Files.SetInboxDays(c.Retention.Inbox) }},
		{[]string{"max_concurrent_agents"}, func(c *config.Config) { f.Preview.SetMaxRunning(c.MaxConcurrentAgents) }},
		{[]string{"attach_after_characters"}, func(c *config.Config) { in.bot.SetAttachAfter(c.AttachAfterCharacters) }},
		{[]string{"claude_command"}, func(c *config.Config) { in.engine.SetCommand(c.ClaudeCommand) }},
		{[]string{"private_hosts"}, func(c *config.Config) {
			_ = in.egress.SetPrivateHosts(c.PrivateHosts) // Load has checked them.

			f.Preview.ReplaceBoxes() // A preview's connections have no turn to end with.
		}},
	}
}

func (in installation) reconfigureCore(ctx context.Context) error {
	c := in.cfg.Now()
	return in.core.Reconfigure(ctx, orchestrator.Settings{
		Profiles: in.reloader.Profiles, Access: orchestrator.Access(c.Access), MaxConcurrent: c.MaxConcurrentAgents,
		WarmBoxes: c.WarmContainers, SilenceLimit: c.SilenceLimit, RunLimit: c.RunLimit, Streaming: c.Streaming,
	})
}

// followSettings applies and reports changes to the settings and the profiles until ctx ends.
func (in installation) followSettings(ctx context.Context, f commands.Features, cleanup *upkeep.Service) {
	if in.cfg.Temporary {
		return
	}
	isInUse := func(profile string) bool {
		agents, err := in.db.Agents(ctx)
		return err != nil || slices.ContainsFunc(agents, func(agent store.Agent) bool { return agent.Profile == profile })
	}
	for pause := time.Second; retry.Sleep(ctx, pause); {
		began := time.Now()
		changes := in.reloader.Check(isInUse)
		// Many files on a slow mount are looked at less often.
		pause = (pause + min(max(time.Second, 100*time.Since(began)), 4*time.Second)) / 2
		for _, change := range changes {
			in.apply(ctx, f, cleanup, change)
			in.report(ctx, change)
		}
	}
}

func (in installation) apply(ctx context.Context, f commands.Features, cleanup *upkeep.Service, change config.Change) {
	if len(change.Keys)+len(change.Profiles) == 0 {
		return
	}
	for _, setting := range in.liveSettings(f, cleanup) {
		if slices.ContainsFunc(setting.keys, func(key string) bool { return slices.Contains(change.Keys, key) }) {
			setting.apply(in.cfg.Now())
		}
	}
	_ = retry.Policy{}.Do(ctx, func() error { // It gives up only when ctx ends.
		err := in.reconfigureCore(ctx)
		in.core.ReportTry("settings", orchestrator.Stuck{What: notice.Markdown("Applying the changed settings")}, err)
		return err
	})
	if len(change.Profiles) > 0 {
		f.Agents.ProfilesChanged()
	}
}

func (in installation) report(ctx context.Context, change config.Change) {
	said := describeChange(change)
	if change.Mistake != nil {
		in.log.Warn("the last good settings stay", "mistake", change.Mistake.Error())
	} else {
		in.log.Info("settings reloaded", "keys", change.Keys, "profiles", change.Profiles, "need_restart", change.Pending, "kept", change.Kept)
	}
	if err := in.core.NotifyAdmins(ctx, fmt.Sprint("settings:", time.Now().UnixNano()), said); err != nil {
		in.log.Warn("cannot tell the admins of changed settings", "error", err)
	}
}

func describeChange(change config.Change) notice.Notice {
	if change.Mistake != nil {
		return describeMistakes(change.Mistake)
	}
	var parts []notice.Notice
	add := func(format string, names []string) {
		const maxNamed = 30
		var listed []notice.Notice
		for _, name := range names[:min(len(names), maxNamed)] {
			listed = append(listed, notice.Markdown(notice.Code(name)))
		}
		if len(names) > 0 {
			parts = append(parts, notice.New(format, notice.Join(", ", listed...)))
		}
	}
	add("Settings reloaded: %s.", change.Keys)
	add("Profiles reloaded: %s.", change.Profiles)
	if change.IsMended && len(parts) == 0 {
		parts = append(parts, notice.Markdown("The mistake in the settings is mended."))
	}
	add("⚠️ Restart DisClaw to apply the change to %s.", change.Pending)
	add("⚠️ Removed from `profiles.d`, but kept until the next start because agents use it: %s. Put it back, or give them another profile.", change.Kept)
	return notice.Join(" ", parts...)
}

func describeMistakes(err error) notice.Notice {
	const maxShown = 5
	lines := []notice.Notice{notice.Markdown("⚠️ The change was not applied, and the last good settings stay.")}
	var mistakes textfile.Mistakes
	if !errors.As(err, &mistakes) {
		return notice.Join("\n", lines[0], notice.Text(err.Error()))
	}
	for _, m := range mistakes[:min(len(mistakes), maxShown)] {
		where := m.File
		if m.Line > 0 {
			where = fmt.Sprint(where, ":", m.Line)
		}
		lines = append(lines, notice.New("- %s %s", notice.Code(where), notice.Text(m.Problem+" "+m.Fix)))
	}
	if len(mistakes) > maxShown {
		lines = append(lines, notice.New("`disclaw doctor` lists all %d mistakes.", len(mistakes)))
	}
	return notice.Join("\n", lines...)
}
