package environment

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

const (
	certificateFile = "apiserver.crt"
	keyFile         = "apiserver.key"
	tokenFile       = "tokens.csv"

	credentialLifetime = 30 * 24 * time.Hour
)

// ServiceAccountKubeconfig returns the path of a kubeconfig that has only the rights of an existing service account.
func (c *Cluster) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(credentialLifetime.Seconds()))},
	}
	if err := c.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return "", fmt.Errorf("requesting a token for %s/%s, %w", namespace, name, err)
	}
	path := c.path(fmt.Sprintf("%s.%s.kubeconfig", namespace, name))
	return path, c.writeKubeconfig(path, request.Status.Token)
}

// issueCredentials writes what the API server and its administrator need to trust each other.
func (c *Cluster) issueCredentials(server string) error {
	certificate, key, err := selfSignedCertificate()
	if err != nil {
		return err
	}
	token := rand.Text()
	c.Kubeconfig = c.path("kubeconfig")
	c.Config = &rest.Config{
		Host:            server,
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	return errors.Join(
		os.WriteFile(c.path(certificateFile), certificate, 0o600),
		os.WriteFile(c.path(keyFile), key, 0o600),
		os.WriteFile(c.path(tokenFile), []byte(token+",admin,admin,system:masters\n"), 0o600),
		c.writeKubeconfig(c.Kubeconfig, token),
	)
}

func (c *Cluster) writeKubeconfig(path, token string) error {
	const name = "ebbtide"
	config := clientcmdapi.NewConfig()
	config.Clusters[name] = &clientcmdapi.Cluster{Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	config.CurrentContext = name
	return clientcmd.WriteToFile(*config, path)
}

// selfSignedCertificate uses an elliptic curve, because an RSA key takes noticeable time to generate.
func selfSignedCertificate() (certificatePEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "kube-apiserver"},
		IPAddresses:           []net.IP{net.ParseIP(loopback)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(credentialLifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), keyPEM, err
}
