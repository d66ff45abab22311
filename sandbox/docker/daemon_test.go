package docker

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/sandbox"
)

var minimal = images.Recipe{Base: "minimal"}

// fakeDaemon knows enough to be checked and to build. It runs no container.
type fakeDaemon struct {
	version  types.Version
	info     system.Info
	outcome  chan string // a build waits for its error here; "" is success
	hangsAt  string      // if set, containers are created, and this call gets no answer
	hasImage atomic.Bool
	calls    atomic.Int32
	builds   atomic.Int32

	builder      string // the one that it recommends
	buildKitOnly bool   // it refuses the classic builder
	cutsBuilds   bool   // it hangs up on a build
	// needsProxy and needsLogin are what a build fails without. Only a client can send them.
	needsProxy, needsLogin string
	lastBuild              atomic.Pointer[http.Request]
	pulled                 sync.Map
}

func newFakeDaemon(t *testing.T) (*fakeDaemon, *Runtime) {
	f := &fakeDaemon{
		version: types.Version{APIVersion: "1.41"},
		info: system.Info{
			OSType: "linux", NCPU: 1, MemoryLimit: true, PidsLimit: true, CPUCfsQuota: true,
			SecurityOptions: []string{"name=seccomp,profile=builtin"},
		},
		outcome: make(chan string, 2),
	}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	t.Setenv("DOCKER_HOST", "tcp://"+server.Listener.Addr().String())
	t.Setenv("DOCKER_CERT_PATH", "")
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	s, err := New(Options{Install: "test", Root: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return f, s
}

func (f *fakeDaemon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.calls.Add(1)
	w.Header().Set("Api-Version", "1.41")
	w.Header().Set("Builder-Version", f.builder)
	is := func(pattern string) bool {
		matched, _ := path.Match("/v1.41/"+pattern, r.URL.Path)
		return matched
	}
	switch {
	case r.URL.Path == "/_ping":
	case is(f.hangsAt):
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	case is("containers/create") && f.hangsAt != "":
		_, _ = io.WriteString(w, "{}")
	case is("containers/*/attach"):
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 UPGRADED\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
	case is("containers/*/start"):
	case is("containers/cut-off/wait"):
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	case is("version"):
		_ = json.NewEncoder(w).Encode(f.version)
	case is("info"):
		_ = json.NewEncoder(w).Encode(f.info)
	case is("images/*/json") && f.hasImage.Load():
		_, _ = io.WriteString(w, "{}")
	case is("containers/create") && f.hasImage.Load():
		http.Error(w, "invalid mount config", http.StatusBadRequest)
	case is("images/create"):
		login, _ := registry.DecodeAuthConfig(r.Header.Get(registry.AuthHeader))
		if login.Password != f.needsLogin {
			http.Error(w, rateLimited, http.StatusInternalServerError)
			return
		}
		f.pulled.Store(path.Base(r.FormValue("fromImage")), true)
	case is("build"):
		f.build(w, r)
	default:
		http.NotFound(w, r)
	}
}

const rateLimited = "toomanyrequests: You have reached your unauthenticated pull rate limit."

func (f *fakeDaemon) build(w http.ResponseWriter, r *http.Request) {
	f.builds.Add(1)
	_, _ = io.Copy(io.Discard, r.Body)
	f.lastBuild.Store(r.Clone(r.Context()))
	fail := func(why string) { _, _ = fmt.Fprintf(w, `{"errorDetail": {"message": %q}}`, why) }
	var logins map[string]registry.AuthConfig
	_ = json.NewDecoder(base64.NewDecoder(base64.URLEncoding, strings.NewReader(r.Header.Get("X-Registry-Config")))).Decode(&logins)
	_, hasBase := f.pulled.Load("node")
	switch buildKit := r.FormValue("version") == "2"; {
	case f.cutsBuilds:
		panic(http.ErrAbortHandler)
	case f.buildKitOnly && !buildKit:
		http.Error(w, `invalid version "1"`, http.StatusBadRequest)
	case buildKit && !hasBase:
		fail("failed to resolve source metadata for node: no active sessions")
	case !buildKit && logins["https://index.docker.io/v1/"].Password != f.needsLogin:
		fail(rateLimited)
	case f.needsProxy != "" && buildArgs(r)["https_proxy"] != f.needsProxy:
		fail("npm error network request failed")
	default:
		_, _ = io.WriteString(w, `{"stream": "Step 1/16 : FROM node"} {"stream": "last words"}`)
		_ = http.NewResponseController(w).Flush()
		if failure := <-f.outcome; failure != "" {
			fail(failure)
			return
		}
		f.hasImage.Store(true)
	}
}

func buildArgs(r *http.Request) (args map[string]string) {
	_ = json.Unmarshal([]byte(r.FormValue("buildargs")), &args)
	return args
}

func TestDaemonsThatWouldDropALockAreRefused(t *testing.T) {
	for want, change := range map[string]func(*fakeDaemon){
		"19.03":      func(f *fakeDaemon) { f.version = types.Version{Version: "19.03", APIVersion: "1.40"} },
		"no seccomp": func(f *fakeDaemon) { f.info.SecurityOptions = []string{"name=apparmor"} },
		"memory":     func(f *fakeDaemon) { f.info.MemoryLimit = false },
	} {
		f, s := newFakeDaemon(t)
		change(f)
		err := s.Check(t.Context())
		require.ErrorIs(t, err, ErrUnsafe)
		require.ErrorContains(t, err, want)
	}
}

func TestStartGivesUpOnADaemonThatHangs(t *testing.T) {
	for _, call := range []string{"containers/create", "containers/*/attach", "containers/*/start", "the launch"} {
		f, s := newFakeDaemon(t)
		f.hangsAt, s.startLimit = call, 200*time.Millisecond
		require.NoError(t, s.Check(t.Context()))
		require.NoError(t, os.Mkdir(filepath.Join(s.opts.Root, "alpha"), 0o750))
		_, err := s.Start(t.Context(), sandbox.Spec{Agent: "alpha", Image: "any", Command: []string{"cat"}, Seccomp: "strict", Limits: sandbox.Limits{MemoryMB: 1, CPUs: 1, Processes: 1, TmpMB: 1}})
		require.ErrorIs(t, err, ErrUnreachable, call)
	}
}

func TestADaemonThatEndsWhileAContainerStopsIsUnreachable(t *testing.T) {
	_, s := newFakeDaemon(t)
	d, err := s.connect(t.Context())
	require.NoError(t, err)
	_, err = instance{daemon: d, name: "cut-off"}.Stop()
	require.ErrorIs(t, err, ErrUnreachable)
}

func TestOneBuildServesAllCallers(t *testing.T) {
	f, s := newFakeDaemon(t)
	impatient, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	_, err := s.Image(impatient, minimal, func(string) { giveUp() })
	require.ErrorIs(t, err, context.Canceled)

	tag, err := s.Image(t.Context(), minimal, func(step string) {
		assert.Regexp(t, `^Step 1 of \d+: downloading the claude CLI$`, step)
		f.outcome <- ""
	})
	require.NoError(t, err)
	assert.EqualValues(t, 1, f.builds.Load())

	calls := f.calls.Load()
	again, err := s.Image(t.Context(), minimal, nil)
	require.NoError(t, err)
	assert.Equal(t, tag, again)
	assert.Equal(t, calls, f.calls.Load(), "a known image costs no call")
}

func TestFailedOrRemovedImageIsBuiltAgain(t *testing.T) {
	f, s := newFakeDaemon(t)
	f.outcome <- "no space left"
	_, err := s.Image(t.Context(), minimal, nil)
	require.ErrorIs(t, err, ErrImageBuild)
	assert.Regexp(t, `(?s)downloading the claude CLI: no space left.*last words`, err.Error())

	f.outcome <- ""
	spec := goodSpec()
	spec.Image, err = s.Image(t.Context(), minimal, nil)
	require.NoError(t, err)

	f.hasImage.Store(false)
	f.outcome <- ""
	require.NoError(t, os.Mkdir(filepath.Join(s.opts.Root, spec.Agent), 0o750))
	_, err = s.Start(t.Context(), spec)
	require.ErrorIs(t, err, sandbox.ErrMount, "the start got past the image, to the fake's refusal")
	assert.EqualValues(t, 3, f.builds.Load())
}

func TestFindEndpoint(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(`{"currentContext": "current"}`), 0o600))
	const pipe, rootless = "npipe:////./pipe/dockerDesktopLinuxEngine", "unix:///run/user/1000/docker.sock"
	for name, host := range map[string]string{"current": "unix:///current", "other": "unix:///other", "desktop-linux": pipe, "rootless": rootless} {
		meta := filepath.Join(dir, "contexts", "meta", fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
		require.NoError(t, os.MkdirAll(meta, 0o750))
		require.NoError(t, os.WriteFile(filepath.Join(meta, "meta.json"), []byte(`{"Endpoints": {"docker": {"Host": "`+host+`"}}}`), 0o600))
	}
	for _, c := range []struct{ host, context, config, want string }{
		{"unix:///set", "other", dir, "unix:///set"},
		{"", "other", dir, "unix:///other"},
		{"", "", dir, "unix:///current"},
		{"", "desktop-linux", dir, pipe},
		{"", "rootless", dir, rootless},
		{"npipe:////./pipe/docker_engine", "", dir, "npipe:////./pipe/docker_engine"},
		{`\\.\pipe\docker_engine`, "", dir, ""},
		{"", "default", dir, client.DefaultDockerHost},
		{"", "", t.TempDir(), client.DefaultDockerHost},
		{"", "unknown", dir, ""},
		{"ssh://engine.test", "", dir, ""},
	} {
		env := map[string]string{"DOCKER_HOST": c.host, "DOCKER_CONTEXT": c.context, "DOCKER_CONFIG": c.config}
		found, err := findEndpoint(func(name string) string { return env[name] })
		assert.Equal(t, c.want, found.host)
		assert.Equal(t, c.want == "", err != nil, "%+v: %v", c, err)
	}
}
