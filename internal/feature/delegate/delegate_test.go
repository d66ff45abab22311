package delegate_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

func TestOnlyAnAdminsLinkBringsTheTools(t *testing.T) {
	withFixture(t, "", func(t *testing.T, f *fixture) {
		f.scripts["a"] = func(t turn) string { return t.call("list_agents", nil) + "|" + t.give("c") }
		const noTools = "refused: There is no such tool.|refused: There is no such tool.\n"
		_, err := f.service.Link(t.Context(), member, f.agents["a"], "b")
		require.ErrorContains(t, err, "admins")
		f.say(member, "a")
		f.link("a", "b")
		require.Contains(t, f.link("a", "p"), "**p** is private")
		f.say(member, "a")
		for _, name := range []string{"b", "p"} {
			_, err = f.service.Unlink(t.Context(), owner, f.agents["a"], name)
			require.NoError(t, err)
		}
		f.say(member, "a")
		require.Equal(t, noTools+"b (profile sandboxed): Does b|refused: You are not linked to an agent of that name. "+
			"`list_agents` shows those you can ask.\n"+noTools, f.channel("a"))
	})
}

func TestTheAskerGetsTheAnswerThatFollowsAllDelegations(t *testing.T) {
	withFixture(t, "a>b b>c", func(t *testing.T, f *fixture) {
		f.scripts["a"], f.scripts["b"] = passOn("b"), passOn("c", "c")
		f.say(member, "a")
		require.Equal(t, []string{"go", "Answer to delegation 1:\n\ngot Answer to delegation 3:\n\ndone"}, f.told("a"))
		require.Contains(t, f.channel("c"), "📨 Delegation 2 from **b**, for member:\n> work\n")
		f.requireNoChains()
	})
}

func TestADelegationGivesNoMoreThanThePersonMayDo(t *testing.T) {
	withFixture(t, "a>b b>p", func(t *testing.T, f *fixture) {
		f.scripts["a"], f.scripts["b"] = passOn("b"), passOn("p")
		f.say(member, "a")
		require.Contains(t, f.told("a")[1], "The person you work for may not use p")
		require.Empty(t, f.channel("p"))
		f.say(owner, "a")
		require.Len(t, f.told("p"), 1)
	})
}

func TestAPrivateAgentsWorkShowsOnlyWhereItIsLinked(t *testing.T) {
	withFixture(t, "b>c", func(t *testing.T, f *fixture) {
		require.Contains(t, f.link("p", "b"), "its delegations will show to all who can read the channel of **b**")
		f.scripts["p"], f.scripts["b"] = passOn("b"), passOn("c")
		f.say(owner, "p")
		require.Contains(t, f.told("p")[1], "is private and is not linked to c")
		require.Empty(t, f.channel("c"))
		f.link("p", "c")
		f.say(owner, "p")
		require.Len(t, f.told("c"), 1)
	})
}

func TestADelegationUsesItsAuthorsPresentAccess(t *testing.T) {
	withFixture(t, "a>p", func(t *testing.T, f *fixture) {
		f.scripts["a"] = func(t turn) string {
			f.chat.Change(orchestrator.Person{ID: owner.ID}) // the server has another owner
			return t.call("list_agents", struct{}{}) + "\n" + t.give("p")
		}
		f.say(owner, "a")
		require.Regexp(t, "may use none of the agents.*\nrefused: The person you work for may not use p", f.channel("a"))
		require.Empty(t, f.told("p"))
	})
}

func TestWorkFromAPrivateThreadIsNotPassedToAnAgentThatOthersUse(t *testing.T) {
	withFixture(t, "p>a", func(t *testing.T, f *fixture) {
		f.scripts["p"] = passOn("a")
		require.NoError(t, f.Submit(t.Context(), orchestrator.Message{
			SourceID: "1", Agent: "p", ChannelID: "thread", PrivateThreadAuthor: owner.ID, From: owner, Text: "go",
		}))
		f.wait()
		require.Contains(t, f.channel("thread"), "refused: This work comes from a private thread")
		require.Empty(t, f.channel("a"))
	})
}

