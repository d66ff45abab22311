//go:build unix

package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/store"
)

const secret = "the token in the installation's own file"

func newInstallation(t *testing.T) Installation {
	top := filepath.Join(t.TempDir(), "Agent Data #1")
	return Installation{Home: filepath.Join(top, "home"), Settings: filepath.Join(top, "settings"), Workspaces: filepath.Join(top, "agents")}
}

func write(t *testing.T, folder, name, text string) {
	path := filepath.Join(folder, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

func openStore(t *testing.T, in Installation) *store.Store {
	db, err := store.Open(t.Context(), in.database())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// running returns an installation with the agents alpha and beta, whose database is open.
func running(t *testing.T) (Installation, *store.Store) {
	in := newInstallation(t)
	db := openStore(t, in)
	for _, name := range []string{"alpha", "beta"} {
		require.NoError(t, db.AddAgent(t.Context(), &store.Agent{Name: name, State: store.AgentReady}))
		write(t, in.Workspaces, name+"/CLAUDE.md", "I am "+name)
	}
	write(t, in.Settings, ".env", secret)
	return in, db
}

func options(t *testing.T) Options {
	return Options{MaxWait: time.Hour, Progress: func(sentence string) { t.Log(sentence) }}
}

func backUp(t *testing.T, in Installation) (string, Report) {
	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	report, err := Create(t.Context(), in, file, options(t))
	require.NoError(t, err)
	return file, report
}

// contents maps the path of everything but folders to its text, or to "-> " and its target.
func contents(t *testing.T, top string) map[string]string {
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(path, top+"/")
		if target, err := os.Readlink(path); err == nil {
			found[name] = "-> " + target
			return nil
		}
		text, err := os.ReadFile(path)
		found[name] = string(text)
		return err
	}))
	return found
}

func unzip(t *testing.T, file string) []byte {
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	require.NoError(t, err)
	data, err = io.ReadAll(unzipped)
	require.NoError(t, err)
	return data
}

func TestARunningInstallationMovesToOtherPaths(t *testing.T) {
	old, db := running(t)
	const transcript, odd = "alpha/.disclaw/home/.claude/projects/-workspace/1.jsonl", "alpha/odd \\ name\n:é"
	for _, name := range []string{transcript, odd, "alpha/run.sh", "alpha/.cache/own", "alpha/.disclaw/home/.npm/x", "alpha/.disclaw/home/go/pkg/x", "no-agent/x"} {
		write(t, old.Workspaces, name, "text")
	}
	write(t, old.Settings, settingsFile, "workspaces_root: /old/place\nstreaming: false # calm\n")
	write(t, old.Settings, "profiles.d/own/profile.yaml", "extends: writer")
	write(t, old.Settings, "profiles.d/.env", secret)
	script, then := filepath.Join(old.Workspaces, "alpha/run.sh"), time.Unix(1_700_000_000, 0)
	require.NoError(t, os.Chmod(script, 0o755|fs.ModeSetuid))
	require.NoError(t, os.Chtimes(script, then, then))
	require.NoError(t, os.Symlink(old.Settings, filepath.Join(old.Workspaces, "alpha/out")))
	require.NoError(t, os.Symlink("../beta/CLAUDE.md", filepath.Join(old.Workspaces, "alpha/neighbour")))
	require.NoError(t, syscall.Mkfifo(filepath.Join(old.Workspaces, "alpha/pipe"), 0o644))

	file, report := backUp(t, old)
	require.Empty(t, report.Notes)
	require.NotContains(t, string(unzip(t, file)), secret)
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode())
	require.Len(t, contents(t, filepath.Dir(file)), 1)

	moved, owner := newInstallation(t), os.Getuid()
	if owner == 0 {
		owner = 1234
		require.NoError(t, os.MkdirAll(moved.Workspaces, 0o755))
		require.NoError(t, os.Chown(moved.Workspaces, owner, owner))
	}
	report, err = Restore(t.Context(), moved, file)
	require.NoError(t, err)
	require.Equal(t, []int{2, 0}, []int{report.Agents, report.Missed})
	require.Equal(t, map[string]string{
		"alpha/CLAUDE.md": "I am alpha", "beta/CLAUDE.md": "I am beta", transcript: "text", odd: "text", "alpha/run.sh": "text",
		"alpha/.cache/own": "text", "alpha/out": "-> " + old.Settings, "alpha/neighbour": "-> ../beta/CLAUDE.md",
	}, contents(t, moved.Workspaces))
	require.Equal(t, map[string]string{settingsFile: "streaming: false # calm\n", "profiles.d/own/profile.yaml": "extends: writer"}, contents(t, moved.Settings))
	require.NoError(t, filepath.Walk(moved.Workspaces, func(path string, info fs.FileInfo, err error) error {
		require.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid, path)
		return err
	}))
	info, err = os.Stat(filepath.Join(moved.Workspaces, "alpha/run.sh"))
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o700), info.Mode()&^0o077)
	require.True(t, info.ModTime().Equal(then))

	restored := openStore(t, moved)
	before, _ := db.Install(t.Context())
	after, _ := restored.Install(t.Context())
	require.Len(t, after, len(before))
	require.NotEqual(t, before, after)
	at, err := restored.RestoredAt(t.Context(), store.Agent{}, time.Now())
	require.NoError(t, err)
	require.NotZero(t, at)
}

