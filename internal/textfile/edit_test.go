package textfile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/textfile"
)

func TestSetEnvChangesOnlyItsVariable(t *testing.T) {
	for _, c := range []struct{ before, value, after string }{
		{"", "new", "A=new\n"},
		{"# A=example\n\nAB='x' # mine", "new", "# A=example\n\nAB='x' # mine\nA=new\n"},
		{"# why\nA=\nB=$1\n", "new", "# why\nA=new\nB=$1\n"},
		{"export A = \"o #ld\"  # note\nB=1\n$env:A='o #ld'\n", "new", "A=new  # note\nB=1\n"},
		{"A=old # note\nB=1\n", "", "A=\nB=1\n"},
		{"B=1\n", "", "B=1\n"},
	} {
		assert.Equal(t, c.after, textfile.SetEnv(c.before, "A", c.value), c.before)
	}
}

func TestSetYAMLChangesOnlyItsKey(t *testing.T) {
	for before, after := range map[string]string{
		"":                                       "month:\n  usd: 12.5\n",
		"# month:\nday:\n  usd: 1":               "# month:\nday:\n  usd: 1\nmonth:\n  usd: 12.5\n",
		"---\n# nothing yet\n":                   "---\n# nothing yet\nmonth:\n  usd: 12.5\n",
		"month:\n  runs: 3\n\n  usd: 0  # why\n": "month:\n  runs: 3\n\n  usd: 12.5  # why\n",
		"month:\n  usd: # later\nday: {usd: 1}":  "month:\n  usd: 12.5 # later\nday: {usd: 1}\n",
		"month:\n  usd:\n":                       "month:\n  usd: 12.5\n",
		"month: # all\n\truns: 3\n":              "month: # all\n\tusd: 12.5\n\truns: 3\n",
		"month:\nroot: \"D:\\new\"\n":            "month:\n  usd: 12.5\nroot: \"D:\\new\"\n",
		"month: {usd: '1', runs: 3}\n":           "month: {usd: 12.5, runs: 3}\n",
		"month: {runs: 3}\n":                     "month: {usd: 12.5, runs: 3}\n",
		"month: {}\n":                            "month: {usd: 12.5}\n",
	} {
		edited, err := textfile.SetYAML(before, "month", "usd", "12.5")
		require.NoError(t, err, before)
		assert.Equal(t, after, edited)
	}
}

func TestSetYAMLRefusesAnEditThatWouldChangeMore(t *testing.T) {
	for _, text := range []string{
		"month: &both {usd: 1}\nday: *both\n", "day: &both {usd: 1}\nmonth: *both\n", "{day: {usd: 1}}\n",
		"month: ~\n", "month: [\n", "#\u2028\u2028\u2028month:\n",
	} {
		_, err := textfile.SetYAML(text, "month", "usd", "5")
		assert.ErrorIs(t, err, textfile.ErrLayout, text)
	}
}
