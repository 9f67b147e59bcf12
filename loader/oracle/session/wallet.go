package session

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sijms/go-ora/v2/configurations"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// wallet is whom we trust, and who we are.
type wallet struct {
	// roots is nil for the system's.
	roots *x509.CertPool
	// identities is empty unless TLS is two-way.
	identities []tls.Certificate
}

func loadWallet(c grammar.Connection) (wallet, error) {
	if c.Wallet == "" {
		if c.TLS == grammar.TLSTwoWay {
			return wallet{}, change.Errorf(change.Misconfigured, "oracle~tls~two-way needs oracle~wallet, the folder of a cwallet.sso")
		}
		return wallet{}, nil
	}
	path := filepath.Join(c.Wallet, "cwallet.sso")
	w, err := readWallet(path)
	if err != nil {
		return wallet{}, change.Errorf(change.Misconfigured, "the wallet %s cannot be read: %w", path, err).
			WithCure(`copy it again, or make it with "orapki wallet create -wallet %s -auto_login"`, c.Wallet)
	}
	if c.TLS != grammar.TLSTwoWay {
		w.identities = nil
	} else if len(w.identities) == 0 {
		return wallet{}, change.Errorf(change.Misconfigured, "the wallet %s has no certificate with its RSA key, which two-way TLS needs", path).
			WithCure(`add one with "orapki wallet add -user_cert", or set oracle~tls~one-way`)
	}
	return w, nil
}

func readWallet(path string) (w wallet, err error) {
	defer func() {
		if recover() != nil { // go-ora does not check the file's length
			err = errors.New("it is cut short or damaged")
		}
	}()
	file, err := configurations.NewWallet(path)
	if err != nil {
		return w, err
	}
	certificates, err := x509.ParseCertificates(bytes.Join(file.Certificates, nil))
	if err != nil {
		return w, err
	}
	if len(certificates) == 0 {
		return w, errors.New("it holds no certificate")
	}
	w.roots = x509.NewCertPool()
	for _, certificate := range certificates {
		w.roots.AddCert(certificate)
		for _, der := range file.PrivateKeys {
			if key, err := x509.ParsePKCS1PrivateKey(der); err == nil && key.PublicKey.Equal(certificate.PublicKey) {
				w.identities = append(w.identities, tls.Certificate{Certificate: chain(certificate, certificates), PrivateKey: key})
			}
		}
	}
	return w, nil
}

// chain returns a certificate and its issuers, as far as they are known.
func chain(last *x509.Certificate, known []*x509.Certificate) [][]byte {
	ders := [][]byte{last.Raw}
	for range known {
		i := slices.IndexFunc(known, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, last.RawIssuer) })
		if i < 0 || known[i] == last {
			break
		}
		last = known[i]
		ders = append(ders, last.Raw)
	}
	return ders
}

// config is for one connection, as go-ora writes the dialled host into it.
func (w wallet) config(a address) *tls.Config {
	// Go's own check is replaced, not dropped: it refuses the certificates that
	// orapki makes by default, which name the host in the common name only.
	config := &tls.Config{Certificates: w.identities, InsecureSkipVerify: true}
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if err := w.verify(state.PeerCertificates, a, config.ServerName); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
	return config
}

// verify checks the server's chain and name. After a redirect, dialled is not a's host, and either will do.
func (w wallet) verify(presented []*x509.Certificate, a address, dialled string) error {
	leaf, intermediates := presented[0], x509.NewCertPool()
	for _, certificate := range presented[1:] {
		intermediates.AddCert(certificate)
	}
	if _, err := leaf.Verify(x509.VerifyOptions{Roots: w.roots, Intermediates: intermediates}); err != nil {
		return err
	}
	switch {
	case a.anyName:
		return nil
	case a.subject != "":
		if !slices.Equal(nameParts(a.subject), nameParts(leaf.Subject.String())) {
			return fmt.Errorf("the certificate is of %q, not of SSL_SERVER_CERT_DN %q", leaf.Subject, a.subject)
		}
		return nil
	case len(leaf.DNSNames)+len(leaf.IPAddresses) == 0:
		if name := leaf.Subject.CommonName; !strings.EqualFold(name, a.host) && !strings.EqualFold(name, dialled) {
			return fmt.Errorf("the certificate is of %q, not of %s", name, dialled)
		}
		return nil
	case leaf.VerifyHostname(a.host) == nil:
		return nil
	}
	return leaf.VerifyHostname(dialled)
}

// nameParts makes distinguished names comparable, whatever their order, case and spacing.
func nameParts(name string) []string {
	parts := regexp.MustCompile(`(\\.|[^,\\])+`).FindAllString(strings.ToUpper(name), -1)
	for i, part := range parts {
		key, value, _ := strings.Cut(part, "=")
		parts[i] = strings.TrimSpace(key) + "=" + strings.TrimSpace(value)
	}
	slices.Sort(parts)
	return parts
}
