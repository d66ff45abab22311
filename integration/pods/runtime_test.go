//go:build integration && kubernetes

// Package pods_test runs the Kubernetes runtime on the test cluster.
package pods_test

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/integration/internal/harness"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/kubernetes"
)

// holdLock runs for ever, and says so only if no other such command runs in the workspace.
const holdLock = `exec flock --nonblock lock sh -c 'echo alone; exec sleep infinity'`

func newFixture(t *testing.T) *harness.Fixture {
	t.Parallel()
	f := harness.NewFixture(t, harness.Options{Runtime: harness.OnKubernetes})
	require.NoError(t, os.Mkdir(f.Path("alpha", ""), 0o750))
	return f
}

func newRuntime(f *harness.Fixture, changes ...func(*kubernetes.Options)) *kubernetes.Runtime {
	opts := kubernetes.Options{
		Install: "ours", Root: f.Workspaces, Kubeconfig: os.Getenv("KUBECONFIG"),
		Namespace: f.Cluster.Namespace, Claim: "workspaces", Registry: f.Cluster.Registry,
	}
	for _, change := range changes {
		change(&opts)
	}
	r, err := kubernetes.New(opts)
	require.NoError(f.T, err)
	f.T.Cleanup(func() { assert.NoError(f.T, r.Close()) })
	return r
}

func specOf(f *harness.Fixture, r *kubernetes.Runtime, script string) sandbox.Spec {
	image, err := r.Image(f.Context(), images.Recipe{Base: "minimal"}, nil)
	require.NoError(f.T, err)
	return sandbox.Spec{
		Agent: "alpha", Image: image, Command: []string{"/bin/sh", "-c", script}, Env: []string{"PATH=" + wire.SystemPath},
		Seccomp: "standard", Limits: sandbox.Limits{MemoryMB: 64, CPUs: 1, Processes: 64, TmpMB: 8},
	}
}

func start(f *harness.Fixture, r *kubernetes.Runtime, script string) *sandbox.Container {
	c, err := r.Start(f.Context(), specOf(f, r, script))
	require.NoError(f.T, err)
	return c
}

func startAlone(f *harness.Fixture, r *kubernetes.Runtime) *sandbox.Container {
	c := start(f, r, holdLock)
	line, _ := bufio.NewReader(c.Stdout()).ReadString('\n')
	require.Equal(f.T, "alone\n", line)
	return c
}

func TestAPodCarriesBytesAndLeavesThemInNoLog(t *testing.T) {
	f := newFixture(t)
	r, secret := newRuntime(f), rand.Text()
	require.NoError(t, r.Check(f.Context()))
	c := start(f, r, "echo "+secret+" | tee /proc/1/fd/1 /proc/1/fd/2 /root/termination-log file >&2; cat; exit 7")
	sent := bytes.Repeat([]byte(secret+"\x00\xff\n"), 100_000)
	go func() { _, _ = c.Stdin().Write(sent) }()
	got := make([]byte, len(sent))
	_, err := io.ReadFull(c.Stdout(), got)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(sent, got))

	pod := f.Containers("alpha")[0]
	assert.Empty(t, f.Cluster.Kubectl("logs", pod, "--all-containers"))
	assert.NotContains(t, f.Cluster.Kubectl("get", "pods,events", "--output=json"), secret)
	assert.Equal(t, secret+"\n", f.ReadFile("alpha", "file"))

	require.NoError(t, c.Stdin().Close())
	exit := c.Wait()
	assert.Equal(t, 7, exit.Code)
	assert.NoError(t, exit.Err)
	assert.Contains(t, exit.Stderr, secret)
	assert.Contains(t, exit.Stderr, "termination-log: Permission denied")
	require.NoError(t, r.Close())
	assert.Empty(t, f.Containers("alpha"))
}

func TestAfterCloseNothingRuns(t *testing.T) {
	f := newFixture(t)
	r := newRuntime(f)
	require.NoError(t, startAlone(f, r).Close())
	startAlone(f, r)
}

func TestAPodWaitsForANode(t *testing.T) {
	f := newFixture(t)
	label := f.Cluster.Namespace
	r := newRuntime(f, func(o *kubernetes.Options) { o.NodeSelector = map[string]string{label: "yes"} })
	t.Cleanup(func() { f.Cluster.Kubectl("label", "node", "node1", label+"-") })
	var steps []string
	spec := specOf(f, r, "true")
	spec.Progress = func(step string) {
		steps = append(steps, step)
		f.Cluster.Kubectl("label", "--overwrite", "node", "node1", label+"=yes")
	}
	c, err := r.Start(f.Context(), spec)
	require.NoError(t, err)
	assert.Zero(t, c.Wait().Code)
	assert.Regexp(t, `no node can take the agent's pod \(0/\d nodes are available: .*selector`, strings.Join(steps, "\n"))
}

