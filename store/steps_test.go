package store

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestStepDetailsGoWithTheirMessageAndTheirAgent(t *testing.T) {
	path, ctx := newPath(t), t.Context()
	s := open(t, path)
	agent := addSearchAgent(t, s, "scout")
	expired, erased := addText(t, s, agent, Answered, "one"), addText(t, s, agent, Queued, "two")
	for _, message := range []Message{expired, erased} {
		detail := StepDetail{StartedAt: time.Now(), Input: Fields{{Name: "command", Text: "zebrafish"}}, Result: "zebrafish"}
		require.NoError(t, s.transact(ctx, func(tx *transaction) { putDetails(tx, message.ID, []StepDetail{detail}) }))
	}

	_, err := s.ExpireMessages(ctx, time.Now().Add(time.Hour), 5)
	require.NoError(t, err)
	_, err = s.StepDetail(ctx, expired.ID, 0)
	require.ErrorIs(t, err, ErrNotFound)
	_, err = s.StepDetail(ctx, erased.ID, 0)
	require.NoError(t, err)

	require.NoError(t, s.EraseAgent(ctx, agent))
	require.NoError(t, s.Scrub(ctx))
	files, err := filepath.Glob(path + "*")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, name := range files {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		require.NotContains(t, string(data), "zebrafish", name)
	}
}
