package orchestrator_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var deaf = orchestrator.Stuck{What: notice.Markdown("Catching up"), Why: notice.Markdown("Do this.")}

func TestAdminsHearOnceOfWhatIsStuckAndOnceOfItsEndAlsoAcrossARestart(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start()
		r.SetStuck("deaf", deaf)
		r.pass(time.Second)
		r.SetManagementChannel("#disclaw")
		r.SetStuck("deaf", deaf)
		r.pass(time.Second)
		r.start()
		r.SetStuck("deaf", deaf)
		r.pass(time.Hour)
		require.Equal(t, "⚠️ **Stuck:** Catching up. Do this.", r.onlyText("#disclaw"))

		r.ClearStuck("deaf")
		r.pass(time.Second)
		r.SetStuck("deaf", deaf)
		r.pass(time.Second)
		r.start() // which mends it, so that nothing clears it
		r.pass(time.Hour)
		began, ended := r.chat.texts("#disclaw")[0], "✅ **No longer stuck:** Catching up."
		require.Equal(t, []string{began, ended, began, ended}, r.chat.texts("#disclaw"))
	})
}

func TestBriefFailuresAreNotStuckAndManyOfAKindDoNotFlood(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start()
		r.SetManagementChannel("#disclaw")
		reportAll := func(err error, then time.Duration) {
			for i := range 50 {
				r.ReportTry(fmt.Sprint("deaf:", i), deaf, err)
			}
			r.pass(then)
		}
		reportAll(errors.New("/secret/path"), 50*time.Second)
		require.Empty(t, r.AllStuck())
		reportAll(nil, time.Hour)
		require.Empty(t, r.chat.texts("#disclaw"))

		reportAll(errors.New("/secret/path"), time.Minute)
		require.Len(t, r.AllStuck(), 50)
		reportAll(nil, time.Hour)
		require.Len(t, r.chat.texts("#disclaw"), 3+3)
		require.NotContains(t, fmt.Sprint(r.chat.texts("#disclaw")), "secret")
	})
}

func TestAQueueDoesNotWaitForEverForAnAuthorsRoles(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script, r.chat.hidesRoles = after(time.Second, echo), true
		r.start("scout")
		r.say("scout", "ahead")
		first, second := r.submit(r.messageFrom(member, "scout", "one")), r.submit(r.messageFrom(member, "scout", "two"))
		r.say("scout", "behind")
		r.pass(29 * time.Minute)
		require.Equal(t, store.ReactionWaiting, r.chat.reactionOn(first))
		require.Len(t, r.AllStuck(), 1)

		r.pass(2 * time.Minute)
		require.Equal(t, []string{"ahead", "behind"}, r.engine.asked())
		require.Equal(t, store.ReactionFailed, r.chat.reactionOn(first))
		require.Equal(t, store.ReactionFailed, r.chat.reactionOn(second))
		require.Contains(t, r.shown("#scout"), "would not tell me your roles")
		require.Empty(t, r.AllStuck())
	})
}

func TestOnlyAdminsReadTheErrorOfWorkForAllAgents(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout")
		r.ReportTry("deaf", deaf, orchestrator.Problem("The channel of payroll is full."))
		r.pass(time.Minute)
		require.Equal(t, "The channel of payroll is full. DisClaw keeps trying.", r.StuckFor(owner, r.agent("scout"), "")[0].Why.Error())
		require.Equal(t, "Do this. DisClaw keeps trying.", r.StuckFor(member, r.agent("scout"), "")[0].Why.Error())
	})
}

func TestTheManagementChannelDoesNotNameAPrivateAgentThatIsStuck(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.start("scout", "payroll")
		_, err := r.opts.Store.ChangeAgent(t.Context(), r.agent("payroll").ID, func(agent *store.Agent) { agent.Private = true })
		require.NoError(t, err)
		r.SetManagementChannel("#disclaw")
		for _, name := range []string{"scout", "payroll"} {
			r.SetStuck("deaf:"+name, orchestrator.Stuck{What: notice.Text(name), Why: notice.Text(name), Agent: name, Until: time.Now().Add(time.Minute)})
		}
		r.pass(time.Hour)
		require.Len(t, r.chat.texts("#disclaw"), 4)
		require.Contains(t, r.shown("#disclaw"), "**Stuck:** scout")
		require.Contains(t, r.shown("#disclaw"), "**Stuck:** Work of a private agent")
		require.NotContains(t, r.shown("#disclaw"), "payroll")
	})
}
