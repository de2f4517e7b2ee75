package environment

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
)

const (
	loopback = "127.0.0.1"

	// The range lies below the ephemeral ports of Linux and macOS, so that no outgoing connection takes a port
	// between our choosing it and a child binding it.
	firstPort = 20000
	portCount = 10000
)

// reservePorts returns free TCP ports that no other cluster on this machine will choose until Stop.
func (c *Cluster) reservePorts(count int) ([]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil, errStopped
	}
	var ports []string
	var lastErr error
	for _, offset := range rand.Perm(portCount) {
		port := strconv.Itoa(firstPort + offset)
		lock, err := lockPort(port)
		if err != nil {
			lastErr = err
			continue
		}
		c.portLocks = append(c.portLocks, lock)
		if ports = append(ports, port); len(ports) == count {
			return ports, nil
		}
	}
	return nil, fmt.Errorf("finding a free port, %w", lastErr)
}

// lockPort holds the UDP port of the same number as a lock between processes. It leaves the TCP port free for the
// child, and unlike a lock file it cannot go stale.
func lockPort(port string) (io.Closer, error) {
	address := net.JoinHostPort(loopback, port)
	lock, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, err
	}
	probe, err := net.Listen("tcp", address)
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	_ = probe.Close()
	return lock, nil
}

func loopbackURL(scheme, port string) string {
	return scheme + "://" + net.JoinHostPort(loopback, port)
}
