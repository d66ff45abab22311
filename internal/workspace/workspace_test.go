//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/profiles"
	"github.com/disclaw/disclaw/store"
)

var _ orchestrator.Workspaces = (*Root)(nil)

func setUp(t *testing.T) (*Root, *profiles.Profile) {
	t.Helper()
	root, err := Open(filepath.Join(t.TempDir(), "new", "root"))
	require.NoError(t, err)
	set, err := profiles.Builtin()
	require.NoError(t, err)
	return root, set.All()[0]
}

func names(t *testing.T, dir string) (found []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

func TestCreateMakesAWholeWorkspaceWithTheRootsOwner(t *testing.T) {
	root, profile := setUp(t)
	owner := os.Geteuid()
	if owner == 0 {
		owner = 1000
		require.NoError(t, os.Chown(root.path, owner, owner))
	}
	agent := store.Agent{Name: "notes", DisplayName: "Notes", Role: "a\nprofile: ops", ChannelID: "1234567890123456789"}
	require.NoError(t, root.Create(agent, profile))
	require.ErrorIs(t, root.Create(agent, profile), fs.ErrExist)

	dir := filepath.Join(root.path, "notes")
	assert.Equal(t, []string{"notes"}, names(t, root.path))
	assert.Equal(t, []string{".claude", ".disclaw", ".disclaw-inbox", "CLAUDE.md", "agent.yaml"}, names(t, dir))
	data, err := os.ReadFile(filepath.Join(dir, "agent.yaml"))
	require.NoError(t, err)
	var got Record
	require.NoError(t, yaml.Unmarshal(data, &got))
	assert.Equal(t, Record{"notes", "Notes", agent.Role, agent.ChannelID, profile.Name, agent.Private}, got)
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		require.NoError(t, err)
		assert.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid, path)
		return nil
	}))
}

func TestRemoveFollowsNoLinkAndClearsReadOnlyFolders(t *testing.T) {
	root, profile := setUp(t)
	require.NoError(t, root.Create(store.Agent{Name: "neighbour"}, profile))
	cache := filepath.Join(root.path, "notes", "cache")
	require.NoError(t, os.MkdirAll(filepath.Join(cache, "module"), 0o750))
	require.NoError(t, os.Symlink("../../neighbour", filepath.Join(cache, "link")))
	require.NoError(t, os.Chmod(cache, 0))
	require.NoError(t, os.Symlink("neighbour", filepath.Join(root.path, "link")))
	require.NoError(t, os.Symlink("nowhere", filepath.Join(root.path, "dangling")))

	for _, name := range []string{"notes", "link", "dangling"} {
		for _, want := range []bool{true, false} {
			exists, err := root.Exists(name)
			require.NoError(t, err)
			assert.Equal(t, want, exists, name)
			require.NoError(t, root.Remove(name))
		}
	}
	assert.Equal(t, []string{"neighbour"}, names(t, root.path))
	assert.FileExists(t, filepath.Join(root.path, "neighbour", "CLAUDE.md"))
}

func TestOnlyPlainNamesAreAccepted(t *testing.T) {
	root, profile := setUp(t)
	for _, name := range []string{"", ".", "..", "../x", "a/b", `a\b`, "a/", ".hidden", "c:"} {
		require.ErrorContains(t, root.Create(store.Agent{Name: name}, profile), "not a workspace's name")
		require.ErrorContains(t, root.Remove(name), "not a workspace's name")
	}
}

func TestOpenClearsOnlyItsOwnLeftovers(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{unfinished + "x/deep", ".other", "notes"} {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, name), 0o750))
	}
	_, err := Open(dir)
	require.NoError(t, err)
	assert.Equal(t, []string{".other", "notes"}, names(t, dir))
}

