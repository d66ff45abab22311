package app

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/config"
)

func TestTheBotFollowsItsTokenButNotAHalfSavedFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		save := func(text string, then time.Duration) {
			require.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), []byte(text), 0o600))
			time.Sleep(then)
		}
		save("DISCORD_BOT_TOKEN=first", 0)
		cfg, err := config.Load(config.Source{WorkDir: dir, Env: []string{"HOME=" + dir}})
		require.NoError(t, err)
		var inUse atomic.Value
		var starts atomic.Int32
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go func() {
			assert.NoError(t, followToken(ctx, cfg, slog.New(slog.DiscardHandler), func(ctx context.Context) error {
				starts.Add(1)
				inUse.Store(cfg.Discord.Token)
				<-ctx.Done()
				inUse.Store("")
				return nil
			}))
		}()

		save("DISCORD_BOT_TOKEN=fi", 4*time.Second)
		save("DISCORD_BOT_TOKEN=first", time.Minute)
		assert.EqualValues(t, 1, starts.Load())
		save("DISCORD_BOT_TOKEN=second", time.Minute)
		assert.Equal(t, "second", inUse.Load())
		save("# none", time.Minute)
		assert.Empty(t, inUse.Load())
		save("DISCORD_BOT_TOKEN=second", time.Minute)
		assert.Equal(t, "second", inUse.Load())
	})
}

func TestAStartRemovesTheFilesThatAKillLeftHalfWritten(t *testing.T) {
	dir := t.TempDir()
	cfg, err := config.Load(config.Source{WorkDir: dir, Env: []string{"HOME=" + dir, "DISCLAW_HOME=" + dir}})
	require.NoError(t, err)
	stays := map[string]bool{
		".tmp-sessions.json123": false, "checkpoints/1/instructions/.tmp-baseline123": false, ".env.123.tmp": false, "disclaw.yaml.123.tmp": false,
		".env.mine.tmp": true, ".tmp-notes": true, "checkpoints/1/instructions/baseline": true,
	}
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "checkpoints/1/instructions"), 0o700))
	for name := range stays {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	removeDrafts(cfg)
	for name, wanted := range stays {
		_, err := os.Stat(filepath.Join(dir, name))
		assert.Equal(t, wanted, err == nil, name)
	}
}
