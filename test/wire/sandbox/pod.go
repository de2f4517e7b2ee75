package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/ebbtide-k8s/ebbtide/test/environment"
)

// coverRun hides all of /var/run, so that a token that the host may have there is neither read nor replaced.
const coverRun = `mount --no-mtab --bind "$1" /var/run && shift && exec "$@"`

// asInPod wraps the controller in a private mount namespace that holds a dummy service account token. Azure's
// operator does not start without one, and reads it from a fixed path.
func asInPod(ctx context.Context, controller environment.ControllerOptions, cluster *environment.Cluster) (environment.ControllerOptions, error) {
	run := filepath.Join(cluster.Dir, "run")
	account := filepath.Join(run, "secrets", "kubernetes.io", "serviceaccount")
	if err := errors.Join(
		os.MkdirAll(account, 0o700),
		os.WriteFile(filepath.Join(account, "token"), []byte("dummy"), 0o600),
		os.WriteFile(filepath.Join(account, "ca.crt"), cluster.Config.CAData, 0o600),
	); err != nil {
		return controller, fmt.Errorf("writing the dummy token, %w", err)
	}
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return controller, fmt.Errorf("%s needs util-linux, %w", azureBinary, err)
	}
	wrapper := []string{"--map-root-user", "--mount", "--propagation=private", "/bin/sh", "-c", coverRun, "sh", run}
	if out, err := exec.CommandContext(ctx, unshare, slices.Concat(wrapper, []string{"true"})...).CombinedOutput(); err != nil {
		return controller, fmt.Errorf("this machine refuses the user and mount namespaces that %s needs, %w: %s", azureBinary, err, bytes.TrimSpace(out))
	}
	// With a namespace, the provider would present the dummy token to read its maintenance window there.
	controller.Env["SYSTEM_NAMESPACE"] = ""
	controller.Binary, controller.Args = unshare, slices.Concat(wrapper, []string{controller.Binary})
	return controller, nil
}
