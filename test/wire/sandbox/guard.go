package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

const (
	awsBinary   = "ebbtide-aws"
	azureBinary = "ebbtide-azure"
)

// rule judges a value that is not empty.
type rule func(value string) error

// required holds, for each binary, the variables without which it would look beyond loopback.
var required = map[string]map[string]rule{
	awsBinary: {
		"HTTP_PROXY":                  onLoopback,
		"HTTPS_PROXY":                 onLoopback,
		"AWS_ENDPOINT_URL":            onLoopback,
		"AWS_REGION":                  anything,
		"AWS_ACCESS_KEY_ID":           anything,
		"AWS_SECRET_ACCESS_KEY":       anything,
		"AWS_EC2_METADATA_DISABLED":   exactly("true"),
		"AWS_CONFIG_FILE":             emptyFile,
		"AWS_SHARED_CREDENTIALS_FILE": emptyFile,
		"ISOLATED_VPC":                exactly("true"),
	},
	azureBinary: {
		"HTTP_PROXY":                 onLoopback,
		"HTTPS_PROXY":                onLoopback,
		"AZURE_ENVIRONMENT_FILEPATH": cloudOnLoopback,
		"SSL_CERT_FILE":              existingFile,
		// Any other value brings in the rest of the credential chain, such as the developer's own az login.
		"AZURE_TOKEN_CREDENTIALS": exactly("ManagedIdentityCredential"),
		// With only one of these two, the SDK falls back to the metadata address.
		"IDENTITY_ENDPOINT": onLoopback,
		"IDENTITY_HEADER":   anything,
	},
}

// check names every variable that is missing or wrong.
func check(binary string, env map[string]string) error {
	rules, ok := required[binary]
	if !ok {
		return errors.New("nothing is known of what keeps it on loopback")
	}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		if strings.TrimSpace(env[name]) == "" {
			problems = append(problems, fmt.Errorf("%s is not set", name))
		} else if err := rules[name](env[name]); err != nil {
			problems = append(problems, fmt.Errorf("%s is wrong, %w", name, err))
		}
	}
	for name := range env {
		if strings.EqualFold(name, "NO_PROXY") || strings.HasPrefix(name, "AWS_ENDPOINT_URL_") || name == "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS" {
			problems = append(problems, fmt.Errorf("%s would undo a required variable", name))
		}
	}
	return errors.Join(problems...)
}

func anything(string) error { return nil }

func exactly(wanted string) rule {
	return func(value string) error {
		if value != wanted {
			return fmt.Errorf("%q is not %q", value, wanted)
		}
		return nil
	}
}

// onLoopback takes no host name, since a name can resolve to anything.
func onLoopback(value string) error {
	if parsed, err := url.Parse(value); err == nil {
		if address, err := netip.ParseAddr(parsed.Hostname()); err == nil && address.IsLoopback() {
			return nil
		}
	}
	return fmt.Errorf("%q is not a URL with a loopback address", value)
}

func existingFile(path string) error {
	_, err := os.Stat(path)
	return err
}

func emptyFile(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Size() > 0 {
		return fmt.Errorf("%s is not empty", path)
	}
	return err
}

func cloudOnLoopback(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var cloud struct{ ResourceManagerEndpoint, ActiveDirectoryEndpoint string }
	if err := json.Unmarshal(content, &cloud); err != nil {
		return err
	}
	return errors.Join(onLoopback(cloud.ResourceManagerEndpoint), onLoopback(cloud.ActiveDirectoryEndpoint))
}
