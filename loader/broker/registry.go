package broker

import (
	"crypto/tls"

	"github.com/redoload/redoload/grammar"
)

// Registry says how to reach a Schema Registry. Password and Token must never be shown.
type Registry struct {
	// URLs may hold a user and a password.
	URLs                  []string
	User, Password, Token string
	// TLS is nil for the system's authorities and no client certificate.
	TLS *tls.Config
	// LookupOnly forbids registering a schema.
	LookupOnly bool
}

// Registry returns what the control file and its Java files say of the registry.
// With Avro it has a URL.
func (s *Settings) Registry() Registry { return s.registry }

func newRegistry(lines grammar.Registry) Registry {
	return Registry{URLs: lines.URLs, User: lines.Login.User, Password: lines.Login.Password, Token: lines.Token}
}
