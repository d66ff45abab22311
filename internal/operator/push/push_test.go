package push

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/profiles"
)

const scribe = "extends: sandboxed\nimage:\n  packages: [pandoc]\n"

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

func TestEveryImageThatABoxCanAskForIsBuiltOnce(t *testing.T) {
	set, err := profiles.Load(folderOf(t, map[string]string{"scribe/profile.yaml": scribe}))
	require.NoError(t, err)
	list := `{"agents": [{"profile": "developer", "packages": ["ffmpeg", "bc"]}, {"profile": "gone"}]}`
	added, err := ReadAgents(filepath.Join(folderOf(t, map[string]string{"agents.json": list}), "agents.json"))
	require.NoError(t, err)
	same, err := ParseAdded("developer=bc,ffmpeg,bc")
	require.NoError(t, err)

	developer, _ := set.Get("developer")
	recipes := []images.Recipe{{Base: "minimal"}, {Base: "dev"}, developer.Image.Recipe("bc", "ffmpeg")}
	for _, profile := range set.All() {
		recipes = append(recipes, profile.Image.Recipe())
	}
	want := map[string]int{}
	for _, recipe := range recipes {
		build, err := recipe.Build()
		require.NoError(t, err)
		want[build.Tag] = 1
	}
	builds, err := agentBuilds(set, nil, append(added, same))
	require.NoError(t, err)
	got := map[string]int{}
	for _, build := range builds {
		got[build.Tag]++
	}
	assert.Equal(t, want, got)
}

func TestOnlyAProfilesOwnFilesGoIntoTheValues(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"scribe/profile.yaml": scribe, "scribe/skills/notes/SKILL.md": "Be brief.", "scribe/.env": "KEY=secret", "README.md": "Ours.",
	})
	set, err := profiles.Load(dir)
	require.NoError(t, err)
	files, err := profileFiles(set, dir)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"scribe/profile.yaml": scribe, "scribe/skills/notes/SKILL.md": "Be brief."}, files)
}

func TestMistakesAreFoundBeforeDockerIsNeeded(t *testing.T) {
	t.Setenv("PATH", "")
	checkout := folderOf(t, map[string]string{"Dockerfile": "", "deploy/helm/disclaw/Chart.yaml": ""})
	withSkill := func(text string) func(*Options) {
		return func(o *Options) {
			o.ProfilesDir = folderOf(t, map[string]string{"scribe/profile.yaml": scribe, "scribe/skills/a/file": text})
		}
	}
	for want, change := range map[string]func(*Options){
		"the docker command is not installed": func(*Options) {},
		"is not a registry":                   func(o *Options) { o.Registry = "https://registry.test" },
		"run this in DisClaw's checkout":      func(o *Options) { o.Checkout = t.TempDir() },
		`no profile "root"; choose one of`:    func(o *Options) { o.Only = []string{"root"} },
		"is not a Debian package's name":      func(o *Options) { o.Added = []Added{{"developer", []string{"-y"}}} },
		"is not text in UTF-8":                withSkill("\xff"),
		"a ConfigMap cannot hold more":        withSkill(strings.Repeat("a", maxProfileBytes)),
	} {
		opts := Options{Registry: "registry.test/team/", Checkout: checkout, ProfilesDir: filepath.Join(checkout, "profiles.d")}
		change(&opts)
		_, err := Run(t.Context(), opts)
		assert.ErrorContains(t, err, want)
	}
	_, err := ParseAdded("ffmpeg")
	require.ErrorContains(t, err, "as in developer=")
	_, err = ReadAgents(filepath.Join(folderOf(t, map[string]string{"a": `{"error": "no bot"}`}), "a"))
	require.ErrorContains(t, err, "is not a list of agents")
}
