package report

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/clientcmd"
)

// denial picks the verb and the resource out of an authorizer's refusal, which has them in no field.
var denial = regexp.MustCompile(`cannot (\w+) resource "([^"]+)"`)

// Advice puts an error in one line that says what to do.
func Advice(err error) string {
	var (
		transport   *url.Error
		certificate *tls.CertificateVerificationError
	)
	switch refused := denial.FindStringSubmatch(err.Error()); {
	case clientcmd.IsEmptyConfig(err):
		return "no cluster is configured; set KUBECONFIG or pass --kubeconfig"
	case meta.IsNoMatchError(err):
		return "the cluster lacks Ebbtide's or Karpenter's CRDs; install the chart, or check --context"
	case apierrors.IsUnauthorized(err):
		return "the cluster rejected your credentials; log in again, or check --context"
	case apierrors.IsForbidden(err) && refused != nil:
		return fmt.Sprintf("you may not %s %s; ask an administrator to grant that", refused[1], refused[2])
	case errors.As(err, &certificate):
		return "the cluster's certificate is not trusted; renew your kubeconfig, or check --context"
	case errors.As(err, &transport):
		return unreachable(transport)
	default:
		return strings.Join(strings.Fields(err.Error()), " ")
	}
}

func unreachable(err *url.Error) string {
	host := "the cluster"
	if address, parseErr := url.Parse(err.URL); parseErr == nil {
		host = address.Host
	}
	cause := err.Err.Error()
	if err.Timeout() {
		cause = "timed out"
	} else if i := strings.LastIndex(cause, ": "); i >= 0 && strings.HasPrefix(cause, "dial ") {
		cause = cause[i+2:]
	}
	return fmt.Sprintf("cannot reach %s (%s); check your network and --context", host, cause)
}
