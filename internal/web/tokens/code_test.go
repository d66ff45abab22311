package tokens

import (
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func textOfLines(lines []Line) string {
	var text strings.Builder
	for _, line := range lines {
		for _, token := range line {
			text.WriteString(token.Text)
		}
		text.WriteByte('\n')
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func TestCodeIsColouredLineByLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, []Line{
			{{"comment", "/* a"}, {"", "\r"}}, {{"comment", "b */"}}, {},
			{{"keyword", "func "}, {"function", "f"}, {"", "() { "}, {"function", "g"}, {"", "("}, {"string", `"s"`}, {"", ", "}, {"constant", "1"}, {"", ") }"}}, {},
		}, File(t.Context(), "cmd/a.go", "/* a\r\nb */\n\nfunc f() { g(\"s\", 1) }\n"))
	})
}

func TestLanguagesAreFoundByFileAndByFence(t *testing.T) {
	for name, want := range map[string]string{"a/b.tsx": "TypeScript", "Dockerfile": "Docker", "Makefile": "Makefile", "a.yml": "YAML", "README.md": "markdown", "a.py": "Python"} {
		assert.Equal(t, want, lexerOfFile(name).Config().Name)
	}
	for language, want := range map[string]string{"sh": "Bash", "JS": "JavaScript", "yml": "YAML", "diff": "Diff"} {
		assert.Equal(t, want, lexerOfLanguage(language).Config().Name)
	}
	assert.Equal(t, []Line{{{Text: "var a"}}}, File(t.Context(), "[notes", "var a"))
}

func TestCodePastALimitIsWholeAndPlain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		long := strings.Repeat("var a;", maxLineBytes)
		assert.Equal(t, []Line{{{Text: long}}, {{"keyword", "var"}}}, Code(t.Context(), "go", long+"\nvar"))
		large := Code(t.Context(), "go", strings.Repeat("var a\n", maxCodeBytes/5))
		assert.Len(t, large, maxCodeBytes/5+1)
		assert.Equal(t, Line{{Text: "var a"}}, large[0])
	})
}

// luminance is WCAG's, of six hexadecimal digits.
func luminance(t *testing.T, colour string) (sum float64) {
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		value, err := strconv.ParseUint(colour[2*i:2*i+2], 16, 8)
		require.NoError(t, err)
		if part := float64(value) / 255; part <= 0.04045 {
			sum += weight * part / 12.92
		} else {
			sum += weight * math.Pow((part+0.055)/1.055, 2.4)
		}
	}
	return sum
}

func TestEveryKindHasAColourThatCanBeReadOnEveryBackground(t *testing.T) {
	base, err := os.ReadFile("../dashboard/styles/base.css")
	require.NoError(t, err)
	own, err := os.ReadFile("../dashboard/styles/tokens.css")
	require.NoError(t, err)
	find := func(pattern string) []string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(string(base) + string(own))
		require.NotNil(t, match, pattern)
		return match[1:]
	}
	const themes = `: light-dark\(#(\w{6}), #(\w{6})\)`
	for _, kind := range kinds {
		colours := find(find(`\.token-` + string(kind) + ` \{ color: var\((.*?)\)`)[0] + themes)
		for _, name := range []string{"--page", "--card", "--sunk", "--added", "--removed"} {
			for theme, background := range find(name + themes) {
				ratio := (luminance(t, colours[theme]) + 0.05) / (luminance(t, background) + 0.05)
				assert.GreaterOrEqual(t, max(ratio, 1/ratio), 4.5, "%s on %s, #%s", kind, name, background)
			}
		}
	}
}
