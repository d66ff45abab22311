package guard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/internal/feature/consent/guard"
)

func TestGhAsksUnlessItOnlyReads(t *testing.T) {
	developer := builtin(t, "developer")
	for command, want := range map[string]string{
		"pr create --fill": "pr create", "-R a/b pr ready 1": "pr ready", "workflow run ci.yml": "workflow run", "run rerun 1": "run rerun",
		"secret set A -b c": "secret set", "repo fork a/b": "repo fork", "label clone a/b": "label clone", "pr create -t --help": "pr create",
		"api -X DELETE repos/a/b": "api -X DELETE", "api repos/a/b -X GET --method=patch": "api -X PATCH", "api -XPUT a": "api -X PUT",
		"api repos/a/b/issues -f title=c": "api -X POST", "api a --input body.json": "api -X POST",
		"api graphql -f query='mutation { a }'": "api -X POST", "api graphql -F query=@q.txt": "api -X POST",
		"api repos/a/b": "", "api -X GET search/issues -f q=a": "", "api graphql -f query='{ viewer { login } }'": "",
		"pr list -S create": "", "workflow view ci.yml": "", "repo clone a/b": "", "auth status": "", "pr merge --help": "", "search issues close": "",
	} {
		if want != "" {
			want = "publish:gh " + want
		}
		assert.Equal(t, want, outcome(guard.Check(developer, bash("gh "+command))), command)
	}
}
