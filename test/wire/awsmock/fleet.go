package awsmock

import (
	"strconv"

	"github.com/ebbtide-k8s/ebbtide/test/wire/datacenter"
)

// fleetChoice is one of the offerings that a fleet may launch from.
type fleetChoice struct {
	Template string `xml:"launchTemplateSpecification>launchTemplateName"`
	Type     string `xml:"overrides>instanceType"`
	Subnet   string `xml:"overrides>subnetId"`
	Zone     string `xml:"overrides>availabilityZone"`
	Image    string `xml:"overrides>imageId"`
}

type fleetInstances struct {
	Choice    fleetChoice `xml:"launchTemplateAndOverrides"`
	Lifecycle string      `xml:"lifecycle"`
	Type      string      `xml:"instanceType"`
	IDs       []string    `xml:"instanceIds>item"`
}

type fleetError struct {
	Choice  fleetChoice `xml:"launchTemplateAndOverrides"`
	Code    string      `xml:"errorCode"`
	Message string      `xml:"errorMessage"`
}

type fleetResponse struct {
	ID        string           `xml:"fleetId"`
	Errors    []fleetError     `xml:"errorSet>item"`
	Instances []fleetInstances `xml:"fleetInstanceSet>item"`
}

// createFleet launches the whole fleet from the first choice that has capacity. As on EC2, a lack of capacity is no
// failure of the call: it is listed in the response.
func (e *ec2) createFleet(q query) (any, *apiError) {
	count, err := strconv.Atoi(q.Get("TargetCapacitySpecification.TotalTargetCapacity"))
	if err != nil || count < 1 {
		return nil, badRequest("InvalidTargetCapacitySpecification", "the target capacity is not a positive number")
	}
	response := fleetResponse{ID: e.newID("fleet")}
	for _, choice := range fleetChoices(q) {
		if _, ok := e.templates[choice.Template]; !ok {
			return nil, noSuchTemplate(choice.Template)
		}
		ids, outcome := e.launch(q, choice, count)
		switch outcome {
		case datacenter.Throttled:
			return nil, throttled
		case datacenter.SoldOut:
			response.Errors = append(response.Errors, fleetError{Choice: choice, Code: "InsufficientInstanceCapacity", Message: "sold out"})
		case datacenter.Granted:
			response.Instances = []fleetInstances{{Choice: choice, Lifecycle: lifecycleOf(q), Type: choice.Type, IDs: ids}}
			return response, nil
		default: // The other outcomes are those of removals.
		}
	}
	return response, nil
}

func fleetChoices(q query) []fleetChoice {
	var choices []fleetChoice
	for _, config := range q.members("LaunchTemplateConfigs") {
		for _, override := range config.members("Overrides") {
			choices = append(choices, fleetChoice{
				Template: config.Get("LaunchTemplateSpecification.LaunchTemplateName"),
				Type:     override.Get("InstanceType"),
				Subnet:   override.Get("SubnetId"),
				Zone:     override.Get("AvailabilityZone"),
				Image:    override.Get("ImageId"),
			})
		}
	}
	return choices
}

func lifecycleOf(q query) string {
	return q.Get("TargetCapacitySpecification.DefaultTargetCapacityType")
}

func (e *ec2) launch(q query, choice fleetChoice, count int) ([]string, datacenter.Outcome) {
	var instances []*instance
	var machines []datacenter.Machine
	for range count {
		i := e.newInstance(choice, q.tagsFor("instance"))
		if lifecycleOf(q) == "spot" {
			i.Lifecycle, i.SpotRequest = "spot", e.newID("sir")
		}
		machine := i.machine()
		machine.SpotStrategy = q.Get("SpotOptions.AllocationStrategy")
		instances, machines = append(instances, i), append(machines, machine)
	}
	if outcome := e.datacenter.Launch(machines...); outcome != datacenter.Granted {
		return nil, outcome
	}
	var ids []string
	for _, i := range instances {
		e.instances[i.ID] = i
		ids = append(ids, i.ID)
	}
	return ids, datacenter.Granted
}
