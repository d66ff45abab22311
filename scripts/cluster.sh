#!/usr/bin/env bash
# A Kubernetes cluster for tests: a control plane with a registry, and two nodes. Each is a machine
# of machine.sh, so the cluster has no way out. It has no DNS and no kube-proxy.
# Usage: scripts/cluster.sh
#   up | down
#   with COMMAND...           run a command with those of env; a cluster that this starts ends with it
#   env                       print the variables for kubectl, helm and the tests: eval "$(scripts/cluster.sh env)"
#   push IMAGE                push a local image to the registry, and pull it on both nodes
#   volume NAMESPACE CLAIM    make the volume that this claim will get, and print its folder
#   remove NAMESPACE          delete a namespace and its volumes
#   expose PORT               let pods reach the host's 127.0.0.1:PORT, and print the address for it
#   kill NODE | revive NODE   cut the power of node1 or node2, or boot it again
# The registry is localhost:15000, for `docker push` and for the nodes. A deny-all NetworkPolicy
# holds only in a namespace whose name starts with enforced-: see cluster/deny-all.sh.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
source "$here/lib.sh"

lab=$(lab_folder)
state=$lab/cluster
pki=$state/pki
control=10.77.0.1
api_service=10.79.0.1
api_port=16443
registry_port=15000

machine() { "$here/machine.sh" "$@"; }
kubectl() { "$lab/kube/bin/kubectl" --kubeconfig "$state/kubeconfig" --cache-dir "$state/cache" "$@"; }
is_up() { [[ -e $state/ready ]] && machine running control; }
listens() { [[ $("${@:2}" ss -Hltn "sport = $1") ]]; }

make_key() { openssl ecparam -name prime256v1 -genkey -noout -out "$pki/$1.key"; }

# kubeconfig_for IDENTITY ADDRESS
kubeconfig_for() {
  cat <<END
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: $1}}]
clusters: [{name: test, cluster: {server: "https://$2", certificate-authority: "$pki/ca.crt"}}]
users: [{name: $1, user: {client-certificate: "$pki/$1.crt", client-key: "$pki/$1.key"}}]
END
}

# make_identity NAME SUBJECT makes a certificate for either end of a connection, and a kubeconfig.
make_identity() {
  make_key "$1"
  openssl req -x509 -key "$pki/$1.key" -subj "$2" -CA "$pki/ca.crt" -CAkey "$pki/ca.key" -days 30 -out "$pki/$1.crt" \
    -addext basicConstraints=CA:FALSE -addext "subjectAltName=IP:$control,IP:$api_service,IP:127.0.0.1"
  kubeconfig_for "$1" "$control" >"$pki/$1.conf"
}

# make_pause_image writes the image that holds a pod's namespaces, in the format of `docker save`.
make_pause_image() (
  mkdir "$state/pause" && cd "$state/pause"
  "${CC:-cc}" -static -Os -o pause -x c - <<'END'
#include <signal.h>
#include <unistd.h>
int main(void) { signal(SIGCHLD, SIG_IGN); signal(SIGTERM, _exit); for (;;) pause(); }
END
  chmod 755 pause
  tar -cf layer.tar pause
  cat >config.json <<END
{"architecture": "$(dpkg --print-architecture)", "os": "linux", "config": {"Entrypoint": ["/pause"], "User": "65535"},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum layer.tar | cut -c -64)"]}}
END
  echo '[{"Config": "config.json", "RepoTags": ["localhost/pause:1"], "Layers": ["layer.tar"]}]' >manifest.json
  tar -cf ../pause.tar manifest.json config.json layer.tar
)

# forward FROM_VERB ADDRESS PORT TO_VERB TARGET joins the host's network and the cluster's for one
# port, through a Unix socket. The verbs are machine.sh's: start is inside, and relay outside.
forward() {
  local socket=cluster/sockets/$3 socat=(socat -b 65536)
  machine "$4" control forward "${socat[@]}" "UNIX-LISTEN:$socket,fork,unlink-early,backlog=512" "TCP:$5,nodelay"
  await 60 test -S "$lab/$socket"
  machine "$1" control forward "${socat[@]}" "TCP-LISTEN:$3,bind=$2,fork,reuseaddr,nodelay,backlog=512" "UNIX-CONNECT:$socket"
}

