#!/usr/bin/env bash
# Usage: scripts/test-kubernetes.sh [locks] [chart] [runtime] [features] [bench]
# Tests DisClaw on the cluster of cluster.sh. It needs root. With no names, it runs all but bench.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib.sh

(($#)) || set -- locks chart runtime features
for part in "$@"; do [[ $part =~ ^(locks|chart|runtime|features|bench)$ ]] || usage; done

if [[ ${DISCLAW_TEST_ON_CLUSTER:-} != yes ]]; then
  scripts/need.sh machines go docker bases
  exec scripts/cluster.sh with env DISCLAW_TEST_ON_CLUSTER=yes scripts/test-kubernetes.sh "$@"
fi

# check GO_TEST_ARGUMENT... runs one package at a time, since a test may kill a node.
# It goes on after a failure, so that one run names them all.
check() {
  go test -tags integration,kubernetes -count=1 -p 1 -parallel 2 -timeout 20m "$@" || failed+=("$part")
}

# on_pods GO_TEST_ARGUMENT... runs tests that otherwise use Docker.
on_pods() { DISCLAW_TEST_RUNTIME=kubernetes check "$@"; }

test_locks() {
  on_pods ./integration/isolation
  check ./integration/doctor -run OnKubernetes
}

test_chart() { check ./integration/helm; }

test_runtime() { check ./integration/pods; }

test_features() {
  on_pods ./integration/warm -run 'TestTheRequestIsTheSame|TestWarmContainersAreShut'
  on_pods ./integration/files -run 'TestFilesIn|TestFilesOut'
  on_pods ./integration/outage -run TestAKillRepeats
  on_pods ./integration/developer -run TestConsentIs
  on_pods ./integration/preview -run TestAPreviewServes
  on_pods ./integration/undo -run TestATurnIsShownUndone
  # A clone, three tasks, a restore, and a kill during a merge.
  on_pods ./integration/taskend -run TestTasksAreMerged
}

test_bench() {
  go test -tags bench,kubernetes -count=1 -timeout 40m -v ./integration/bench -run Kubernetes || failed+=("$part")
}

for base in minimal dev; do
  image=$(go run ./integration/internal/agentimage "$base")
  scripts/cluster.sh push "$image"
done

failed=()
for part in "$@"; do
  say "== $part"
  "test_$part"
done
((${#failed[@]} == 0)) || die "Failed: ${failed[*]}" "When the cluster has ended, its logs are in $(lab_folder)/logs."
