//go:build unix

package backup

import (
	"archive/tar"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/discord/render"
	"github.com/disclaw/disclaw/internal/feature/backuphold"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/sim/simcore"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

var owner = orchestrator.Person{ID: "1", Name: "owner", Owner: true}

// A server is the real orchestrator on a fake clock, with the agents alpha and beta.
type server struct {
	*orchestrator.Orchestrator
	t    *testing.T
	in   Installation
	db   *store.Store
	chat simcore.Chat
}

func withServer(t *testing.T, test func(t *testing.T, s *server)) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{t: t, in: newInstallation(t)}
		s.db = openStore(t, s.in)
		for _, name := range []string{"alpha", "beta"} {
			require.NoError(t, s.db.AddAgent(t.Context(), &store.Agent{Name: name, ChannelID: name, Profile: "sandboxed", State: store.AgentReady}))
			write(t, s.in.Workspaces, name+"/CLAUDE.md", "I am "+name)
		}
		s.Orchestrator = simcore.New(t, orchestrator.Options{
			Store: s.db, Chat: &s.chat, Engine: simcore.Engine{Turn: s.turn}, Workspaces: simcore.Workspaces(t, s.in.Workspaces),
		})
		defer simcore.Start(t, s.Orchestrator, func(ctx context.Context) { backuphold.Run(ctx, s.Orchestrator, s.in.database(), simcore.Log(t)) })()
		test(t, s)
	})
}

// turn obeys "write N", which writes for N seconds, and "think N", which only takes as long.
func (s *server) turn(ctx context.Context, plan orchestrator.Plan, prompt orchestrator.Prompt, _ orchestrator.Host) (orchestrator.Outcome, error) {
	verb, number, _ := strings.Cut(prompt.Text, " ")
	seconds, _ := strconv.Atoi(number)
	for i := 1; i <= seconds && retry.Sleep(ctx, time.Second); i++ {
		if verb == "write" {
			write(s.t, s.in.Workspaces, plan.Agent+"/count", fmt.Sprint(i))
			write(s.t, s.in.Workspaces, plan.Agent+"/tally", strings.Repeat("|", i))
		}
	}
	return orchestrator.Outcome{Kind: orchestrator.Answered, Text: "done"}, nil
}

func (s *server) say(agent, text string) {
	require.NoError(s.t, s.Submit(s.t.Context(), orchestrator.Message{SourceID: text, Agent: agent, ChannelID: agent, From: owner, Text: text}))
	synctest.Wait()
}

func restored(t *testing.T, file string) (files map[string]string, stateOf func(message string) store.MessageState) {
	moved := newInstallation(t)
	_, err := Restore(t.Context(), moved, file)
	require.NoError(t, err)
	db := openStore(t, moved)
	return contents(t, moved.Workspaces), func(sourceID string) store.MessageState {
		message, err := db.MessageFrom(t.Context(), sourceID)
		require.NoError(t, err)
		return message.State
	}
}

func TestAWritingAgentIsCopiedBetweenItsTurnsAndHoldsUpNoOther(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.say("alpha", "write 20")
		s.say("alpha", "write 30")
		var file string
		var backup sync.WaitGroup
		backup.Go(func() { file, _ = backUp(t, s.in) })
		simcore.Pass(5 * time.Second)
		s.say("beta", "write 2")
		simcore.Pass(3 * time.Second)
		assert.Equal(t, store.ReactionDone, s.chat.ReactionOn("write 2"))
		backup.Wait()

		files, stateOf := restored(t, file)
		assert.Equal(t, []string{"20", strings.Repeat("|", 20), "2"}, []string{files["alpha/count"], files["alpha/tally"], files["beta/count"]})
		assert.Equal(t, []store.MessageState{store.Answered, store.Offered, store.Answered},
			[]store.MessageState{stateOf("write 20"), stateOf("write 30"), stateOf("write 2")})
		simcore.Pass(time.Minute)
		assert.Equal(t, store.ReactionDone, s.chat.ReactionOn("write 30"))
	})
}

