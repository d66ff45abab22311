package discord

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/disclaw/disclaw/internal/discord/client"
	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// recheckReaders catches what no event reports: a change in the application's team, and a person
// with access who joins the server.
const recheckReaders = 5 * time.Minute

// A readerSync shows each channel to those who may use it, and the management channel to admins.
type readerSync struct {
	*Bot
	orch *orchestrator.Orchestrator

	// mu lets one sync run at a time, so that an older list of readers never replaces a newer one.
	mu sync.Mutex
	// logged are the warnings of the last sync.
	logged []string
}

// run syncs whenever the readers may have changed, until ctx ends.
func (r *readerSync) run(ctx context.Context) {
	pauses, wait := retry.Policy{}.BackOff(), recheckReaders
	for {
		select {
		case <-r.orch.ReaderChanges():
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		_, err := r.syncAll(ctx)
		if errors.Is(err, store.ErrNotFound) { // an agent was deleted meanwhile
			err = nil
		}
		r.orch.ReportTry("readers", orchestrator.Stuck{
			What: notice.Markdown("Making the channels follow who has access"),
			Why:  notice.Markdown("Until it works, someone whose access was revoked may still read a channel. Check that Discord works; the log has the cause."),
		}, err)
		if err != nil && ctx.Err() == nil {
			r.log.Warn("cannot check who sees the channels; trying again", "error", err)
		}
		if err != nil && !client.IsRefused(err) && !orchestrator.IsProblem(err) {
			wait = pauses.NextBackOff()
		} else {
			pauses.Reset()
			wait = recheckReaders
		}
	}
}

// syncForAdmin syncs for an admin who waits, and returns what is left for them to do.
func (r *readerSync) syncForAdmin(ctx context.Context) []string {
	lines, err := r.syncAll(ctx)
	if err != nil {
		r.orch.ReadersChanged()
		lines = append(lines, "⚠️ I could not check who can read every channel, and will keep trying. Repeat this command to see whether it worked.")
	}
	return lines
}

// syncAll makes every channel match, and returns a warning for each one that it could not fix.
func (r *readerSync) syncAll(ctx context.Context) (warnings []string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	management, err := r.ManagementChannel()
	if err != nil {
		return nil, err
	}
	admins, err := r.orch.Admins()
	if err != nil {
		return nil, err
	}
	wanted, err := r.orch.Channels(ctx)
	if err != nil {
		return nil, err
	}
	guild, err := r.readGuild(ctx)
	if err != nil {
		return nil, err
	}
	var mismatches []mismatch
	for _, want := range slices.Insert(wanted, 0, orchestrator.Channel{Agent: store.Agent{ChannelID: management}, Readers: admins}) {
		m, failure := r.syncChannel(ctx, guild, want)
		if err = errors.Join(err, failure); m.kind != "" {
			mismatches = append(mismatches, m)
		}
	}
	warnings = describeMismatches(mismatches)
	for _, warning := range warnings {
		if !slices.Contains(r.logged, warning) {
			r.log.Warn("a channel does not match who has access", "what", warning)
		}
	}
	r.logged = warnings
	if len(warnings) > 0 && !guild.mayManageRoles() {
		warnings = append([]string{guild.manageRolesNotice()}, warnings...)
	}
	if _, seen := guild.channel(management); seen {
		err = errors.Join(err, r.notifyAdmins(ctx, guild, admins, mismatches))
	}
	return warnings, err
}

// syncChannel makes one channel match. It returns the zero mismatch if the channel does, or is gone.
func (r *readerSync) syncChannel(ctx context.Context, guild *guildState, want orchestrator.Channel) (m mismatch, err error) {
	id := want.Agent.ChannelID
	key := recordKey(want.Agent, id)
	record, err := loadRecord(ctx, r.orch, key)
	if err != nil {
		return m, err
	}
	if channel, listed := guild.channel(id); listed {
		plan, err := guild.planReaders(ctx, channel, want, record)
		if err != nil {
			return m, err
		}
		record = plan.record
		if err := record.save(ctx, r.orch, key); err != nil {
			return m, err
		}
		if m, err = guild.apply(ctx, channel, plan); err != nil {
			return m, err
		}
	} else if gone, err := r.client.ChannelIsGone(ctx, id); gone || err != nil {
		return m, err
	} else {
		m = hiddenFromBot
	}
	if m.kind == "" {
		record.Told = ""
		return m, record.save(ctx, r.orch, key)
	}
	m.channelID, m.recordKey, m.record = id, key, record
	return m, nil
}

// apply takes a plan's steps until Discord refuses one.
func (g *guildState) apply(ctx context.Context, channel client.Channel, plan readerPlan) (m mismatch, err error) {
	if len(plan.steps) > 0 && g.PermissionsIn(channel, g.bot)&discordgo.PermissionManageRoles == 0 {
		return g.notPermitted(plan.steps), nil
	}
	for i, step := range plan.steps {
		if step.remove {
			err = g.client.DeleteOverwrite(ctx, channel.ID, step.ID)
		} else {
			err = g.client.PutOverwrite(ctx, channel.ID, step.PermissionOverwrite)
		}
		if client.Is(err, discordgo.ErrCodeUnknownChannel) {
			return m, nil
		}
		if err := render.Explain(err, viewChannel|discordgo.PermissionManageRoles); orchestrator.IsProblem(err) {
			return g.refused(render.Words(orchestrator.Explain(err)), plan.steps[i:]), nil
		} else if err != nil {
			return m, err
		}
	}
	switch {
	case plan.setByHand:
		return setByHand, nil
	case len(plan.guests) > 0:
		return g.hasGuests(plan.guests), nil
	default:
		return m, nil
	}
}
