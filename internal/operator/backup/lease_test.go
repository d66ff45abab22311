package backup

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/backuphold"
	"github.com/disclaw/disclaw/store"
)

func TestARequestIsReplacedWithoutTruncatingItsFile(t *testing.T) {
	l := &lease{database: filepath.Join(t.TempDir(), "disclaw.db"), draft: "draft"}
	size := 0
	for _, ids := range [][]int64{{1}, {1, 200, 3000}, {4}, nil} {
		agents := make([]store.Activity, len(ids))
		for i, id := range ids {
			agents[i].ID = id
		}
		require.NoError(t, l.hold(agents))
		data, err := os.ReadFile(backuphold.RequestPath(l.database))
		require.NoError(t, err)
		var request backuphold.Request
		require.NoError(t, json.Unmarshal(data, &request))
		require.Equal(t, backuphold.Request{AgentIDs: ids, Draft: "draft"}, request)
		require.GreaterOrEqual(t, len(data), size)
		size = len(data)
	}
}
