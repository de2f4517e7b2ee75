#!/usr/bin/env bash
# Generates the CRDs and deep-copy functions from pkg/apis, and gathers the chart's CRDs. With --check, compares them
# and writes nothing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

hack/install-tools.sh controller-gen

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT

# The crds package is left out: it embeds the output, so it does not compile without it.
"${TOOLS_DIR:-.tools}/bin/controller-gen" object crd paths=./pkg/apis/v1alpha1/... \
  output:object:dir="$fresh" output:crd:dir="$fresh/crds"

# gather FOLDER MODULE PATH takes a module's CRDs for the chart. A provider's copies of Karpenter's add rules of its own.
gather() {
  go mod download "$2"
  mkdir -p "$fresh/chart/$1"
  install -m 644 "$(go list -m -f '{{.Dir}}' "$2")/$3"/*.yaml "$fresh/chart/$1"
}
gather aws github.com/aws/karpenter-provider-aws pkg/apis/crds
gather azure github.com/Azure/karpenter-provider-azure pkg/apis/crds
gather kwok sigs.k8s.io/karpenter pkg/apis/crds
gather kwok sigs.k8s.io/karpenter kwok/apis/crds
cp -R "$fresh/crds" "$fresh/chart/ebbtide"
chart=charts/ebbtide/files/crds

if [[ ${1:-} == --check ]]; then
  if ! diff -u pkg/apis/v1alpha1/zz_generated.deepcopy.go "$fresh/zz_generated.deepcopy.go" ||
    ! diff -ru --exclude='*.go' pkg/apis/crds "$fresh/crds" ||
    ! diff -ru "$chart" "$fresh/chart"; then
    echo 'Generated files are out of date: run "make generate"' >&2
    exit 1
  fi
else
  rm -f pkg/apis/crds/*.yaml
  cp "$fresh"/crds/*.yaml pkg/apis/crds/
  cp "$fresh/zz_generated.deepcopy.go" pkg/apis/v1alpha1/
  rm -rf "$chart"
  cp -R "$fresh/chart" "$chart"
fi
