package tokens

import (
	"archive/zip"
	"bytes"
	"flag"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write languages.zip anew")

// chosen names files in chroma's lexers/embedded.
const chosen = `bash bash_session batchfile c c# c++ clojure cmake css dart diff docker elixir erlang graphql groovy haskell hcl html ini
	java javascript json julia kotlin lua makefile nginx_configuration_file nix objective-c ocaml perl php powershell properties
	protocol_buffer python r react ruby rust scala scss sql swift terraform tex toml typescript vue xml yaml zig`

func definitions(t *testing.T) map[string][]byte {
	t.Helper()
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/alecthomas/chroma/v2").Output()
	require.NoError(t, err)
	module, files := strings.TrimSpace(string(out)), map[string][]byte{}
	files["COPYING"], err = os.ReadFile(filepath.Join(module, "COPYING"))
	require.NoError(t, err)
	for _, name := range strings.Fields(chosen) {
		files[name+".xml"], err = os.ReadFile(filepath.Join(module, "lexers", "embedded", name+".xml"))
		require.NoError(t, err)
	}
	// These are written in Go. What they hand to another lexer has no form in XML, and becomes a string.
	wrapped := reflect.ValueOf(lexers.Markdown).Elem().FieldByName("Lexer").Interface()
	for name, lexer := range map[string]*chroma.RegexLexer{"go": lexers.Go.(*chroma.RegexLexer), "markdown": wrapped.(*chroma.RegexLexer)} {
		rules := lexer.MustRules().Clone()
		for _, state := range rules {
			for i, rule := range state {
				alone := chroma.MustNewLexer(nil, func() chroma.Rules { return chroma.Rules{"root": {{Pattern: rule.Pattern, Type: rule.Type}}} })
				if _, err := chroma.Marshal(alone); err != nil {
					state[i].Type = chroma.LiteralString
				}
			}
		}
		files[name+".xml"], err = chroma.Marshal(chroma.MustNewLexer(lexer.Config(), func() chroma.Rules { return rules }))
		require.NoError(t, err)
	}
	return files
}

// After a change of chroma's version or of the chosen languages, run this with -update.
func TestLanguages(t *testing.T) {
	files := definitions(t)
	if *update {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			file, err := archive.Create(name)
			require.NoError(t, err)
			_, err = file.Write(files[name])
			require.NoError(t, err)
		}
		require.NoError(t, archive.Close())
		require.NoError(t, os.WriteFile("languages.zip", packed.Bytes(), 0o644))
		languages = packed.String()
	}
	archive, err := zip.NewReader(strings.NewReader(languages), int64(len(languages)))
	require.NoError(t, err)
	require.Len(t, archive.File, len(files))
	for name, want := range files {
		got, err := fs.ReadFile(archive, name)
		require.NoError(t, err)
		// Marshal writes states in any order.
		require.Equal(t, slices.Sorted(strings.Lines(string(want))), slices.Sorted(strings.Lines(string(got))), name)
		for _, used := range regexp.MustCompile(`<using lexer="(.*?)"`).FindAllSubmatch(got, -1) {
			assert.NotNil(t, registry().Get(string(used[1])), "%s needs %s", name, used[1])
		}
	}
	for _, lexer := range registry().Lexers {
		_, err := chroma.Tokenise(lexer, nil, "a = 1\n")
		assert.NoError(t, err, lexer.Config().Name)
	}
}
