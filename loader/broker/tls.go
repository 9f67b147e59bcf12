package broker

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
)

// Java's properties for stores. The registry has the same after a prefix.
const (
	trustFile     = "ssl.truststore.location"
	trustPassword = "ssl.truststore.password"
	trustInline   = "ssl.truststore.certificates"
	keysFile      = "ssl.keystore.location"
	keysPassword  = "ssl.keystore.password"
	keyPassword   = "ssl.key.password"
	keyInline     = "ssl.keystore.key"
	chainInline   = "ssl.keystore.certificate.chain"

	storeNames = trustFile + " " + trustPassword + " " + trustInline + " ssl.truststore.type " +
		keysFile + " " + keysPassword + " " + keyPassword + " " + keyInline + " " + chainInline + " ssl.keystore.type"
)

// identity is a client's key, and its certificates with its own first.
type identity struct {
	key   crypto.Signer
	chain []*x509.Certificate
}

// setStores gives librdkafka the stores as PEM, in memory.
func (s *Settings) setStores() error {
	if !s.usesTLS() {
		return nil
	}
	trusted, err := s.trusted("")
	if trusted != nil {
		err = s.setPEM(cmp.Or(s.given[trustFile], s.given[trustInline]), "ssl.ca", encodeCertificates(trusted))
	}
	return errors.Join(err, s.setIdentity(trusted))
}