func TestOpenClearsTheDraftThatAKilledWriteLeft(t *testing.T) {
	root := &Root{path: t.TempDir()}
	folder := filepath.Join(root.path, "scout", "app", ".claude")
	require.NoError(t, os.MkdirAll(folder, 0o750))
	require.NoError(t, root.WriteFile("scout", "app/.claude/whole", []byte("kept")))
	require.Equal(t, []string{"scout"}, names(t, root.path))
	require.NoError(t, os.WriteFile(filepath.Join(folder, root.noteDraft("scout", "app/.claude")), []byte("ha"), 0o600))

	_, err := Open(root.path)
	require.NoError(t, err)
	assert.Equal(t, []string{"whole"}, names(t, folder))
	assert.Equal(t, []string{"scout"}, names(t, root.path))
}

func TestRenderSettingsMovesAsideWhateverIsInTheWay(t *testing.T) {
	root, profile := setUp(t)
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(root.path, 1000, 1000))
	}
	owner, err := os.Stat(root.path)
	require.NoError(t, err)
	want, err := profile.Settings()
	require.NoError(t, err)
	agent, dir := store.Agent{Name: "notes"}, filepath.Join(root.path, "notes")
	_, err = root.RenderSettings(agent, profile)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NoError(t, root.Create(agent, profile))
	kept := filepath.Join(dir, "kept")
	require.NoError(t, os.Mkdir(kept, 0o750))

	for _, name := range []string{".claude", ".claude/settings.json"} {
		for _, writeOfSize := range []func(string) error{
			func(string) error { return nil },
			func(at string) error { return os.WriteFile(at, []byte("edited"), 0o400) },
			func(at string) error { return os.MkdirAll(filepath.Join(at, "deep"), 0o750) },
			func(at string) error { return syscall.Mkfifo(at, 0o600) },
			func(at string) error { return os.Symlink("kept", at) },
			func(at string) error { return os.Symlink("../kept/new", at) },
		} {
			require.NoError(t, os.RemoveAll(filepath.Join(dir, name)))
			require.NoError(t, writeOfSize(filepath.Join(dir, name)))
			planted, _ := os.Lstat(filepath.Join(dir, name))
			moved, err := root.RenderSettings(agent, profile)
			require.NoError(t, err)
			if planted == nil || name == ".claude" && planted.IsDir() {
				assert.Empty(t, moved)
			} else {
				require.Len(t, moved, 1)
				aside, err := os.Lstat(filepath.Join(dir, moved[0].To))
				require.NoError(t, err)
				assert.True(t, moved[0].From == name && os.SameFile(planted, aside))
			}
			for _, file := range want {
				info, err := os.Lstat(filepath.Join(dir, file.Path))
				require.NoError(t, err)
				require.True(t, info.Mode().IsRegular())
				assert.Equal(t, owner.Sys().(*syscall.Stat_t).Uid, info.Sys().(*syscall.Stat_t).Uid)
				got, err := os.ReadFile(filepath.Join(dir, file.Path))
				require.NoError(t, err)
				assert.Equal(t, file.Data, got)
			}
			assert.Empty(t, names(t, kept))
		}
	}
	require.NoError(t, os.Symlink("notes", filepath.Join(root.path, "link")))
	_, err = root.RenderSettings(store.Agent{Name: "link"}, profile)
	require.ErrorContains(t, err, "not a folder")
}

func TestSyncProfileGoesThroughNoLinkOrPipe(t *testing.T) {
	f := newFixture(t, commands{"folder/file": "1", "link": "1", "pipe": "1"})
	outside := filepath.Join(f.path, "neighbour", "file")
	writeText(t, outside, "1")
	for name, writeOfSize := range map[string]func(string) error{
		"folder": func(at string) error { return os.Symlink(filepath.Dir(outside), at) },
		"link":   func(at string) error { return os.Symlink(outside, at) },
		"pipe":   func(at string) error { return syscall.Mkfifo(at, 0o600) },
	} {
		require.NoError(t, os.RemoveAll(f.at(ownCommands+name)))
		require.NoError(t, writeOfSize(f.at(ownCommands+name)))
	}
	assert.Equal(t, [2]string{"", "folder/file link pipe"}, f.syncProfile(commands{"folder/file": "2", "link": "2", "pipe": "2"}))
	assert.Equal(t, [2]string{"", "folder/file link pipe"}, f.syncProfile(nil))
	data, err := os.ReadFile(outside)
	require.NoError(t, err)
	assert.Equal(t, "1", string(data))
}
