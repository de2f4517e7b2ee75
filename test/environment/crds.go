package environment

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/restmapper"
	kwokapis "sigs.k8s.io/karpenter/kwok/apis"
	karpenterapis "sigs.k8s.io/karpenter/pkg/apis"
	"sigs.k8s.io/yaml"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/crds"
)

func init() {
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme.Scheme))
}

func (c *Cluster) installCRDs(ctx context.Context, options Options) error {
	definitions := options.CRDs
	if !options.SkipDefaultCRDs {
		defaults, err := defaultCRDs()
		if err != nil {
			return fmt.Errorf("reading CRDs, %w", err)
		}
		definitions = slices.Concat(defaults, definitions)
	}
	byName := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, crd := range definitions {
		byName[crd.Name] = crd
	}
	for name, crd := range byName {
		if err := c.Client.Create(ctx, crd.DeepCopy()); err != nil {
			return fmt.Errorf("installing CRD %s, %w", name, err)
		}
	}

	// Discovery lags the Established condition, and discovery is what the garbage collector reads.
	discoveryClient, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	return await(ctx, "the CRDs", c.controlPlane, func(context.Context) error {
		groups, err := restmapper.GetAPIGroupResources(discoveryClient)
		if err != nil {
			return err
		}
		mapper := restmapper.NewDiscoveryRESTMapper(groups)
		for _, crd := range byName {
			if _, err := mapper.RESTMapping(schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}); err != nil {
				return err
			}
		}
		return nil
	})
}

func defaultCRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	definitions := slices.Concat(karpenterapis.CRDs, kwokapis.CRDs)
	files, err := fs.Glob(crds.Files, "*.yaml")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		manifest, err := crds.Files.ReadFile(file)
		if err != nil {
			return nil, err
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := yaml.Unmarshal(manifest, crd); err != nil {
			return nil, fmt.Errorf("parsing %s, %w", file, err)
		}
		definitions = append(definitions, crd)
	}
	return definitions, nil
}
