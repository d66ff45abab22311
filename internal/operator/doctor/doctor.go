// Package doctor checks an installation from its settings to its sandbox, and says how to fix each failure.
// It never opens the installation's database, so it can run beside the bot.
package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/disclaw/disclaw/internal/config"
	"github.com/disclaw/disclaw/internal/discord"
	"github.com/disclaw/disclaw/internal/disk"
	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/profiles"
)

const serviceTimeout = 45 * time.Second

// Options say what to check.
type Options struct {
	Source config.Source
	// Live also sends a message the whole way, through a temporary channel.
	Live bool
}

// Run writes its findings to out as it makes them, and returns an error if any is a failure.
func Run(ctx context.Context, opts Options, out io.Writer) (Result, error) {
	r := &report{ctx: ctx, out: out}
	checkAll(ctx, r, opts)
	err := r.finish()
	return Result{OK: err == nil, Findings: r.findings}, err
}

func checkAll(ctx context.Context, r *report, opts Options) {
	cfg, dir := checkSettings(r, opts.Source)
	set := checkProfiles(r, dir)
	if cfg == nil {
		r.skip("The rest", "needs settings without mistakes")
		return
	}
	r.secrets = cfg.Secrets()
	discordWorks := checkDiscord(ctx, r, cfg)
	checkGitHub(ctx, r, cfg)
	checkDisk(r, "the database", cfg.Home)
	checkDisk(r, "workspaces", cfg.WorkspacesRoot)
	containers := func(install string) { checkSandbox(ctx, r, cfg, set, install) }
	if opts.Live && discordWorks {
		checkLive(ctx, r, cfg, containers)
		return
	}
	containers(newInstall())
	if opts.Live {
		r.skip("Live", "needs Discord")
	}
}

// newInstall is a label with which the doctor neither sweeps the bot's containers nor is swept.
func newInstall() string { return "doctor-" + rand.Text() }

// checkSettings returns the settings if they can be used, and the folder that holds them.
func checkSettings(r *report, source config.Source) (cfg *config.Config, dir string) {
	source.Needs = config.Needs{Discord: true, Credential: true}
	cfg, err := config.Load(source)
	r.check("Settings", "no mistakes", err)
	if err != nil {
		// A missing secret fails only its own check. After any other mistake, a secret
		// might be sent to the wrong host.
		source.Needs = config.Needs{}
		cfg, err = config.Load(source)
	}
	if err != nil {
		mistakes, _ := errors.AsType[textfile.Mistakes](err)
		for _, mistake := range mistakes {
			if filepath.IsAbs(mistake.File) {
				return nil, filepath.Dir(mistake.File)
			}
		}
		return nil, source.WorkDir
	}
	for _, warning := range cfg.Warnings {
		r.warn("Settings", warning)
	}
	return cfg, cfg.Dir
}

// checkProfiles falls back on the built-in profiles, which are still worth probing.
func checkProfiles(r *report, dir string) []*profiles.Profile {
	set, err := profiles.Load(filepath.Join(dir, "profiles.d"))
	r.check("Profiles", "no mistakes", err)
	if err != nil {
		if set, err = profiles.Builtin(); err != nil {
			return nil
		}
	}
	return set.All()
}

func checkDiscord(ctx context.Context, r *report, cfg *config.Config) (ok bool) {
	if cfg.Discord.Token == "" {
		r.skip("Discord", "needs a token")
		return false
	}
	bot, err := discord.New(discord.Options{Token: cfg.Discord.Token, GuildID: cfg.Discord.GuildID, APIURL: cfg.Discord.APIURL, Proxy: cfg.Proxy})
	if err != nil {
		r.fail("Discord", err)
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	server, faults := bot.Check(ctx)
	return r.check("Discord", fmt.Sprintf("token, intent and permissions are right for %q", server), faults...)
}

const (
	gigabyte = 1e9
	minFree  = 1 * gigabyte
)

func checkDisk(r *report, purpose, folder string) {
	free, err := disk.Free(nearestExisting(folder))
	if err != nil {
		r.fail("Disk", withFix("Give DisClaw access to that folder.", "cannot measure %s: %w", folder, err))
		return
	}
	checkFreeSpace(r, purpose, folder, float64(free))
}

func checkFreeSpace(r *report, purpose, where string, free float64) {
	text := fmt.Sprintf("%.1f GB free for %s", free/gigabyte, purpose)
	var err error
	if free < minFree {
		err = withFix("Free at least 1 GB on the disk that holds "+where+".", "only %s", text)
	}
	r.check("Disk", text, err)
}

func nearestExisting(path string) string {
	if _, err := os.Stat(path); err == nil || path == filepath.Dir(path) {
		return path
	}
	return nearestExisting(filepath.Dir(path))
}
