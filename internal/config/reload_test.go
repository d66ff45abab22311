package config

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const narrow = "# Ours\naccess:\n  admins: [1]\nmonthly_budget:\n  usd: 5\n"

type following struct {
	*testing.T
	*Config
	dir      string
	reloader *Reloader
}

func follow(t *testing.T, contents files, test func(f following)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := source(t, contents)
		f := following{T: t, Config: load(t, s), dir: s.WorkDir}
		var err error
		f.reloader, err = f.Reloader()
		require.NoError(t, err)
		require.Empty(t, f.pass(5), "a start is no change")
		test(f)
	})
}

func (f following) path(name string) string { return filepath.Join(f.dir, name) }

// write dates the file by the fake clock. By the real one, two saves of one size could get the same time.
func (f following) write(name, text string) {
	save(f.T, f.path(name), text)
	require.NoError(f.T, os.Chtimes(f.path(name), time.Now(), time.Now()))
}

// pass lets some seconds go by on the fake clock. Every profile but "spare" is in use.
func (f following) pass(seconds int) (changes []Change) {
	for range seconds {
		time.Sleep(time.Second)
		changes = append(changes, f.reloader.Check(func(profile string) bool { return profile != "spare" })...)
	}
	return changes
}

func (f following) mistake() string {
	f.Helper()
	changes := f.pass(60)
	require.Len(f.T, changes, 1)
	require.Error(f.T, changes[0].Mistake)
	return changes[0].Mistake.Error()
}

func TestEveryWayOfSavingReloadsOnce(t *testing.T) {
	changed := strings.Replace(narrow, "usd: 5", "usd: 7", 1)
	inSteps := func(first func(f following)) func(following) {
		return func(f following) {
			first(f)
			require.Empty(f.T, f.pass(8))
			f.write(settingsFile, changed)
		}
	}
	ways := map[string]func(f following){
		"in place":     func(f following) { f.write(settingsFile, changed) },
		"BOM and CRLF": func(f following) { f.write(settingsFile, "\ufeff"+strings.ReplaceAll(changed, "\n", "\r\n")) },
		"UTF-16": func(f following) {
			f.write(settingsFile, "\xff\xfe"+strings.Join(strings.Split(changed, ""), "\x00")+"\x00")
		},
		"by renaming": func(f following) {
			f.write("new", changed)
			require.NoError(f.T, os.Rename(f.path("new"), f.path(settingsFile)))
		},
		"moved away first": inSteps(func(f following) { require.NoError(f.T, os.Remove(f.path(settingsFile))) }),
	}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			follow(t, files{settingsFile: narrow}, func(f following) {
				way(f)
				assert.Equal(f.T, []Change{{Keys: []string{"monthly_budget"}}}, f.pass(4))
				assert.Empty(f.T, f.pass(20))
				assert.Equal(f.T, Budget{USD: 7}, f.Now().MonthlyBudget)
				assert.Equal(f.T, Budget{USD: 5}, f.MonthlyBudget, "whoever holds the earlier settings keeps them")
			})
		})
	}
	follow(t, files{settingsFile: narrow}, func(f following) {
		for end := range len(changed) - 1 {
			f.write(settingsFile, changed[:end])
			require.Empty(f.T, f.pass(8), "cut to %q", changed[:end])
		}
	})
}

func TestAConfigMapIsFollowedThroughItsLinks(t *testing.T) {
	follow(t, files{"..1/disclaw.yaml": narrow, "..2/disclaw.yaml": narrow + "streaming: false\n"}, func(f following) {
		require.NoError(f.T, os.Symlink("..1", f.path("..data")))
		require.NoError(f.T, os.Symlink("..data/disclaw.yaml", f.path(settingsFile)))
		assert.Equal(f.T, []Change{{Keys: []string{"monthly_budget", "access"}}}, f.pass(4), "a file that is created later")
		require.NoError(f.T, os.Symlink("..2", f.path("..next")))
		require.NoError(f.T, os.Rename(f.path("..next"), f.path("..data")))
		assert.Equal(f.T, []Change{{Keys: []string{"streaming"}}}, f.pass(4))
	})
}

func TestTheLastGoodSettingsOutlastAMistake(t *testing.T) {
	for text, said := range map[string]string{
		"":                                     "has no settings",
		"# Ours\n":                             "has no settings",
		"gone":                                 "is missing",
		narrow + "streaming: hunter2hunter2\n": "disclaw.yaml:6:",
	} {
		follow(t, files{settingsFile: narrow}, func(f following) {
			if f.write(settingsFile, text); text == "gone" {
				require.NoError(f.T, os.Remove(f.path(settingsFile)))
			}
			mistake := f.mistake()
			assert.Contains(f.T, mistake, said)
			assert.NotContains(f.T, mistake, "hunter2")
			assert.Equal(f.T, f.Settings, f.Now().Settings)
			f.write(".env", "OTHER=1")
			assert.Empty(f.T, f.pass(20), "it is told once")
			f.write(settingsFile, narrow)
			assert.Equal(f.T, []Change{{IsMended: true}}, f.pass(4))
			f.write(settingsFile, "{}")
			assert.Equal(f.T, []Change{{Keys: []string{"monthly_budget", "access"}}}, f.pass(12))
		})
	}
}

func TestWhatNeedsARestartIsNamedAndWaits(t *testing.T) {
	follow(t, files{settingsFile: narrow, ".env": "TZ=UTC"}, func(f following) {
		f.write(settingsFile, narrow+"listen: 9\nmax_run_minutes: 2\n")
		f.write(".env", "TZ=Europe/Berlin")
		assert.Equal(f.T, []Change{{Keys: []string{"max_run_minutes"}, Pending: []string{"listen", "TZ"}}}, f.pass(4))
		assert.Equal(f.T, DefaultListen, f.Now().Listen)
		assert.Equal(f.T, 2*time.Minute, f.Now().RunLimit)
	})
}

