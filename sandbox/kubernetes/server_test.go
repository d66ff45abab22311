package kubernetes

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/disclaw/disclaw/images/wire"
	"github.com/disclaw/disclaw/sandbox"
)

// A server stands in for the API server of the namespace "team", its nodes and their guests.
// Any request that it does not know fails the test.
type server struct {
	*httptest.Server
	t    *testing.T
	root string

	// Tests set these before the first request.
	admit   func(*corev1.Pod) *apierrors.StatusError // may change the pod, and gives it its status
	event   corev1.Event
	denied  []string // permissions
	noClaim bool

	guests chan *guestEnd // one for each launched command

	mu      sync.Mutex
	pods    map[string]*corev1.Pod
	history []metav1.WatchEvent // a resource version is a length of this
	changed chan struct{}
	created []*corev1.Pod
	isDown  bool
}

func newServer(t *testing.T) *server {
	s := &server{t: t, root: t.TempDir(), pods: map[string]*corev1.Pod{}, changed: make(chan struct{}), guests: make(chan *guestEnd, 100)}
	s.admit = func(pod *corev1.Pod) *apierrors.StatusError { run(pod); return nil }
	require.NoError(t, os.Mkdir(filepath.Join(s.root, "alpha"), 0o750))
	const namespace = "/api/v1/namespaces/team/"
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+namespace+"pods", s.create)
	mux.HandleFunc("GET "+namespace+"pods", s.list)
	mux.HandleFunc("GET "+namespace+"pods/{name}", func(w http.ResponseWriter, r *http.Request) {
		if pod := s.pod(r.PathValue("name")); pod != nil {
			answer(w, pod)
		} else {
			refuse(w, apierrors.NewNotFound(corev1.Resource("pods"), r.PathValue("name")))
		}
	})
	mux.HandleFunc("DELETE "+namespace+"pods/{name}", s.delete)
	mux.HandleFunc("GET "+namespace+"pods/{name}/exec", s.exec)
	mux.HandleFunc("GET "+namespace+"events", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, corev1.EventList{TypeMeta: kind("EventList"), Items: []corev1.Event{s.event}})
	})
	mux.HandleFunc("GET "+namespace+"persistentvolumeclaims/workspaces", func(w http.ResponseWriter, _ *http.Request) {
		if s.noClaim {
			refuse(w, apierrors.NewNotFound(corev1.Resource("persistentvolumeclaims"), "workspaces"))
		} else {
			answer(w, corev1.PersistentVolumeClaim{TypeMeta: kind("PersistentVolumeClaim")})
		}
	})
	mux.HandleFunc("POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews", func(w http.ResponseWriter, r *http.Request) {
		var review authorizationv1.SelfSubjectAccessReview
		s.decode(r, &review)
		action := review.Spec.ResourceAttributes
		review.Status.Allowed = !slices.Contains(s.denied, strings.TrimSuffix(action.Verb+" "+action.Resource+"/"+action.Subresource, "/"))
		answer(w, review)
	})
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unknown request: %s %s", r.Method, r.URL) })
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		isDown := s.isDown
		s.mu.Unlock()
		if isDown {
			refuse(w, apierrors.NewServiceUnavailable("no control plane"))
		} else {
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// runtime never gives up on a wait, unless the test shortens its limit.
func (s *server) runtime(changes ...func(*Options)) *Runtime {
	kubeconfig := filepath.Join(s.t.TempDir(), "kubeconfig")
	require.NoError(s.t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		"{current-context: c, contexts: [{name: c, context: {cluster: c, namespace: team}}], clusters: [{name: c, cluster: {server: %q}}]}", s.URL), 0o600))
	opts := Options{Install: "ours", Root: s.root, Kubeconfig: kubeconfig, Claim: "workspaces", Registry: "registry.example/team"}
	for _, change := range changes {
		change(&opts)
	}
	r, err := New(opts)
	require.NoError(s.t, err)
	r.timing = timing{look: 10 * time.Millisecond, placement: time.Hour, pull: time.Hour, node: time.Hour, confirm: time.Hour, end: time.Hour}
	s.t.Cleanup(func() { assert.NoError(s.t, r.Close()) })
	return r
}

func testSpec() sandbox.Spec {
	return sandbox.Spec{
		Agent: "alpha", Image: "registry.example/team/disclaw-agent:minimal-0123", Seccomp: "strict",
		Command: []string{"claude", "the-command"}, Env: []string{"TOKEN=the-secret"},
		Limits: sandbox.Limits{MemoryMB: 1024, CPUs: 1.5, Processes: 64, TmpMB: 32},
	}
}

func kind(name string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: name} }

func answer(w http.ResponseWriter, object any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object)
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.TypeMeta = kind("Status")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	answer(w, status)
}

func (s *server) decode(r *http.Request, into any) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	assert.NoError(s.t, decoder.Decode(into))
}

func setState(pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState) {
	pod.Spec.NodeName, pod.Status.Phase, pod.Status.StartTime = "node1", phase, new(metav1.Now())
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: agentContainer, State: state}}
}

func run(pod *corev1.Pod) {
	pod.Status.Conditions = nil
	setState(pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
}

func end(pod *corev1.Pod, reason string) {
	setState(pod, corev1.PodFailed, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: reason}})
}

// pod returns a copy, or nil.
func (s *server) pod(name string) *corev1.Pod {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pods[name].DeepCopy()
}

