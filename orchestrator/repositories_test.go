package orchestrator_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const shop, docs = "https://git.example/team/shop", "https://git.example/team/docs"

// tellRepositories answers with those that the box may reach.
func tellRepositories(_ context.Context, t turn) orchestrator.Outcome {
	text := "has"
	for _, address := range t.Repositories {
		text += " " + address
	}
	return answered(text)
}

func TestRepositoriesAreGivenAndTakenAway(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script = tellRepositories
		r.startDeveloper(t)
		add := func(by orchestrator.Person, address string) error {
			_, err := r.AddRepository(t.Context(), by, r.agent("scout"), address)
			return err
		}
		remove := func(by orchestrator.Person, address string) error {
			_, err := r.RemoveRepository(t.Context(), by, r.agent("scout"), address)
			return err
		}
		require.NoError(t, add(owner, shop))
		require.NoError(t, add(owner, "git@git.example:team/docs"))
		require.Equal(t, "shop", r.agent("scout").Project, "the first one is its project")

		stranger := orchestrator.Person{ID: "stranger"}
		require.Error(t, add(stranger, shop+"2"))
		require.Error(t, remove(stranger, shop))
		require.ErrorContains(t, add(owner, "git.example/Team/Shop.git"), "has that repository already")
		require.ErrorContains(t, add(owner, " "), "not a repository's address")
		require.ErrorContains(t, remove(owner, shop+"2"), "was not given")
		r.engine.set(func(e *fakeEngine) { e.prepareErr = orchestrator.Problem("No such repository.") })
		require.ErrorContains(t, add(owner, shop+"2"), "was not added. No such repository.")
		r.engine.set(func(e *fakeEngine) { e.prepareErr = nil })

		r.say("scout", "first")
		require.NoError(t, remove(owner, shop+".git"))
		r.say("scout", "second")
		require.Regexp(t, "(?s)^has "+shop+" "+docs+"\\b.*has "+docs+"\\b", r.shown("#scout"))
	})
}

func TestAMessageWaitsForARepositoryThatOutlastsItsCommand(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.engine.script, r.engine.prepareTakes = tellRepositories, 2*time.Minute
		r.startDeveloper(t)
		r.SetManagementChannel("management")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		report, err := r.AddRepository(ctx, owner, r.agent("scout"), shop)
		require.NoError(t, err)
		require.Contains(t, report.Error(), "goes on")
		require.Empty(t, r.agent("scout").Repositories())
		_, err = r.AddRepository(t.Context(), owner, r.agent("scout"), docs)
		require.ErrorContains(t, err, "still being cloned")

		r.say("scout", "hello")
		r.pass(10 * time.Minute)
		require.Contains(t, r.shown("#scout"), "has "+shop)
		require.Contains(t, r.onlyText("management"), "is ready")
	})
}

func TestAnInterruptedAdditionIsFinishedByTheNextStartOrMessage(t *testing.T) {
	for name, next := range map[string]func(*testing.T, *fixture){
		"start": func(t *testing.T, r *fixture) {
			agent := r.agent("scout")
			agent.CreatedAt = time.Time{} // as if by an earlier process
			r.ResumeCreation(t.Context(), []store.Agent{agent})
			require.Equal(t, []string{shop}, r.agent("scout").Repositories())
		},
		"message": func(*testing.T, *fixture) {},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.engine.script, r.engine.prepareErr = tellRepositories, orchestrator.ErrEngineUnavailable
				r.startDeveloper(t)
				r.SetManagementChannel("management")
				_, err := r.AddRepository(t.Context(), owner, r.agent("scout"), shop)
				require.NoError(t, err)
				require.Equal(t, shop, r.agent("scout").PendingRepository)

				r.engine.set(func(e *fakeEngine) { e.prepareErr = nil })
				r.pass(5 * time.Minute)
				next(t, r)
				r.say("scout", "hello")
				r.pass(time.Minute)
				require.Contains(t, r.shown("#scout"), "has "+shop)
				require.Contains(t, r.shown("management"), "is ready")
			})
		})
	}
}

func TestARepositoryThatIsTakenAwayLosesItsPushApprovals(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		r.startDeveloper(t)
		agent := r.agent("scout")
		_, err := r.AddRepository(t.Context(), owner, agent, "https://git.example/Team/Shop.git")
		require.NoError(t, err)
		other := "push " + shop + "2 refs/heads/main"
		for _, key := range []string{other, "push " + shop + " refs/heads/main", "push-option https://git.example:443/team/shop ci.skip"} {
			require.NoError(t, r.opts.Store.AddApprovals(t.Context(), []store.Approval{{AgentID: agent.ID, Key: key, ApprovedBy: owner.ID, ApprovedAt: time.Now()}}))
		}
		_, err = r.RemoveRepository(t.Context(), owner, agent, shop)
		require.NoError(t, err)
		keys, err := r.opts.Store.ApprovalKeys(t.Context(), agent.ID)
		require.NoError(t, err)
		require.Equal(t, []string{other}, keys)
	})
}

func TestACloneThatWasCutShortOnceInPlaceBecomesTheProject(t *testing.T) {
	for project, wasThere := range map[string]bool{"shop": false, "": true} {
		t.Run(project, func(t *testing.T) {
			withFixture(t, func(t *testing.T, r *fixture) {
				r.engine.script, r.engine.prepareErr = tellRepositories, orchestrator.ErrEngineUnavailable
				r.startDeveloper(t)
				makeFolder := func() { require.NoError(t, r.workspaces.Create(store.Agent{Name: "scout/shop"}, nil)) }
				if wasThere {
					makeFolder()
				}
				_, err := r.AddRepository(t.Context(), owner, r.agent("scout"), shop)
				require.NoError(t, err)
				if !wasThere {
					makeFolder()
				}
				r.engine.set(func(e *fakeEngine) { e.prepareErr, e.cloned.Kept = nil, true })
				r.pass(5 * time.Minute)
				r.say("scout", "hello")
				r.pass(time.Minute)
				require.Equal(t, []string{shop}, r.agent("scout").Repositories())
				require.Equal(t, project, r.agent("scout").Project)
			})
		})
	}
}

func (r *fixture) startDeveloper(t *testing.T) {
	t.Helper()
	r.start()
	_, err := r.NewAgent(t.Context(), owner, orchestrator.AgentRequest{Name: "scout", Profile: "developer"})
	require.NoError(t, err)
}

func TestAnEarlierRepositoryGetsTheTokenOnlyWhenItIsGivenAgain(t *testing.T) {
	withFixture(t, func(t *testing.T, r *fixture) {
		const earlier = "https://github.com/team/app.git"
		r.engine.script = func(_ context.Context, t turn) orchestrator.Outcome {
			return answered(fmt.Sprint("token for ", t.TokenRepositories))
		}
		r.startDeveloper(t)
		_, err := r.opts.Store.ChangeAgent(t.Context(), r.agent("scout").ID, func(agent *store.Agent) {
			agent.AddedRepositories, agent.TokenlessRepositories = []string{earlier}, []string{earlier}
		})
		require.NoError(t, err)
		r.say("scout", "first")
		require.Contains(t, r.shown("#scout"), "token for []")
		for _, name := range []string{"Team/app", "team/docs"} {
			_, err = r.AddRepository(t.Context(), owner, r.agent("scout"), name)
			require.NoError(t, err)
		}
		r.say("scout", "second")
		require.Contains(t, r.shown("#scout"), "token for ["+earlier+" https://github.com/team/docs]")
	})
}
