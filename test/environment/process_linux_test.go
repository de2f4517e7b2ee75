package environment

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// listeners returns the local address of each listening TCP socket of a process, in the kernel's hexadecimal.
func listeners(g Gomega, pid int) []string {
	const localAddress, state, inode, listening = 1, 3, 9, "0A"

	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	g.Expect(err).NotTo(HaveOccurred())
	open := map[string]bool{}
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); err == nil {
			open[target] = true
		}
	}
	tables, err := filepath.Glob("/proc/net/tcp*")
	g.Expect(err).NotTo(HaveOccurred())
	var addresses []string
	for _, table := range tables {
		rows, err := os.ReadFile(table)
		g.Expect(err).NotTo(HaveOccurred())
		for row := range strings.Lines(string(rows)) {
			if fields := strings.Fields(row); fields[state] == listening && open["socket:["+fields[inode]+"]"] {
				addresses = append(addresses, fields[localAddress])
			}
		}
	}
	return addresses
}

func TestEveryListenerIsOnLoopback(t *testing.T) {
	c, g := sharedCluster(t)
	runWorkload(t, c) // Proves that the scheduler and kwok are past their start-up.
	var addresses []string
	for _, process := range c.controlPlane {
		addresses = append(addresses, listeners(g, process.Pid)...)
	}
	g.Expect(addresses).To(HaveEach(HavePrefix("0100007F:")))
}

func TestNoProcessSurvivesAnInterruptedParent(t *testing.T) {
	g := newGomega(t)
	// A shell's background job ignores SIGINT, and its children inherit that unless it installs a handler.
	_, restore := signal.NotifyContext(t.Context(), os.Interrupt)
	defer restore()
	parent := exec.CommandContext(t.Context(), os.Args[0], t.TempDir())
	parent.Env = append(os.Environ(), roleVariable+"=parent")
	parent.Stderr = os.Stderr
	stdout, err := parent.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(parent.Start()).To(Succeed())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	g.Expect(err).NotTo(HaveOccurred())
	pids := strings.Fields(line)
	running := func() (running []string) {
		for _, pid := range pids {
			// A zombie has no command line.
			if command, _ := os.ReadFile("/proc/" + pid + "/cmdline"); len(command) > 0 {
				running = append(running, pid)
			}
		}
		return running
	}
	g.Expect(running()).To(HaveLen(5))

	g.Expect(parent.Process.Signal(os.Interrupt)).To(Succeed())

	g.Eventually(running).Should(BeEmpty())
	g.Expect(parent.Wait()).To(MatchError("signal: interrupt"))
}
