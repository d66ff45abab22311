// Package kubernetes is the sandbox.Runtime and the sandbox.Images of one namespace of a cluster.
// Kubernetes's types stay in this package. The locks of a pod are all in pod.go.
package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/internal/owner"
	"github.com/disclaw/disclaw/sandbox/internal/work"
)

// The values of Options.NetworkLock.
const (
	// LockInterface has an init container take the pod's network interfaces down.
	LockInterface = "interface"
	// LockPolicy relies on a NetworkPolicy, which each pod must show to be enforced.
	LockPolicy = "policy"
)

type Options struct {
	Install string // tells this installation's pods from others' in the same namespace
	Root    string // the top of Claim, as this process sees it
	// Temporary says that nobody will use Install again, so any Runtime may sweep its pods once they have ended.
	Temporary bool

	Kubeconfig string // a list of files, as in KUBECONFIG; empty for the credentials of the pod that this process runs in
	Namespace  string // empty for that of the credentials
	PodName    string // the pod that this process runs in, if any; the cluster deletes the boxes with it

	Claim        string // the PersistentVolumeClaim of the workspaces
	Registry     string // what goes before an image's name
	PullSecrets  []string
	RuntimeClass string
	NodeSelector map[string]string
	Tolerations  []Toleration

	NetworkLock string // empty for LockInterface
	// ProbeAddress is the IP address and port at which a pod without a policy would reach this process.
	// LockPolicy needs it where there is no PodName. Port 0 is any that is free.
	ProbeAddress string

	Log *slog.Logger
}

// A Toleration lets pods run on nodes that have a taint. Its fields are as in a pod's spec.
type Toleration struct{ Key, Operator, Value, Effect string }

// timing holds the limits that tests shorten.
type timing struct {
	look      time.Duration // between two looks at why a pod has not started
	placement time.Duration // for quota, a node and a start, before the caller is told to come back later
	pull      time.Duration // in place of placement, once an image is being pulled
	node      time.Duration // for a node to report on a pod that it was given
	confirm   time.Duration // for a guest to confirm its end, before its node is asked
	end       time.Duration // for a guest to end by itself after its pipe is cut
}

// A Runtime starts pods in one namespace. It is safe for concurrent use.
type Runtime struct {
	opts   Options
	api    *api
	timing timing

	work *work.Group // pods until they are deleted

	connecting *semaphore.Weighted // one caller connects at a time
	facts      atomic.Pointer[facts]

	tracked   sync.Map // pod names, from before creation until after deletion
	leftovers sync.Map // a *leftover by pod name
	lostNodes sync.Map // by node name, the time.Time at which it last failed to answer
	pushes    sync.Map // by the name of an image with added packages, its PushCommand
	pulled    sync.Map // the names of the images from which a pod has started
}

// facts are what the first contact with the cluster finds out.
type facts struct {
	user   owner.Owner
	owners []metav1.OwnerReference
	// The rest is set for LockPolicy only.
	listener *sandbox.ProbeListener
	probe    []netip.AddrPort
}

// New makes a Runtime without contacting the API server, which may be down.
func New(opts Options) (*Runtime, error) {
	opts.NetworkLock = cmp.Or(opts.NetworkLock, LockInterface)
	switch {
	case opts.Install == "" || opts.Root == "":
		return nil, errors.New("a sandbox needs an installation id and a workspaces root")
	case opts.Claim == "" || opts.Registry == "":
		return nil, errors.New("pods need a claim for the workspaces and a registry for the images")
	case opts.NetworkLock != LockInterface && opts.NetworkLock != LockPolicy:
		return nil, fmt.Errorf("the network lock %q is neither %s nor %s", opts.NetworkLock, LockInterface, LockPolicy)
	}
	var err error
	if opts.Root, err = filepath.Abs(opts.Root); err != nil {
		return nil, err
	}
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	r := &Runtime{opts: opts, work: work.NewGroup(errClosed), connecting: semaphore.NewWeighted(1), timing: timing{
		look: 2 * time.Second, placement: time.Minute, pull: 8 * time.Minute, node: 15 * time.Second, confirm: 3 * time.Second, end: wire.PodEndsWithin,
	}}
	if r.api, err = newAPI(opts); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoCluster, err)
	}
	opts.Log.Info("using Kubernetes", "server", r.api.config.Host, "namespace", r.api.namespace, "network_lock", opts.NetworkLock)
	return r, nil
}

