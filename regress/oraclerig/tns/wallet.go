package tns

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"encoding/asn1"
	"os"
	"path/filepath"
)

const (
	// walletHeader is the magic number, the format, the size of what hides the password, and its method.
	walletHeader = "\xA1\xF8\x4E\x36" + "\x00\x00\x00\x06" + "\x00\x00\x00\x21" + "\x06"
	walletIV     = "\xC0\x34\xD8\x31\x1C\x02\xCE\xF8\x51\xF0\x14\x4B\x81\xED\x4B\xF2"
	iterations   = 1024
)

// writeWallet writes a header that holds a password, then a PKCS #12 store under
// that password. Oracle keeps a bare key among the certificates, in one encrypted
// part; PKCS #12 libraries keep it apart, where go-ora does not look.
func writeWallet(dir string, key *rsa.PrivateKey, certificates ...[]byte) error {
	var d der
	var bags [][]byte
	for _, certificate := range certificates {
		x509Certificate := d.sequence(d.pkcs(9, 22, 1), d.explicit(d.encode(certificate)))
		bags = append(bags, d.sequence(d.pkcs(12, 10, 1, 3), d.explicit(x509Certificate)))
	}
	if key != nil {
		pkcs8, err := x509.MarshalPKCS8PrivateKey(key)
		if err != nil {
			return err
		}
		bags = append(bags, d.sequence(d.pkcs(12, 10, 1, 1), d.explicit(pkcs8)))
	}

	password, salt, iv := rand.Text()[:aes.BlockSize], random(8), random(aes.BlockSize)
	storeKey, err := pbkdf2.Key(sha1.New, password, salt, iterations, 32)
	if err != nil {
		return err
	}
	derivation := d.sequence(d.pkcs(5, 12), d.sequence(d.encode(salt), d.encode(iterations)))
	aes256 := d.sequence(d.encode(asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 1, 42}), d.encode(iv))
	secret := crypt(cipher.NewCBCEncrypter, storeKey, iv, padded(d.sequence(bags...)))
	content := d.sequence(d.pkcs(7, 1), d.sequence(d.pkcs(5, 13), d.sequence(derivation, aes256)),
		d.encode(asn1.RawValue{Class: asn1.ClassContextSpecific, Bytes: secret}))
	encrypted := d.sequence(d.pkcs(7, 6), d.explicit(d.sequence(d.encode(0), content)))
	store := d.sequence(d.encode(3), d.sequence(d.pkcs(7, 1), d.explicit(d.encode(d.sequence(encrypted)))))
	if d.err != nil {
		return d.err
	}

	headerKey := random(aes.BlockSize)
	hidden := crypt(cipher.NewCBCEncrypter, headerKey, []byte(walletIV), []byte(password))
	return os.WriteFile(filepath.Join(dir, "cwallet.sso"), bytes.Join([][]byte{[]byte(walletHeader), headerKey, hidden, store}, nil), 0o600)
}

// der builds ASN.1, and keeps the first error.
type der struct{ err error }

func (d *der) encode(value any) []byte {
	b, err := asn1.Marshal(value)
	if d.err == nil {
		d.err = err
	}
	return b
}

func (d *der) sequence(parts ...[]byte) []byte {
	return d.encode(asn1.RawValue{Tag: asn1.TagSequence, IsCompound: true, Bytes: bytes.Join(parts, nil)})
}

func (d *der) explicit(inner []byte) []byte {
	return d.encode(asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: inner})
}

// pkcs returns an identifier that the PKCS standards define, the first number being the standard's.
func (d *der) pkcs(numbers ...int) []byte {
	return d.encode(append(asn1.ObjectIdentifier{1, 2, 840, 113549, 1}, numbers...))
}
