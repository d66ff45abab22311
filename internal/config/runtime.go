package config

import (
	"net/netip"
	"regexp"
	"strings"
	"sync"
)

// The values of runtime.
const (
	RuntimeDocker     = "docker"
	RuntimeKubernetes = "kubernetes"
)

// The values of kubernetes.network_lock.
const (
	LockInterface = "interface"
	LockPolicy    = "policy"
)

// Kubernetes says where the boxes' pods run, if the runtime is RuntimeKubernetes.
type Kubernetes struct {
	// Namespace is empty for that of the credentials.
	Namespace string `yaml:"namespace"`
	// Claim is the PersistentVolumeClaim whose top is mounted at WorkspacesRoot.
	Claim       string   `yaml:"claim"`
	Registry    string   `yaml:"registry"`
	NetworkLock string   `yaml:"network_lock"`
	PullSecrets []string `yaml:"pull_secrets"`
	// NodeSelector has labels of nodes, each as name=value.
	NodeSelector []string `yaml:"node_selector"`
	// Tolerations has taints of nodes, each as name[=value][:effect].
	Tolerations []string `yaml:"tolerations"`
}

// A Pod is what the environment says of DisClaw's own place in a cluster. Any field may be missing.
type Pod struct {
	Name string
	// Address is where the agents' pods would reach DisClaw, if they had a network.
	Address netip.Addr
	// API is the address of the cluster's own Service.
	API netip.Addr
	// Kubeconfig is a path, for a DisClaw outside the cluster.
	Kubeconfig string
}

// ClusterRanges are the addresses around the pod's and the API's. A cluster may give public ones to
// its pods and Services, as most do with IPv6, and does not tell a pod its ranges.
func (p Pod) ClusterRanges() (ranges []netip.Prefix) {
	for _, address := range []netip.Addr{p.Address, p.API} {
		if address.Is4() {
			ranges = append(ranges, netip.PrefixFrom(address, 16).Masked())
		} else if address.Is6() {
			ranges = append(ranges, netip.PrefixFrom(address, 48).Masked())
		}
	}
	return ranges
}

// NodeLabels returns NodeSelector by name.
func (k Kubernetes) NodeLabels() map[string]string {
	labels := map[string]string{}
	for _, label := range k.NodeSelector {
		name, value, _ := strings.Cut(label, "=")
		labels[name] = value
	}
	return labels
}

// OnKubernetes reports whether the boxes are pods.
func (s Settings) OnKubernetes() bool { return s.Runtime == RuntimeKubernetes }

const (
	dnsLabel  = `[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?`
	labelPart = `[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?`
	labelName = `(?:[a-z0-9.-]{1,253}/)?` + labelPart

	maxObjectName = 253
)

