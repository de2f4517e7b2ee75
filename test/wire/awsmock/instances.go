package awsmock

import (
	"fmt"
	"maps"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ebbtide-k8s/ebbtide/test/wire/datacenter"
)

// An instance is shutting down until it has been described so once, and then stays listed as terminated.
const (
	running      = "running"
	shuttingDown = "shutting-down"
	terminated   = "terminated"
)

type instance struct {
	ID            string    `xml:"instanceId"`
	State         string    `xml:"instanceState>name"`
	Type          string    `xml:"instanceType"`
	Image         string    `xml:"imageId"`
	Subnet        string    `xml:"subnetId"`
	Zone          string    `xml:"placement>availabilityZone"`
	ZoneID        string    `xml:"placement>availabilityZoneId"`
	Partition     int       `xml:"placement>partitionNumber"`
	SecurityGroup string    `xml:"groupSet>item>groupId"`
	Launched      time.Time `xml:"launchTime"`
	Lifecycle     string    `xml:"instanceLifecycle,omitempty"`
	SpotRequest   string    `xml:"spotInstanceRequestId,omitempty"`
	tags          tags
}

func (e *ec2) newInstance(choice fleetChoice, instanceTags tags) *instance {
	return &instance{
		ID: e.newID("i"), State: running, Type: choice.Type, Image: choice.Image, Subnet: choice.Subnet,
		Zone: choice.Zone, ZoneID: zoneID, Partition: Partition, SecurityGroup: securityGroupID,
		Launched: time.Now().UTC(), tags: instanceTags,
	}
}

func (i *instance) machine() datacenter.Machine {
	return datacenter.Machine{
		ProviderID: fmt.Sprintf("aws:///%s/%s", i.Zone, i.ID), NodeName: i.ID,
		Pool: i.tags[karpv1.NodePoolLabelKey], Type: i.Type, Zone: i.Zone, Spot: i.Lifecycle == "spot",
	}
}

func (e *ec2) find(ids []string) ([]*instance, *apiError) {
	var found []*instance
	for _, id := range ids {
		i, ok := e.instances[id]
		if !ok {
			return nil, badRequest("InvalidInstanceID.NotFound", "no instance %s", id)
		}
		found = append(found, i)
	}
	return found, nil
}

func (e *ec2) describeInstances(q query) (any, *apiError) {
	ids := q.values("InstanceId")
	if len(ids) == 0 {
		ids = slices.Collect(maps.Keys(e.instances))
	}
	slices.Sort(ids)
	instances, refusal := e.find(slices.Compact(ids))
	if refusal != nil {
		return nil, refusal
	}
	type item struct {
		instance
		Tags []xmlTag `xml:"tagSet>item"`
	}
	var response struct {
		Items []item `xml:"reservationSet>item>instancesSet>item"`
	}
	for _, i := range instances {
		if i.State == running && !slices.Contains(e.datacenter.Running(), i.machine().ProviderID) {
			i.State = terminated // By its Auto Scaling group.
		}
		if q.selects(i.tags, map[string]string{"instance-state-name": i.State}) {
			response.Items = append(response.Items, item{instance: *i, Tags: i.tags.xml()})
		}
		if i.State == shuttingDown {
			i.State = terminated
		}
	}
	return response, nil
}

// describeInstanceStatus is asked only for instances in trouble, and there are none.
func describeInstanceStatus(query) (any, *apiError) {
	return struct{}{}, nil
}

func (e *ec2) createTags(q query) (any, *apiError) {
	instances, refusal := e.find(q.values("ResourceId"))
	for _, i := range instances {
		maps.Copy(i.tags, q.tags())
	}
	return struct{}{}, refusal
}

func (e *ec2) terminateInstances(q query) (any, *apiError) {
	instances, refusal := e.find(q.values("InstanceId"))
	if refusal != nil {
		return nil, refusal
	}
	var providerIDs []string
	for _, i := range instances {
		providerIDs = append(providerIDs, i.machine().ProviderID)
	}
	if e.datacenter.Terminate(providerIDs...) == datacenter.Throttled {
		return nil, throttled
	}
	type item struct {
		ID       string `xml:"instanceId"`
		Previous string `xml:"previousState>name"`
		Current  string `xml:"currentState>name"`
	}
	var response struct {
		Items []item `xml:"instancesSet>item"`
	}
	for _, i := range instances {
		previous := i.State
		if previous == running {
			i.State = shuttingDown
		}
		response.Items = append(response.Items, item{ID: i.ID, Previous: previous, Current: i.State})
	}
	return response, nil
}

// Plant adds an instance that is an hour old and has no NodeClaim, and returns its provider ID. It is tagged as
// Karpenter's, of the given pool, unless that is "".
func (s *Server) Plant(pool string) string {
	s.ec2.mu.Lock()
	defer s.ec2.mu.Unlock()
	instanceTags := tags{"eks:eks-cluster-name": clusterName}
	if pool != "" {
		instanceTags[karpv1.NodePoolLabelKey], instanceTags["karpenter.k8s.aws/ec2nodeclass"] = pool, "default"
	}
	i := s.ec2.newInstance(fleetChoice{Type: GeneralType, Subnet: subnetID, Zone: zone, Image: imageID}, instanceTags)
	i.Launched = i.Launched.Add(-time.Hour)
	s.ec2.instances[i.ID] = i
	s.datacenter.Plant(i.machine())
	return i.machine().ProviderID
}
