#!/usr/bin/env bash
# Throw-away Debian machines made of namespaces, with only a loopback interface. They need root.
# Usage: scripts/machine.sh
#   root SUITE PACKAGE...        unpack Debian with these packages, unless it has them already
#   up NAME SUITE                boot a machine on an overlay of that root
#   run NAME COMMAND...          run a command in it
#   start NAME LOG COMMAND...    the same in the background, logging to LAB/hosts/NAME/LOG.log
#   relay NAME LOG COMMAND...    like start, but on the caller's network
#   running NAME                 say by the exit status whether it is up
#   kill NAME                    end it as a power cut would; up boots it again with its files
#   down NAME                    end it and delete its files
# LAB is $DISCLAW_LAB, or lab in the tools folder. It is the only folder that machines share with the
# host, at the same path. A machine's /data is not on the overlay, so it can hold containers.
set -euo pipefail
self=$(realpath "$0")
source "${self%/*}/lib.sh"

(($# >= 2)) || usage
((EUID == 0)) || die "Only root can use the test machines."
verb=$1 name=$2
shift 2
[[ $name =~ ^[a-z0-9][a-z0-9-]*$ ]] || die "'$name' is not a name. Use lower-case letters, digits and hyphens."
lab=$(lab_folder)
home=$lab/hosts/$name
# Another lab may have a machine of the same name.
group=disclaw-$name-$(cksum <<<"$lab" | cut -d ' ' -f 1)

cgroup_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

# hierarchies prints CONTROLLERS:PATH for each hierarchy of cgroup v1.
hierarchies() { grep -v '^0:' /proc/self/cgroup | cut -d: -f2-; }

has_packages() {
  local states
  states=$(chroot "$1" dpkg-query --show --showformat "\${db:Status-Status}\n" "${@:2}" 2>/dev/null) &&
    ! grep -qvx installed <<<"$states"
}

make_root() {
  local root=$lab/root-$name packages=(ca-certificates iproute2 iptables procps mount "$@") fresh=true
  has_packages "$root" "${packages[@]}" && return
  # Other tests may need what it has.
  if [[ -e $root.packages ]]; then mapfile -t -O "${#packages[@]}" packages <"$root.packages"; fi
  for home in "$lab"/hosts/*; do
    if grep -qsx "$name" "$home/suite" && "$self" running "${home##*/}"; then
      die "Debian $name needs more packages, but a machine runs on it. First run: $0 down ${home##*/}"
    fi
  done
  say "Unpacking Debian $name into $root, with: $*"
  mkdir -p "$lab"
  rm -rf --one-file-system "$root.new"
  # mmdebstrap does not read the host's apt settings, and a mirror that is a snapshot needs this one.
  eval "$(apt-config shell fresh Acquire::Check-Valid-Until)"
  mmdebstrap --quiet --variant=apt --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
    --aptopt="Acquire::Check-Valid-Until \"$fresh\"" --dpkgopt=force-unsafe-io \
    --include="${packages[*]}" "$name" "$root.new" </dev/null
  rm -rf --one-file-system "$root"
  mv "$root.new" "$root"
  printf '%s\n' "${packages[@]}" | sort -u >"$root.packages"
}

# The id of a killed machine's process 1 may have gone to another process.
running() {
  local path
  [[ -s $home/pid ]] && read -r path <"$home/cgroups" && grep -qsE "/${path##*/}(/|$)" "/proc/$(<"$home/pid")/cgroup"
}

# delegate CGROUP gives its children all of its controllers.
delegate() {
  local controller controllers
  read -ra controllers <"$1/cgroup.controllers"
  for controller in "${controllers[@]}"; do
    echo "+$controller" >"$1/cgroup.subtree_control" || die "Cannot enable the cgroup controller $controller in $1."
  done
}

make_cgroups() {
  if cgroup_v2; then
    # At the top, because a cgroup that has processes cannot pass controllers on.
    delegate /sys/fs/cgroup
    mkdir -p "/sys/fs/cgroup/$group/init"
    echo "/sys/fs/cgroup/$group"
    return
  fi
  local controllers path parent file
  while IFS=: read -r controllers path; do
    # Below the caller's, so that whatever limits the caller limits the machine.
    parent=/sys/fs/cgroup/${controllers#name=}${path%/}
    mkdir -p "$parent/$group"
    if [[ $controllers == cpuset ]]; then
      for file in cpus mems; do cat "$parent/cpuset.$file" >"$parent/$group/cpuset.$file"; done
    fi
    echo "$parent/$group"
  done < <(hierarchies)
}

# join_cgroups [CHILD]
join_cgroups() {
  local path
  while read -r path; do echo "$BASHPID" >"$path/${1:-}/cgroup.procs"; done <"$home/cgroups"
}

up() {
  [[ -d $lab/root-$1 ]] || die "There is no root for '$1'. First run: $0 root $1"
  ! running || die "The machine $name is already up."
  power_off
  mkdir -p "$home"/{upper,scratch,root,data} "$lab/tmp"
  echo "$1" >"$home/suite"
  make_cgroups >"$home/cgroups"
  (
    join_cgroups
    DISCLAW_LAB=$lab exec setsid unshare --mount --net --pid --uts --ipc --cgroup --fork --kill-child "$self" init "$name" "$1"
  ) </dev/null >"$home/init.log" 2>&1 &
  local parent=$! pid
  await 60 pgrep -P "$parent"
  pgrep -P "$parent" >"$home/pid"
  await 60 test -e "$home/ready" || die "The machine $name did not boot:" "$(<"$home/init.log")"
  if cgroup_v2; then
    for pid in $(<"/sys/fs/cgroup/$group/cgroup.procs"); do echo "$pid" >"/sys/fs/cgroup/$group/init/cgroup.procs"; done
    delegate "/sys/fs/cgroup/$group"
  fi
}

# mount_cgroups FOLDER
mount_cgroups() {
  if cgroup_v2; then
    mount -t cgroup2 cgroup2 "$1"
    return
  fi
  local controllers controller
  mount -t tmpfs -o mode=755 tmpfs "$1"
  while IFS=: read -r controllers _; do
    mount --mkdir -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$1/${controllers#name=}"
    [[ $controllers == *,* ]] || continue
    for controller in ${controllers//,/ }; do ln -s "$controllers" "$1/$controller"; done
  done < <(hierarchies)
}

# init is the machine's process 1.
init() {
  (($$ == 1)) || usage
  local root=$home/root key
  mount -t overlay overlay -o "lowerdir=$lab/root-$1,upperdir=$home/upper,workdir=$home/scratch" "$root"
  mkdir -p "$root$lab" "$root/data" "$root/old"
  mount --bind "$lab" "$root$lab"
  mount --bind "$home/data" "$root/data"
  mount --rbind /dev "$root/dev"
  mount -t tmpfs tmpfs "$root/dev/shm"
  mount -t tmpfs -o mode=755 tmpfs "$root/run"
  mount -t proc proc "$root/proc"
  mount -t sysfs sysfs "$root/sys"
  mount_cgroups "$root/sys/fs/cgroup"
  # A kubelet sets these, and they belong to no namespace. It gets copies.
  for key in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops} kernel/keys/root_max{keys,bytes}; do
    cat "/proc/sys/$key" >"$root/run/${key##*/}"
    mount --bind "$root/run/${key##*/}" "$root/proc/sys/$key"
  done
  # A user namespace may mount proc only if it can see one that has nothing mounted over it.
  mount --mkdir -t proc proc "$root/run/proc"
  hostname "$name"
  ip link set lo up
  echo "127.0.0.1 localhost $name" >"$root/etc/hosts"
  rm -f "$root/etc/resolv.conf"
  echo "nameserver 127.0.0.1" >"$root/etc/resolv.conf"
  cd "$root"
  pivot_root . old
  hash -r
  umount --lazy /old
  mount --make-rshared /
  touch "$home/ready"
  # A shell, because process 1 must reap orphans.
  exec env -i /bin/bash -c '/bin/sleep infinity & wait'
}

# enter NAMESPACE_FLAG COMMAND...
enter() {
  running || die "The machine $name is not up."
  if cgroup_v2; then join_cgroups init; else join_cgroups; fi
  exec nsenter --target "$(<"$home/pid")" --mount --pid --uts --ipc --cgroup "$1" \
    /usr/bin/env -i -C "$lab" PATH="$lab/kube/bin:/usr/sbin:/usr/bin" HOME=/root "${@:2}"
}

# detach VERB LOG COMMAND...
detach() {
  running || die "The machine $name is not up."
  setsid --fork "$self" "$1" "$name" "${@:3}" </dev/null >>"$home/$2.log" 2>&1
}

# remove_cgroup also ends what is in it, since a boot that was interrupted has not recorded its process 1.
remove_cgroup() {
  [[ -d $1 ]] || return 0
  xargs --no-run-if-empty kill -KILL <"$1/cgroup.procs"
  find "$1" -depth -type d -delete
}

power_off() {
  # The kernel ends every process of the machine with it, and so its mounts and links.
  if running; then kill -KILL "$(<"$home/pid")"; fi
  local path
  if [[ -e $home/cgroups ]]; then
    while read -r path; do await 60 remove_cgroup "$path"; done <"$home/cgroups"
  fi
  rm -f "$home"/{pid,ready,cgroups}
}

case $verb:$# in
root:*) make_root "$@" ;;
up:1 | init:1) "$verb" "$1" ;;
run:[1-9]*) enter --net "$@" ;;
run-here:[1-9]*) enter -- "$@" ;;
start:[1-9]*) detach run "$@" ;;
relay:[1-9]*) detach run-here "$@" ;;
running:0) running ;;
kill:0) power_off ;;
down:0)
  power_off
  rm -rf --one-file-system "$home"
  ;;
*) usage ;;
esac