var (
	namespaceName  = regexp.MustCompile(`^` + dnsLabel + `$`)
	objectName     = regexp.MustCompile(`^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$`)
	nodeLabel      = lazyRegexp(`^` + labelName + `=(?:` + labelPart + `)?$`)
	nodeTaint      = lazyRegexp(`^` + labelName + `(?:=` + labelPart + `)?(?::(?:NoSchedule|PreferNoSchedule|NoExecute))?$`)
	registryName   = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*(?::[0-9]{1,5})?(?:/[a-z0-9](?:[a-z0-9._-]*[a-z0-9])?)*$`)
	ociRuntimeName = lazyRegexp(`^[A-Za-z0-9][\w.-]{0,252}$`)
)

// IsRegistry reports whether a text is a registry's host, with any port and path.
func IsRegistry(text string) bool { return len(text) <= 200 && registryName.MatchString(text) }

func (l *loader) readRuntime() {
	switch l.Runtime = strings.ToLower(l.Runtime); {
	case l.OnKubernetes():
		l.readKubernetes()
	case l.Runtime != RuntimeDocker:
		l.at("runtime").reject("runtime is neither docker nor kubernetes.",
			"Write one of the two. For Podman write docker, and for gVisor set oci_runtime.")
	case l.OCIRuntime != "" && !ociRuntimeName().MatchString(l.OCIRuntime):
		l.at("oci_runtime").reject("oci_runtime is not a runtime's name.", "Write one that `docker info` lists under Runtimes, such as runsc.")
	case l.Kubernetes.Claim != "" || l.Kubernetes.Registry != "":
		l.Warnings = append(l.Warnings, "The settings under kubernetes are not used. Set runtime: kubernetes, or remove them.")
	}
}

func (l *loader) readKubernetes() {
	k, at := &l.Kubernetes, l.at("kubernetes")
	if k.Namespace != "" && !namespaceName.MatchString(k.Namespace) {
		at.at("namespace").reject("kubernetes.namespace is not a namespace's name.", "Write it as `kubectl get namespaces` shows it, or leave it out for DisClaw's own.")
	}
	l.requiredOnKubernetes("claim", k.Claim).checkObjectName(k.Claim, "kubernetes.claim needs the name of a PersistentVolumeClaim.",
		"Name the ReadWriteMany claim that is mounted at workspaces_root, as `kubectl get pvc` shows it.")
	if k.Registry = strings.TrimRight(k.Registry, "/"); !IsRegistry(k.Registry) {
		l.requiredOnKubernetes("registry", k.Registry).reject("kubernetes.registry needs the registry that you push the agents' images to.",
			"Write one like registry.example.com/team, in lower case, with no scheme or tag.")
	}
	if k.NetworkLock = strings.ToLower(k.NetworkLock); k.NetworkLock != LockInterface && k.NetworkLock != LockPolicy {
		at.at("network_lock").reject("kubernetes.network_lock is neither interface nor policy.", "Write interface, or policy where Pod Security forbids NET_ADMIN.")
	}
	for i, name := range k.PullSecrets {
		at.at("pull_secrets").at(i).checkObjectName(name, "This is not a Secret's name.", "Write it as `kubectl get secrets` shows it.")
	}
	for i, label := range k.NodeSelector {
		if !nodeLabel().MatchString(label) {
			at.at("node_selector").at(i).reject("This is not a node's label.", "Write one like pool=agents, as `kubectl get nodes --show-labels` shows it.")
		}
	}
	for i, taint := range k.Tolerations {
		if !nodeTaint().MatchString(taint) {
			at.at("tolerations").at(i).reject("This is not a node's taint.", "Write one like pool=agents:NoSchedule, as `kubectl taint` takes it.")
		}
	}
	if l.OCIRuntime != "" {
		l.at("oci_runtime").checkObjectName(l.OCIRuntime, "oci_runtime is not the name of a RuntimeClass.", "Write it as `kubectl get runtimeclasses` shows it.")
	}
	l.readPod()
	if len(l.DockerContainers) > 0 {
		l.at("docker_containers").reject("docker_containers needs runtime: docker, since the Docker tools do not work on Kubernetes.",
			"Remove it. For the cluster, give the agent a route to its API, as docs/integrations.md shows.")
	}
}

func (l *loader) readPod() {
	l.Pod = Pod{Name: l.env.get("POD_NAME").Value, Kubeconfig: l.env.get("KUBECONFIG").Value}
	l.Pod.API, _ = netip.ParseAddr(l.env.get("KUBERNETES_SERVICE_HOST").Value) // Some clusters give a name.
	var err error
	switch ip := l.env.get("POD_IP"); {
	case ip.Value != "":
		if l.Pod.Address, err = netip.ParseAddr(ip.Value); err != nil {
			l.mistakes.Add(ip.Position, "POD_IP is not an IP address.", "Take it from the pod's status.podIP, as the Helm chart does.")
		}
	case l.Kubernetes.NetworkLock == LockPolicy:
		l.at("kubernetes.network_lock").reject("network_lock: policy needs POD_IP, the address that each pod must fail to reach.",
			"Take it from the pod's status.podIP, as the Helm chart does.")
	}
}

// requiredOnKubernetes is where to report a key under kubernetes. One that was left out has no line, so that is at runtime.
func (l *loader) requiredOnKubernetes(key, value string) entry {
	if value == "" {
		return l.at("runtime")
	}
	return l.at("kubernetes").at(key)
}

func (e entry) checkObjectName(name, problem, fix string) {
	if len(name) > maxObjectName || !objectName.MatchString(name) {
		e.reject(problem, fix)
	}
}

// lazyRegexp is for a pattern with a count such as {1,253}, which compiles to hundreds of kilobytes.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