// connect finds the facts once. It also notes what an earlier process has left, which no start may overtake.
func (r *Runtime) connect(ctx context.Context) (*facts, error) {
	if known := r.facts.Load(); known != nil {
		return known, nil
	}
	if err := r.connecting.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.connecting.Release(1)
	if known := r.facts.Load(); known != nil {
		return known, nil
	}
	if err := r.work.Add(); err != nil {
		return nil, err
	}
	defer r.work.Done()
	user, err := chooseUser(r.opts.Root)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMount, err)
	}
	if err := r.sweep(ctx); err != nil {
		return nil, err
	}
	self, err := r.findSelf(ctx)
	if err != nil {
		return nil, err
	}
	found := &facts{user: user}
	if self.UID != "" {
		found.owners = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: self.Name, UID: self.UID}}
	}
	if r.opts.NetworkLock == LockPolicy {
		if err := found.listenForProbes(self, r.opts.ProbeAddress); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoProbe, err)
		}
	}
	r.facts.Store(found)
	return found, nil
}

// chooseUser decides who pods run as. A volume's top is often root's, and open to all or to a group,
// so a process that is not root shares its own user with them.
func chooseUser(root string) (owner.Owner, error) {
	if uid := os.Getuid(); uid > 0 {
		return owner.Owner{UID: uid, GID: cmp.Or(os.Getgid(), uid)}, os.MkdirAll(root, 0o750)
	}
	return owner.Choose(root, false, os.Chown)
}

// findSelf returns an empty pod if this process runs in none of the namespace. An owner in another
// namespace would count as deleted.
func (r *Runtime) findSelf(ctx context.Context) (*corev1.Pod, error) {
	self := new(corev1.Pod)
	if r.opts.PodName == "" {
		return self, nil
	}
	err := r.api.get(ctx, "pods", r.opts.PodName, self)
	if apierrors.IsNotFound(err) {
		return new(corev1.Pod), nil
	}
	return self, explain("looking up DisClaw's own pod", err)
}

// listenForProbes opens what a pod must fail to reach.
func (f *facts) listenForProbes(self *corev1.Pod, fallback string) (err error) {
	var addresses []netip.Addr
	for _, ip := range self.Status.PodIPs {
		if address, err := netip.ParseAddr(ip.IP); err == nil {
			addresses = append(addresses, address)
		}
	}
	var port uint16 // Any will do in a pod, where doctor runs beside the server.
	if len(addresses) == 0 {
		given, err := netip.ParseAddrPort(fallback)
		if err != nil {
			return err
		}
		addresses, port = []netip.Addr{given.Addr()}, given.Port()
	}
	if f.listener, err = sandbox.ListenForProbes(fmt.Sprintf(":%d", port)); err != nil {
		return err
	}
	for _, address := range addresses {
		f.probe = append(f.probe, netip.AddrPortFrom(address, f.listener.Port()))
	}
	return nil
}

// Ping implements sandbox.Runtime.
func (r *Runtime) Ping(ctx context.Context) error {
	if _, err := r.connect(ctx); err != nil {
		return err
	}
	return r.api.ping(ctx)
}

// Root implements sandbox.Runtime.
func (r *Runtime) Root(ctx context.Context) (string, error) {
	if _, err := r.connect(ctx); err != nil {
		return "", err
	}
	return r.opts.Root, nil
}

// Close ends running pods, and waits until they are deleted. Those of an earlier process stay for the next.
func (r *Runtime) Close() error {
	r.work.Close()
	r.api.close()
	// The listener outlasts every pod, which would take its absence for a policy.
	if cluster := r.facts.Swap(nil); cluster != nil && cluster.listener != nil {
		return cluster.listener.Close()
	}
	return nil
}
