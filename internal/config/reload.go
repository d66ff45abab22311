package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/disclaw/disclaw/internal/textfile"
	"github.com/disclaw/disclaw/profiles"
)

// RestartKeys are the keys of disclaw.yaml that count only from the next start.
var RestartKeys = []string{
	"workspaces_root", "management_channel", "listen", "public_url", "preview_listen", "preview_url", "runtime", "kubernetes", "oci_runtime",
}

// restartVariables are the same for .env, each with the value that it leads to.
func (c *Config) restartVariables() map[string]string {
	withoutLogin := func(address string) string {
		if proxy := parseProxy(address); proxy != nil {
			return proxy.Scheme + "://" + proxy.Host
		}
		return ""
	}
	return map[string]string{
		"DISCORD_GUILD_ID": c.Discord.GuildID, "DISCORD_API_URL": c.Discord.APIURL, "ANTHROPIC_BASE_URL": c.ModelURL,
		"GITHUB_SERVER_URL": c.GitHub.URL, "GITHUB_API_URL": c.GitHub.APIURL,
		"DISCLAW_HOME": c.Home, "DISCLAW_CONTAINER": c.Container, "DISCLAW_LOG_LEVEL": c.LogLevel.String(), "TZ": c.Location.String(),
		"HTTPS_PROXY": withoutLogin(c.proxies.HTTPSProxy), "HTTP_PROXY": withoutLogin(c.proxies.HTTPProxy), "NO_PROXY": c.proxies.NoProxy,
	}
}

// reloads is shared by a Config and those that follow it.
type reloads struct {
	source   Source
	latest   atomic.Pointer[Config]
	reloader *Reloader
}

// Now returns the settings in force, which are c until a Reloader finds others. They never change, so
// whoever holds them has a consistent view.
func (c *Config) Now() *Config { return cmp.Or(c.reloads.latest.Load(), c) }

// A Reloader follows the settings and the profiles as their files change. It is not safe for concurrent use.
type Reloader struct {
	// Profiles are the last good ones.
	Profiles *profiles.Set

	start                       *Config
	settingsFiles, profileFiles watch
	// pending and kept are as last reported.
	pending, kept []string
}

// A Change is what came of a save.
type Change struct {
	// Keys and Profiles name what has changed and is now in force.
	Keys, Profiles []string
	// Pending names the keys and variables that wait for a restart.
	Pending []string
	// Kept names the profiles that were removed while agents use them.
	Kept []string
	// Mistake is why the last good settings stay, and IsMended says that an earlier one is gone.
	Mistake  error
	IsMended bool
}

// Reloader returns the same one each time. Only the first call reads the profiles, and can fail.
// A temporary installation follows no files, so it reads them at each start.
func (c *Config) Reloader() (*Reloader, error) {
	if c.reloads.reloader != nil && !c.Temporary {
		return c.reloads.reloader, nil
	}
	r := &Reloader{start: c}
	r.settingsFiles.paths = c.settingsPaths
	r.settingsFiles.good = map[string]string{c.SettingsFile(): yamlComment.ReplaceAllString(c.text, "")}
	r.profileFiles.paths = func() []string { return []string{c.Now().ProfilesDir()} }
	r.profileFiles.isUnchanged()
	r.profileFiles.good = r.profileFiles.texts()
	var err error
	if r.Profiles, err = c.Profiles(); err != nil {
		return nil, err
	}
	c.reloads.reloader = r
	return r, nil
}

