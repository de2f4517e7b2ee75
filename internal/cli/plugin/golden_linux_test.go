package plugin

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/samber/lo"
	"golang.org/x/sys/unix"
)

var update = flag.Bool("update", false, "rewrite the golden screens")

// screens are the commands whose output is held, by the name of their file.
var screens = map[string][]string{
	"status":    {"status"},
	"schedule":  {"schedule dev", "schedule prod"},
	"victims":   {"victims prod"},
	"history":   {"history"},
	"workloads": {"workloads"},
	"rollout":   {"rollout prod"},
	"explain":   {"explain " + prodNode, "explain nodeclaim/batch-ddddd", "explain run/prod-rollout-x7k2p", "explain noderetirements retire-m4q8z", "explain pool/prod", "explain nodepool.karpenter.sh/dev"},
	"pods":      {"explain pod/preview-a", "explain pod/shop/api-new", "explain pod/api-old", "explain pod/cart-a", "explain pod/cart-b", "explain pod/ledger-a"},
	"changes":   {"disable -l env=test --dry-run", "hold prod --for 2h", "pause prod --for 4h --reason incident", "unpause prod"},
	"optimize":  {"optimize --dry-run", "optimize spot --wait", "optimize prod batch --canary 1 --yes", "explain run/optimize-b6c5d", "history batch"},
	"lint":      {"lint --offline -f testdata/values.yaml"},
}

// TestGoldenScreens compares each screen with testdata/screens. Review the diff after -update.
func TestGoldenScreens(t *testing.T) {
	for name, commands := range screens {
		for _, columns := range []int{80, 120} {
			t.Run(fmt.Sprint(name, "/", columns), func(t *testing.T) {
				isolate(t)
				draw := func(out io.Writer) {
					kube := newFixture().client(answerPlans)
					for _, command := range commands {
						fmt.Fprintln(out, "$ kubectl ebbtide", command)
						runOn(t, kube, out, command)
						fmt.Fprintln(out)
					}
				}
				t.Setenv("TERM", "xterm")
				t.Setenv("NO_COLOR", "1")
				g, plain, path := NewWithT(t), onTerminal(t, columns, draw), fmt.Sprintf("testdata/screens/%s-%d.txt", name, columns)
				if *update {
					g.Expect(os.WriteFile(path, []byte(plain), 0o600)).To(Succeed())
				}
				g.Expect(plain).To(Equal(string(lo.Must(os.ReadFile(path)))))
				g.Expect(plain).NotTo(MatchRegexp(`(?m)^.{%d,}$|STALE|\x1b`, columns+1))

				t.Setenv("NO_COLOR", "")
				if name == "status" {
					coloured := onTerminal(t, columns, draw)
					g.Expect(coloured).NotTo(Equal(plain))
					g.Expect(regexp.MustCompile(`\x1b\[\d+m`).ReplaceAllString(coloured, "")).To(Equal(plain))
				}
				t.Setenv("COLUMNS", strconv.Itoa(columns))
				var piped strings.Builder
				draw(&piped)
				g.Expect(piped.String()).To(Equal(plain), "with no terminal")
			})
		}
	}
}

// onTerminal returns what draw writes to a pseudo-terminal of this width.
func onTerminal(t *testing.T, columns int, draw func(io.Writer)) string {
	leader, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	defer leader.Close()
	fd := int(leader.Fd())
	lo.Must0(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	lo.Must0(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: uint16(columns)}))
	terminal := lo.Must(os.OpenFile(fmt.Sprint("/dev/pts/", lo.Must(unix.IoctlGetInt(fd, unix.TIOCGPTN))), os.O_RDWR|unix.O_NOCTTY, 0))
	defer terminal.Close()
	// A NUL marks the end, since closing a terminal may discard what has not been read.
	read := make(chan string, 1)
	go func() {
		shown, _ := bufio.NewReader(leader).ReadString(0)
		read <- shown
	}()
	draw(terminal)
	lo.Must(terminal.Write([]byte{0}))
	return strings.NewReplacer("\r\n", "\n", "\x00", "").Replace(<-read)
}
