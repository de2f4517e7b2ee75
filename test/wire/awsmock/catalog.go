package awsmock

import (
	"time"

	"github.com/ebbtide-k8s/ebbtide/test/wire/datacenter"
)

// The account has one of each. The subnet and the security group carry the tag karpenter.sh/discovery=wire.
const (
	zone             = region + "a"
	zoneID           = "usw2-az1"
	vpcID            = "vpc-00000000000000001"
	subnetID         = "subnet-00000000000000001"
	securityGroupID  = "sg-00000000000000001"
	imageID          = "ami-00000000000000001"
	placementGroupID = "pg-00000000000000001"
)

// Partition is where in the placement group every instance lands.
const Partition = 2

var (
	instanceTypes = []string{GeneralType, ComputeType}
	discoveryTags = tags{"karpenter.sh/discovery": clusterName}
)

func describeInstanceTypes(query) (any, *apiError) {
	type networkCard struct {
		Index      int `xml:"networkCardIndex"`
		Interfaces int `xml:"maximumNetworkInterfaces"`
	}
	type item struct {
		Name          string        `xml:"instanceType"`
		UsageClasses  []string      `xml:"supportedUsageClasses>item"`
		Hypervisor    string        `xml:"hypervisor"`
		Architectures []string      `xml:"processorInfo>supportedArchitectures>item"`
		CPUs          int           `xml:"vCpuInfo>defaultVCpus"`
		MemoryMiB     int           `xml:"memoryInfo>sizeInMiB"`
		Interfaces    int           `xml:"networkInfo>maximumNetworkInterfaces"`
		Addresses     int           `xml:"networkInfo>ipv4AddressesPerInterface"`
		DefaultCard   int           `xml:"networkInfo>defaultNetworkCardIndex"`
		Cards         []networkCard `xml:"networkInfo>networkCards>item"`
		Placements    []string      `xml:"placementGroupInfo>supportedStrategies>item"`
	}
	var response struct {
		Items []item `xml:"instanceTypeSet>item"`
	}
	for _, name := range instanceTypes {
		response.Items = append(response.Items, item{
			Name: name, UsageClasses: []string{"on-demand", "spot"}, Hypervisor: "nitro", Architectures: []string{"x86_64"},
			CPUs: datacenter.CPUs, MemoryMiB: datacenter.MemoryGiB << 10,
			Interfaces: 3, Addresses: 10, Cards: []networkCard{{Interfaces: 3}}, Placements: []string{"partition"},
		})
	}
	return response, nil
}

func describeOfferings(query) (any, *apiError) {
	type item struct {
		Type string `xml:"instanceType"`
		Zone string `xml:"location"`
	}
	var response struct {
		Items []item `xml:"instanceTypeOfferingSet>item"`
	}
	for _, name := range instanceTypes {
		response.Items = append(response.Items, item{Type: name, Zone: zone})
	}
	return response, nil
}

func describeSpotPrices(query) (any, *apiError) {
	type item struct {
		Type  string    `xml:"instanceType"`
		Zone  string    `xml:"availabilityZone"`
		Price string    `xml:"spotPrice"`
		Since time.Time `xml:"timestamp"`
	}
	var response struct {
		Items []item `xml:"spotPriceHistorySet>item"`
	}
	for _, name := range instanceTypes {
		response.Items = append(response.Items, item{Type: name, Zone: zone, Price: "0.03", Since: time.Now().UTC()})
	}
	return response, nil
}

func describeImages(query) (any, *apiError) {
	return struct {
		ID           string `xml:"imagesSet>item>imageId"`
		Name         string `xml:"imagesSet>item>name"`
		Architecture string `xml:"imagesSet>item>architecture"`
		Created      string `xml:"imagesSet>item>creationDate"`
	}{imageID, "node", "x86_64", "2026-01-01T00:00:00.000Z"}, nil
}

func describeSubnets(q query) (any, *apiError) {
	if !q.selects(discoveryTags, map[string]string{"subnet-id": subnetID}) {
		return struct{}{}, nil
	}
	return struct {
		ID        string `xml:"subnetSet>item>subnetId"`
		VPC       string `xml:"subnetSet>item>vpcId"`
		Zone      string `xml:"subnetSet>item>availabilityZone"`
		ZoneID    string `xml:"subnetSet>item>availabilityZoneId"`
		Addresses int    `xml:"subnetSet>item>availableIpAddressCount"`
	}{subnetID, vpcID, zone, zoneID, 4000}, nil
}

func describeSecurityGroups(q query) (any, *apiError) {
	if !q.selects(discoveryTags, map[string]string{"group-id": securityGroupID}) {
		return struct{}{}, nil
	}
	return struct {
		ID   string `xml:"securityGroupInfo>item>groupId"`
		Name string `xml:"securityGroupInfo>item>groupName"`
		VPC  string `xml:"securityGroupInfo>item>vpcId"`
	}{securityGroupID, "nodes", vpcID}, nil
}

func describePlacementGroups(query) (any, *apiError) {
	return struct {
		ID         string `xml:"placementGroupSet>item>groupId"`
		Name       string `xml:"placementGroupSet>item>groupName"`
		Strategy   string `xml:"placementGroupSet>item>strategy"`
		Partitions int    `xml:"placementGroupSet>item>partitionCount"`
	}{placementGroupID, "nodes", "partition", 3}, nil
}
