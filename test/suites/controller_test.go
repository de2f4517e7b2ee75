package suites

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/samber/lo"

	"github.com/ebbtide-k8s/ebbtide/internal/text"
	"github.com/ebbtide-k8s/ebbtide/test/environment"
	"github.com/ebbtide-k8s/ebbtide/test/rig"
)

// controller is the spec's controller. It is not running until the spec starts it.
var controller *testController

type testController struct {
	// binary is ebbtide-rigged unless a spec sets it to ebbtide-kwok, which has the real clock and a faultless cloud.
	binary string
	env    map[string]string
	rig    rig.Rig
	// processes are all that the spec has started, the latest last.
	processes []*environment.Process
}

func newController() *testController {
	c := &testController{
		binary: "ebbtide-rigged",
		env: map[string]string{
			rig.FileVariable: filepath.Join(GinkgoT().TempDir(), "rig.json"),
			// A node that pods were planned for cannot be disrupted for twice this, and for ten seconds at least.
			"BATCH_MAX_DURATION": "5s",
		},
	}
	c.setRig(func(r *rig.Rig) { r.ValidationDelay = time.Second })
	return c
}

func (c *testController) start() {
	GinkgoHelper()
	binary, err := environment.Binary(c.binary)
	Expect(err).NotTo(HaveOccurred())
	process, err := cluster.StartController(ctx, environment.ControllerOptions{Binary: binary, Env: c.env, Kubeconfig: account})
	Expect(err).NotTo(HaveOccurred())
	c.processes = append(c.processes, process)
}

// kill sends SIGKILL.
func (c *testController) kill() {
	for _, process := range c.processes {
		process.Kill()
	}
}

func (c *testController) restart() {
	GinkgoHelper()
	c.whileDown(func() {})
}

// whileDown makes changes that the controller sees all at once, with all before them, and not in the middle of a pass.
func (c *testController) whileDown(change func()) {
	GinkgoHelper()
	c.kill()
	change()
	c.start()
}

// setRig changes the rig. A running controller follows within a few hundredths of a second.
func (c *testController) setRig(change func(*rig.Rig)) {
	GinkgoHelper()
	change(&c.rig)
	Expect(c.rig.Write(c.env[rig.FileVariable])).To(Succeed())
}

// now is the time on Ebbtide's clock.
func (c *testController) now() time.Time { return time.Now().Add(c.rig.ClockOffset) }

// setTime moves Ebbtide's clock to an RFC 3339 time, from which it runs on. Once started, move it forwards only.
func (c *testController) setTime(rfc3339 string) {
	GinkgoHelper()
	c.setRig(func(r *rig.Rig) { r.ClockOffset = time.Until(instant(rfc3339)) })
}

func (c *testController) advance(d time.Duration) {
	GinkgoHelper()
	c.setRig(func(r *rig.Rig) { r.ClockOffset += d })
}

func instant(rfc3339 string) time.Time {
	GinkgoHelper()
	t, err := time.Parse(time.RFC3339, rfc3339)
	Expect(err).NotTo(HaveOccurred())
	return t
}

// logLine is one entry of the controller's log.
type logLine struct {
	Level, Message, Controller, Error string
	raw                               string
}

// log returns what every process of the spec has logged.
func (c *testController) log() []logLine {
	var lines []logLine
	for _, process := range c.processes {
		for raw := range strings.Lines(process.Logs()) {
			line := logLine{raw: raw}
			if json.Unmarshal([]byte(raw), &line) != nil {
				line.Message = strings.TrimSpace(raw)
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// ownErrors returns the errors that Ebbtide's own controllers have logged.
func (c *testController) ownErrors() []string {
	return lo.FilterMap(c.log(), func(line logLine, _ int) (string, bool) {
		return line.raw, line.Level == "ERROR" && strings.HasPrefix(line.Controller, "ebbtide.")
	})
}

// metrics returns the samples that the running controller exports, one a line.
func (c *testController) metrics() []string {
	GinkgoHelper()
	response, err := http.Get(c.processes[len(c.processes)-1].MetricsURL)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return lo.Reject(strings.Split(string(body), "\n"), func(line string, _ int) bool { return strings.HasPrefix(line, "#") })
}

func (c *testController) recentLog() string {
	lines := lo.FilterMap(c.log(), func(line logLine, _ int) (string, bool) {
		var entry struct{ Time, Detail string }
		_ = json.Unmarshal([]byte(line.raw), &entry) // A line that is not JSON has neither.
		return text.Clip(fmt.Sprint(entry.Time, " ", line.Level, " ", line.Controller, ": ", line.Message, " ", line.Error, entry.Detail), 400),
			!strings.HasPrefix(line.Message, "Starting ")
	})
	return strings.Join(lines[max(len(lines)-60, 0):], "\n")
}
