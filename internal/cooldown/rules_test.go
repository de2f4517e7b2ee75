package cooldown

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

const quiet = 10 * time.Minute

var start = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func opened(names ...string) v1alpha1.Pacing {
	return join(v1alpha1.Pacing{}, v1alpha1.ReasonDrifted, names, quiet, 3, start)
}

func TestWhenABatchTakesMoreNodes(t *testing.T) {
	for name, c := range map[string]struct {
		pacing  v1alpha1.Pacing
		members members
		after   time.Duration
		want    int
	}{
		"no batch yet":          {want: 5},
		"up to its budget":      {opened("a"), members{"a": leaving}, 59 * time.Second, 2},
		"full":                  {opened("a", "b", "c"), members{"a": leaving, "b": leaving, "c": leaving}, 0, 0},
		"once a member is gone": {opened("a", "b"), members{"a": leaving}, time.Second, 0},
		"after a minute":        {opened("a"), members{"a": leaving}, time.Minute, 0},
	} {
		NewWithT(t).Expect(room(c.pacing, c.members, quiet, 5, start.Add(c.after))).To(Equal(c.want), name)
	}
}

func TestTheCooldownCountsFromTheEndOfTheBatch(t *testing.T) {
	for name, c := range map[string]struct {
		members    members
		seen, next time.Duration
	}{
		"a drain of four minutes":     {members{}, 4 * time.Minute, 14 * time.Minute},
		"a fraction of a second":      {members{}, time.Millisecond, quiet + time.Second},
		"a drain that never finishes": {members{"a": leaving}, 35 * time.Minute, 40 * time.Minute},
	} {
		g, p := NewWithT(t), settle(opened("a"), c.members, quiet, start.Add(c.seen))
		g.Expect(p.CooldownUntil.Time).To(Equal(start.Add(c.next)), name)
		g.Expect(room(p, nil, quiet, 5, start.Add(c.next-time.Millisecond))).To(BeZero(), name)
		g.Expect(room(p, nil, quiet, 5, start.Add(c.next))).To(Equal(5), name)
	}
}

func TestABatchThatNeverLeftStartsNoCooldown(t *testing.T) {
	g := NewWithT(t)
	g.Expect(settle(opened("a"), members{"a": staying}, quiet, start.Add(time.Second)).Batch).NotTo(BeNil())
	p := settle(opened("a"), members{"a": staying}, quiet, start.Add(startGrace))
	g.Expect(p.CooldownUntil).To(BeNil())
	g.Expect(room(p, nil, quiet, 5, start.Add(startGrace))).To(Equal(5))
}
