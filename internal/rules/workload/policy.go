package workload

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
	"github.com/ebbtide-k8s/ebbtide/pkg/settings"
)

// Every is the Floor of a workload that is not spot-friendly.
const Every = math.MaxInt32

// Policy is where a workload wants its replicas.
type Policy struct {
	// Floor is how many replicas stay off spot.
	Floor int
	// Diverse asks for at least two instance types.
	Diverse bool
	// Problems name each bad value and its fix. A policy that has any asks for nothing.
	Problems []string
}

// Asks reports whether there is anything to do.
func (p Policy) Asks() bool { return p.Floor > 0 || p.Diverse }

// PolicyOf reads the placement keys of an owner and its pod, either of which may be nil. The tightest value wins.
func PolicyOf(objects ...metav1.Object) Policy {
	var p Policy
	read := func(key string, take func(string) error) {
		for _, obj := range objects {
			for _, e := range entries(obj, spellings(key)) {
				if err := take(e.value); err != nil {
					p.Problems = append(p.Problems, fmt.Sprintf("%s %.40q: %s", e.key, e.value, err))
				}
			}
		}
	}
	read(v1alpha1.MinNonSpotKey, func(value string) error {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || n < 0 {
			return errors.New("not a count of replicas; write a whole number, such as 2")
		}
		p.Floor = max(p.Floor, int(n))
		return nil
	})
	read(v1alpha1.SpotFriendlyKey, func(value string) error {
		friendly, err := settings.ParseBool(value)
		if !friendly {
			p.Floor = Every
		}
		return err
	})
	read(v1alpha1.DiversityKey, func(value string) error {
		diverse, err := settings.ParseBool(value)
		p.Diverse = p.Diverse || diverse
		return err
	})
	if len(p.Problems) > 0 {
		return Policy{Problems: p.Problems}
	}
	return p
}
