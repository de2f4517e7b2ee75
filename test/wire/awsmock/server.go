// Package awsmock owns a loopback stand-in for the AWS APIs that Karpenter's provider calls. It is written against
// the wire formats, and links neither the provider nor the SDK.
//
// To add an action, add it to its service's table. To add a service, add it to the table in Start.
package awsmock

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/ebbtide-k8s/ebbtide/test/wire/datacenter"
)

// The instance types on offer.
const (
	GeneralType = "m5.large"
	ComputeType = "c5.large"
)

const (
	clusterName = "wire"
	region      = "us-west-2"
	account     = "000000000000"
)

// Server answers for every service, at one address.
type Server struct {
	http       *httptest.Server
	datacenter *datacenter.Datacenter
	// services are keyed by the name that requests are signed for.
	services map[string]http.Handler
	ec2      *ec2
	queue    *queue
}

// Start serves on a free loopback port until Close.
func Start(dc *datacenter.Datacenter) *Server {
	s := &Server{datacenter: dc, ec2: newEC2(dc), queue: newQueue()}
	s.services = map[string]http.Handler{
		"autoscaling": s.queryService(map[string]queryAction{
			"DescribeAutoScalingInstances":        s.describeMembers,
			"DescribeAutoScalingGroups":           s.describeGroups,
			"TerminateInstanceInAutoScalingGroup": s.terminateMember,
		}),
		"iam": s.queryService(map[string]queryAction{"GetRole": getRole, "SimulatePrincipalPolicy": s.simulatePolicy}),
		"sts": s.queryService(map[string]queryAction{"GetCallerIdentity": getCallerIdentity}),
		"ec2": s.ec2,
		"eks": s.eks(),
		"sqs": s.jsonService(s.queue.actions()),
		"ssm": s.jsonService(map[string]jsonAction{"GetParameter": getParameter}),
	}
	s.http = httptest.NewServer(http.HandlerFunc(s.route))
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Environment returns the variables that point a controller at the server. The files that they name go into dir.
func (s *Server) Environment(dir string) (map[string]string, error) {
	empty := filepath.Join(dir, "aws-config")
	return map[string]string{
		"AWS_ENDPOINT_URL":            s.http.URL,
		"AWS_REGION":                  region,
		"AWS_ACCESS_KEY_ID":           "dummy",
		"AWS_SECRET_ACCESS_KEY":       "dummy",
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_CONFIG_FILE":             empty,
		"AWS_SHARED_CREDENTIALS_FILE": empty,
		"ISOLATED_VPC":                "true",
		"CLUSTER_NAME":                clusterName,
		"INTERRUPTION_QUEUE":          clusterName,
	}, os.WriteFile(empty, nil, 0o600)
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	// The credential's scope reads key/date/region/service/aws4_request.
	if scope := strings.Split(r.Header.Get("Authorization"), "/"); len(scope) > 4 && s.services[scope[3]] != nil {
		s.services[scope[3]].ServeHTTP(w, r)
		return
	}
	s.unknown(w, r)
}

func (s *Server) unknown(w http.ResponseWriter, r *http.Request) {
	s.datacenter.Faultf("no mock of %s %s %s %s, signed %.90q", r.Method, r.URL, r.Header.Get("X-Amz-Target"),
		r.FormValue("Action"), r.Header.Get("Authorization"))
	http.Error(w, "not mocked", http.StatusBadRequest)
}

// apiError is a refusal, which each protocol puts in an envelope of its own.
type apiError struct {
	status        int
	code, message string
}

func badRequest(code, format string, args ...any) *apiError {
	return &apiError{status: http.StatusBadRequest, code: code, message: fmt.Sprintf(format, args...)}
}
