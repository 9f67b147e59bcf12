package tns

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"time"
)

// Authority is a certificate authority for one test. It issues what a TCPS
// server and its clients need.
type Authority struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

// NewAuthority makes an authority that nobody else trusts.
func NewAuthority() (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	a := &Authority{key: key, certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test authority " + rand.Text()},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}}
	der, err := a.issue(a.certificate, key)
	if err != nil {
		return nil, err
	}
	a.certificate, err = x509.ParseCertificate(der)
	return a, err
}

func (a *Authority) issue(template *x509.Certificate, key crypto.Signer) ([]byte, error) {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	return x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), a.key)
}

// ServerTLS returns Options.TLS for 127.0.0.1 and localhost. A two-way server
// demands a client certificate of this authority.
func (a *Authority) ServerTLS(twoWay bool) (*tls.Config, error) {
	return a.ServerTLSAs(&x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}, twoWay)
}

// ServerTLSAs is ServerTLS with the names of a template.
func (a *Authority) ServerTLSAs(template *x509.Certificate, twoWay bool) (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := a.issue(template, key)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	if twoWay {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		config.ClientCAs.AddCert(a.certificate)
	}
	return config, nil
}

// WriteWallet puts a cwallet.sso that trusts this authority into a folder. A
// two-way wallet also holds a client certificate and its key.
func (a *Authority) WriteWallet(dir string, twoWay bool) error {
	if !twoWay {
		return writeWallet(dir, nil, a.certificate.Raw)
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048) // go-ora reads no other kind of key
	if err != nil {
		return err
	}
	client, err := a.issue(&x509.Certificate{Subject: pkix.Name{CommonName: "client"}}, key)
	if err != nil {
		return err
	}
	return writeWallet(dir, key, client, a.certificate.Raw)
}
