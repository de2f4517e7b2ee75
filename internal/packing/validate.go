package packing

import (
	"fmt"
	"slices"
)

func validate(p Problem, limits Limits) error {
	var v validator
	v.atLeast(0, "limits", 0, int64(limits.MaxStepNodes), int64(limits.MaxNodes), int64(limits.Canary), int64(limits.MinSavingsPercent))
	for i, t := range p.Types {
		v.atLeast(0, "type", i, slices.Concat(t.Allocatable, t.Overhead)...)
	}
	for i, o := range p.Offerings {
		v.refers("offering", i, "type", len(p.Types), o.Type)
		v.atLeast(0, "offering", i, int64(o.Price), int64(o.Available))
		v.atLeast(0, "offering", i, o.Usage...)
		if len(p.Pools) > 0 || o.Pool != 0 {
			v.refers("offering", i, "pool", len(p.Pools), o.Pool)
		}
	}
	for i, pool := range p.Pools {
		v.atLeast(0, "pool", i, pool.Limits...)
	}
	for i, s := range p.Shapes {
		v.refers("shape", i, "offering", len(p.Offerings), s.Offerings...)
		v.atLeast(0, "shape", i, s.Requests...)
	}
	for i, c := range p.Caps {
		v.refers("cap", i, "shape", len(p.Shapes), c.Shapes...)
		v.atLeast(1, "cap", i, int64(c.Max))
	}
	for i, c := range p.Conflicts {
		v.refers("conflict", i, "shape", len(p.Shapes), c[:]...)
	}
	for i, s := range p.Spreads {
		v.refers("spread", i, "shape", len(p.Shapes), s.Shapes...)
		v.atLeast(1, "spread", i, int64(s.MaxSkew), int64(len(s.Zones)))
	}
	for i, n := range p.Nodes {
		v.refers("node", i, "offering", len(p.Offerings), n.Offering)
		v.refers("node", i, "shape", len(p.Shapes), n.Pods...)
	}
	return v.err
}

// validator keeps the first fault that it finds.
type validator struct{ err error }

func (v *validator) refers(kind string, i int, target string, count int, indices ...int) {
	for _, index := range indices {
		if v.err == nil && (index < 0 || index >= count) {
			v.err = fmt.Errorf("%s %d refers to %s %d, of %d", kind, i, target, index, count)
		}
	}
}

func (v *validator) atLeast(least int64, kind string, i int, amounts ...int64) {
	for _, amount := range amounts {
		if v.err == nil && amount < least {
			v.err = fmt.Errorf("%s %d has %d where at least %d is needed", kind, i, amount, least)
		}
	}
}
