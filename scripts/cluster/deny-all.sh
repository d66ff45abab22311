#!/bin/bash
# A CNI plugin that stands in for the enforcement of NetworkPolicy, in namespaces whose names start with enforced-.
# It knows one kind of policy: no egress rules, and a selector of plain labels. It looks once, before the
# pod starts, and then drops every packet that the pod sends.
set -euo pipefail

case $CNI_COMMAND in
VERSION) exec echo '{"cniVersion": "1.0.0", "supportedVersions": ["1.0.0"]}' ;;
ADD) config=$(cat) ;;
*) exit 0 ;;
esac

argument() { [[ ";$CNI_ARGS" =~ \;$1=([^;]*) ]] && echo "${BASH_REMATCH[1]}"; }
namespace=$(argument K8S_POD_NAMESPACE)

if [[ $namespace == enforced-* ]]; then
  get() { kubectl --kubeconfig /data/admin.conf --namespace "$namespace" get --output json "$@"; }
  labels=$(get pod "$(argument K8S_POD_NAME)" | jq '.metadata.labels // {}')
  denied=$(get networkpolicies | jq --argjson labels "$labels" '
    [.items[].spec | select(.policyTypes | index("Egress")) | select($labels + .podSelector.matchLabels == $labels)]
    | length > 0 and all(.egress | length == 0)')
  if [[ $denied == true ]]; then
    nft add element inet pods denied "{ $(jq '.prevResult.interfaces[0].name' <<<"$config") }"
  fi
fi
jq .prevResult <<<"$config"
