package owner

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestContainersRunAsTheOwnerButNeverAsRoot(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(root, "alpha", "deep"), 0o750))
	require.NoError(t, os.Symlink(outside, filepath.Join(root, "alpha", "link")))
	uid := func(path ...string) int {
		info, err := os.Lstat(filepath.Join(path...))
		require.NoError(t, err)
		found, _ := ownerOf(info)
		return found.UID
	}

	user, err := Choose(root, true, os.Chown)
	require.NoError(t, err)
	assert.Equal(t, Owner{}, user)
	assert.Equal(t, os.Getuid(), uid(root))

	want, stranger := os.Getuid(), os.Getuid()
	if want == 0 {
		want, stranger = 1000, 33
	}
	require.NoError(t, os.Mkdir(filepath.Join(root, "no-workspace"), 0o750))
	require.NoError(t, os.Mkdir(filepath.Join(root, "alpha", "theirs"), 0o750))
	require.NoError(t, os.Chown(filepath.Join(root, "alpha", "theirs"), stranger, -1))
	user, err = Choose(root, false, os.Chown)
	require.NoError(t, err)
	assert.Equal(t, []int{want, want, os.Getuid()}, []int{user.UID, uid(root), uid(root, "alpha")})

	require.NoError(t, TakeFromRoot(filepath.Join(root, "alpha"), user))
	assert.Equal(t, []int{want, want, stranger}, []int{uid(root, "alpha"), uid(root, "alpha", "deep"), uid(root, "alpha", "theirs")})
	assert.Equal(t, os.Getuid(), uid(root, "no-workspace"))
	assert.Equal(t, os.Getuid(), uid(outside))
}

func TestAFolderThatCannotBeGivenAwayIsStillUsed(t *testing.T) {
	const rootsOwn = "/usr" // which the stand-ins leave as it is
	for _, answer := range []error{nil, os.ErrPermission} {
		user, err := Choose(rootsOwn, false, func(string, int, int) error { return answer })
		require.NoError(t, err)
		assert.Equal(t, Owner{UID: 1000, GID: 1000, isNominal: true}, user)
	}
}
