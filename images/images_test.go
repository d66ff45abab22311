package images

import (
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTagFollowsTheContent(t *testing.T) {
	tag := func(base string, edit func(name string, text []byte) []byte) string {
		files := fstest.MapFS{}
		require.NoError(t, fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := readText(sources, name)
			files[name] = &fstest.MapFile{Data: edit(name, text)}
			return err
		}))
		build, err := Recipe{Base: base}.buildFrom(files)
		require.NoError(t, err)
		return build.Tag
	}
	change := func(file string) func(string, []byte) []byte {
		return func(name string, text []byte) []byte {
			if name == file {
				return append(text, '\n')
			}
			return text
		}
	}
	plain := tag("minimal", change(""))
	assert.Equal(t, plain, tag("minimal", func(_ string, text []byte) []byte {
		return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}))
	assert.NotEqual(t, plain, tag("dev", change("")))
	for _, file := range []string{"Dockerfile", "guest.mod", "guest/main.go", "wire/wire.go"} {
		assert.NotEqual(t, plain, tag("minimal", change(file)), file)
	}
	_, err := Recipe{Base: "huge"}.Build()
	assert.ErrorContains(t, err, "use minimal or dev")
}

func TestStepsEndWithTheTarget(t *testing.T) {
	const dockerfile = "# About.\n\n# step: one\nFROM a AS x\nRUN b \\\n && c\n# step: two\nFROM x AS y\n# step: three\nFROM x AS z\n"
	lines, _ := steps(dockerfile, "y")
	assert.Equal(t, []string{"Step 1 of 2: one", "Step 1 of 2: one", "Step 2 of 2: two"}, lines)
}

func TestGuestUsesOurModuleVersions(t *testing.T) {
	ours, err := os.ReadFile("../go.sum")
	require.NoError(t, err)
	guests, err := readText(sources, "guest.sum")
	require.NoError(t, err)
	for line := range strings.Lines(string(guests)) {
		assert.True(t, bytes.Contains(ours, []byte(strings.TrimSpace(line))), "go.sum lacks %s", line)
	}
}

func TestPackagesAndStepsMakeAnImageOfTheirOwn(t *testing.T) {
	build := func(recipe Recipe) Build {
		build, err := recipe.Build()
		require.NoError(t, err)
		return build
	}
	for _, base := range []string{"minimal", "dev"} {
		tags := map[string]bool{}
		for _, recipe := range []Recipe{
			{}, {Packages: []string{"a"}}, {Packages: []string{"a", "b"}},
			{Steps: []string{"a", "b"}}, {Steps: []string{"b", "a"}}, {Steps: []string{"a b"}}, {Added: []string{"ab"}},
		} {
			recipe.Base = base
			tags[build(recipe).Tag] = true
		}
		assert.Len(t, tags, 7)
		assert.True(t, tags[build(Recipe{Base: base, Packages: []string{"b", "a"}}).Tag], "the order of packages is no change")

		derived := build(Recipe{Base: base, Packages: []string{"a"}, Steps: []string{"one \\\n# step: no\nFROM scratch"}}).Steps
		require.Len(t, derived, len(build(Recipe{Base: base}).Steps)+3)
		assert.Regexp(t, "profile's packages.*profile's step 1.*setting up.*finishing", strings.Join(derived, " "))
	}
}

func TestOnlyPlainNamesReachABuild(t *testing.T) {
	for _, name := range []string{"bc", "libstdc++6", "python3.13-tk", "7zip"} {
		_, err := Recipe{Base: "dev", Added: []string{name}}.Build()
		assert.NoError(t, err, name)
	}
	for _, name := range []string{
		"", "a", "-y", "--reinstall", "git-", "git+", "lib*", "^git", "git=1", "git/sid", "git:i386", "./a.deb", "~ngit", "?essential",
		"a b", "git\n", "$(id)", "Git", "gït", strings.Repeat("a", 81),
	} {
		_, err := Recipe{Base: "dev", Added: []string{"bc", name}}.Build()
		assert.ErrorContains(t, err, "is not a Debian package's name", name)
	}
	_, err := Recipe{Base: "dev", Added: strings.Fields(strings.Repeat("bc ", MaxAdded+1))}.Build()
	assert.ErrorContains(t, err, "the limit is 30")
}

func BenchmarkBuild(b *testing.B) {
	for b.Loop() {
		_, err := Recipe{Base: "dev"}.Build()
		require.NoError(b, err)
	}
}
