package report

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

func poolWith(annotations map[string]string) Pool {
	prefixed := lo.MapKeys(annotations, func(_, key string) string { return v1alpha1.Group + "/" + key })
	return Pool{NodePool: &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "dev", Annotations: prefixed}}}
}

func at(rfc3339 string) time.Time { return lo.Must(time.Parse(time.RFC3339, rfc3339)) }

func TestOfficeHoursInTheClustersZone(t *testing.T) {
	g := NewWithT(t)
	pool := poolWith(map[string]string{"disable-cron": "30 20 * * MON-FRI", "enable-cron": "0 8 * * MON-FRI"})
	pool.State.Settings = []v1alpha1.EffectiveSetting{{Name: "timezone", Value: "Asia/Kathmandu", Source: v1alpha1.SourceCluster}}
	s := scheduleOf(pool, at("2027-03-01T10:07:00+05:45"))
	g.Expect(s.Problems).To(BeEmpty())
	g.Expect(s.PercentOff).To(Equal(62.8)) // On for 5 x 12.5 of 168 hours.
	g.Expect(s.Days).To(HaveLen(8))
	g.Expect(s.Days[0]).To(Equal(Day{"2027-03-01", "Mon", "          ##########+..."}))
	g.Expect(s.Days[5].Hours).To(Equal("........................"))
	g.Expect(s.Days[7].Hours).To(Equal("........###             "))
	g.Expect(s.Transitions).To(HaveLen(10))
	g.Expect(s.Transitions[0].At).To(BeTemporally("==", at("2027-03-01T20:30:00+05:45")))
}

func TestTheGridShowsAHoldAndASkippedHour(t *testing.T) {
	s := scheduleOf(poolWith(map[string]string{
		"timezone": "Europe/Berlin", "override": "held", "override-until": "2027-03-28T05:00:00+02:00",
	}), at("2027-03-28T00:00:00+01:00"))
	g := NewWithT(t)
	g.Expect(s.Days[0].Hours).To(Equal("hh hh###################"))
	g.Expect(s.PercentOff).To(BeZero())
}

func TestAChangeBeyondTheWeekIsStillGiven(t *testing.T) {
	s := scheduleOf(poolWith(map[string]string{"disabled-dates": "2027-12-24"}), at("2027-03-01T00:00:00Z"))
	g := NewWithT(t)
	g.Expect(s.Days).To(HaveLen(7))
	g.Expect(s.Transitions).To(ConsistOf(HaveField("At", BeTemporally("==", at("2027-12-24T00:00:00Z")))))
}
