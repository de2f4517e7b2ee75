package awsmock

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"sync"

	"github.com/ebbtide-k8s/ebbtide/test/wire/datacenter"
)

// ec2Action returns a value that encodes as the body of the response.
type ec2Action func(query) (any, *apiError)

var throttled = &apiError{status: http.StatusServiceUnavailable, code: "RequestLimitExceeded", message: "too many requests"}

type ec2 struct {
	datacenter *datacenter.Datacenter
	actions    map[string]ec2Action

	// mu is held for the whole of each action.
	mu        sync.Mutex
	lastID    int
	instances map[string]*instance
	// templates are keyed by name.
	templates map[string]launchTemplate
}

func newEC2(dc *datacenter.Datacenter) *ec2 {
	e := &ec2{datacenter: dc, instances: map[string]*instance{}, templates: map[string]launchTemplate{}}
	e.actions = map[string]ec2Action{
		"DescribeInstanceTypes":         describeInstanceTypes,
		"DescribeInstanceTypeOfferings": describeOfferings,
		"DescribeSpotPriceHistory":      describeSpotPrices,
		"DescribeImages":                describeImages,
		"DescribeSubnets":               describeSubnets,
		"DescribeSecurityGroups":        describeSecurityGroups,
		"DescribePlacementGroups":       describePlacementGroups,
		"DescribeLaunchTemplates":       e.describeLaunchTemplates,
		"CreateLaunchTemplate":          e.createLaunchTemplate,
		"DeleteLaunchTemplate":          e.deleteLaunchTemplate,
		"CreateFleet":                   e.createFleet,
		"DescribeInstances":             e.describeInstances,
		"DescribeInstanceStatus":        describeInstanceStatus,
		"CreateTags":                    e.createTags,
		"TerminateInstances":            e.terminateInstances,
	}
	return e
}

func (e *ec2) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := r.PostFormValue("Action")
	body, refusal := e.call(name, query{r.PostForm})
	root := name + "Response"
	if refusal != nil {
		w.WriteHeader(refusal.status)
		root, body = "Response", struct {
			Code    string `xml:"Errors>Error>Code"`
			Message string `xml:"Errors>Error>Message"`
		}{refusal.code, refusal.message}
	}
	encoded := xml.NewEncoder(w)
	if err := encoded.EncodeElement(body, xml.StartElement{Name: xml.Name{Local: root}}); err != nil && r.Context().Err() == nil {
		e.datacenter.Faultf("encoding %s, %w", root, err)
	}
}

func (e *ec2) call(name string, q query) (any, *apiError) {
	// The provider checks its permissions this way, also for RunInstances, which it never calls in earnest.
	if q.Get("DryRun") == "true" {
		return nil, &apiError{status: http.StatusPreconditionFailed, code: "DryRunOperation", message: "permitted"}
	}
	action, ok := e.actions[name]
	if !ok {
		e.datacenter.Faultf("no mock of EC2's %s", name)
		return nil, badRequest("InvalidAction", "not mocked")
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return action(q)
}

func (e *ec2) newID(prefix string) string {
	e.lastID++
	return fmt.Sprintf("%s-%017x", prefix, e.lastID)
}