start_control_plane() {
  machine up control trixie
  machine run control sh -ec "
    ip link add lan address 02:00:00:77:00:01 type bridge; ip address add $control/24 dev lan; ip link set lan up
    ip address add $api_service/32 dev lo; sysctl -qw net.ipv4.ip_forward=1"
  machine start control etcd etcd --data-dir /data/etcd --unsafe-no-fsync
  # With no kube-proxy, it listens on the address and port of its own Service.
  machine start control apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$control" --secure-port 443 \
    --tls-cert-file "$pki/admin.crt" --tls-private-key-file "$pki/admin.key" --client-ca-file "$pki/ca.crt" \
    --kubelet-client-certificate "$pki/admin.crt" --kubelet-client-key "$pki/admin.key" --kubelet-preferred-address-types InternalIP \
    --service-account-key-file "$pki/tokens.key" --service-account-signing-key-file "$pki/tokens.key" --service-account-issuer test \
    --service-cluster-ip-range "${api_service%.*}.0/24" --authorization-mode Node,RBAC
  cat >"$state/registry.yaml" <<END
version: 0.1
log: {level: warn}
storage: {filesystem: {rootdirectory: /data/registry}, delete: {enabled: true}}
http: {addr: "$control:$registry_port"}
END
  machine start control registry docker-registry serve "$state/registry.yaml"
  forward relay 127.0.0.1 "$api_port" start "$control:443"
  forward relay 127.0.0.1 "$registry_port" start "$control:$registry_port"
}

start_controllers() {
  local flags=(--kubeconfig "$pki/local.conf" --leader-elect=false --secure-port 0)
  machine start control scheduler kube-scheduler "${flags[@]}"
  machine start control controllers kube-controller-manager "${flags[@]}" \
    --service-account-private-key-file "$pki/tokens.key" --root-ca-file "$pki/ca.crt"
}

