package sandbox

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/ebbtide-k8s/ebbtide/test/environment"
	"github.com/ebbtide-k8s/ebbtide/test/wire/awsmock"
	"github.com/ebbtide-k8s/ebbtide/test/wire/azuremock"
	"github.com/ebbtide-k8s/ebbtide/test/wire/datacenter"
)

// complete returns options that pass the guard. Their binary does not exist, so not even a broken guard starts one.
func complete(t *testing.T, binary string) Options {
	var mock interface {
		Environment(dir string) (map[string]string, error)
		Close()
	}
	if dc := datacenter.New(nil, ""); binary == awsBinary {
		mock = awsmock.Start(dc)
	} else {
		mock = azuremock.Start(dc)
	}
	t.Cleanup(mock.Close)
	trap := NewTrap()
	t.Cleanup(trap.Close)
	env, err := mock.Environment(t.TempDir())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return Options{Binary: filepath.Join(t.TempDir(), binary), Env: env, Trap: trap}
}

func expectRefusal(t *testing.T, options Options, cause string) {
	t.Helper()
	// A trap stands in for an API server, which a refusal never gets to.
	standIn := NewTrap()
	defer standIn.Close()
	cluster := &environment.Cluster{Dir: t.TempDir(), Config: &rest.Config{Host: standIn.server.URL}}
	defer cluster.Stop()
	_, err := Start(t.Context(), cluster, options)
	NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("refusing to start"), ContainSubstring(cause))))
}

func with(options Options, name, value string) Options {
	options.Env = maps.Clone(options.Env)
	options.Env[name] = value
	return options
}

func TestPassesOnTheMockAndTheTrapAndNothingInherited(t *testing.T) {
	t.Setenv("AWS_PROFILE", "developer")
	for _, binary := range []string{awsBinary, azureBinary} {
		g := NewWithT(t)
		options := complete(t, binary)
		trap := options.Trap.server.URL
		controller, err := prepare(options, trap)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(controller.Env).To(And(
			HaveKeyWithValue("HTTP_PROXY", trap), HaveKeyWithValue("HTTPS_PROXY", trap),
			HaveKey("CLUSTER_NAME"), Not(HaveKey("AWS_PROFILE")),
		))
	}
}

func TestRefusesAMissingVariable(t *testing.T) {
	for binary, names := range map[string][]string{
		awsBinary: {
			"AWS_ENDPOINT_URL", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED",
			"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "ISOLATED_VPC",
		},
		azureBinary: {"AZURE_ENVIRONMENT_FILEPATH", "SSL_CERT_FILE", "AZURE_TOKEN_CREDENTIALS", "IDENTITY_ENDPOINT", "IDENTITY_HEADER"},
	} {
		options := complete(t, binary)
		for _, name := range names {
			t.Run(name, func(t *testing.T) {
				blank := with(options, name, " ")
				expectRefusal(t, blank, name+" is not set")
				delete(blank.Env, name)
				expectRefusal(t, blank, name+" is not set")
			})
		}
		t.Run(binary+" with no trap", func(t *testing.T) {
			expectRefusal(t, Options{Binary: options.Binary, Env: options.Env}, "HTTPS_PROXY is not set")
		})
	}
}

func TestRefusesAWrongValue(t *testing.T) {
	aws, azure := complete(t, awsBinary), complete(t, azureBinary)
	byName := strings.Replace(aws.Env["AWS_ENDPOINT_URL"], "127.0.0.1", "localhost", 1)
	cloudFile := filepath.Join(t.TempDir(), "cloud.json")
	cloud := `{"resourceManagerEndpoint": "` + byName + `", "activeDirectoryEndpoint": "` + azure.Env["IDENTITY_ENDPOINT"] + `"}`
	NewWithT(t).Expect(os.WriteFile(cloudFile, []byte(cloud), 0o600)).To(Succeed())

	for _, c := range []struct {
		options     Options
		name, value string
	}{
		{aws, "AWS_ENDPOINT_URL", byName},
		{aws, "AWS_EC2_METADATA_DISABLED", "false"},
		{aws, "AWS_CONFIG_FILE", cloudFile},
		{aws, "AWS_ENDPOINT_URL_EC2", byName},
		{aws, "no_proxy", "*"},
		{azure, "IDENTITY_ENDPOINT", byName},
		{azure, "AZURE_TOKEN_CREDENTIALS", "prod"},
		{azure, "AZURE_ENVIRONMENT_FILEPATH", cloudFile},
		{azure, "SSL_CERT_FILE", cloudFile + ".absent"},
	} {
		t.Run(c.name, func(t *testing.T) { expectRefusal(t, with(c.options, c.name, c.value), c.name) })
	}
}

func TestRefusesAnUnknownBinary(t *testing.T) {
	options := complete(t, awsBinary)
	options.Binary += "-copy"
	expectRefusal(t, options, "nothing is known")
}

func TestTheTrapRecordsAndForwardsNothing(t *testing.T) {
	g := NewWithT(t)
	var reached atomic.Bool
	handler := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	plain, secure, trap := httptest.NewServer(handler), httptest.NewTLSServer(handler), NewTrap()
	defer plain.Close()
	defer secure.Close()
	defer trap.Close()
	proxy, err := url.Parse(trap.server.URL)
	g.Expect(err).NotTo(HaveOccurred())
	client := secure.Client()
	client.Transport.(*http.Transport).Proxy = http.ProxyURL(proxy)

	for _, target := range []string{plain.URL, secure.URL} {
		if response, err := client.Get(target); err == nil {
			g.Expect(io.ReadAll(response.Body)).To(ContainSubstring("forwards nothing"))
			response.Body.Close()
		}
	}
	g.Expect(reached.Load()).To(BeFalse())
	g.Expect(trap.Caught()).To(Equal([]string{"GET " + plain.URL + "/", "CONNECT " + secure.Listener.Addr().String()}))
}
