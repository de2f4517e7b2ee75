package settings_test

import (
	"slices"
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

func TestAMisspelledClusterKeyRemovesNothing(t *testing.T) {
	night := time.Date(2027, 1, 4, 22, 0, 0, 0, time.UTC)
	pool := &karpv1.NodePool{}
	pool.Annotations = map[string]string{"ebbtide.dev/disable-cron": "0 20 * * *", "ebbtide.dev/enable-cron": "0 8 * * *"}
	for text, c := range map[string]struct {
		state settings.State
		holds bool
	}{
		"timezon: America/Los_Angeles":  {state: settings.Open},
		"{timezon: UTC, timezone: UTC}": {state: settings.Disabled},
		"maintenanceEnable: true":       {state: settings.Disabled, holds: true},
		"disruptionColdown: 10m":        {state: settings.Disabled, holds: true},
		"victimOder: oldest_first":      {state: settings.Disabled, holds: true},
		"owner: platform":               {state: settings.Disabled},
	} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			cluster, err := settings.ParseCluster(map[string]string{settings.ConfigMapKey: text})
			g.Expect(err).NotTo(HaveOccurred())
			policy := settings.Resolve(pool, cluster)
			g.Expect(policy.At(pool, night).State).To(Equal(c.state))
			g.Expect(policy.HoldsVoluntary() || policy.Maintenance).To(Equal(c.holds))
			g.Expect(slices.Concat(policy.Problems, policy.Warnings)).To(ConsistOf(HaveField("Message", ContainSubstring("the nearest real one is"))))
		})
	}
}
