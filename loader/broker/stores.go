package broker

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/sha1"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	keystore "github.com/pavlo-v-chernykh/keystore-go/v4"
	"golang.org/x/text/encoding/charmap"
	"software.sslmate.com/src/go-pkcs12"
)

// store is what a trust store or a key store holds.
type store struct {
	certificates []*x509.Certificate
	keys         []crypto.Signer
}

// passwords open a store. Without withKeys, its keys may stay shut.
type passwords struct {
	store, key string
	withKeys   bool
}

var (
	errStorePassword = errors.New("its password is wrong or missing, or it is damaged")
	errKeyPassword   = errors.New("the password of its key is wrong or missing")
)

func isJKS(data []byte) bool { return bytes.HasPrefix(data, []byte{0xFE, 0xED, 0xFE, 0xED}) }
func isPEM(data []byte) bool { return bytes.Contains(data, []byte("-----BEGIN ")) }

// readStore goes by the content, since keytool writes PKCS12 under any name.
func readStore(data []byte, with passwords) (s store, err error) {
	switch {
	case isJKS(data):
		err = s.addJKS(data, with)
	case isPEM(data):
		err = s.addPEM(data, with)
	case bytes.HasPrefix(data, []byte{0x30}):
		err = s.addPKCS12(data, with.store)
	default:
		err = errors.New("it is not JKS, PKCS12 or PEM")
	}
	return s, err
}

func (s *store) addJKS(data []byte, with passwords) error {
	if end := len(data) - sha1.Size; with.store == "" && end > 0 {
		// Without a password Java skips the check of the digest. The library cannot, so it gets one that fits.
		digest := sha1.Sum(append([]byte("Mighty Aphrodite"), data[:end]...))
		data = slices.Concat(data[:end], digest[:])
	}
	// The library takes each byte for a character.
	narrow := func(password string) []byte {
		text, _ := charmap.ISO8859_1.NewEncoder().Bytes([]byte(password)) // if that fails, so does the password
		return text
	}
	jks := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	if jks.Load(bytes.NewReader(data), narrow(with.store)) != nil {
		return errStorePassword
	}
	for _, alias := range jks.Aliases() {
		chain, _ := jks.GetPrivateKeyEntryCertificateChain(alias) // none for a trusted certificate
		if entry, err := jks.GetTrustedCertificateEntry(alias); err == nil {
			chain = append(chain, entry.Certificate)
		} else if with.withKeys {
			entry, err := jks.GetPrivateKeyEntry(alias, narrow(cmp.Or(with.key, with.store)))
			if err != nil {
				return errKeyPassword
			}
			if err := s.addKey(parseKey(entry.PrivateKey)); err != nil {
				return err
			}
		}
		for _, certificate := range chain {
			if err := s.addCertificate(certificate.Content); err != nil {
				return err
			}
		}
	}
	return nil
}

// addPKCS12 tries the library's three readers: for no key, for one, and for several.
func (s *store) addPKCS12(data []byte, password string) (err error) {
	if s.certificates, err = pkcs12.DecodeTrustStore(data, password); err == nil {
		return nil
	}
	key, first, others, err := pkcs12.DecodeChain(data, password)
	if err == nil {
		s.certificates = append([]*x509.Certificate{first}, others...)
		return s.addKey(key, nil)
	} else if errors.Is(err, pkcs12.ErrIncorrectPassword) || errors.Is(err, pkcs12.ErrDecryption) {
		return errStorePassword
	}
	blocks, several := pkcs12.ToPEM(data, password) //nolint:staticcheck // it mislabels keys, but parseKey goes by their content
	if several != nil {
		return fmt.Errorf("it cannot be read as PKCS12 (%w)", err)
	}
	for _, block := range blocks {
		if err := s.addBlock(block, passwords{withKeys: true}); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) addPEM(data []byte, with passwords) error {
	blocks, err := pemBlocks(data)
	for _, block := range blocks {
		err = cmp.Or(err, s.addBlock(block, with))
	}
	return err
}

func (s *store) addBlock(block *pem.Block, with passwords) error {
	switch block.Type {
	case "CERTIFICATE":
		return s.addCertificate(block.Bytes)
	case "ENCRYPTED PRIVATE KEY":
		if with.withKeys {
			return s.addKey(decryptKey(block.Bytes, cmp.Or(with.key, with.store)))
		}
	case "PRIVATE KEY", "RSA PRIVATE KEY", "EC PRIVATE KEY":
		if with.withKeys {
			return s.addKey(parseKey(block.Bytes))
		}
	}
	return nil
}

func (s *store) addCertificate(der []byte) error {
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return fmt.Errorf("a certificate in it cannot be read (%w)", err)
	}
	s.certificates = append(s.certificates, certificate)
	return nil
}

func (s *store) addKey(key any, err error) error {
	signer, signs := key.(crypto.Signer)
	if err != nil || !signs {
		return cmp.Or(err, errKeyKind)
	}
	s.keys = append(s.keys, signer)
	return nil
}