boot_node() {
  local name=$1 number=${1#node} data=$lab/hosts/$1/data
  local address=${control}$number pods=10.78.$number.0/24 registry=$data/registries/localhost:$registry_port
  machine up "$name" trixie
  # The kernel may not yet have removed the link of a killed node.
  await 60 ip link add "$name" netns "$(<"$lab/hosts/control/pid")" type veth \
    peer uplink address "02:00:00:77:00:1$number" netns "$(<"$lab/hosts/$name/pid")"
  machine run control sh -ec "ip link set $name master lan up; ip route replace $pods via $address"

  mkdir -p "$data/cni" "$registry"
  cp "$here"/cluster/* "$pki"/{ca.crt,admin.conf} "$data/"
  # containerd 1.7 ignores the file without a host, and without a server it also tries the node's own loopback.
  printf 'server = "%s"\n[host."%s"]\n' "http://$control:$registry_port"{,} >"$registry/hosts.toml"
  cat >"$data/cni/pods.conflist" <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "subnet": "$pods", "routes": [{"dst": "0.0.0.0/0"}]}},
  {"type": "deny-all"}]}
END
  machine run "$name" sh -e <<END
ip address add $address/24 dev uplink; ip link set uplink up; ip route add default via $control
install /data/deny-all.sh /usr/lib/cni/deny-all
nft 'table inet pods { set denied { type ifname; }; chain sent { type filter hook prerouting priority 0; iifname @denied drop; }; }'
END
  machine start "$name" containerd containerd --config /data/containerd.toml
  await 120 machine run "$name" ctr version
  machine run "$name" ctr --namespace k8s.io images import "$state/pause.tar" >/dev/null
  machine start "$name" kubelet kubelet --config /data/kubelet.yaml --kubeconfig "$pki/$name.conf" --root-dir /data/kubelet --node-ip "$address"
}

# The API may still show a killed node as ready, so this asks its kubelet too.
await_node() {
  await 180 kubectl get --raw "/api/v1/nodes/$1/proxy/healthz"
  await 180 kubectl wait --for condition=Ready "node/$1"
}

up() {
  "$here/need.sh" kubernetes
  down
  local port node
  for port in "$api_port" "$registry_port"; do
    ! listens "$port" || die "The cluster needs port $port, which is in use. To see by what, run: ss -ltnp sport = $port"
  done
  trap fail EXIT
  SECONDS=0
  mkdir -p "$state/volumes"
  mkdir -m 700 "$pki" "$state/sockets"
  make_key ca
  make_key tokens
  openssl req -x509 -key "$pki/ca.key" -subj /CN=test-ca -days 30 -out "$pki/ca.crt"
  make_identity admin /O=system:masters/CN=admin
  kubeconfig_for admin 127.0.0.1 >"$pki/local.conf"
  (umask 077 && kubeconfig_for admin "127.0.0.1:$api_port" >"$state/kubeconfig")
  start_control_plane
  make_pause_image
  for node in node1 node2; do
    make_identity "$node" "/O=system:nodes/CN=system:node:$node"
    boot_node "$node"
  done
  await 180 kubectl get --raw /readyz
  start_controllers
  await_node node1
  await_node node2
  await 180 kubectl get serviceaccount default
  touch "$state/ready"
  trap - EXIT
  say "The cluster is up after $SECONDS seconds: KUBECONFIG=$state/kubeconfig"
}

# down keeps the logs, in LAB/logs.
down() {
  local name
  for name in node1 node2 control; do
    if compgen -G "$lab/hosts/$name/*.log" >/dev/null; then
      rm -rf "$lab/logs/$name"
      install -D -t "$lab/logs/$name" -m 644 "$lab/hosts/$name"/*.log
    fi
    machine down "$name"
  done
  rm -rf --one-file-system "$state"
}

# A second interrupt must not leave half a cluster.
finish() {
  trap '' INT TERM HUP
  down
}

fail() {
  finish
  say "The cluster did not start. Its logs are in $lab/logs."
}

print_env() {
  printf 'export %s=%q\n' KUBECONFIG "$state/kubeconfig" PATH "$tools/bin:$PATH" \
    DISCLAW_TEST_SHARED "$state/volumes" DISCLAW_TEST_REGISTRY "localhost:$registry_port"
}

with() {
  "$here/need.sh" kubernetes
  if is_up; then
    say "Using the cluster that is already up, and leaving it up."
  else
    up
    trap finish EXIT
  fi
  eval "$(print_env)"
  # In a process group of its own, so that a signal to this script alone ends all of it at once.
  set -m
  "$@" </dev/null &
  set +m
  job=$!
  trap 'kill -- "-$job" || true; wait "$job" || true; exit 130' INT TERM HUP
  wait "$job"
}

push() {
  local image=localhost:$registry_port/$1 node
  say "Pushing $1 to the test cluster"
  docker tag "$1" "$image"
  docker push --quiet "$image" >/dev/null
  docker rmi "$image" >/dev/null
  for node in node1 node2; do
    machine run "$node" ctr --namespace k8s.io images pull --hosts-dir /data/registries "$image" >/dev/null
  done
  # Unmounting an overlay waits for the whole disk, which would hold up the first pods.
  sync --file-system "$lab"
}

volume() {
  local folder=$state/volumes/$1/$2
  # The kubelet does not apply fsGroup to a host path.
  install -d -m 777 "$folder"
  kubectl apply --filename - >/dev/null <<END
apiVersion: v1
kind: PersistentVolume
metadata: {name: "$1.$2", labels: {namespace: "$1"}}
spec:
  capacity: {storage: 1Ti}
  accessModes: [ReadWriteOnce, ReadWriteMany]
  claimRef: {namespace: "$1", name: "$2"}
  hostPath: {path: "$folder"}
END
  echo "$folder"
}

remove() {
  kubectl delete namespace "$1" --ignore-not-found --wait=false >/dev/null
  kubectl delete pods --namespace "$1" --all --now --timeout 2m >/dev/null
  kubectl delete persistentvolumes --selector "namespace=$1" --wait=false >/dev/null
  rm -rf --one-file-system "$state/volumes/$1"
}

expose() {
  [[ $1 =~ ^[1-9][0-9]{3,4}$ && $1 -le 65535 && $1 != "$registry_port" && $1 != "$api_port" ]] ||
    die "'$1' cannot be exposed. Use a port from 1000 to 65535, other than $registry_port and $api_port."
  [[ -S $state/sockets/$1 ]] || forward start "$control" "$1" relay "127.0.0.1:$1"
  await 60 listens "$1" machine run control
  echo "$control:$1"
}

(($#)) || usage
verb=$1
shift
trap 'exit 130' INT TERM HUP

case $verb in
up | down | with) ;;
env | push | volume | remove | expose | kill | revive)
  is_up || die "The test cluster is not up. Use make test-kubernetes, or first run as root: scripts/cluster.sh up"
  for word in "$@"; do
    [[ $verb == push || $word =~ ^[a-z0-9][a-z0-9-]*$ ]] || die "'$word' is not a name. Use lower-case letters, digits and hyphens."
  done
  ;;
esac

case $verb:$#:${1:-} in
up:0:) is_up || up ;;
down:0:) down ;;
with:[1-9]*) with "$@" ;;
env:0:) print_env ;;
push:1:* | volume:2:* | remove:1:* | expose:1:*) "$verb" "$@" ;;
kill:1:node[12]) machine kill "$1" ;;
revive:1:node[12])
  machine running "$1" || boot_node "$1"
  await_node "$1"
  ;;
*) usage ;;
esac
