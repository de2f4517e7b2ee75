// Package crds owns the generated CustomResourceDefinitions of Ebbtide's kinds.
package crds

import (
	"embed"
)

// Files holds one YAML manifest for each kind.
//
//go:embed *.yaml
var Files embed.FS
