// Package trust holds what every connection needs to decide whom it believes.
package trust

import (
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"strings"
)

// IsLoopback reports whether a host, without port or brackets, is this machine by its very spelling. No name is looked up.
func IsLoopback(host string) bool {
	address, _, _ := strings.Cut(host, "%") // an IPv6 zone
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback() || address == "::1"
}

// Authorities reads a PEM file of certificates. A file that holds none is an error.
func Authorities(path string) (*x509.CertPool, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", path)
	}
	return pool, nil
}