func TestAWorkspaceMayChangeWhileItIsBackedUp(t *testing.T) {
	in, _ := running(t)
	write(t, in.Workspaces, "alpha/private/kept", "once")
	var done atomic.Bool
	var agent sync.WaitGroup
	agent.Go(func() {
		name := filepath.Join(in.Workspaces, "alpha/restless")
		for !done.Load() {
			for _, change := range []func() error{
				func() error { return os.WriteFile(name, make([]byte, 200_000), 0o644) },
				func() error { return os.Symlink("private", name) },
				func() error { return os.Symlink("private/kept", name) },
				func() error { return syscall.Mkfifo(name, 0o644) },
				func() error { return os.Mkdir(name, 0o755) },
			} {
				_, _ = change(), os.Remove(name)
			}
		}
	})
	defer agent.Wait()
	defer done.Store(true)
	for range 25 {
		file := filepath.Join(t.TempDir(), "backup.tar.gz")
		_, err := Create(t.Context(), in, file, Options{Progress: options(t).Progress})
		require.NoError(t, err)
		require.Equal(t, 1, bytes.Count(unzip(t, file), []byte("once\x00")), "no link was followed")
		archive, err := os.Open(file)
		require.NoError(t, err)
		_, err = measure(t.Context(), archive)
		require.NoError(t, err)
		require.NoError(t, archive.Close())
	}
}

func TestAShrunkenFileIsNeverFilledUp(t *testing.T) {
	var out bytes.Buffer
	require.ErrorIs(t, newPacker(&out).addFile(t.Context(), &tar.Header{Name: "log", Size: 4}, strings.NewReader("lo")), errChanged)

	spool, err := newSpool(filepath.Join(t.TempDir(), "draft"))
	require.NoError(t, err)
	defer spool.discard()
	for text, want := range map[string]string{"longer": "long", "lo": "lo"} {
		out.Reset()
		p := newPacker(&out)
		p.spool = spool
		require.NoError(t, p.addFile(t.Context(), &tar.Header{Name: "log", Size: 4}, strings.NewReader(text)))
		archive := tar.NewReader(&out)
		_, err := archive.Next()
		require.NoError(t, err)
		stored, err := io.ReadAll(archive)
		require.NoError(t, err)
		require.Equal(t, want, string(stored))
	}
}

func TestWhatExceedsALimitIsNamedAndTheRestRestores(t *testing.T) {
	in, _ := running(t)
	write(t, in.Workspaces, "alpha/"+strings.Repeat("d/", maxDepth+5)+"deep", "")
	write(t, in.Workspaces, "alpha/sparse", "")
	require.NoError(t, os.Truncate(filepath.Join(in.Workspaces, "alpha/sparse"), maxTreeBytes+1))
	require.NoError(t, os.RemoveAll(filepath.Join(in.Workspaces, "beta")))

	file, report := backUp(t, in)
	require.Equal(t, 3, report.Missed)
	require.Contains(t, strings.Join(report.Notes, "\n"), `Left out "workspaces/alpha/sparse"`)
	moved := newInstallation(t)
	_, err := Restore(t.Context(), moved, file)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"alpha/CLAUDE.md": "I am alpha"}, contents(t, moved.Workspaces))
}

