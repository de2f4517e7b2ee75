package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/samber/lo"
)

const (
	agentPoolsAction = "Microsoft.ContainerService/managedClusters/agentPools/"
	deleteAction     = agentPoolsAction + "deleteMachines/action"
)

// checkPermission asks what the controller's roles allow on a pool.
func (g *nodeGroups) checkPermission(ctx context.Context, pool string) error {
	pager := g.permissions.NewListForResourcePager(g.resourceGroup, "Microsoft.ContainerService", "managedClusters/"+g.cluster, "agentPools", pool, nil)
	for pager.More() {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return callError("Microsoft.Authorization/permissions/read", err)
		}
		if slices.ContainsFunc(page.Value, allowsDelete) {
			return nil
		}
	}
	return fmt.Errorf("the controller lacks the permission %s on node pool %s: grant it to its identity", deleteAction, pool)
}

// allowsDelete judges one role. Its NotActions take nothing away from another role.
func allowsDelete(role *armauthorization.Permission) bool {
	covers := func(pattern *string) bool {
		expression := strings.ReplaceAll(regexp.QuoteMeta(lo.FromPtr(pattern)), `\*`, ".*")
		matches, err := regexp.MatchString("(?i)^"+expression+"$", deleteAction)
		return err == nil && matches
	}
	return slices.ContainsFunc(role.Actions, covers) && !slices.ContainsFunc(role.NotActions, covers)
}

// refusalError words a refusal in one line. The SDK's own text is a page long, with the cause at its end.
type refusalError struct {
	action   string
	response *azcore.ResponseError
}

func (e refusalError) Unwrap() error { return e.response }

func (e refusalError) Error() string {
	// The Resource Manager nests the message, and AKS does not. Without one, the status and the code must do.
	var body struct {
		Message string
		Error   struct{ Message string }
	}
	if payload, err := runtime.Payload(e.response.RawResponse); err == nil {
		_ = json.Unmarshal(payload, &body)
	}
	message := body.Message + body.Error.Message
	if e.response.StatusCode == http.StatusForbidden {
		return fmt.Sprintf("the controller lacks the permission %s: grant it to its identity (%s)", e.action, message)
	}
	return fmt.Sprintf("calling %s, %d %s: %s", e.action, e.response.StatusCode, e.response.ErrorCode, message)
}

func callError(action string, err error) error {
	if response, refused := errors.AsType[*azcore.ResponseError](err); refused {
		return refusalError{action: action, response: response}
	}
	return fmt.Errorf("calling %s, %w", action, err)
}
