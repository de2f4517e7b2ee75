package placement

import (
	"cmp"
	"context"
	"path"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/kube/fetch"
	"github.com/ebbtide-k8s/ebbtide/internal/rules/layout"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// place is room that a batch's layout has on one node, for pods like the one being admitted.
type place struct {
	layout *v1alpha1.BatchLayout
	node   string
	pods   int
}

// steer sends a new pod to a node on which a batch has a place left for it, if there is one.
func (a admitter) steer(ctx context.Context, pod *corev1.Pod, request string) error {
	places, err := a.placesFor(ctx, pod)
	if err != nil || len(places) == 0 {
		return err
	}
	nodes := map[string]*corev1.Node{}
	for _, name := range append(a.tracker.nodes(revisionOf(pod)), lo.Map(places, func(p place, _ int) string { return p.node })...) {
		if nodes[name], err = a.node(ctx, name); err != nil {
			return err
		}
	}
	a.tracker.reservePlace(revisionOf(pod), request, a.clock.Now(), func(siblings []trackedPod) string {
		// A StatefulSet's pod has a place of its own, which none of its siblings can have used.
		used := lo.CountValuesBy(lo.Ternary(layout.Key(pod) == string(revisionOf(pod)), siblings, nil), func(p trackedPod) string { return p.steeredTo })
		free := lo.Filter(places, func(p place, _ int) bool { return nodes[p.node] != nil && used[layout.Mark(p.layout, p.node)] < p.pods })
		inZone := lo.CountValuesBy(siblings, func(p trackedPod) string { return zoneOf(nodes[cmp.Or(p.node, path.Base(p.steeredTo))]) })
		node := layout.Choose(pod, lo.Map(free, func(p place, _ int) *corev1.Node { return nodes[p.node] }), inZone)
		chosen, ok := lo.Find(free, func(p place) bool { return nodes[p.node] == node })
		if !ok {
			return ""
		}
		layout.Steer(pod, chosen.layout, chosen.node, lo.FilterMap(places, func(p place, _ int) (string, bool) {
			return p.node, len(pod.Spec.TopologySpreadConstraints) > 0 && nodes[p.node] != nil && zoneOf(nodes[p.node]) != zoneOf(node)
		}))
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.AdmissionAnnotation, request)
		return layout.Mark(chosen.layout, chosen.node)
	})
	return nil
}

func zoneOf(node *corev1.Node) string { return lo.FromPtr(node).Labels[corev1.LabelTopologyZone] }

func (a admitter) placesFor(ctx context.Context, pod *corev1.Pod) ([]place, error) {
	runs, err := fetch.Runs(ctx, a.cache)
	var places []place
	key := layout.Key(pod)
	for _, run := range runs {
		l := layout.Of(run)
		// Until its launches are up, a batch moves no pod.
		if l == nil || lo.SomeBy(l.Destinations, func(d v1alpha1.Destination) bool { return d.Node == "" }) {
			continue
		}
		for _, d := range l.Destinations {
			if d.Pods[key] > 0 {
				places = append(places, place{l, d.Node, int(d.Pods[key])})
			}
		}
	}
	return places, err
}
