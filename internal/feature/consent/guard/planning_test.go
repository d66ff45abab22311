package guard_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/internal/feature/consent/guard"
)

func planningCall(t *testing.T, tool, field, value string) guard.Call {
	input, err := json.Marshal(map[string]string{field: value})
	require.NoError(t, err)
	return guard.Call{Tool: tool, Input: input}
}

func TestPlanModeRunsOnlyCommandsThatRead(t *testing.T) {
	for _, command := range []string{
		"ls -la src && cat package.json | jq .scripts", "cd app; git status --short; git log --oneline -5 2>&1 | head",
		"git -C app --no-pager diff main...HEAD -- src", "git branch -a", "git remote -v", "git stash list", "git show HEAD@{1}",
		`grep -rn "TODO" . --include='*.go' 2>/dev/null`, `find . -name '*.py' -not -path './.venv/*' -print0 | xargs -0 wc -l | sort -rn`,
		`for f in src/*.ts; do echo "$f"; head -5 "$f"; done`, "sed -n '10,40p' main.go", "sed -n '/^func main/,/^}/p' main.go",
		"awk -F: '{print $1}' list | sort | uniq -c", "rg --pretty -n 'a|b' src", "tree -L 2", "node --version", "go version",
		`[ -f go.mod ] && echo "$(wc -l < go.mod) lines"`, "command -v psql", "LC_ALL=C sort names",
		`ls | while IFS= read -r f; do [[ -f $f ]] && printf '%s\n' "${f%.go}" "${x:-none}"; done`,
	} {
		assert.Empty(t, guard.MayChange(planningCall(t, "Bash", "command", command)), command)
	}
	for _, command := range []string{
		"touch a", "rm a", "echo a > b", "echo a >> b", "cat a &> b", "ls >& b", "cat <> b", "cat > b <<E\na\nE", "ls | tee b", `ls > "$f"`,
		"echo $(touch a)", "cat <(touch a)", "cat <<E\n$(touch a)\nE", "if true; then mkdir a; fi", "ls() { :; }; ls", "$f", "./ls",
		"npm test", "npm install", "make", "python3 -c 'print(1)'", "bash -c ls", "eval ls", "env touch a", "curl https://example.test",
		"git commit -am a", "git push", "git checkout -b a", "git branch a", "git branch -D a", "git tag v1", "git stash", "git fetch",
		"git config a b", "git remote add a b", "git diff --output=a", "git grep -Ovi a", "git -c core.pager=a log", "git -C 'a log' push",
		"sed -i s/a/b/ c", "sed s/a/b/ -i c", "sed -n '1p;w b' a", "sed 's/a/b/w c' d", "sed '1e touch a' b", `awk '{print > "a"}' b`,
		"find . -delete", `find . -exec rm {} \;`, `find . -del"ete"`, "find . -{delete,print}", "find . $a", "sort -uo a b", "uniq a b",
		"ls | xargs rm", "xargs -I{} sh -c ls", "rg --pre=a b", "go env -w A=b", "PATH=. ls", "GIT_EXTERNAL_DIFF=a git diff", "export a=b", "ls 'a",
		"uniq *.txt", "read PATH <<< bin; ls", "printf -v PATH bin; ls", "echo $((PATH=1))", "echo ${CDPATH:=a}", "[ -v 'a[$(touch b)]' ]",
		"a='x[$(touch b)]'; echo ${c[a]}", "a='$(touch b)'; echo ${a@P}", "[[ 'a[$(touch b)]' -eq 1 ]]",
	} {
		assert.NotEmpty(t, guard.MayChange(planningCall(t, "Bash", "command", command)), command)
	}
}

func TestPlanModeAllowsReadingToolsAndThePlansOwnFile(t *testing.T) {
	for tool, reads := range map[string]bool{
		"Read": true, "Grep": true, "WebFetch": true, "Agent": true, "Write": false, "Edit": false, "NotebookEdit": false, "mcp__db__query": false,
	} {
		assert.Equal(t, reads, guard.MayChange(planningCall(t, tool, "file_path", "/workspace/a")) == "", tool)
	}
	assert.NotEmpty(t, guard.MayChange(planningCall(t, "Agent", "isolation", "worktree")))

	const plans = "/workspace/.disclaw/home/.claude/plans/"
	for name, isPlan := range map[string]bool{
		plans + "calm-fox.md": true, plans + "../CLAUDE.md": false, plans + "a/b.md": false, plans + "a.sh": false, "/workspace/plan.md": false,
	} {
		assert.Equal(t, isPlan, guard.WritesPlan(planningCall(t, "Write", "file_path", name)), name)
	}
	for _, link := range []string{".disclaw/home/.claude/plans/a.md", ".disclaw/home/.claude/plans"} {
		call := planningCall(t, "Edit", "file_path", plans+"a.md")
		call.Link = func(name string) string { return map[string]string{link: "/workspace/src"}[name] }
		assert.False(t, guard.WritesPlan(call), link)
	}
}
