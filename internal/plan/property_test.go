package plan_test

import (
	"flag"
	"maps"
	"math/rand/v2"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-k8s/ebbtide/internal/plan"
	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

var (
	sequences = flag.Int("sequences", 2000, "how many random sequences TestRandomSequences plays")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first of them")
)

const (
	randomSteps = 24
	// healingSteps is how many steps the runs get to finish, once nothing is in their way.
	healingSteps = 200
)

// play returns the first promise that was broken, if any, and the trace if that was asked for.
func play(seed uint64, traced bool) (broken, trace string) {
	return sequence{world: newWorld(), Rand: rand.New(rand.NewPCG(seed, 0))}.play(traced)
}

func playLaidOut(seed uint64, traced bool) (broken, trace string) {
	return sequence{world: newWorld(), Rand: rand.New(rand.NewPCG(seed, 1)), laidOut: true}.play(traced)
}

func (q sequence) play(traced bool) (broken, trace string) {
	q.build()
	if traced {
		q.startTrace()
	}
	q.begin()
	q.meanwhile = func() {
		if q.oneIn(8) {
			q.say("the cache is behind")
			if q.happen(); q.oneIn(2) {
				q.advance(tick)
			}
		}
	}
	q.crashes = func() bool { return q.oneIn(60) }
	for i := 0; i < randomSteps && q.monitor.broken == "" && len(q.memories) > 0; i++ {
		if q.oneIn(4) {
			q.happen()
		}
		q.step(pick(q, tick, tick, tick, tick, time.Minute, 6*time.Minute))
	}
	q.heal()
	for i := 0; i < healingSteps && q.monitor.broken == "" && len(q.memories) > 0; i++ {
		q.approveAll()
		q.step(time.Minute)
	}
	q.monitor.require(len(q.memories) == 0, 5, "a run that could finish has not: %v", slices.Sorted(maps.Keys(q.memories)))
	q.monitor.require(len(q.marks()) == 0, 5, "marks are left: %v", q.marks())
	if traced {
		trace = q.trace.String()
	}
	return q.monitor.broken, trace
}

// marks lists all that runs have left on the nodes and pods that stay.
func (w *world) marks() []string {
	var marks []string
	note := func(obj metav1.Object) {
		for _, key := range lo.Keys(obj.GetLabels(), obj.GetAnnotations()) {
			if strings.HasPrefix(key, v1alpha1.Group) && !slices.Contains([]string{v1alpha1.DrainedByAnnotation, v1alpha1.RebalanceableKey, v1alpha1.DestinationAnnotation}, key) && obj.GetDeletionTimestamp() == nil {
				marks = append(marks, obj.GetName()+" "+key)
			}
		}
	}
	for _, node := range w.Nodes.Where(func(node *corev1.Node) bool { return !w.deleting(node) }) {
		// A run gives up on a replacement's Node label if that cannot be removed.
		if !w.monitor.everRefused || node.Labels[v1alpha1.ReplacementLabel] == "" {
			note(node)
		}
	}
	for _, claim := range w.Claims {
		note(claim)
	}
	for _, pod := range w.Pods {
		note(pod)
	}
	return marks
}

// firstBroken plays seeds on every core, and returns the lowest that it saw break a promise.
func firstBroken(play func(seed uint64, traced bool) (broken, trace string), first uint64, count int) (seed uint64, found bool) {
	var (
		next    atomic.Uint64
		mu      sync.Mutex
		players sync.WaitGroup
	)
	for range goruntime.GOMAXPROCS(0) {
		players.Go(func() {
			for i := next.Add(1) - 1; i < uint64(count); i = next.Add(1) - 1 {
				if broken, _ := play(first+i, false); broken != "" {
					next.Add(uint64(count))
					mu.Lock()
					seed, found = lo.Ternary(found, min(seed, first+i), first+i), true
					mu.Unlock()
				}
			}
		})
	}
	players.Wait()
	return seed, found
}

// For a million: go test ./internal/plan -run RandomSequences -timeout 0 -sequences 1000000
func TestRandomSequences(t *testing.T) {
	if seed, found := firstBroken(play, *firstSeed, lo.Ternary(testing.Short(), *sequences/20, *sequences)); found {
		broken, trace := play(seed, true)
		t.Fatalf("-seed %d -sequences 1 breaks %s\n%s", seed, broken, trace)
	}
}

func TestRandomSequencesOfLaidOutBatches(t *testing.T) {
	if seed, found := firstBroken(playLaidOut, *firstSeed, lo.Ternary(testing.Short(), *sequences/20, (*sequences+1)/2)); found {
		broken, trace := playLaidOut(seed, true)
		t.Fatalf("-seed %d -sequences 1 breaks %s\n%s", seed, broken, trace)
	}
}

func TestEveryGateIsNeeded(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays the same code as TestRandomSequences")
	}
	for _, gate := range plan.Gates() {
		t.Run(string(gate), func(t *testing.T) {
			defer plan.Without(gate)()
			seed, found := firstBroken(play, 1, 2000)
			NewWithT(t).Expect(found).To(BeTrue(), "no sequence notices that the gate is off")
			broken, _ := play(seed, false)
			t.Logf("seed %d breaks %s", seed, broken)
		})
	}
}
