package trust

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestIsLoopback(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LocalHost": true, "127.0.0.1": true, "127.8.9.10": true, "::1": true, "::1%lo": true, "::ffff:127.0.0.1": true,
		"": false, "localhost.example": false, "127.0.0.1.example": false, "127.0.0.1%.example": false, "192.0.2.1": false, "::": false,
	} {
		if IsLoopback(host) != want {
			t.Errorf("%q: want %t", host, want)
		}
	}
}

func TestAuthoritiesThatCannotBeUsed(t *testing.T) {
	if _, err := Authorities("missing.pem"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	if _, err := Authorities("trust.go"); err == nil || !strings.Contains(err.Error(), "trust.go holds no certificate") {
		t.Errorf("a file of something else: %v", err)
	}
}
