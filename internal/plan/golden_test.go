package plan_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

var update = flag.Bool("update", false, "rewrite the golden traces")

// TestGoldenTraces plays whole runs, and compares each step with testdata/traces. Review the diff after -update.
func TestGoldenTraces(t *testing.T) {
	for name, play := range map[string]func(t *testing.T) *scene{
		"replace": func(t *testing.T) *scene {
			s := newScene(t, 3, budgeted("2"))
			s.budget(s.deploy("web", 6), 1)
			s.reaches(s.retire("prod"), v1alpha1.RetirementSucceeded)
			return s
		},
		"surge": func(t *testing.T) *scene {
			s := newScene(t, 1)
			s.budget(s.deploy("web", 2), 0)
			s.reaches(s.retire("prod", withSurge), v1alpha1.RetirementSucceeded)
			return s
		},
		"halt-and-recover": func(t *testing.T) *scene {
			s := newScene(t, 2)
			s.deploy("web", 4)
			s.useImage(badImage)
			run := s.retire("prod")
			s.halts(run)
			s.restart()
			s.wait(time.Hour)
			s.say("the image is put right")
			s.fixImage()
			s.reaches(run, v1alpha1.RetirementSucceeded)
			return s
		},
		"halt-and-continue": func(t *testing.T) *scene {
			s := newScene(t, 1)
			s.deploy("web", 2)
			s.useImage(badImage)
			run := s.retire("prod")
			s.halts(run)
			s.accept(run)
			s.reaches(run, v1alpha1.RetirementIncomplete)
			return s
		},
		"decommission-with-cooldown": func(t *testing.T) *scene {
			s := newScene(t, 2, annotated("disruption-cooldown", "10m"))
			s.deploy("web", 4)
			s.addPool("successor", "1")
			s.reaches(s.order("decommission", "true"), v1alpha1.RetirementSucceeded)
			return s
		},
		"disable-with-force": func(t *testing.T) *scene {
			s := newScene(t, 3, annotated("force-drain-after", "10m"))
			s.budget(s.deploy("web", 3), 2)
			s.reaches(s.order("override", "disabled"), v1alpha1.RetirementSucceeded)
			return s
		},
		"termination-grace-period": func(t *testing.T) *scene {
			s := newScene(t, 2, budgeted("2"), gracePeriod(10*time.Second))
			s.budget(s.deploy("web", 4, marked(startsIn, "12s")), 1)
			s.reaches(s.retire("prod"), v1alpha1.RetirementSucceeded)
			return s
		},
		"no-capacity": func(t *testing.T) *scene {
			s := newScene(t, 1)
			s.deploy("web", 1)
			s.noCapacity = true
			s.reaches(s.retire("prod"), v1alpha1.RetirementFailed)
			return s
		},
		"cancel-mid-surge": func(t *testing.T) *scene {
			s := newScene(t, 1)
			s.deploy("web", 1)
			s.useImage(badImage)
			run := s.retire("prod", withSurge)
			s.reaches(run, v1alpha1.RetirementBlocked)
			s.cancel(run)
			s.reaches(run, v1alpha1.RetirementCancelled)
			return s
		},
		"rollout": func(t *testing.T) *scene {
			s := newRolloutScene(t, 3)
			s.bootTime = 4 * tick
			s.deploy("web", 9, marked(startsIn, "12s"))
			s.reaches(s.update("v2"), v1alpha1.RetirementSucceeded)
			return s
		},
		"rollout-with-canary": func(t *testing.T) *scene {
			s := newRolloutScene(t, 3, budgeted("2"), annotated("canary", "1"), annotated("canary-approval", "true"), annotated("soak", "10m"), annotated("check-hook", "probe"))
			s.deploy("web", 9)
			run := s.update("v2")
			s.says(run, "awaits approval")
			s.approve(run)
			s.reaches(run, v1alpha1.RetirementSucceeded)
			return s
		},
		"rollout-and-revert": func(t *testing.T) *scene {
			s := newRolloutScene(t, 3, annotated("canary", "1"))
			s.budget(s.deploy("web", 9), 1)
			run := s.update(breaksPods)
			s.halts(run)
			s.setImage("prod", "")
			s.reaches(run, v1alpha1.RetirementSucceeded)
			return s
		},
		"optimize": func(t *testing.T) *scene {
			s, _ := newDearScene(t)
			s.reaches(s.retire("prod", optimizing), v1alpha1.RetirementSucceeded)
			return s
		},
		"static-pool": func(t *testing.T) *scene {
			s := newScene(t, 2, static(2), limited(3))
			s.deploy("web", 2)
			s.reaches(s.retire("prod"), v1alpha1.RetirementSucceeded)
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, path := play(t), filepath.Join("testdata", "traces", name+".txt")
			if *update {
				s.Expect(os.WriteFile(path, []byte(s.trace.String()), 0o600)).To(Succeed())
			}
			s.Expect(string(lo.Must(os.ReadFile(path)))).To(BeComparableTo(s.trace.String()))
			s.Expect(s.marks()).To(BeEmpty())
		})
	}
}
