package gateway_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/sandbox/gateway"
	"github.com/disclaw/disclaw/sandbox/gitpush"
)

// A pushRig has real git on both sides of a Gateway that allows every push. The folder agent is a
// clone through the gateway, and colleague one that pushes to the host directly.
type pushRig struct {
	t            *testing.T
	home, origin string
	env          []string
	// refuseFetches makes the host answer no request for its history.
	refuseFetches atomic.Bool
	fetches       atomic.Int64
	// reviewSince, once it holds a string, has each push reviewed.
	reviewSince atomic.Value

	mu       sync.Mutex
	asked    []gateway.Action
	rejected []string
	review   gitpush.Review
}

func newPushRig(t *testing.T, format string) *pushRig {
	r := &pushRig{t: t, home: t.TempDir()}
	r.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: append([]string{"GIT_PROJECT_ROOT=" + r.home, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=owner"}, r.env...)}
	token := func() string { return secret }
	w := newNetwork(t, gateway.Policy{Routes: []gateway.Route{
		{Name: "git", Upstream: "http://git.test", Git: true, Repositories: []string{"team/app"}, Secret: token},
		{Name: "plain", Upstream: "http://git.test/team", Secret: token},
	}}, gateway.EgressOptions{}, nil, func(w http.ResponseWriter, request *http.Request) {
		_, password, _ := request.BasicAuth()
		isFetch := strings.HasSuffix(request.URL.Path, "/git-upload-pack")
		if isFetch {
			r.fetches.Add(1)
		}
		if password != secret && request.Header.Get("Authorization") != "Bearer "+secret || isFetch && r.refuseFetches.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		body, _ := io.ReadAll(request.Body) // The CGI handler takes no chunked body.
		request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		backend.ServeHTTP(w, request)
	})
	w.Open(gateway.Run{
		Ask: func(ctx context.Context, action gateway.Action) (bool, string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.asked = append(r.asked, action)
			if since, isSet := r.reviewSince.Load().(string); isSet {
				r.review = action.Review(ctx, action.Updates[0], since)
			}
			return true, ""
		},
		Judged: func(action gateway.Action, _ bool, reason string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			for _, update := range action.Updates {
				r.rejected = append(r.rejected, fmt.Sprint(update.Ref, " ", update.Rejected, ": ", reason))
			}
		},
	})
	r.origin = w.front.URL + "/routes/"
	r.sh(".", `git config --global user.name agent; git config --global user.email agent@example.test
		git init -q --bare -b main --object-format=`+format+` team/app.git; git -C team/app.git config receive.advertisePushOptions true
		git init -q -b main --object-format=`+format+` colleague; cd colleague; git config user.name colleague; git remote add origin ../team/app.git
		seq 5000 > numbers; git add .; commit first; commit second; git push -qu origin main
		git clone -q `+r.origin+`git/team/app ../agent`)
	return r
}

// sh runs a script, in which "commit SUBJECT" makes a commit that changes a large file a little.
func (r *pushRig) sh(dir, script string) string {
	r.t.Helper()
	const commit = `commit() { echo "$1" >> numbers; git commit -qam "$1"; }; `
	command := exec.CommandContext(r.t.Context(), "sh", "-ec", commit+script)
	command.Dir, command.Env = filepath.Join(r.home, dir), r.env
	output, err := command.CombinedOutput()
	require.NoError(r.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

// push runs the agent's script, and returns its last push.
func (r *pushRig) push(script string) gateway.Action {
	r.t.Helper()
	r.sh("agent", script)
	r.mu.Lock()
	defer r.mu.Unlock()
	require.NotEmpty(r.t, r.asked)
	return r.asked[len(r.asked)-1]
}

func describe(action gateway.Action) string {
	effects := map[gitpush.Effect]string{
		gitpush.Unknown: "unknown", gitpush.Create: "create", gitpush.FastForward: "fast-forward",
		gitpush.Forced: "forced", gitpush.Delete: "delete",
	}
	var updates []string
	for _, update := range action.Updates {
		text := effects[update.Effect] + " " + strings.TrimPrefix(update.Ref, "refs/")
		for _, commit := range update.Added.List {
			text += " +" + commit.Subject
		}
		for _, commit := range update.Dropped.List {
			text += " -" + commit.Subject + "/" + commit.Author
		}
		if update.Added.Partial || update.Dropped.Partial {
			text += " and more"
		}
		updates = append(updates, text)
	}
	return strings.Join(updates, "; ")
}

func TestWhatRealGitPushesIsToldApart(t *testing.T) {
	const theirs, side = "commit theirs; git push -q", "git checkout -qb side; commit one; commit two; git push -q origin side; git checkout -q main; "
	for _, c := range []struct{ name, colleague, agent, want string }{
		{"a thin pack", "", "commit one; commit two; git push", "fast-forward heads/main +two +one"},
		{"a rebase on a colleague's work", theirs, "git commit --allow-empty -m mine; git pull -r; git push", "fast-forward heads/main +mine"},
		{"a merge of a colleague's work", theirs, "git commit --allow-empty -m mine; git fetch; git merge -m merge origin/main; git push", "fast-forward heads/main +merge +mine"},
		{"a merge of a pushed branch", "", side + "git merge --no-ff -m merge side; git push", "fast-forward heads/main +merge +two +one"},
		{"an empty pack", "", side + "git merge side; git push", "fast-forward heads/main +two +one"},
		{"force that is not needed", "", "commit one; git push -f", "fast-forward heads/main +one"},
		{"force over a commit never fetched", theirs, "commit mine; git push -f", "forced heads/main +mine -theirs/colleague"},
		{"an amended commit", "", "git commit --amend -m better; git push --force-with-lease", "forced heads/main +better -second/colleague"},
		{"a rewind", "", "git push origin +HEAD~:main", "forced heads/main -second/colleague"},
		{"an unrelated history", "", "git checkout --orphan new; commit root; git push origin +new:main", "forced heads/main +root -second/colleague -first/colleague"},
		{"a new branch", "", "commit one; git push origin HEAD:side", "create heads/side +one"},
		{"a new branch at an old commit", "", "git push origin HEAD~:refs/heads/side", "create heads/side"},
		{"a deletion", "", side + "git push origin :side", "delete heads/side"},
		{"tags", "", "git tag light; commit one; git tag -am release v1; git push --tags", "create tags/light; create tags/v1 +one"},
		{"a tag moved forwards", "", "git tag v1; git push --tags; commit one; git tag -f v1; git push -f --tags", "forced tags/v1 +one"},
		{"several refs", "", side + "commit three; git push origin main +main:side", "fast-forward heads/main +three; forced heads/side +three -two/agent -one/agent"},
		{"a shallow clone", "", `git clone --depth 1 "$(git remote get-url origin)" ../shallow; cd ../shallow; commit one; git push`, "fast-forward heads/main +one"},
	} {
		for _, format := range []string{"sha1", "sha256"} {
			t.Run(c.name+"/"+format, func(t *testing.T) {
				t.Parallel()
				r := newPushRig(t, format)
				r.sh("colleague", c.colleague)
				action := r.push(c.agent)
				assert.Equal(t, c.want, describe(action))
				for _, update := range action.Updates {
					assert.Equal(t, update.New, r.sh("team/app.git", "git for-each-ref --format='%(objectname)' "+update.Ref))
				}
			})
		}
	}
}

func TestAFastForwardIsProvedWithNoWordFromTheHost(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		r := newPushRig(t, format)
		large := make([]byte, 17<<20) // more than is read, and enough for git to probe first and then send chunks
		_, _ = rand.Read(large)
		require.NoError(t, os.WriteFile(filepath.Join(r.home, "agent", "large"), large, 0o600))
		r.fetches.Store(0)
		// Git sends commits with long, like messages as deltas of each other.
		action := r.push(`git config core.compression 0; git add large; for i in 1 2 3; do commit "$(echo step $i; seq 300)"; done; git push`)
		assert.Equal(t, "fast-forward heads/main +step 3 +step 2 +step 1", describe(action))
		assert.Zero(t, r.fetches.Load())
		assert.Equal(t, r.sh("agent", "git rev-parse HEAD:large"), r.sh("team/app.git", "git rev-parse main:large"))
	}
}

// With a bitmap, git reuses a stored delta of a new commit against one that the host has.
func TestACommitThatIsADeltaOfTheHostsProvesNothing(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		for useBitmaps, want := range map[string]string{"true": "unknown heads/main and more", "false": "fast-forward heads/main +shorter"} {
			r := newPushRig(t, format)
			action := r.push(`commit "$(echo longer; seq 400)"; git push; commit "$(echo shorter; seq 300)"
				git repack -adfb; git -c pack.useBitmaps=` + useBitmaps + ` push`)
			assert.Equal(t, want, describe(action))
		}
	}
}

func TestAPushIsNotCalledForcedOrSafeWhenTheHostDoesNotTell(t *testing.T) {
	r := newPushRig(t, "sha1")
	r.refuseFetches.Store(true)
	assert.Equal(t, "unknown heads/main +better and more", describe(r.push("git commit --amend -m better; git push -f")))
}

func TestTheRunHearsOfOptionsAndOfWhatTheHostRejects(t *testing.T) {
	r := newPushRig(t, "sha1")
	r.sh("team/app.git", "git config receive.denyNonFastForwards true")
	action := r.push("git commit --amend -m better; git push -o repo.private=false origin +main main:side || true")
	assert.Equal(t, []string{"repo.private=false"}, action.Options)
	r.push("commit one; git push origin main:side") // which waits until the push before it is over
	r.mu.Lock()
	defer r.mu.Unlock()
	assert.Equal(t, []string{"refs/heads/main true: the git host rejected it: non-fast-forward"}, r.rejected)
}

func TestAPushThroughAPlainRouteIsDecidedToo(t *testing.T) {
	r := newPushRig(t, "sha1")
	action := r.push("git push " + r.origin + "plain/app.git +HEAD~:main")
	assert.Equal(t, "http://git.test/team/app", action.Target)
	assert.Equal(t, "forced heads/main -second/colleague", describe(action))
}

// A proof starts from the tip that the client names, so it holds only because the host checks that tip.
func TestAFalseOldCommitGainsNothing(t *testing.T) {
	r := newPushRig(t, "sha1")
	tip, earlier := r.sh("agent", "git rev-parse HEAD"), r.sh("agent", "git rev-parse HEAD~")
	r.sh("agent", "git pack-objects --stdout </dev/null >../empty.pack")
	pack, err := os.ReadFile(filepath.Join(r.home, "empty.pack"))
	require.NoError(t, err)
	for _, old := range []string{strings.Repeat("0", 40), earlier} {
		command := old + " " + earlier + " refs/heads/main\x00report-status"
		body := fmt.Sprintf("%04x%s0000%s", len(command)+4, command, pack)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.origin+"git/team/app/git-receive-pack", strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/x-git-receive-pack-request")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		report, _ := io.ReadAll(response.Body)
		require.NoError(t, response.Body.Close())
		assert.Contains(t, string(report), "ng refs/heads/main")
		assert.Equal(t, tip, r.sh("team/app.git", "git rev-parse main"))
	}
}
