apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication:
  x509:
    clientCAFile: /data/ca.crt
oomScoreAdj: 0
makeIPTablesUtilChains: false
podPidsLimit: 512
# On cgroup v2, one process over the memory limit would otherwise end the whole container.
singleProcessOOMKill: true
# The nodes share the host's disk, however full that is.
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi
