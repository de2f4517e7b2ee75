package environment

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	stopGracePeriod = 15 * time.Second
	logTailLines    = 30
)

var errStopped = errors.New("the cluster has been stopped")

// Process is a program that runs against a cluster, and no longer than it.
type Process struct {
	Pid int
	// MetricsURL is where a controller serves Prometheus metrics.
	MetricsURL string
	// HealthURL is where a controller serves its liveness checks.
	HealthURL string
	// LogFile receives standard output and standard error.
	LogFile string

	name string
	cmd  *exec.Cmd
	done chan struct{}
}

// launch starts a program with nothing but env in its environment.
func (c *Cluster) launch(binary string, args, env []string) (*Process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil, errStopped
	}
	p := &Process{name: filepath.Base(binary), cmd: exec.Command(binary, args...), done: make(chan struct{})}
	// The number gives a restarted controller a log of its own.
	p.LogFile = c.path(fmt.Sprintf("%03d-%s.log", len(c.processes), p.name))
	log, err := os.Create(p.LogFile)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	p.cmd.Env = env
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = childAttributes()

	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s, %w", p.name, err)
	}
	p.Pid = p.cmd.Process.Pid
	c.processes = append(c.processes, p)
	return p, nil
}

func (p *Process) run(started chan<- error) {
	// Linux sends the parent-death signal when the thread that forked ends, so that thread is kept for the child's life.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)

	err := p.cmd.Start()
	started <- err
	if err == nil {
		_ = p.cmd.Wait()
	}
}

// Kill ends the process as a crash would, and waits until it is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// Stop ends the process as a kubelet would: SIGTERM, then SIGKILL after a grace period.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(stopGracePeriod):
		p.Kill()
	}
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} {
	return p.done
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Logs returns all that the process has printed so far.
func (p *Process) Logs() string {
	log, err := os.ReadFile(p.LogFile)
	if err != nil {
		return fmt.Sprintf("reading the log of %s, %v", p.name, err)
	}
	return string(log)
}

// LogTail returns the end of Logs under a heading, for an error message.
func (p *Process) LogTail() string {
	lines := strings.Split(strings.TrimSpace(p.Logs()), "\n")
	return fmt.Sprintf("the log of %s ends:\n%s", p.name, strings.Join(lines[max(0, len(lines)-logTailLines):], "\n"))
}