func TestBackupRefusesABadDestination(t *testing.T) {
	in, _ := running(t)
	folder := t.TempDir()
	write(t, folder, "taken", "earlier")
	for file, want := range map[string]string{
		folder + "/taken": "--force", folder: "not a plain file", folder + "/absent/b": "folder that exists", in.Workspaces + "/alpha/b": "outside it",
	} {
		_, err := Create(t.Context(), in, file, options(t))
		require.ErrorContains(t, err, want)
	}
	_, err := Create(t.Context(), newInstallation(t), folder+"/b", options(t))
	require.ErrorContains(t, err, "no database")
	require.Equal(t, map[string]string{"taken": "earlier"}, contents(t, folder))

	_, err = Create(t.Context(), in, folder+"/taken", Options{Overwrite: true, Progress: options(t).Progress})
	require.NoError(t, err)
	require.Contains(t, string(unzip(t, folder+"/taken")), "I am alpha")
}

func TestRestoreOverwritesNothingAndCanBeTriedAgain(t *testing.T) {
	old, db := running(t)
	write(t, old.Settings, settingsFile, "theirs: 1")
	file, _ := backUp(t, old)
	_, err := Restore(t.Context(), old, file)
	require.ErrorIs(t, err, store.ErrInUse)
	require.NoError(t, db.Close())
	_, err = Restore(t.Context(), old, file)
	require.ErrorContains(t, err, "has agents")

	moved := newInstallation(t)
	require.NoError(t, openStore(t, moved).Close(), "a first start has made an empty database")
	write(t, moved.Settings, settingsFile, "mine: 1")
	write(t, moved.Workspaces, "beta/mine", "mine")
	_, err = Restore(t.Context(), moved, file)
	require.ErrorContains(t, err, `beta" exists`)
	require.Equal(t, map[string]string{"beta/mine": "mine"}, contents(t, moved.Workspaces))

	require.NoError(t, os.RemoveAll(filepath.Join(moved.Workspaces, "beta")))
	killedWhileMoving(t, moved)
	_, err = Restore(t.Context(), moved, file)
	require.NoError(t, err)
	require.Equal(t, contents(t, old.Workspaces), contents(t, moved.Workspaces))
	require.Equal(t, map[string]string{settingsFile: "mine: 1", settingsFile + ".restored-1": "theirs: 1"}, contents(t, moved.Settings))
}

func killedWhileMoving(t *testing.T, in Installation) {
	s, err := newStage(in.Workspaces, workspacesStage)
	require.NoError(t, err)
	require.NoError(t, s.folder.Mkdir("alpha", 0o755))
	require.NoError(t, s.moveToTarget(func(name string) string { return name }))
	write(t, in.Home, databaseFile+"-restoring", "half")
}

func TestAFolderThatServeHasSeenIsNeverTakenBack(t *testing.T) {
	old, _ := running(t)
	file, _ := backUp(t, old)
	moved := newInstallation(t)
	killedWhileMoving(t, moved)
	_, err := workspace.Open(moved.Workspaces)
	require.NoError(t, err)
	_, err = Restore(t.Context(), moved, file)
	require.ErrorContains(t, err, `alpha" exists`)
}

type member struct {
	name string
	kind byte
	text string
}

func forge(t *testing.T, members ...member) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, m := range members {
		header := &tar.Header{Name: m.name, Typeflag: m.kind, Mode: 0o644, Size: int64(len(m.text))}
		if m.kind != tar.TypeReg {
			header.Size, header.Linkname, m.text = 0, m.text, ""
		}
		require.NoError(t, archive.WriteHeader(header))
		_, err := io.WriteString(archive, m.text)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	return out.Bytes()
}