func TestTheDocsMarkWhatNeedsARestart(t *testing.T) {
	var marked []string
	for _, match := range regexp.MustCompile("`(\\w+)` ↻").FindAllStringSubmatch(projectFile(t, "docs/configuration.md"), -1) {
		marked = append(marked, match[1])
	}
	wanted := append(slices.Clone(RestartKeys), "DISCLAW_WORKSPACES", "DISCLAW_LISTEN", "DISCLAW_PORT", "DISCLAW_DOCKER_SOCKET")
	for name := range load(t, source(t, nil)).restartVariables() {
		wanted = append(wanted, name)
	}
	assert.ElementsMatch(t, wanted, marked)
}

func TestRoutesAndVariablesFollowAndTheirSecretsStayMasked(t *testing.T) {
	const (
		first  = "routes:\n- {name: crm, upstream: 'https://one.example', secret: ONE, agents: [scout]}\nvariables:\n- {name: DB, agents: [scout]}\n"
		second = "routes:\n- {name: crm, upstream: 'https://two.example', secret: TWO, agents: [scout]}\nvariables:\n- {name: DB, agents: [other]}\n"
	)
	follow(t, files{settingsFile: first, ".env": "ONE=the-first-secret\nDB=a"}, func(f following) {
		inOldBox := f.Routes("scout", nil, nil)[0]
		f.write(settingsFile, second)
		assert.Contains(f.T, f.mistake(), "names no variable")
		assert.Equal(f.T, "the-first-secret", inOldBox.Secret())

		f.write(".env", "ONE=the-first-secret\nTWO=the-second-secret\nDB=a")
		assert.Equal(f.T, []Change{{Keys: []string{"routes", "variables"}, IsMended: true}}, f.pass(4))
		assert.Equal(f.T, "[secret ONE] [secret TWO]", f.SecretSet().Mask("the-first-secret the-second-secret"))
		assert.Empty(f.T, inOldBox.Secret())
		assert.Equal(f.T, "the-second-secret", f.Routes("scout", nil, nil)[0].Secret())
		assert.Empty(f.T, f.Variables("scout"))
		assert.True(f.T, f.HasVariables("scout"), "its running box still has it")

		f.write(".env", "TWO=the-second-secret\nDB=bb")
		assert.Equal(f.T, []Change{{Keys: []string{"variables"}}}, f.pass(4))
		assert.Equal(f.T, []string{"DB=bb"}, f.Variables("other"))
	})
}

func TestProfilesReloadAndKeepTheirLastGoodForm(t *testing.T) {
	const developer = "profiles.d/developer/profile.yaml"
	follow(t, files{settingsFile: narrow}, func(f following) {
		model := func() string {
			profile, _ := f.reloader.Profiles.Get("developer")
			return profile.Model
		}
		f.write("profiles.d/spare/profile.yaml", "extends: sandboxed\ndescription: Spare.")
		f.write(developer, "model: haiku\n")
		changes := f.pass(4)
		require.Len(f.T, changes, 1)
		assert.Subset(f.T, changes[0].Profiles, []string{"developer", "spare"})
		f.write("profiles.d/spare/CLAUDE.md", "Be brief.")
		assert.Equal(f.T, []Change{{Profiles: []string{"spare"}}}, f.pass(4))

		f.write(developer, "")
		assert.Contains(f.T, f.mistake(), "has no settings")
		f.write(developer, "model: haiku\ncolour: red\n")
		assert.Contains(f.T, f.mistake(), "profile.yaml:2:")
		f.write(settingsFile, narrow+"streaming: false\n")
		assert.Equal(f.T, []Change{{Keys: []string{"streaming"}}}, f.pass(4), "the settings do not wait for it")
		assert.Equal(f.T, "haiku", model())

		require.NoError(f.T, os.RemoveAll(f.path("profiles.d")))
		assert.Equal(f.T, []Change{{Profiles: []string{"spare"}, Kept: []string{"developer"}, IsMended: true}}, f.pass(12))
		assert.Equal(f.T, "haiku", model())
	})
}

func TestAProfileInUseDoesNotWidenWhenItsParentsFolderGoes(t *testing.T) {
	const child = "profiles.d/child/profile.yaml"
	follow(t, files{settingsFile: narrow, "profiles.d/developer/profile.yaml": "model: haiku", child: "extends: developer\ndescription: Mine."}, func(f following) {
		require.NoError(f.T, os.RemoveAll(f.path("profiles.d/developer")))
		assert.Equal(f.T, []Change{{Kept: []string{"developer"}}}, f.pass(12))
		f.write("profiles.d/README", "Ours.")
		assert.Empty(f.T, f.pass(12))
		profile, _ := f.reloader.Profiles.Get("child")
		assert.Equal(f.T, "haiku", profile.Model)
	})
}

func TestOnlyATemporaryInstallationReadsItsProfilesAtEachStart(t *testing.T) {
	follow(t, files{settingsFile: narrow}, func(f following) {
		f.write("profiles.d/later/profile.yaml", "extends: sandboxed\ndescription: Later.")
		for _, f.Temporary = range []bool{false, true} {
			reloader, err := f.Reloader()
			require.NoError(f.T, err)
			_, found := reloader.Profiles.Get("later")
			assert.Equal(f.T, f.Temporary, found)
		}
	})
}
