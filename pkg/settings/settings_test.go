package settings

import (
	"flag"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// TestMain fixes the seed, so that a failure repeats. -rapid.seed and -rapid.checks explore further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "20270101", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// own is a pool's annotations, without their prefix.
type own map[string]string

// poolWith returns a pool named dev, labelled env=dev. Later annotations beat earlier ones.
func poolWith(annotations ...own) *karpv1.NodePool {
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{
		Name: "dev", Labels: map[string]string{"env": "dev"}, Annotations: map[string]string{},
	}}
	for _, set := range annotations {
		for name, value := range set {
			pool.Annotations[annotationPrefix+name] = value
		}
	}
	return pool
}

func parseYAML(text string) (*Cluster, error) {
	return ParseCluster(map[string]string{ConfigMapKey: text})
}

func clusterOf(text string) *Cluster { return must(parseYAML(text)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func instantOf(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	return must(time.Parse(time.RFC3339, text))
}

func report(problems []Problem) string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, p.String())
	}
	return strings.Join(lines, "\n")
}

const (
	friday   = "2027-01-01T12:00:00Z"
	saturday = "2027-01-02T12:00:00Z"
	// weekendsYAML is weekends, as the fields of an entry.
	weekendsYAML = `disableCron: "0 20 * * FRI", enableCron: "0 8 * * MON"`
)

var weekends = own{"disable-cron": "0 20 * * FRI", "enable-cron": "0 8 * * MON"}
