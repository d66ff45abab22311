package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/disclaw/disclaw/internal/retry"
)

const (
	// callTimeout bounds every call but a watch and an exec's stream.
	callTimeout = 15 * time.Second

	namespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
)

// api makes calls in one namespace. It does without the clientset, which would register every API
// group when the program starts, under Docker too.
type api struct {
	config    *rest.Config
	client    *rest.RESTClient
	namespace string
}

func newAPI(opts Options) (*api, error) {
	config, namespace, err := loadConfig(opts.Kubeconfig)
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.APIPath, config.GroupVersion = "/api", &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent = "disclaw"
	config.QPS = -1 // The queue bounds our calls, and the server has its own limits.
	config.WarningHandler = warnings{opts.Log}
	client, err := rest.RESTClientFor(config)
	return &api{config, client, cmp.Or(opts.Namespace, namespace)}, err
}

// loadConfig never falls back on ~/.kube, whose current cluster may be any.
func loadConfig(kubeconfig string) (config *rest.Config, namespace string, err error) {
	if kubeconfig == "" {
		if config, err = rest.InClusterConfig(); err != nil {
			return nil, "", err
		}
		config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil } // HTTPS_PROXY is for the way out of the cluster.
		own, err := os.ReadFile(namespaceFile)
		return config, strings.TrimSpace(string(own)), err
	}
	files, err := (&clientcmd.ClientConfigLoadingRules{Precedence: filepath.SplitList(kubeconfig)}).Load()
	if err != nil {
		return nil, "", err
	}
	chosen := clientcmd.NewDefaultClientConfig(*files, &clientcmd.ConfigOverrides{})
	if config, err = chosen.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New(kubeconfig + " is missing or names no cluster")
	} else if err != nil {
		return nil, "", err
	}
	namespace, _, err = chosen.Namespace()
	return config, namespace, err
}

// warnings keeps the server's remarks, which come again with each pod, off standard error.
type warnings struct{ log *slog.Logger }

func (w warnings) HandleWarningHeader(_ int, _, text string) {
	w.log.Debug("Kubernetes warns", "warning", text)
}

func (a *api) close() { utilnet.CloseIdleConnectionsFor(a.client.Client.Transport) }

func (a *api) request(verb, resource string) *rest.Request {
	return a.client.Verb(verb).Namespace(a.namespace).Resource(resource)
}

func call(ctx context.Context, request *rest.Request) rest.Result {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return request.Do(ctx)
}

func (a *api) get(ctx context.Context, resource, name string, into runtime.Object) error {
	return call(ctx, a.request(http.MethodGet, resource).Name(name)).Into(into)
}

func (a *api) ping(ctx context.Context) error {
	return explain("listing pods", call(ctx, a.request(http.MethodGet, "pods").Param("limit", "1")).Error())
}

func (a *api) create(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	admitted := new(corev1.Pod)
	return admitted, call(ctx, a.request(http.MethodPost, "pods").Body(pod)).Into(admitted)
}

// remove deletes a pod's object at once, which frees its quota and needs no answer from its node.
// The object is how a later process learns of the pod, so no command may be running in it.
func (a *api) remove(ctx context.Context, name string) error {
	return a.delete(ctx, name, 0)
}

// terminate has a pod's node end it. The object stays until the node has done so.
func (a *api) terminate(ctx context.Context, name string) error {
	return a.delete(ctx, name, gracePeriod)
}

func (a *api) delete(ctx context.Context, name string, grace int64) error {
	err := call(ctx, a.request(http.MethodDelete, "pods").Name(name).Body(&metav1.DeleteOptions{GracePeriodSeconds: &grace})).Error()
	if apierrors.IsNotFound(err) {
		return nil
	}
	return explain("deleting a pod", err)
}

// latestEvent returns an empty event if there is none to be had. Events only explain.
func (a *api) latestEvent(ctx context.Context, pod string) (latest corev1.Event) {
	var events corev1.EventList
	_ = call(ctx, a.request(http.MethodGet, "events").Param("fieldSelector", "involvedObject.name="+pod)).Into(&events)
	for _, event := range events.Items { // They are listed by name, which ends in the time of their creation.
		if !event.LastTimestamp.Before(&latest.LastTimestamp) {
			latest = event
		}
	}
	return latest
}

// follow shows a pod to isDone now and at each change, until that returns true. It returns errDeleted if the pod goes first.
func (a *api) follow(ctx context.Context, name string, isDone func(*corev1.Pod) bool) error {
	named := func() *rest.Request {
		return a.request(http.MethodGet, "pods").Param("fieldSelector", "metadata.name="+name)
	}
	for {
		var found corev1.PodList
		switch err := call(ctx, named()).Into(&found); {
		case err != nil:
			return explain("looking up a pod", err)
		case len(found.Items) == 0:
			return errDeleted
		case isDone(&found.Items[0]):
			return nil
		}
		changes, err := named().Param("watch", "true").Param("resourceVersion", found.ResourceVersion).Watch(ctx)
		if err != nil {
			return explain("watching a pod", err)
		}
		if consume(changes, isDone) {
			return nil
		}
		if !retry.Sleep(ctx, 100*time.Millisecond) {
			return ctx.Err()
		}
	}
}

// consume reads a watch until isDone, or until the pod or the watch is gone.
func consume(changes watch.Interface, isDone func(*corev1.Pod) bool) bool {
	defer changes.Stop()
	for change := range changes.ResultChan() {
		pod, isPod := change.Object.(*corev1.Pod)
		if isPod && isDone(pod) {
			return true
		}
		if !isPod || change.Type == watch.Deleted {
			break
		}
	}
	return false
}
