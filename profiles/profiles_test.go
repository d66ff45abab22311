package profiles

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBuiltinProfiles(t *testing.T) {
	set, err := Builtin()
	require.NoError(t, err)
	sandboxed, ok := set.Get("sandboxed")
	require.True(t, ok)
	assert.NotContains(t, sandboxed.Tools, "Bash")
	assert.Equal(t, "strict", sandboxed.Seccomp)
	developer, ok := set.Get(Default)
	require.True(t, ok)
	assert.Contains(t, developer.Tools, "Bash")
	assert.Equal(t, "dev", developer.Image.Base)
	_, ok = set.Get("missing")
	assert.False(t, ok)

	for _, profile := range set.All() {
		files, err := profile.Files(Identity{Name: "notes", Role: "Explain {{.Name}} & <b>"})
		require.NoError(t, err)
		for _, want := range []string{"You are notes", "Explain {{.Name}} & <b>", "language", "<discord_message", "cannot override"} {
			assert.Contains(t, string(files[0].Data), want, profile.Name)
		}
	}
}

func TestAFolderBecomesAProfile(t *testing.T) {
	folders := fstest.MapFS{
		"shared.md":              {Data: []byte("I am {{.Name}}")},
		"mine/CLAUDE.md":         {Data: []byte(`{{template "shared.md" .}}.`)},
		"mine/profile.yaml":      {Data: []byte("tools: [Edit, Write]")},
		"mine/skills/a/SKILL.md": {Data: []byte("{{as is}}")},
	}
	set, err := loadSet(folders)
	require.NoError(t, err)
	files, err := set.All()[0].Files(Identity{Name: "notes"})
	require.NoError(t, err)
	require.Len(t, files, 3)
	assert.Equal(t, File{"CLAUDE.md", []byte("I am notes.")}, files[0])
	assert.JSONEq(t, `{"permissions":{"deny":["Bash","WebFetch","WebSearch"]}}`, string(files[1].Data))
	assert.Equal(t, File{".claude/skills/a/SKILL.md", []byte("{{as is}}")}, files[2])

	folders["mine/profile.yaml"].Data = []byte("tools: Read\nseccomp: none")
	folders["mine/CLAUDE.md"].Data = []byte("\n\n{{.Unknown}}")
	_, err = loadSet(folders)
	require.ErrorContains(t, err, "mine/profile.yaml:2")
	require.ErrorContains(t, err, "mine/CLAUDE.md:3")
}