// settingsPaths are all at which a file may appear that Load would read or refuse.
func (c *Config) settingsPaths() []string {
	paths := slices.Clone(c.secrets.paths)
	workDir, _ := filepath.Abs(c.reloads.source.WorkDir) // It worked for Load.
	for _, dir := range []string{workDir, c.Home} {
		for _, name := range append([]string{settingsFile}, misnamedSettings...) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// Check is to be called about once a second. It returns what there is to apply and to report.
// A mistake in the profiles does not hold back the settings, nor the other way round.
func (r *Reloader) Check(isInUse func(profile string) bool) (changes []Change) {
	r.settingsFiles.check(&changes, r.loadSettings)
	r.profileFiles.check(&changes, func(map[string]string) (func() Change, error) {
		next, err := r.start.Now().Profiles()
		return func() Change { return r.useProfiles(next, isInUse) }, err
	})
	return changes
}

// check loads files that were saved, and uses the result unless they changed again meanwhile.
func (w *watch) check(changes *[]Change, load func(texts map[string]string) (use func() Change, err error)) {
	texts, isSaved := w.saved()
	if !isSaved {
		return
	}
	use, err := load(texts)
	switch err = cmp.Or(w.checkNotBlank(texts), err); {
	case !w.isUnchanged():
	case err == nil:
		change := use()
		change.IsMended, w.reported, w.good = w.reported != "", "", texts
		if change.IsMended || len(slices.Concat(change.Keys, change.Profiles, change.Pending, change.Kept)) > 0 {
			*changes = append(*changes, change)
		}
	case err.Error() != w.reported:
		w.reported = err.Error()
		*changes = append(*changes, Change{Mistake: err})
	}
}

func (r *Reloader) loadSettings(texts map[string]string) (use func() Change, err error) {
	path := r.start.Now().SettingsFile()
	source := r.start.reloads.source
	source.Needs = Needs{} // The secrets follow .env by themselves, and their absence has its own notices.
	next, err := Load(source)
	if !isBlank(r.settingsFiles.good[path]) && (!exists(path) || err == nil && isBlank(texts[next.SettingsFile()])) {
		err = textfile.Mistakes{{
			Position: textfile.Position{File: path}, Problem: "The file is missing, or is no longer the one that is read.",
			Fix: "Put it back, or restart DisClaw to do without it.",
		}}
	}
	return func() Change { return r.useSettings(next) }, err
}

func (r *Reloader) useSettings(loaded *Config) (change Change) {
	start, before := r.start, r.start.Now()
	next := *before
	next.Dir, next.SilenceLimit, next.RunLimit, next.values = loaded.Dir, loaded.SilenceLimit, loaded.RunLimit, loaded.values
	// With another address in .env, the token there may be another host's.
	if next.GitHub = start.GitHub; loaded.GitHub != start.GitHub {
		next.GitHub = GitHub{}
	}
	next.hadVariables = slices.Clone(before.hadVariables)
	for _, v := range before.VariableEntries {
		next.hadVariables = slices.Compact(slices.Sorted(slices.Values(append(next.hadVariables, v.Agents...))))
	}

	var pending []string
	inForce, written := reflect.ValueOf(&next.Settings).Elem(), reflect.ValueOf(loaded.Settings)
	for i, key := range Keys() {
		switch isEqual := reflect.DeepEqual(inForce.Field(i).Interface(), written.Field(i).Interface()); {
		case isEqual && (key != "variables" || slices.Equal(before.values, next.values)):
		case slices.Contains(RestartKeys, key):
			pending = append(pending, key)
		default:
			inForce.Field(i).Set(written.Field(i))
			change.Keys = append(change.Keys, key)
		}
	}
	then, now := start.restartVariables(), loaded.restartVariables()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if then[name] != now[name] {
			pending = append(pending, name)
		}
	}
	if !slices.Equal(pending, r.pending) {
		change.Pending, r.pending = pending, pending
	}
	start.secrets.follow(loaded.secrets.named) // first, so that no secret is used before it is masked
	start.reloads.latest.Store(&next)
	return change
}

func (r *Reloader) useProfiles(loaded *profiles.Set, isInUse func(profile string) bool) (change Change) {
	next, kept := loaded.Keeping(r.Profiles, isInUse)
	change.Profiles, r.Profiles = next.Changed(r.Profiles), next
	if !slices.Equal(kept, r.kept) {
		change.Kept, r.kept = kept, kept
	}
	return change
}

// Keys lists the keys of disclaw.yaml, in the order of the fields of Settings.
func Keys() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		keys = append(keys, field.Tag.Get("yaml"))
	}
	return keys
}
