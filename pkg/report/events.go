package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// EventKinds are the kinds whose events are reported.
var EventKinds = []string{"NodePool", "NodeClaim", "Node", "PoolState", "NodeRetirement", "RebalancePolicy"}

// Event is a Kubernetes event.
type Event struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Kind    string    `json:"kind"`
	Name    string    `json:"name"`
	Type    string    `json:"type"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
}

// Events lists the events of the EventKinds, the oldest first. A kind or a name narrows them.
func (r *Reader) Events(ctx context.Context, kind, name string) (List[Event], error) {
	events := List[Event]{Meta: r.Begin(), Items: []Event{}}
	if kind != "" && !slices.Contains(EventKinds, kind) {
		return events, fmt.Errorf("no events are reported for the kind %q; use one of %v", kind, EventKinds)
	}
	opts := []client.ListOption{client.InNamespace(metav1.NamespaceDefault)} // That is where cluster-scoped objects' events go.
	if name != "" {
		opts = append(opts, client.MatchingFields{"involvedObject.name": name})
	}
	var list corev1.EventList
	if err := r.Client.List(ctx, &list, opts...); err != nil {
		return events, fmt.Errorf("listing events, %w", err)
	}
	for _, e := range list.Items {
		if subject := e.InvolvedObject; subject.Kind == kind || (kind == "" && slices.Contains(EventKinds, subject.Kind)) {
			events.Items = append(events.Items, Event{
				ID: e.Name, Time: lo.Latest(e.CreationTimestamp.Time, e.LastTimestamp.Time).UTC(),
				Kind: subject.Kind, Name: subject.Name, Type: e.Type, Reason: e.Reason, Message: e.Message,
			})
		}
	}
	slices.SortStableFunc(events.Items, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return events, nil
}