func TestAPermitExposesTheAgentThatPrivateWorkWasPassedTo(t *testing.T) {
	withFixture(t, "p>a", func(t *testing.T, f *fixture) {
		_, err := f.db.ChangeAgent(t.Context(), f.agents["a"].ID, func(agent *store.Agent) { agent.Private = true })
		require.NoError(t, err)
		f.scripts["p"] = passOn("a")
		require.NoError(t, f.Submit(t.Context(), orchestrator.Message{
			SourceID: "1", Agent: "p", ChannelID: "thread", PrivateThreadAuthor: owner.ID, From: owner, Text: "go",
		}))
		f.wait()
		granted, err := f.Grant(t.Context(), owner, orchestrator.Permit{Who: member.ID, Agent: "a"})
		require.NoError(t, err)
		exposed, err := f.ExposedBy(t.Context(), granted[0])
		require.NoError(t, err)
		require.Equal(t, []string{"a"}, exposed)
	})
}

func TestARefusedFileRefusesTheDelegationAndLeavesNothing(t *testing.T) {
	withFixture(t, "a>b", func(t *testing.T, f *fixture) {
		home := filepath.Join(f.root, "a")
		for name, size := range map[string]int{"ok.md": 1, ".env": 1, "big": 10<<20 + 1, "../c/theirs": 1} {
			require.NoError(t, os.WriteFile(filepath.Join(home, name), make([]byte, size), 0o644))
		}
		require.NoError(t, os.Symlink("../c/theirs", filepath.Join(home, "link")))
		for file, reason := range map[string]string{
			".env": "secrets. Only an admin", "x/../.DisClaw./y": "stay private", "big": "10 MB", "absent": "no such file",
			"link": "holds a link", "../c/theirs": "outside the workspace", ".": "is a folder",
		} {
			var said string
			f.scripts["a"] = func(t turn) string { said = t.give("b", "/workspace/ok.md", file); return said }
			f.say(owner, "a")
			require.Regexp(t, "^refused: No delegation was given.*"+reason, said, file)
		}
		f.scripts["a"] = func(t turn) string { return t.give("b", slices.Repeat([]string{"ok.md"}, 11)...) }
		f.say(owner, "a")
		require.Contains(t, f.channel("a"), "A delegation can bring 10 files.")
		left, err := os.ReadDir(filepath.Join(f.root, "b", ".disclaw-inbox"))
		require.NoError(t, err)
		require.Empty(t, left)
		require.Empty(t, f.told("b"))
	})
}

func TestWidthAndLengthAreBounded(t *testing.T) {
	withFixture(t, "a>b", func(t *testing.T, f *fixture) {
		f.scripts["a"] = passOn("b", "b", "b", "b", "b", "b")
		f.say(owner, "a")
		require.Len(t, f.told("b"), 5)
		require.Contains(t, f.channel("a"), "You have 5 delegations out")

		f.scripts["a"] = func(t turn) string { return t.give("b") } // for every answer, too
		f.say(owner, "a")
		require.Len(t, f.told("b"), 5+20)
		require.Equal(t, 1, strings.Count(f.channel("a"), "🔁 One request has led to 20 delegations"))
		f.requireNoChains()
	})
}

func TestStoppingAnyAgentEndsTheWholeChain(t *testing.T) {
	for _, stopped := range []string{"a", "b", "c"} {
		t.Run(stopped, func(t *testing.T) {
			withFixture(t, "a>b b>c", func(t *testing.T, f *fixture) {
				f.scripts["a"], f.scripts["b"], f.scripts["c"] = passOn("b"), passOn("c", "c"), hang
				f.say(owner, "a")
				require.Error(t, f.Stop(t.Context(), owner, f.agents["p"]), "p has no part in it")
				require.NoError(t, f.Stop(t.Context(), member, f.agents[stopped]))
				f.wait()
				f.restart(true)
				require.Len(t, slices.Concat(f.told("a"), f.told("b"), f.told("c")), 3)
				require.Equal(t, 1, strings.Count(f.channel("a"), "no answer will come back. Stopped by member."))
				require.Contains(t, f.channel("c"), "Stopped by member.")
				f.requireNoChains()
			})
		})
	}
}

