package console

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/web/api"
)

// AgentTable lays out `disclaw agent list`.
func AgentTable(agents []api.Agent, now time.Time) string {
	const maxRole = 40
	if len(agents) == 0 {
		return "There is no agent yet. Make one with `disclaw agent new NAME`."
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "NAME\tPROFILE\tSTATE\tCHANNEL\tLAST USED\tTODAY\tROLE")
	for _, agent := range agents {
		state := string(agent.State)
		if agent.RunningCount > 1 {
			state += fmt.Sprintf(", %d running", agent.RunningCount)
		}
		if agent.Queued > 0 {
			state += fmt.Sprintf(", %d queued", agent.Queued)
		}
		today := "-"
		if agent.Today.Runs > 0 {
			today = notice.Counted(agent.Today.Runs, "run") + ", " + dollars(agent.Today.USD)
		}
		role := strings.Join(strings.Fields(agent.Role), " ")
		if start := notice.Clip(role, maxRole); start != role {
			role = start + "…"
		}
		fmt.Fprintf(table, "\n%s\t%s\t%s\t%s\t%s\t%s\t%s", agent.Name, agent.Profile, state, channelState(agent), ago(agent.LastUsed, now), today, role)
	}
	_ = table.Flush() // a Builder takes everything
	return text.String()
}

func dollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}

func channelState(agent api.Agent) string {
	switch {
	case agent.ChannelPending:
		return "pending"
	case agent.ChannelID == "":
		return "none"
	case agent.Private:
		return "private"
	}
	return "yes"
}

func ago(then, now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(then); {
	case then.IsZero():
		return "never"
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return notice.Counted(int(age/time.Minute), "minute") + " ago"
	case age < day:
		return notice.Counted(int(age/time.Hour), "hour") + " ago"
	default:
		return notice.Counted(int(age/day), "day") + " ago"
	}
}