func TestWhatOnlyTheOperatorCanMendIsNamed(t *testing.T) {
	f := newFixture(t)
	failure := func(change func(*kubernetes.Options)) error {
		r := newRuntime(f, change)
		_, err := r.Start(f.Context(), specOf(f, r, "true"))
		assert.NotErrorIs(t, err, sandbox.ErrUnavailable)
		assert.NoError(t, r.Close())
		return err
	}
	err := failure(func(o *kubernetes.Options) { o.Registry += "/empty" })
	assert.ErrorIs(t, err, kubernetes.ErrNoImage)
	assert.ErrorContains(t, err, "`disclaw push "+f.Cluster.Registry+"/empty`")
	assert.ErrorIs(t, failure(func(o *kubernetes.Options) { o.Claim = "other" }), kubernetes.ErrNoClaim)
	assert.ErrorContains(t, failure(func(o *kubernetes.Options) { o.RuntimeClass = "other" }), "correct oci_runtime")

	f.Cluster.Kubectl("label", "namespace", f.Cluster.Namespace, "pod-security.kubernetes.io/enforce=baseline")
	assert.ErrorContains(t, failure(func(*kubernetes.Options) {}), "set kubernetes.network_lock to policy")
	assert.Empty(t, f.Containers("alpha"))
}

func TestAnAccountWithoutTheRoleIsToldWhatItLacks(t *testing.T) {
	f := newFixture(t)
	config, err := clientcmd.LoadFromFile(os.Getenv("KUBECONFIG"))
	require.NoError(t, err)
	for _, user := range config.AuthInfos {
		user.Impersonate = "system:serviceaccount:" + f.Cluster.Namespace + ":default"
	}
	file := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*config, file))
	f.Cluster.Kubectl("create", "role", "pods", "--verb=create,get,list,watch,delete", "--resource=pods")
	f.Cluster.Kubectl("create", "rolebinding", "pods", "--role=pods", "--serviceaccount="+f.Cluster.Namespace+":default")

	r := newRuntime(f, func(o *kubernetes.Options) { o.Kubeconfig = file })
	assert.ErrorContains(t, r.Check(f.Context()), "may not create pods/exec, get pods/exec, list events, get persistentvolumeclaims in")
	_, err = r.Start(f.Context(), specOf(f, r, "true"))
	assert.ErrorIs(t, err, kubernetes.ErrNoAccess)
}

func TestRunningOutOfMemoryIsReported(t *testing.T) {
	f := newFixture(t)
	exit := start(f, newRuntime(f), "exec tail /dev/zero").Wait()
	assert.True(t, exit.OutOfMemory)
	assert.Equal(t, 137, exit.Code)
}

// A relay leads to the API server, so that a test can lose that without disturbing the others.
type relay struct {
	kubeconfig string
	isCut      atomic.Bool
	conns      sync.Map
}

func newRelay(t *testing.T) *relay {
	config, err := clientcmd.LoadFromFile(os.Getenv("KUBECONFIG"))
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	target := strings.TrimPrefix(cluster.Server, "https://")
	cluster.Server = "https://" + listener.Addr().String()
	r := &relay{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	require.NoError(t, clientcmd.WriteToFile(*config, r.kubeconfig))
	t.Cleanup(func() { _ = listener.Close(); r.conns.Range(closeKey) })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.carry(client, target)
		}
	}()
	return r
}

func closeKey(conn, _ any) bool { _ = conn.(net.Conn).Close(); return true }

// carry leaves the server's side open, so the guest learns of a cut only by the silence.
func (r *relay) carry(client net.Conn, target string) {
	defer client.Close()
	if r.isCut.Load() {
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	r.conns.Store(server, "server")
	r.conns.Store(client, "client")
	go func() { _, _ = io.Copy(server, client) }()
	_, _ = io.Copy(client, server)
}

func (r *relay) cut() {
	r.isCut.Store(true)
	r.conns.Range(func(conn, side any) bool { return side == "server" || closeKey(conn, nil) })
}

func TestWithoutTheAPIServerAStopOutlastsTheGuest(t *testing.T) {
	f := newFixture(t)
	way := newRelay(t)
	r := newRuntime(f, func(o *kubernetes.Options) { o.Kubeconfig = way.kubeconfig })
	c := startAlone(f, r)
	way.cut()
	require.ErrorIs(t, c.Wait().Err, sandbox.ErrUnavailable)
	assert.ErrorIs(t, r.Ping(f.Context()), sandbox.ErrUnavailable)
	_, err := r.Start(f.Context(), specOf(f, r, "true"))
	assert.ErrorIs(t, err, sandbox.ErrUnavailable)

	way.isCut.Store(false)
	require.NoError(t, startAlone(f, r).Close())
	f.Await("the pods' deletion", func() bool { return r.Sweep(f.Context()) == nil && len(f.Containers("alpha")) == 0 })
}

func TestANewProcessDoesNotOvertakeThePodOfTheOld(t *testing.T) {
	f := newFixture(t)
	way := newRelay(t)
	startAlone(f, newRuntime(f, func(o *kubernetes.Options) { o.Kubeconfig = way.kubeconfig }))
	way.cut()

	require.NoError(t, newRuntime(f, func(o *kubernetes.Options) { o.Install = "theirs" }).Sweep(f.Context()))
	require.Len(t, f.Running("alpha"), 1)

	r := newRuntime(f)
	startAlone(f, r)
	require.NoError(t, r.Close())
	assert.Empty(t, f.Containers("alpha"))
}
