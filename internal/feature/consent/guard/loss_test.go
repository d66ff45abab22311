package guard_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/feature/consent/guard"
	"github.com/disclaw/disclaw/profiles"
)

// custom returns an operator's profile.
func custom(t *testing.T, name, definition string) *profiles.Profile {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, name), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name, "profile.yaml"), []byte(definition), 0o644))
	set, err := profiles.Load(dir)
	require.NoError(t, err)
	profile, _ := set.Get(name)
	return profile
}

const smallProject = `mkdir -p app/data app/src app/dist; cd app; printf 'data\ndist\n' >.gitignore
	echo rows >data/rows.csv; echo code >src/a.js; echo built >dist/a.js; ln -s data shortcut; ln -s data/rows.csv latest
	git init -q -b main; git add -A; git commit -qm first`

func TestApprovalsOfRecursiveRemovalKeepTheirKeys(t *testing.T) {
	w := newTurn(t, smallProject, "")
	for command, want := range map[string]string{
		"rm -rf data":                 "rm-rf:/workspace/app/data",
		"rm ./data/ -f -R":            "rm-rf:/workspace/app/data",
		`\rm --rec --force data`:      "rm-rf:/workspace/app/data",
		"command /bin/rm --r data":    "rm-rf:/workspace/app/data",
		"rm -fr dist data src /tmp/b": "rm-rf:/workspace/app/data",
		"rm -rf shortcut/":            "rm-rf:/workspace/app/shortcut",
		"rm -rf shortcut":             "",
		"cd data; rm -rf ../data":     "exact",
		`rm -rf "$dir"`:               "exact",
		`bash -c "rm -rf '$dir'"`:     "exact",
		`rm -rf "src/$dir"`:           "",
	} {
		assert.Equal(t, want, outcome(w.check("app", command)), command)
	}
	seen := map[string]bool{}
	for _, command := range []string{"rm -rf $a", "rm -rf $b"} {
		for _, dir := range []string{"app", "app/data"} {
			seen[w.check(dir, command).Needs[0].Key] = true
		}
	}
	assert.Len(t, seen, 4, "an exact approval covers one command in one folder")
}

func TestWhatCountsAsTheOnlyCopy(t *testing.T) {
	for name, c := range map[string]struct{ during, command, names string }{
		"through a link":              {"", "echo > latest", "app/data/rows.csv"},
		"a database in the output":    {"echo rows >dist/app.db", "rm -rf dist", "app/dist/app.db"},
		"new code in a build folder":  {"mkdir src/build; echo new >src/build/b.js", "rm -r src/build", "app/src/build/b.js"},
		"a new file of secrets":       {"echo A=1 >.env", "rm .env", "app/.env"},
		"an ignored file, edited":     {"echo more >>data/rows.csv", "rm data/rows.csv", "app/data/rows.csv"},
		"a new ignored file":          {"echo more >data/new.csv", "echo > data/new.csv", ""},
		"a saved file, moved":         {"mv src lib", "rm -r lib", ""},
		"work that is committed":      {"echo more >>src/a.js; git commit -qam more", "git reset --hard && rm -r src", ""},
		"work that is stashed":        {"echo more >>src/a.js", "git stash && git checkout .", ""},
		"a stash in another place":    {"echo more >>src/a.js", "git -C /tmp/x stash && git checkout .", "app/src/a.js"},
		"a copy that is then removed": {"", "cp -r data b && rm -r data && rm -r b", "app/data/rows.csv"},
		"a fresh clone":               {"git clone -q . ../copy", "rm -rf ../copy", ""},
		"a clone with a commit":       {"git clone -q . ../copy; git -C ../copy commit -qm a --allow-empty", "rm -rf ../copy", "copy/.git"},
		"a merged branch": {
			"git switch -qc b; git commit -qm b --allow-empty; git switch -q main; git merge -q --no-ff -m m b", "git branch -D b", "",
		},
		"both names of a commit": {"git switch -qc b; git commit -qm b --allow-empty; git branch c; git switch -q main", "git branch -D b c", "`b`, `c`"},
		"many files":             {"touch data/{1..40}; for f in data/*; do echo $f >$f; done", "rm -r data", "41 files in `app/data/`"},
	} {
		got := question(newTurn(t, smallProject, "cd app; "+c.during).check("app", c.command))
		assert.Contains(t, got, c.names, name)
		assert.Equal(t, c.names == "", got == "", "%s: %s", name, got)
	}
}

func TestWithoutACheckpointOnlyGitHoldsACopy(t *testing.T) {
	w := newTurn(t, smallProject+"; echo mine >notes.txt", "")
	w.before = ""
	assert.Empty(t, outcome(w.check("app", "rm -r src dist && git reset --hard")))
	assert.Contains(t, question(w.check("app", "rm notes.txt")), "`app/notes.txt`")
}

func TestAnApprovalOfALossCoversOnlyWhatItNamed(t *testing.T) {
	w := newTurn(t, smallProject, "")
	first := w.check("app", "git clean -fdx").Needs[0]
	assert.Equal(t, "destroying `app/data/rows.csv`", guard.Describe(first.Key))
	w.sh("echo more >app/data/more.csv")
	assert.NotEqual(t, first.Key, w.check("app", "git clean -fdx").Needs[0].Key)
}

func TestAFailedSurveyAsks(t *testing.T) {
	call := bash("rm -r src")
	call.Survey = func(func(*snapshot.Survey)) error { return errors.New("no disk") }
	assert.Contains(t, question(guard.Check(builtin(t, "developer"), call)), "could not be checked")
}

func TestAnOperatorsOwnCommandsHold(t *testing.T) {
	for _, c := range []struct{ name, definition, want string }{
		{"developer", "limits: {cpus: 4}", ""},
		{"mine", "extends: developer", ""},
		{"developer", "commands: [sqlite3]", "run:perl"},
		{"mine", "extends: developer\ncommands: [sqlite3]", "run:perl"},
		{"mine", "extends: developer\nremove: {commands: [curl]}", "run:perl run:curl"},
		{"mine", "extends: sandboxed\ntools: [Bash]", "run:perl run:curl"},
		{"mine", "extends: ops\nremove: {commands: ['*']}", "run:perl run:curl"},
	} {
		assert.Equal(t, c.want, outcome(guard.Check(custom(t, c.name, c.definition), bash("perl -v; curl -V"))), c.definition)
	}
}

func TestNobodyIsAskedAboutAMissingProgram(t *testing.T) {
	open, listed := builtin(t, "developer"), custom(t, "mine", "extends: developer\ncommands: [sqlite3]")
	for _, c := range []struct {
		profile       *profiles.Profile
		command, want string
		advised       bool
	}{
		{open, "cd app && cargo test", "", true},
		{open, "sudo apt-get install x", "", true},
		{open, "apt-get install x", "", true},
		{open, "cargo publish", "refused", true},
		{open, ". .venv/bin/activate && cargo test", "", false},
		{open, "command -v cargo", "", false},
		{listed, "cargo test", "refused", true},
		{listed, "sudo apt-get install x", "refused", true},
		{listed, "perl -v", "run:perl", false},
		{listed, "pip install cargo && cargo test", "run:cargo", false},
	} {
		call := bash(c.command)
		call.Missing = func(names []string) []string {
			return slices.DeleteFunc(names, func(name string) bool { return name != "cargo" && name != "sudo" })
		}
		got := guard.Check(c.profile, call)
		assert.Equal(t, c.want, outcome(got), c.command)
		if c.advised {
			assert.Contains(t, got.Advice, "request_packages", c.command)
		} else {
			assert.Empty(t, got.Advice, c.command)
		}
	}
}