func TestStoppingEndsOnlyWhatGrewFromThatMessage(t *testing.T) {
	for name, stopped := range map[string]string{"the asker's next message": "a", "the receiver's own job": "b"} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, "a>b", func(t *testing.T, f *fixture) {
				// While the tree is held, the delegation waits behind whatever else its receiver was sent.
				held, release := context.WithCancel(t.Context())
				go f.Hold(held, f.agents["b"].Tree(), "Held.")
				f.wait()
				f.scripts["a"], f.scripts["b"] = unlessBusy(passOn("b")), unlessBusy(func(turn) string { return "done" })
				busy := orchestrator.Message{SourceID: "busy", Agent: stopped, ChannelID: stopped, From: owner, Text: "busy"}
				if stopped == "b" {
					require.NoError(t, f.Submit(t.Context(), busy))
				}
				f.say(owner, "a")
				require.NoError(t, f.Submit(t.Context(), busy))
				f.wait()
				release()
				f.wait()

				require.NoError(t, f.Stop(t.Context(), member, f.agents[stopped]))
				f.wait()
				require.Equal(t, store.ReactionStopped, f.chat.ReactionOn("busy"))
				require.Contains(t, f.told("a"), "Answer to delegation 1:\n\ndone")
				f.requireNoChains()
			})
		})
	}
}

// unlessBusy plays a script, except for the message "busy", which lasts until it is stopped.
func unlessBusy(script func(turn) string) func(turn) string {
	return func(t turn) string {
		if t.Text == "busy" {
			return hang(t)
		}
		return script(t)
	}
}

func TestEveryFailureComesBack(t *testing.T) {
	for reason, cause := range map[string]func(*fixture){
		"Withdrawn.": func(f *fixture) {
			require.NoError(f.t, f.Cancel(f.t.Context(), "task:1", notice.Markdown("Withdrawn.")))
		},
		"The agent was deleted.": func(f *fixture) {
			agent, err := f.db.ChangeAgent(f.t.Context(), f.agents["b"].ID, func(a *store.Agent) { a.State = store.AgentDeleting })
			require.NoError(f.t, err)
			require.NoError(f.t, f.Stop(f.t.Context(), owner, agent))
			require.NoError(f.t, f.WithLock(f.t.Context(), agent, func() error { return f.db.EraseAgent(f.t.Context(), agent) }))
		},
		"Over budget.": func(f *fixture) {
			f.plugin.Hooks.BeforeRun = func(_ context.Context, run *orchestrator.Run) error {
				return map[string]error{"b": orchestrator.Problem("Over budget.")}[run.Agent.Name]
			}
			f.restart(true)
		},
	} {
		t.Run(reason, func(t *testing.T) {
			withFixture(t, "a>b", func(t *testing.T, f *fixture) {
				f.scripts["a"], f.scripts["b"] = passOn("b"), hang
				f.say(owner, "a")
				cause(f)
				f.wait()
				require.Equal(t, []string{"go", "Delegation 1 was not finished, though part of it may be done. The reason:\n\n" + reason}, f.told("a"))
				f.requireNoChains()
			})
		})
	}
}

func TestAnUnfinishedDelegationReturnsWhatWasSaid(t *testing.T) {
	for said, ending := range map[string]string{
		"The bug is in parse.go.":    "Withdrawn.\n\nWhat the agent had said by then:\n\nThe bug is in parse.go.",
		strings.Repeat("é ", 90_000): "[The answer goes on. The whole of it is in that agent's channel.]",
	} {
		t.Run(ending[:10], func(t *testing.T) {
			withFixture(t, "a>b", func(t *testing.T, f *fixture) {
				f.scripts["a"], f.scripts["b"] = passOn("b"), func(t turn) string {
					t.host.Emit(orchestrator.Event{Kind: orchestrator.Wrote, Text: said})
					return hang(t)
				}
				f.say(owner, "a")
				require.NoError(t, f.Cancel(t.Context(), "task:1", notice.Markdown("Withdrawn.")))
				f.wait()
				told := f.told("a")[1]
				require.Equal(t, ending, told[len(told)-len(ending):])
			})
		})
	}
}

