package broker

import (
	"cmp"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
)

func (s *Settings) protocol() string {
	return strings.ToUpper(cmp.Or(s.given[protocol].Value, "PLAINTEXT"))
}

func (s *Settings) usesSASL() bool { return strings.HasPrefix(s.protocol(), "SASL") }
func (s *Settings) usesTLS() bool  { return strings.HasSuffix(s.protocol(), "SSL") }

// expectsSecurity reports whether the line gives a store or a login, or a protocol under
// an unknown name. librdkafka's own names in a control file may stand without a protocol.
func (p property) expectsSecurity() bool {
	if slices.Contains([]string{"SSL", "SASL_SSL", "SASL_PLAINTEXT"}, strings.ToUpper(p.Value)) {
		return ruleFor(p.Name).does == 0 && !isLibrdkafkas(p.Name)
	}
	secures := []string{trustFile, trustInline, keysFile, keyInline, jaasConfig, password, "ssl.ca.location", "ssl.ca.pem", "ssl.key.location", "ssl.key.pem"}
	return p.Value != "" && slices.Contains(secures, p.Name) && (p.inJavaFile || !isLibrdkafkas(p.Name))
}

// checkProtocol keeps a missing or misspelt line from sending rows in the clear,
// and notes each line that the protocol leaves unused or that turns a check off.
func (s *Settings) checkProtocol() error {
	if s.secured.given() && !s.given[protocol].given() {
		return s.secured.mistake("is for a secured cluster, but no line sets "+protocol+", so rows would travel in the clear",
			"set "+protocol+" to SSL or SASL_SSL, and check its spelling; or set it to PLAINTEXT if that is meant")
	}
	for name, p := range s.given {
		switch value := strings.ToLower(p.Value); {
		case strings.HasPrefix(name, "ssl.") && !s.usesTLS(), (name == jaasConfig || name == username) && !s.usesSASL():
			s.ignore(p, "has no effect while "+protocol+" is "+s.protocol())
		case !s.usesTLS():
		case name == hostCheck && value == "none", name == "enable.ssl.certificate.verification" && slices.Contains([]string{"false", "f", "0"}, value):
			s.notes = append(s.notes, grammar.Note{At: p.At, Text: "Kafka property " + p.Name + " turns a check of the broker's certificate off, so another host could pose as the broker"})
		}
	}
	return nil
}