func TestADamagedOrForgedArchiveChangesNothing(t *testing.T) {
	old, db := running(t)
	require.NoError(t, db.Close())
	outside, data := t.TempDir(), contents(t, old.Home)[databaseFile]
	described := func(format int, agents string) member {
		return member{manifestFile, tar.TypeReg, fmt.Sprintf(`{"format":%d,"agents":[%s]}`, format, agents)}
	}
	head, database := described(format, `"alpha","beta"`), member{databaseFile, tar.TypeReg, data}
	with := func(more ...member) []byte {
		return forge(t, append([]member{head, database, {"workspaces/alpha/", tar.TypeDir, ""}}, more...)...)
	}
	withDatabase := func(data string) []byte { return forge(t, head, member{databaseFile, tar.TypeReg, data}) }
	link, whole, flipped := member{"workspaces/alpha/link", tar.TypeSymlink, outside}, with(), with()
	flipped[len(flipped)-6] ^= 1
	restore := func(archive []byte) (top string, report Report, err error) {
		in, folder := newInstallation(t), t.TempDir()
		write(t, folder, "backup", string(archive))
		report, err = Restore(t.Context(), in, folder+"/backup")
		require.Empty(t, contents(t, outside))
		return filepath.Dir(in.Home), report, err
	}

	for name, archive := range map[string][]byte{
		"empty": nil, "text": []byte("no archive"), "cut short": whole[:len(whole)-3], "wrong checksum": flipped,
		"no database":       forge(t, head),
		"two databases":     with(database),
		"agent outside":     forge(t, described(format, `"../x"`), database),
		"absolute":          with(member{outside + "/x", tar.TypeReg, ""}),
		"dots":              with(member{"workspaces/alpha/../../x", tar.TypeReg, ""}),
		"folder of dots":    with(member{"workspaces/alpha/../", tar.TypeDir, ""}),
		"through a link":    with(link, member{link.name + "/x", tar.TypeReg, ""}),
		"linked workspace":  with(member{"workspaces/beta", tar.TypeSymlink, outside}),
		"linked profile":    with(member{"profiles.d/", tar.TypeDir, ""}, member{"profiles.d/x", tar.TypeSymlink, "../.env"}),
		"hard link":         with(member{"workspaces/alpha/x", tar.TypeLink, databaseFile}),
		"pipe":              with(member{"workspaces/alpha/x", tar.TypeFifo, ""}),
		"odd checkpoints":   with(member{"checkpoints/0/", tar.TypeDir, ""}),
		"linked checkpoint": with(member{"checkpoints/1/", tar.TypeDir, ""}, member{"checkpoints/1/index", tar.TypeSymlink, outside}),
		"variables":         with(member{".env", tar.TypeReg, ""}),
	} {
		top, _, err := restore(archive)
		require.ErrorContains(t, err, "damaged", name)
		require.NoDirExists(t, top, name)
	}
	top, _, err := restore(forge(t, described(format+1, "{}")))
	require.ErrorContains(t, err, "upgrade DisClaw")
	require.NoDirExists(t, top)

	const versionAt = 60 // in SQLite's header
	for want, archive := range map[string][]byte{
		"upgrade DisClaw":  withDatabase(data[:versionAt] + "\x00\x00\x03\xe7" + data[versionAt+4:]),
		"is damaged":       withDatabase(data[:8192] + strings.Repeat("x", len(data)-8192)),
		"damaged":          withDatabase(""),
		"different agents": forge(t, described(format, `"alpha"`), database),
	} {
		top, _, err := restore(archive)
		require.ErrorContains(t, err, want)
		require.Equal(t, map[string]string{"home/disclaw.db.lock": ""}, contents(t, top), want)
	}

	_, report, err := restore(with(link, member{link.name + "/", tar.TypeDir, ""}, member{link.name + "/x", tar.TypeReg, ""}, member{link.name, tar.TypeReg, ""}))
	require.NoError(t, err)
	require.Equal(t, 2, report.Missed, "what bears a link's name is left out, not written through it")
}
