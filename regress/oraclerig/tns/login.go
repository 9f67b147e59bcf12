package tns

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

const (
	charsetUTF8  = 873
	charsetUTF16 = 2000
	// verifier11g is the flag of the salted SHA-1 password verifier.
	verifier11g    = 6949
	sessionKeySize = 48
)

// login reports whether the client got a session.
func (c *connection) login(backend Backend, major int, service string) bool {
	c.major = major
	if c.agreeProtocol() != nil || c.agreeTypes() != nil {
		return false
	}
	user, err := c.authenticate(backend)
	if err == nil {
		c.session, err = backend.Connect(user, service)
	}
	var m message
	if err != nil {
		if failure, ok := errors.AsType[*Error](err); ok {
			m.end(0, 0, failure)
			_ = c.link.send(m)
		}
		return false
	}
	m.raw(8)
	m.number(2)
	m.pair("AUTH_SESSION_ID", "1", 0)
	m.pair("AUTH_SERIAL_NUM", "1", 0)
	// Without a language, the client would ask for its settings in PL/SQL.
	m.raw(0x17, 5, 0, 0, 1, 1, 0)
	m.pair("AUTH_NLS_LXLAN", "AMERICAN", 0)
	m.raw(0)
	m.end(0, 0, nil)
	_ = c.link.send(m) // a failure shows at the next read, and the session is then closed
	return true
}

// reply answers a request, unless that could not be read.
func (c *connection) reply(m message) error {
	if c.in.err != nil {
		return c.in.err
	}
	return c.link.send(m)
}

func (c *connection) agreeProtocol() error {
	c.in.expect(1, 6, 0)
	for c.in.byte() != 0 { // the client's name
		continue
	}
	m := message("\x01\x06\x00x86_64/Linux 2.4.xx\x00")
	m.raw(byte(c.in.charset), byte(c.in.charset>>8), 0, 0, 0, 0, 11)
	m.zeros(9)
	m.raw(charsetUTF16>>8, charsetUTF16&0xFF)
	// Index 7 is the version of the message layouts.
	capabilities := [40]byte{4: 2, 7: 6, 27: 1}
	m.value(capabilities[:])
	m.value([]byte{2, 1, 0, 0, 0, 0, 0})
	return c.reply(m)
}

func (c *connection) agreeTypes() error {
	in := &c.in
	in.expect(2)
	in.skip(5)
	in.skip(int(in.byte()))
	in.skip(int(in.byte()))
	in.skip(11 + 2)
	for in.short() != 0 { // a type
		if in.short() != 0 { // its conversion
			in.skip(4)
		}
	}
	// The database's zone is UTC, and no type needs converting.
	return c.reply(message{2, 0x80, 0, 0, 0, 60, 60, 60, 0x80, 0, 0, 0, 0, 0})
}

// authenticate returns the user who proved to know the password.
func (c *connection) authenticate(backend Backend) (string, error) {
	user, _ := c.readAuthentication(0x76)
	password, known := backend.Password(user)
	salt, serverKey := random(10), random(sessionKeySize)
	digest := sha1.Sum(append([]byte(password), salt...))
	key := append(digest[:], 0, 0, 0, 0)

	m := message{8}
	m.number(2)
	m.pair("AUTH_SESSKEY", fmt.Sprintf("%X", crypt(cipher.NewCBCEncrypter, key, zeroIV(), serverKey)), 0)
	m.pair("AUTH_VFR_DATA", fmt.Sprintf("%X", salt), verifier11g)
	m.end(0, 0, nil)
	if err := c.reply(m); err != nil {
		return "", err
	}

	_, pairs := c.readAuthentication(0x73)
	if c.in.err != nil {
		return "", c.in.err
	}
	clientKey, _ := hex.DecodeString(pairs["AUTH_SESSKEY"])
	proof, _ := hex.DecodeString(pairs["AUTH_PASSWORD"])
	if known && len(clientKey) == sessionKeySize && len(proof)%aes.BlockSize == 0 {
		mixed := make([]byte, sessionKeySize)
		subtle.XORBytes(mixed, serverKey, crypt(cipher.NewCBCDecrypter, key, zeroIV(), clientKey))
		first, second := md5.Sum(mixed[16:32]), md5.Sum(mixed[32:40])
		plain := crypt(cipher.NewCBCDecrypter, append(first[:], second[:8]...), zeroIV(), proof)
		if len(plain) > aes.BlockSize && bytes.Equal(plain[aes.BlockSize:], padded([]byte(password))) {
			return user, nil
		}
	}
	return "", &Error{Code: 1017, Text: "ORA-01017: invalid username/password; logon denied"}
}

func (c *connection) readAuthentication(function byte) (user string, pairs map[string]string) {
	in := &c.in
	in.expect(3, function, 0, 1)
	in.number() // the name's length
	in.number() // the mode
	in.skip(1)
	count := in.count()
	in.skip(2)
	user, pairs = strings.ToUpper(string(in.value())), map[string]string{}
	for range count {
		key := in.text()
		pairs[key] = in.text()
		in.number()
	}
	return user, pairs
}

func random(size int) []byte {
	b := make([]byte, size)
	rand.Read(b)
	return b
}

func zeroIV() []byte { return make([]byte, aes.BlockSize) }

func padded(b []byte) []byte {
	n := aes.BlockSize - len(b)%aes.BlockSize
	return append(b, bytes.Repeat([]byte{byte(n)}, n)...)
}

// crypt runs AES over whole blocks.
func crypt(mode func(cipher.Block, []byte) cipher.BlockMode, key, iv, data []byte) []byte {
	block, err := aes.NewCipher(key)
	if err != nil {
		panic(err) // every key's size is fixed in this package
	}
	out := make([]byte, len(data))
	mode(block, iv).CryptBlocks(out, data)
	return out
}