func TestAnAnswerComesBackOnceWhereverTheProcessEnded(t *testing.T) {
	withFixture(t, "a>b", func(t *testing.T, f *fixture) {
		f.scripts["a"] = passOn("b", "b")
		f.restart(false)
		f.say(owner, "a")
		require.Len(t, f.told("a"), 1, "both delegations are done, and neither has come back")

		// The second had been sent back but not ticked off, and a third had a row but no message.
		require.NoError(t, f.Submit(t.Context(), orchestrator.Message{SourceID: "answer:2", Agent: "a", ChannelID: "a", From: owner, Text: "sent before"}))
		rows, err := f.db.Delegations(t.Context())
		require.NoError(t, err)
		rows[0].ID = 0
		require.NoError(t, f.db.AddDelegation(t.Context(), &rows[0]))
		f.wait()

		f.restart(true)
		f.restart(true)
		told := f.told("a")
		require.Len(t, told, 4)
		require.Equal(t, []string{"go", "sent before", "Answer to delegation 1:\n\ndone"}, told[:3])
		require.Contains(t, told[3], "before it had handed the delegation over")
		f.requireNoChains()
	})
}

func TestAnUnfinishedDelegationOffersAdviceInsteadOfContinue(t *testing.T) {
	for notice, cause := range map[string]func(*fixture){
		"Withdrawn.": func(f *fixture) {
			require.NoError(f.t, f.Cancel(f.t.Context(), "task:1", notice.Markdown("Withdrawn.")))
		},
		"Interrupted": func(f *fixture) { f.restart(true) },
	} {
		t.Run(notice, func(t *testing.T) {
			withFixture(t, "a>b", func(t *testing.T, f *fixture) {
				f.scripts["a"], f.scripts["b"] = passOn("b"), func(t turn) string {
					t.host.Decide(t.ctx, orchestrator.Action{Kind: orchestrator.UseTool, Name: "Read"})
					return hang(t)
				}
				f.say(owner, "a")
				cause(f)
				f.wait()
				require.Regexp(t, notice+".*\n.*ask the agent that gave the delegation", f.channel("b"))
				require.Contains(t, f.told("a")[1], notice)
				require.NotContains(t, f.told("a")[1], "Continue", "the advice is for people")
				for _, post := range f.chat.Posts("") {
					require.Empty(t, post.Buttons, post.Text)
				}
			})
		})
	}
}

func TestTheColleagueAndALateAnswerAreWarm(t *testing.T) {
	withFixture(t, "a>b", func(t *testing.T, f *fixture) {
		starts := map[string]*atomic.Int64{"a": {}, "b": {}}
		f.warmBoxes, f.starting = 2, func(plan orchestrator.Plan) error { starts[plan.Agent].Add(1); return nil }
		var ofAsker []int64
		f.scripts["a"] = func(asked turn) string {
			ofAsker = append(ofAsker, starts["a"].Load())
			defer time.Sleep(5 * time.Second)
			return passOn("b")(asked)
		}
		f.scripts["b"] = func(turn) string {
			time.Sleep(20 * time.Minute)
			ofAsker = append(ofAsker, starts["a"].Load())
			return "done"
		}
		f.restart(true)
		require.NoError(t, f.Submit(t.Context(), orchestrator.Message{SourceID: "go", Agent: "a", ChannelID: "a", From: member, Text: "go"}))
		simcore.Pass(2 * time.Second)
		require.Empty(t, f.told("b"))
		require.EqualValues(t, 1, starts["b"].Load(), "its box starts while a has the slot")
		simcore.Pass(time.Hour)
		require.Equal(t, []int64{1, 2, 2}, ofAsker, "a's second box waits while b works, and gets the answer")
	})
}