func TestAnAgentThatOnlyThinksIsNotWaitedFor(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		s.say("alpha", "think 600")
		file, report := backUp(t, s.in)
		assert.Empty(t, report.Notes)
		_, stateOf := restored(t, file)
		assert.Equal(t, store.Offered, stateOf("think 600"))
	})
}

func TestAMessageIsToldOfTheBackupAndRunsWhenThatDies(t *testing.T) {
	for death, killed := range map[string]bool{"killed": true, "suspended": false} {
		t.Run(death, func(t *testing.T) {
			withServer(t, func(t *testing.T, s *server) {
				draft, snapshot := filepath.Join(t.TempDir(), "b"+backuphold.DraftInfix+"1"), s.in.database()+"-snapshot-1"
				write(t, "/", draft, "half")
				write(t, "/", snapshot, "all conversations")
				lock := store.BackupLock(s.in.database())
				require.NoError(t, lock.Lock())
				defer lock.Close()
				require.NoError(t, (&lease{database: s.in.database(), draft: draft}).hold([]store.Activity{{ID: 1}}))
				require.NoError(t, os.Chtimes(backuphold.RequestPath(s.in.database()), time.Time{}, time.Now()))
				simcore.Pass(time.Second)

				s.say("alpha", "think 0")
				simcore.Pass(5 * time.Second)
				assert.Equal(t, store.ReactionWaiting, s.chat.ReactionOn("think 0"))
				assert.Len(t, s.chat.Texts("⏳ A backup is being made"), 1)
				status, err := s.Status(t.Context(), owner, store.Agent{ID: 1}, "alpha")
				require.NoError(t, err)
				assert.Equal(t, "A backup is being made. Messages are kept, and run by themselves once it has this agent's files.", render.Words(status.WaitingFor))

				if killed {
					require.NoError(t, lock.Close())
					simcore.Pass(time.Second)
					assert.NoFileExists(t, draft)
					assert.NoFileExists(t, snapshot)
				} else {
					simcore.Pass(backuphold.MaxAge)
					assert.FileExists(t, draft)
				}
				assert.Equal(t, store.ReactionDone, s.chat.ReactionOn("think 0"))
			})
		})
	}
}

func TestFilesThatKeepChangingAreCopiedAndNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, _ := running(t)
		ctx, stop := context.WithCancel(t.Context())
		var writer sync.WaitGroup
		writer.Go(func() {
			for size := 1; retry.Sleep(ctx, 7*time.Millisecond); size++ {
				write(t, in.Workspaces, "alpha/log", strings.Repeat("x", size))
			}
		})
		file, report := backUp(t, in)
		stop()
		writer.Wait()
		assert.Equal(t, []string{"alpha"}, report.Changing)
		files, _ := restored(t, file)
		assert.Regexp(t, "^x*$", files["alpha/log"])
		assert.Equal(t, []string{"I am alpha", "I am beta"}, []string{files["alpha/CLAUDE.md"], files["beta/CLAUDE.md"]})
	})
}

func TestATurnThatSlipsInAfterTheDatabaseIsCopiedStartsTheBackupOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, db := running(t)
		ctx := t.Context()
		require.NoError(t, db.AddMessage(ctx, &store.Message{SourceID: "1", AgentID: 2, ChannelID: "beta", State: store.Queued}, store.Reply{}, nil))
		var file string
		var backup sync.WaitGroup
		backup.Go(func() { file, _ = backUp(t, in) })
		synctest.Wait() // until it is at alpha's files
		message, _, err := db.Claim(ctx, time.Now(), nil)
		require.NoError(t, err)
		write(t, in.Workspaces, "beta/result", "of the turn")
		require.NoError(t, db.End(ctx, store.Ending{Transition: store.Answer, Message: message}))
		backup.Wait()

		files, stateOf := restored(t, file)
		assert.Equal(t, "of the turn", files["beta/result"])
		assert.Equal(t, store.Answered, stateOf("1"))
	})
}