func (s *Settings) setIdentity(trusted []*x509.Certificate) error {
	client, err := s.identity("", trusted)
	if client == nil && (err == nil || s.isLibrdkafkasKeyStore()) {
		if file := s.given[keysFile]; err != nil {
			s.notes = append(s.notes, grammar.Note{At: file.At, Text: "the key store is left to librdkafka, which reads it when it connects"})
			s.common[keysFile], _ = file.path()
		}
		for _, name := range []string{keysPassword, keyPassword} {
			if p := s.given[name]; p.given() {
				s.common[name] = p.Value
			}
		}
		return nil
	} else if err != nil {
		return err
	}
	der, err := x509.MarshalPKCS8PrivateKey(client.key)
	if err != nil {
		return err
	}
	from := cmp.Or(s.given[keysFile], s.given[keyInline])
	if s.certificate = client.chain[0]; !isCurrent(s.certificate) {
		s.notes = append(s.notes, grammar.Note{At: from.At, Text: validity(s.certificate)})
	}
	return cmp.Or(s.setPEM(from, "ssl.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))),
		s.setPEM(from, "ssl.certificate", encodeCertificates(client.chain)))
}

// isLibrdkafkasKeyStore reports whether the key store is named as librdkafka
// names its own: OpenSSL reads some PKCS12 files that Go cannot.
func (s *Settings) isLibrdkafkasKeyStore() bool {
	file := s.given[keysFile]
	if !file.given() || file.inJavaFile || s.given["ssl.keystore.type"].given() || s.given[keyInline].given() || s.given[chainInline].given() {
		return false
	}
	data, _ := content(file)
	return !isJKS(data) && !isPEM(data)
}

// setPEM sets librdkafka's KIND.pem, unless a line gives that kind already.
func (s *Settings) setPEM(from property, kind, text string) error {
	if other := cmp.Or(s.given[kind+".pem"], s.given[kind+".location"]); other.given() {
		return from.mistake(fmt.Sprintf("gives the same as %s at %s", other.Name, other.At), "keep one of the two")
	}
	s.common[kind+".pem"] = text
	return nil
}

// trusted returns the certificates of the trust store, or nil without one.
func (s *Settings) trusted(prefix string) ([]*x509.Certificate, error) {
	found, from, err := s.open(prefix, passwords{store: s.given[prefix+trustPassword].Value}, trustFile, trustInline)
	if err == nil && from.given() && len(found.certificates) == 0 {
		err = from.mistake("gives no certificate", "add that of the authority, with keytool -importcert")
	}
	if err != nil {
		return nil, err
	}
	return found.certificates, nil
}

// identity returns the client's key from the key store, or nil without one.
func (s *Settings) identity(prefix string, trusted []*x509.Certificate) (*identity, error) {
	with := passwords{store: s.given[prefix+keysPassword].Value, key: s.given[prefix+keyPassword].Value, withKeys: true}
	found, from, err := s.open(prefix, with, keysFile, keyInline, chainInline)
	if err != nil || !from.given() {
		return nil, err
	}
	all := found.identities()
	if len(found.keys) == 0 && !strings.HasSuffix(from.Name, chainInline) && from.Value == s.given[prefix+trustFile].Value {
		s.ignore(from, "names the trust store, which holds no key")
		return nil, nil
	} else if len(all) == 0 {
		return nil, from.mistake("gives no private key with its certificate", "give the client's key store, or remove the line if no client certificate is needed")
	}
	// Java picks a key when the server names its authorities. Here one must be picked beforehand.
	for _, fits := range []func(identity) bool{
		func(id identity) bool { return isCurrent(id.chain[0]) },
		func(id identity) bool {
			uses := id.chain[0].ExtKeyUsage
			return len(uses) == 0 || slices.Contains(uses, x509.ExtKeyUsageClientAuth)
		},
		func(id identity) bool { return issuerOf(id.chain[len(id.chain)-1], trusted) != nil },
	} {
		if slices.ContainsFunc(all, fits) {
			all = slices.DeleteFunc(all, func(id identity) bool { return !fits(id) })
		}
	}
	for _, other := range all[1:] {
		if a, b := all[0].chain[0].Subject.String(), other.chain[0].Subject.String(); a != b {
			return nil, from.mistake(fmt.Sprintf("gives keys for both %s and %s, and the client can offer only one", a, b),
				"copy the loader's to a store of its own, with keytool -importkeystore -srcalias ALIAS")
		}
	}
	return &all[0], nil
}

// open reads a store from its file or from its inline properties, and says which named it.
func (s *Settings) open(prefix string, with passwords, fileName string, inlineNames ...string) (found store, from property, err error) {
	var data []byte
	for _, name := range inlineNames {
		from, data = cmp.Or(from, s.given[prefix+name]), append(data, s.given[prefix+name].Value...)
	}
	if file := s.given[prefix+fileName]; file.given() && from.given() {
		return found, from, from.mistake(fmt.Sprintf("gives the same as %s at %s", file.Name, file.At), "keep one of the two")
	} else if file.given() {
		from = file
		data, err = content(file)
	}
	if err != nil || !from.given() {
		return found, from, err
	}
	if found, err = readStore(data, with); err == nil {
		return found, from, nil
	}
	cure := "make the store again; keytool -importkeystore -deststoretype JKS converts any that Java can read"
	if errors.Is(err, errStorePassword) {
		cure = "correct " + prefix + strings.Replace(fileName, "location", "password", 1)
	} else if errors.Is(err, errKeyPassword) {
		cure = "correct " + prefix + keyPassword
	}
	return found, from, from.mistake("gives a store that cannot be opened: "+err.Error(), cure)
}

func content(file property) ([]byte, error) {
	path, err := file.path()
	if err != nil {
		return nil, err
	}
	data, err := grammar.ReadFile(path)
	if err != nil {
		// Any other value may be a key, or may have swallowed the next line.
		if regexp.MustCompile(`(?i)^[^=]*\.(jks|p12|pfx|pem|crt)$`).MatchString(file.Value) {
			err = fmt.Errorf("%s: %w", path, err)
		}
		return nil, file.mistake("names a file that cannot be read: "+err.Error(),
			"correct the path: a relative one starts at the folder of the file that holds it, and a logical name must be in the environment")
	}
	return data, nil
}

// identities pairs each key with its certificate, and that with its issuers.
func (s store) identities() (all []identity) {
	for _, key := range s.keys {
		public, _ := x509.MarshalPKIXPublicKey(key.Public()) // without one, nothing matches
		for _, certificate := range s.certificates {
			if !bytes.Equal(certificate.RawSubjectPublicKeyInfo, public) {
				continue
			}
			id := identity{key: key}
			for next := certificate; next != nil && !slices.ContainsFunc(id.chain, next.Equal); next = issuerOf(next, s.certificates) {
				id.chain = append(id.chain, next)
			}
			all = append(all, id)
		}
	}
	return all
}

func issuerOf(certificate *x509.Certificate, among []*x509.Certificate) *x509.Certificate {
	for _, c := range among {
		if bytes.Equal(c.RawSubject, certificate.RawIssuer) && c.CheckSignature(certificate.SignatureAlgorithm, certificate.RawTBSCertificate, certificate.Signature) == nil {
			return c
		}
	}
	return nil
}

func isCurrent(c *x509.Certificate) bool {
	return time.Now().After(c.NotBefore) && time.Now().Before(c.NotAfter)
}

func validity(c *x509.Certificate) string {
	return fmt.Sprintf("the client certificate of %s is valid only from %s", c.Subject, period(c))
}

func period(c *x509.Certificate) string {
	return c.NotBefore.Format(time.RFC3339) + " to " + c.NotAfter.Format(time.RFC3339)
}
