#!/usr/bin/env bash
# Generates the CRDs and deep-copy functions from pkg/apis. With --check, compares them and writes nothing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

hack/install-tools.sh controller-gen

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT

# The crds package is left out: it embeds the output, so it does not compile without it.
"${TOOLS_DIR:-.tools}/bin/controller-gen" object crd paths=./pkg/apis/v1alpha1/... \
  output:object:dir="$fresh" output:crd:dir="$fresh/crds"

if [[ ${1:-} == --check ]]; then
  if ! diff -u pkg/apis/v1alpha1/zz_generated.deepcopy.go "$fresh/zz_generated.deepcopy.go" ||
    ! diff -ru --exclude='*.go' pkg/apis/crds "$fresh/crds"; then
    echo 'Generated files are out of date: run "make generate"' >&2
    exit 1
  fi
else
  rm -f pkg/apis/crds/*.yaml
  cp "$fresh"/crds/*.yaml pkg/apis/crds/
  cp "$fresh/zz_generated.deepcopy.go" pkg/apis/v1alpha1/
fi