func TestAWriteAfterTheDatabaseIsCopiedSpoilsAWorkingAgentsCopy(t *testing.T) {
	in, _ := running(t)
	file, err := os.Create(filepath.Join(t.TempDir(), "draft"))
	require.NoError(t, err)
	defer file.Close()
	c := copier{in: in, draft: &draft{file: file}, deadline: time.Now().Add(time.Hour)}
	alpha := store.Activity{ID: 1, Name: "alpha", Working: true}
	before := fingerprintOf(t.Context(), in.treesOf(alpha))
	require.NoError(t, c.addWorking(t.Context(), alpha, before))
	kept := unzip(t, file.Name())

	write(t, in.checkpoints(), "1/index", "of a later moment")
	require.ErrorIs(t, c.addWorking(t.Context(), alpha, before), errOutdated)
	require.Equal(t, kept, unzip(t, file.Name()))
}

func TestCheckpointsMoveWithTheirWorkspace(t *testing.T) {
	old, _ := running(t)
	write(t, old.checkpoints(), "1/index", "alpha's")
	write(t, old.checkpoints(), "7/index", "nobody's")
	file, _ := backUp(t, old)
	moved := newInstallation(t)
	write(t, moved.checkpoints(), "1/old.pack", "a deleted agent's")
	_, err := Restore(t.Context(), moved, file)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"1/index": "alpha's"}, contents(t, moved.checkpoints()))
}

func TestABackupOfTheFirstFormatRestores(t *testing.T) {
	old, db := running(t)
	require.NoError(t, db.Close())
	folder := t.TempDir()
	write(t, folder, "backup", string(forge(t,
		member{manifestFile, tar.TypeReg, `{"format":1,"agents":["alpha","beta"]}`}, member{databaseFile, tar.TypeReg, contents(t, old.Home)[databaseFile]},
		member{"workspaces/alpha/", tar.TypeDir, ""}, member{"workspaces/alpha/notes", tar.TypeReg, "Friday"})))
	files, _ := restored(t, filepath.Join(folder, "backup"))
	assert.Equal(t, map[string]string{"alpha/notes": "Friday"}, files)
}

func TestADestinationThatWillNotLastIsRefused(t *testing.T) {
	const mounts = `1 0 0:1 / / rw - ext4 /dev/sda1 rw
2 1 0:2 / /scratch/shm rw shared:1 - tmpfs shm rw
3 1 8:1 /volumes/data /srv/data rw - ext4 /dev/sda1 rw
4 1 8:1 /checkout /srv/config rw - ext4 /dev/sda1 rw
5 2 0:3 / /scratch/shm/my\040backups rw - fuse.grpcfuse grpcfuse rw
`
	in := Installation{Home: "/srv/data", Settings: "/srv/config"}
	container, host := machine{mountInfo: mounts, isContainer: true}, machine{mountInfo: mounts}
	for _, folder := range []string{"/tmp", "/", "/srv/database", "/scratch/shm"} {
		assert.ErrorContains(t, container.checkDurable(in, folder), "inside the container", folder)
	}
	for _, folder := range []string{"/srv/config", "/srv/config/old", "/srv/data", "/scratch/shm/my backups"} {
		assert.NoError(t, container.checkDurable(in, folder), folder)
	}
	assert.ErrorContains(t, host.checkDurable(in, "/scratch/shm"), "kept in memory")
	assert.NoError(t, host.checkDurable(in, "/tmp"))
	assert.NoError(t, container.checkDurable(Installation{Home: "/home/me"}, "/tmp"), "it lasts as long as the installation")
}

func TestABackupHoldsAnAgentsTasksToo(t *testing.T) {
	withServer(t, func(t *testing.T, s *server) {
		agent, err := s.db.AgentNamed(t.Context(), "alpha")
		require.NoError(t, err)
		simcore.ReadyTask(t, s.db, agent, "a")
		for _, text := range []string{"write 20", "write 30"} {
			require.NoError(t, s.Submit(t.Context(), orchestrator.Message{SourceID: text, Agent: "alpha", ChannelID: "a", From: owner, Text: text}))
		}
		synctest.Wait()
		file, _ := backUp(t, s.in)
		files, stateOf := restored(t, file)
		assert.Equal(t, "20", files["alpha/count"])
		assert.Equal(t, store.Offered, stateOf("write 30"))
	})
}
