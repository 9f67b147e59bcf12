package broker

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"regexp"
	"slices"
	"unicode/utf16"

	"github.com/youmark/pkcs8"
)

var errKeyKind = errors.New("its key is damaged, or is not an RSA, EC or Ed25519 key")

// pemBlocks also reads PEM whose line breaks are gone, as they are in a properties
// file. Unlike pem.Decode, it skips no damaged block.
func pemBlocks(text []byte) (blocks []*pem.Block, err error) {
	if bytes.Contains(text, []byte("Proc-Type:")) {
		return nil, errors.New("its key is encrypted in OpenSSL's old way, and not as PKCS#8 (openssl pkcs8 -topk8)")
	}
	for _, match := range regexp.MustCompile(`-----BEGIN ([A-Z0-9 ]+)-----([^-]*)-----END `).FindAllSubmatch(text, -1) {
		if der, err := base64.StdEncoding.DecodeString(string(bytes.Join(bytes.Fields(match[2]), nil))); err == nil {
			blocks = append(blocks, &pem.Block{Type: string(match[1]), Bytes: der})
		}
	}
	if len(blocks) != bytes.Count(text, []byte("-----BEGIN ")) {
		return nil, errors.New("a PEM block in it is damaged or cut short")
	}
	return blocks, nil
}

func encodeCertificates(certificates []*x509.Certificate) string {
	var text []byte
	for _, certificate := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return string(text)
}

func parseKey(der []byte) (any, error) {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		return key, nil
	} else if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	} else if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	return nil, errKeyKind
}

// decryptKey opens a PKCS#8 key under PBES2, OpenSSL's default, or under
// PBE-SHA1-3DES, which is usual with Java clients and which the library lacks.
func decryptKey(der []byte, password string) (key any, err error) {
	var sealed struct {
		Algorithm pkix.AlgorithmIdentifier
		Data      []byte
	}
	var pbe struct {
		Salt   []byte
		Rounds int
	}
	if _, err := asn1.Unmarshal(der, &sealed); err != nil || len(sealed.Data)%des.BlockSize != 0 {
		return nil, errKeyKind
	}
	switch sealed.Algorithm.Algorithm.String() {
	case "1.2.840.113549.1.5.13":
		key, _, err = pkcs8.ParsePrivateKey(der, []byte(password))
	case "1.2.840.113549.1.12.1.3":
		if _, err := asn1.Unmarshal(sealed.Algorithm.Parameters.FullBytes, &pbe); err != nil {
			return nil, errKeyKind
		}
		block, _ := des.NewTripleDESCipher(stretch(1, password, pbe.Salt, pbe.Rounds)[:24]) // only the size can be wrong
		cipher.NewCBCDecrypter(block, stretch(2, password, pbe.Salt, pbe.Rounds)[:des.BlockSize]).CryptBlocks(sealed.Data, sealed.Data)
		key, err = x509.ParsePKCS8PrivateKey(sealed.Data) // it ignores the padding
	default:
		return nil, errors.New("its key is encrypted with neither PBES2 nor PBE-SHA1-3DES")
	}
	if err != nil {
		return nil, errKeyPassword
	}
	return key, nil
}

// stretch derives 40 bytes of a key (purpose 1) or an IV (2), by appendix B.2 of RFC 7292.
func stretch(purpose byte, password string, salt []byte, rounds int) (derived []byte) {
	const size = sha1.BlockSize
	fill := func(part []byte) []byte { return bytes.Repeat(part, size)[:(len(part)+size-1)/size*size] }
	wide, _ := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(password+"\x00"))) // words always fit
	input := slices.Concat(fill(salt), fill(wide))
	for range 2 {
		sum := sha1.Sum(slices.Concat(fill([]byte{purpose}), input))
		for range rounds - 1 {
			sum = sha1.Sum(sum[:])
		}
		derived = append(derived, sum[:]...)
		for block := range slices.Chunk(input, size) {
			for i, carry := size-1, 1; i >= 0; i-- {
				carry += int(block[i]) + int(sum[i%sha1.Size])
				block[i], carry = byte(carry), carry>>8
			}
		}
	}
	return derived
}