func (s *server) names() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.pods {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func (s *server) lastCreated() *corev1.Pod {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.created[len(s.created)-1].DeepCopy()
}

func (s *server) setDown(isDown bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isDown = isDown
}

func (s *server) put(pod *corev1.Pod) { s.record("MODIFIED", pod) }

func (s *server) change(name string, edit func(*corev1.Pod)) {
	pod := s.pod(name)
	edit(pod)
	s.put(pod)
}

func (s *server) record(change string, pod *corev1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pod.TypeMeta = kind("Pod")
	if s.pods[pod.Name] = pod; change == "DELETED" {
		delete(s.pods, pod.Name)
	}
	event := metav1.WatchEvent{Type: change}
	event.Object.Object = pod
	s.history = append(s.history, event)
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *server) create(w http.ResponseWriter, r *http.Request) {
	pod := new(corev1.Pod)
	s.decode(r, pod)
	s.mu.Lock()
	s.created = append(s.created, pod.DeepCopy())
	s.mu.Unlock()
	if err := s.admit(pod); err != nil {
		refuse(w, err)
		return
	}
	s.record("ADDED", pod)
	answer(w, pod)
}

func (s *server) list(w http.ResponseWriter, r *http.Request) {
	byLabel, err := labels.Parse(r.FormValue("labelSelector"))
	assert.NoError(s.t, err)
	matches := func(pod *corev1.Pod) bool {
		return byLabel.Matches(labels.Set(pod.Labels)) && fields.ParseSelectorOrDie(r.FormValue("fieldSelector")).Matches(fields.Set{"metadata.name": pod.Name})
	}
	if r.FormValue("watch") != "" {
		s.watch(w, r, matches)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	list := corev1.PodList{TypeMeta: kind("PodList"), ListMeta: metav1.ListMeta{ResourceVersion: strconv.Itoa(len(s.history))}}
	for _, pod := range s.pods {
		if matches(pod) {
			list.Items = append(list.Items, *pod)
		}
	}
	answer(w, list)
}

func (s *server) watch(w http.ResponseWriter, r *http.Request, matches func(*corev1.Pod) bool) {
	seen, err := strconv.Atoi(r.FormValue("resourceVersion"))
	assert.NoError(s.t, err)
	w.Header().Set("Content-Type", "application/json")
	for {
		s.mu.Lock()
		news, changed := s.history[seen:], s.changed
		s.mu.Unlock()
		for _, event := range news {
			if seen++; matches(event.Object.Object.(*corev1.Pod)) {
				answer(w, event)
			}
		}
		w.(http.Flusher).Flush()
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}

func (s *server) delete(w http.ResponseWriter, r *http.Request) {
	var options metav1.DeleteOptions
	s.decode(r, &options)
	switch pod := s.pod(r.PathValue("name")); {
	case pod == nil:
		refuse(w, apierrors.NewNotFound(corev1.Resource("pods"), r.PathValue("name")))
	case *options.GracePeriodSeconds == 0:
		s.record("DELETED", pod)
		answer(w, pod)
	default:
		pod.DeletionTimestamp = new(metav1.Now())
		s.put(pod)
		answer(w, pod)
	}
}

// A guestEnd is the far end of an exec. It confirms its end when its stdin is closed.
type guestEnd struct {
	pod     string
	launch  wire.Launch
	control io.Writer
	conn    *websocket.Conn
	writing sync.Mutex
	// silent keeps the guest from confirming its end.
	silent atomic.Bool
}

func (g *guestEnd) send(stream byte, data []byte) error {
	g.writing.Lock()
	defer g.writing.Unlock()
	return g.conn.WriteMessage(websocket.BinaryMessage, append([]byte{stream}, data...))
}

func (g *guestEnd) Write(data []byte) (int, error) { return len(data), g.send(1, data) }

// exit reports an exit code as a kubelet does.
func (g *guestEnd) exit(code int) {
	report := `{"status":"Success"}`
	if code != 0 {
		report = fmt.Sprintf(`{"status":"Failure","reason":"NonZeroExitCode","details":{"causes":[{"reason":"ExitCode","message":"%d"}]}}`, code)
	}
	_ = g.send(3, []byte(report))
}

func (s *server) exec(w http.ResponseWriter, r *http.Request) {
	assert.Equal(s.t, []string{wire.GuestPath, wire.ModeConnect}, r.URL.Query()["command"])
	conn, err := (&websocket.Upgrader{Subprotocols: []string{"v5.channel.k8s.io"}}).Upgrade(w, r, nil)
	if !assert.NoError(s.t, err) {
		return
	}
	defer conn.Close()
	g := &guestEnd{pod: r.PathValue("name"), conn: conn}
	stdin, sink := io.Pipe()
	defer sink.Close()
	go s.launch(g, stdin)
	for {
		_, message, err := conn.ReadMessage()
		switch {
		case err != nil:
			return
		case message[0] == 0:
			assert.LessOrEqual(s.t, len(message), 1+32<<10, "a message must fit one frame")
			_, _ = sink.Write(message[1:])
		default:
			assert.Equal(s.t, []byte{255, 0}, message)
			if !g.silent.Load() {
				g.exit(wire.ExitStopped)
			}
		}
	}
}

func (s *server) launch(g *guestEnd, stdin *io.PipeReader) {
	session, err := wire.Guest(stdin, g, func() { _ = stdin.Close() })
	if !assert.NoError(s.t, err) {
		return
	}
	control, err := session.Accept()
	if assert.NoError(s.t, err) && assert.NoError(s.t, wire.Expect(control, wire.ControlStream)) && assert.NoError(s.t, wire.Receive(control, &g.launch)) {
		g.control = control
		_ = wire.Send(control, wire.Launched{}) // The runtime may have it, and hang up, before Send returns.
		s.guests <- g
	}
}
