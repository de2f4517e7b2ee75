package placement

import (
	"bytes"
	"context"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	"github.com/samber/lo"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	caCertKey, caKeyKey = "ca.crt", "ca.key"

	year              = 365 * 24 * time.Hour
	caLifetime        = 10 * year
	renewBefore       = year / 4
	clockSkew         = time.Hour
	certificatePeriod = 10 * time.Second
)

// Certificates keeps the webhook's certificate in its Secret, and its authority in its configuration.
//
// cert-controller issues and checks them, but its own loop is not used. That one must list every Secret of the
// namespace, usually kube-system, and it stops the whole manager when the Secret is missing or is not mounted.
type Certificates struct {
	// Live reads from the API server, so that the controller needs rights to two named objects only.
	Live      client.Reader
	Writer    client.Writer
	Clock     clock.PassiveClock
	Namespace string

	current atomic.Pointer[tls.Certificate]
	// tried is set after the first refresh, and trusted while the last one succeeded.
	tried, trusted atomic.Bool
}

func (c *Certificates) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if current := c.current.Load(); current != nil {
		return current, nil
	}
	return nil, errors.New("the webhook has no certificate yet")
}

func (c *Certificates) keep(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		// Replicas race to write, and the losers take what the winner wrote.
		err := retry.OnError(retry.DefaultBackoff, apierrors.IsConflict, func() error { return c.refresh(ctx) })
		if err != nil {
			log.FromContext(ctx).Error(err, "failed refreshing the placement webhook's certificate")
		}
		c.trusted.Store(err == nil)
		c.tried.Store(true)
	}, certificatePeriod)
}

func (c *Certificates) refresh(ctx context.Context) error {
	config, secret := &admissionv1.MutatingWebhookConfiguration{}, &corev1.Secret{}
	if err := errors.Join(
		c.Live.Get(ctx, client.ObjectKey{Name: ObjectName}, config),
		c.Live.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: ObjectName}, secret),
	); err != nil {
		return fmt.Errorf("reading what the chart installs with ebbtide.placement.enabled, %w", err)
	}
	if len(config.Webhooks) != 1 {
		return fmt.Errorf("%s has %d webhooks, not one; upgrade the chart to restore it", ObjectName, len(config.Webhooks))
	}
	target := &config.Webhooks[0].ClientConfig
	renewed, err := renew(secret.Data, hostOf(target), c.Clock.Now())
	if err != nil {
		return fmt.Errorf("issuing certificate, %w", err)
	}
	if renewed != nil {
		secret.Data = renewed
		if err := c.Writer.Update(ctx, secret); err != nil {
			return fmt.Errorf("storing certificate, %w", err)
		}
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return fmt.Errorf("loading certificate, %w", err)
	}
	c.current.Store(&pair)
	if !bytes.Equal(target.CABundle, secret.Data[caCertKey]) {
		target.CABundle = secret.Data[caCertKey]
		if err := c.Writer.Update(ctx, config); err != nil {
			return fmt.Errorf("publishing certificate authority, %w", err)
		}
	}
	return nil
}

// hostOf is the name that the API server expects in the certificate.
func hostOf(target *admissionv1.WebhookClientConfig) string {
	if service := target.Service; service != nil {
		return service.Name + "." + service.Namespace + ".svc"
	}
	address, err := url.Parse(lo.FromPtr(target.URL))
	if err != nil {
		return ""
	}
	return address.Hostname()
}

// renew returns the Secret's next content, or nil if the present one will do. It keeps the authority if it can, so that
// the certificates of the other replicas stay trusted.
func renew(data map[string][]byte, host string, now time.Time) (map[string][]byte, error) {
	usages := &[]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	valid, _ := rotator.ValidCert(data[caCertKey], data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey], host, usages, now.Add(renewBefore))
	if valid {
		return nil, nil
	}
	issuer := &rotator.CertRotator{CAName: ObjectName, CAOrganization: "Ebbtide", DNSName: host, ExtKeyUsages: usages}
	ca := authority(data, now.Add(year))
	if ca == nil {
		var err error
		if ca, err = issuer.CreateCACert(now.Add(-clockSkew), now.Add(caLifetime)); err != nil {
			return nil, err
		}
	}
	cert, key, err := issuer.CreateCertPEM(ca, now.Add(-clockSkew), now.Add(year))
	return map[string][]byte{caCertKey: ca.CertPEM, caKeyKey: ca.KeyPEM, corev1.TLSCertKey: cert, corev1.TLSPrivateKeyKey: key}, err
}

// authority returns the stored authority, or nil unless it is sound and lasts until then.
func authority(data map[string][]byte, until time.Time) *rotator.KeyPairArtifacts {
	pair, err := tls.X509KeyPair(data[caCertKey], data[caKeyKey])
	key, isRSA := pair.PrivateKey.(*rsa.PrivateKey)
	if err != nil || !isRSA || !pair.Leaf.IsCA || pair.Leaf.NotAfter.Before(until) {
		return nil
	}
	return &rotator.KeyPairArtifacts{Cert: pair.Leaf, Key: key, CertPEM: data[caCertKey], KeyPEM: data[caKeyKey]}
}
