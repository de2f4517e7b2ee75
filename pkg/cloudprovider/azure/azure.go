// Package azure wires Ebbtide to Karpenter's Azure provider.
package azure

import (
	"context"
	"fmt"
	"time"

	azureprovider "github.com/Azure/karpenter-provider-azure/pkg/cloudprovider"
	azurecontrollers "github.com/Azure/karpenter-provider-azure/pkg/controllers"
	azureoperator "github.com/Azure/karpenter-provider-azure/pkg/operator"
	azureoptions "github.com/Azure/karpenter-provider-azure/pkg/operator/options"
	"github.com/awslabs/operatorpkg/controller"
	"github.com/go-logr/zapr"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/metrics"
	"sigs.k8s.io/karpenter/pkg/operator/injection"
	"sigs.k8s.io/karpenter/pkg/operator/logging"
	coreoptions "sigs.k8s.io/karpenter/pkg/operator/options"

	"github.com/ebbtide-k8s/ebbtide/pkg/operator"
)

// crdTimeout is the provider's own.
const crdTimeout = 2 * time.Minute

// Run runs the controller until the process ends.
func Run() error {
	if err := awaitCRDs(); err != nil {
		return err
	}
	ctx, op, err := operator.New("azure")
	if err != nil {
		return err
	}
	ctx, azure := azureoperator.NewOperator(ctx, op.Operator)
	// String leaves out the bootstrap token.
	log.FromContext(ctx).Info("Initial options", "options", azureoptions.FromContext(ctx).String())

	if op.NodeGroups, err = newNodeGroups(azureoptions.FromContext(ctx)); err != nil {
		return fmt.Errorf("making the clients for node pools, %w", err)
	}
	provider := azureprovider.New(
		azure.InstanceTypesProvider, azure.VMInstanceProvider, azure.AKSMachineProvider, azure.EventRecorder,
		azure.GetClient(), azure.ImageProvider, azure.InstanceTypeStore,
	)
	if err := op.AddHealthzCheck("cloud-provider", provider.LivenessProbe); err != nil {
		return fmt.Errorf("adding the provider's liveness check, %w", err)
	}

	op.WithControllers(ctx, op.Controllers(ctx, metrics.Decorate(provider))...).
		WithControllers(ctx, providerControllers(ctx, azure, provider)...).
		Start(ctx)
	return nil
}

// awaitCRDs comes before Karpenter's operator, which needs the CRDs, so it parses the flags and makes a logger itself.
func awaitCRDs() error {
	ctx := injection.WithOptionsOrDie(context.Background(), coreoptions.Injectables...)
	cluster, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster, %w", err)
	}
	if err := azureoperator.WaitForCRDs(ctx, crdTimeout, cluster, zapr.NewLogger(logging.NewLogger(ctx, "controller"))); err != nil {
		return fmt.Errorf("waiting for Karpenter's CRDs, %w", err)
	}
	return nil
}

// providerControllers takes the provider undecorated, as stock gives it. None of these controllers launches a node.
func providerControllers(ctx context.Context, azure *azureoperator.Operator, provider cloudprovider.CloudProvider) []controller.Controller {
	options := azureoptions.FromContext(ctx)
	return azurecontrollers.NewControllers(
		ctx, azure.Manager, azure.Clock, azure.GetClient(), azure.EventRecorder,
		provider,
		azure.VMInstanceProvider, azure.AKSMachineProvider, azure.KubernetesVersionProvider, azure.ImageProvider,
		azure.InstanceTypesProvider, azure.QuotaProvider,
		azure.InClusterKubernetesInterface, azure.KubernetesInterface, azure.ManagedDynamicInterface,
		azure.AZClient.SubnetsClient(), azure.AZClient.DiskEncryptionSetsClient(),
		options.ParsedDiskEncryptionSetID, options.NetworkPolicy, options.NetworkPlugin,
	)
}
