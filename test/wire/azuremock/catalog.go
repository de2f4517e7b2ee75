package azuremock

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/ebbtide-k8s/ebbtide/test/wire/datacenter"
)

var families = map[string]string{GeneralType: "standardDSv3Family", ComputeType: "standardFSv2Family"}

func listSKUs(*http.Request, object) (int, any) {
	var capabilities []object
	for name, value := range map[string]string{
		"vCPUs":               strconv.Itoa(datacenter.CPUs),
		"MemoryGB":            strconv.Itoa(datacenter.MemoryGiB),
		"CpuArchitectureType": "x64",
		"HyperVGenerations":   "V1,V2",
		"LowPriorityCapable":  "True",
		"PremiumIO":           "True",
	} {
		capabilities = append(capabilities, object{"name": name, "value": value})
	}
	var skus []object
	for name, family := range families {
		skus = append(skus, object{
			"resourceType": "virtualMachines", "name": name, "tier": "Standard", "size": strings.TrimPrefix(name, "Standard_"),
			"family": family, "capabilities": capabilities, "restrictions": []object{},
			"locations": []string{location}, "locationInfo": []object{{"location": location, "zones": []string{"1"}}},
		})
	}
	return list(skus...)
}

func listUsages(*http.Request, object) (int, any) {
	var usages []object
	for _, family := range families {
		usages = append(usages, object{"name": object{"value": family}, "unit": "Count", "currentValue": 0, "limit": 1000})
	}
	return list(usages...)
}

func listImageVersions(*http.Request, object) (int, any) {
	return list(object{"name": "202601.01.0", "location": location, "properties": object{"publishedDate": "2026-01-01T00:00:00Z"}})
}

func getSubnet(*http.Request, object) (int, any) {
	return http.StatusOK, object{"id": subnetID, "name": "nodes", "properties": object{"addressPrefix": "10.224.0.0/16"}}
}

func listLoadBalancers(*http.Request, object) (int, any) {
	return list()
}

// listSecurityGroups has the one group that AKS makes, which the provider knows by the form of its name.
func listSecurityGroups(*http.Request, object) (int, any) {
	const name = "aks-agentpool-00000001-nsg"
	return list(object{"id": network + "/networkSecurityGroups/" + name, "name": name})
}
