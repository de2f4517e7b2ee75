package settings_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

func TestAMisspelledKeyRemovesNothing(t *testing.T) {
	night := time.Date(2027, 1, 4, 22, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		extra map[string]string
		state settings.State
		holds bool
	}{
		"no typo":                    {state: settings.Disabled},
		"the zone":                   {extra: map[string]string{"time-zone": "America/Los_Angeles"}, state: settings.Open},
		"the override":               {extra: map[string]string{"overide": "enabled"}, state: settings.Held},
		"the batch size":             {extra: map[string]string{"batchsize": "1"}, state: settings.Disabled, holds: true},
		"the order":                  {extra: map[string]string{"victim_order": "oldest_first"}, state: settings.Disabled, holds: true},
		"a typo beside the real key": {extra: map[string]string{"timezon": "UTC", "timezone": "UTC"}, state: settings.Disabled},
		"a key like no other":        {extra: map[string]string{"owner": "platform"}, state: settings.Disabled},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			pool := &karpv1.NodePool{}
			pool.Annotations = map[string]string{"ebbtide.dev/disable-cron": "0 20 * * *", "ebbtide.dev/enable-cron": "0 8 * * *"}
			for key, value := range c.extra {
				pool.Annotations["ebbtide.dev/"+key] = value
			}
			policy := settings.Resolve(pool, nil)
			g.Expect(policy.At(pool, night).State).To(Equal(c.state))
			g.Expect(policy.HoldsVoluntary()).To(Equal(c.holds))
			g.Expect(policy.Problems).To(HaveLen(min(len(c.extra), 1)))
		})
	}
}
