// Package access owns the question of whether the controller has a right that the chart grants only on request.
package access

import (
	"context"
	"fmt"
	"sync"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// reviewInterval is how long an answer stands.
const reviewInterval = 10 * time.Second

// PodPatch is the API server's latest word on whether the controller may patch pods. The zero value is ready to use.
type PodPatch struct {
	mu      sync.Mutex
	allowed bool
	at      time.Time
}

// Allowed asks again unless the last answer is recent.
func (p *PodPatch) Allowed(ctx context.Context, kube client.Writer, now time.Time) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Sub(p.at).Abs() < reviewInterval {
		return p.allowed, nil
	}
	question := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "patch", Resource: "pods"},
	}}
	if err := kube.Create(ctx, question); err != nil {
		return false, fmt.Errorf("asking for the right to patch pods, %w", err)
	}
	p.allowed, p.at = question.Status.Allowed, now
	return p.allowed, nil
}
