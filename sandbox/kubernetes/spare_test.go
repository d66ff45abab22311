package kubernetes

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASparePodGetsItsLocksWithItsCommand(t *testing.T) {
	s := newServer(t)
	r := s.runtime()
	spare := testSpec()
	spare.Spare, spare.Command = true, nil
	c, err := r.Start(t.Context(), spare)
	require.NoError(t, err)
	require.NoError(t, r.Sweep(t.Context()))
	require.Len(t, s.names(), 1, "it is in use")
	files, err := os.ReadDir(filepath.Join(s.root, "alpha"))
	require.NoError(t, err)
	assert.Empty(t, files)
	assert.Empty(t, s.guests)

	require.NoError(t, c.Launch(t.Context(), testSpec()))
	launch := (<-s.guests).launch
	assert.Equal(t, testSpec().Command, launch.Command)
	assert.NotEmpty(t, launch.Marker)
	assert.NotEmpty(t, launch.Pod.Seccomp)
	assert.True(t, launch.Pod.NoTempPrograms)

	require.NoError(t, r.Close())
	assert.Empty(t, s.names())
}
