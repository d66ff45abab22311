package config

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const onKubernetes = "runtime: Kubernetes\nkubernetes:\n  claim: workspaces\n  registry: localhost:5000/team/\n"

func TestKubernetesSettings(t *testing.T) {
	assert.False(t, load(t, source(t, nil)).OnKubernetes())

	c := load(t, source(t, files{settingsFile: onKubernetes + "  node_selector: [example.com/pool=agents, spot=]\noci_runtime: gvisor"}))
	assert.True(t, c.OnKubernetes())
	assert.Equal(t, "localhost:5000/team", c.Kubernetes.Registry)
	assert.Equal(t, LockInterface, c.Kubernetes.NetworkLock)
	assert.Equal(t, map[string]string{"example.com/pool": "agents", "spot": ""}, c.Kubernetes.NodeLabels())

	unused := load(t, source(t, files{settingsFile: "kubernetes: {claim: workspaces}"}))
	assert.Contains(t, unused.Warnings, "The settings under kubernetes are not used. Set runtime: kubernetes, or remove them.")
}

func TestMistakesInTheRuntimeNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"runtime: podman":                             "yaml:1: runtime is neither",
		"oci_runtime: /usr/bin/runsc":                 "yaml:1: oci_runtime is not a runtime's name",
		"runtime: kubernetes":                         "yaml:1: kubernetes.claim needs",
		"runtime: kubernetes\nkubernetes: {claim: a}": "yaml:1: kubernetes.registry needs",
		"runtime: kubernetes\nkubernetes: {claim: a, registry: 'https://r.example'}": "yaml:2: kubernetes.registry needs",
		onKubernetes + "  namespace: a/b":                                            "yaml:5: kubernetes.namespace is not",
		onKubernetes + "  network_lock: none":                                        "yaml:5: kubernetes.network_lock is neither",
		onKubernetes + "  network_lock: policy":                                      "yaml:5: network_lock: policy needs POD_IP",
		onKubernetes + "  tolerations: ['a:Never']":                                  "yaml:5: This is not a node's taint",
		onKubernetes + "  pull_secrets: [A]":                                         "yaml:5: This is not a Secret's name",
		onKubernetes + "  node_selector: [pool]":                                     "yaml:5: This is not a node's label",
		onKubernetes + "oci_runtime: Run_sc":                                         "yaml:5: oci_runtime is not the name of a RuntimeClass",
		onKubernetes + "docker_containers: [web]":                                    "yaml:5: docker_containers needs runtime: docker",
	} {
		_, err := Load(source(t, files{settingsFile: text}))
		require.ErrorContains(t, err, want)
	}
}

func TestThePodIsReadOnKubernetesOnly(t *testing.T) {
	env := []string{"POD_NAME=disclaw-0", "POD_IP=2001:db8:1:2::7", "KUBERNETES_SERVICE_HOST=203.0.113.1"}
	assert.Empty(t, load(t, source(t, nil, env...)).Pod.ClusterRanges())

	pod := load(t, source(t, files{settingsFile: onKubernetes}, env...)).Pod
	assert.Equal(t, "disclaw-0", pod.Name)
	assert.Equal(t, "[2001:db8:1::/48 203.0.0.0/16]", fmt.Sprint(pod.ClusterRanges()))

	_, err := Load(source(t, files{settingsFile: onKubernetes}, "POD_IP=$(POD_IP)"))
	require.ErrorContains(t, err, "POD_IP is not an IP address")
}
