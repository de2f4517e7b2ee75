// Command ebbtide-kwok is the Ebbtide controller for simulated nodes.
package main

import (
	"fmt"
	"os"

	"github.com/ebbtide-k8s/ebbtide/pkg/cloudprovider/kwok"
)

func main() {
	if err := kwok.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "ebbtide-kwok:", err)
		os.Exit(1)
	}
}
