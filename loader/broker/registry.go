package broker

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

const registryPrefix = "schema.registry."

// Registry says how to reach a Schema Registry. Password and Token must never be shown.
type Registry struct {
	// URLs may hold a user and a password.
	URLs                  []string
	User, Password, Token string
	// TLS is nil for the system's authorities and no client certificate.
	TLS *tls.Config
	// LookupOnly forbids registering a schema.
	LookupOnly bool
	// KeysByRecord and ValuesByRecord name the subjects TOPIC-RECORD.
	KeysByRecord, ValuesByRecord bool
}

// Registry returns what the control file and its Java files say of the registry.
// With Avro it has a URL.
func (s *Settings) Registry() Registry { return s.registry }

func (s *Settings) setRegistry(output grammar.Output) (err error) {
	lines := output.Kafka.Registry
	s.registry = Registry{URLs: lines.URLs, User: lines.Login.User, Password: lines.Login.Password, Token: lines.Token,
		KeysByRecord: lines.RecordSubjects, ValuesByRecord: lines.RecordSubjects}
	avro := output.Messages.Format == grammar.Avro
	var mistakes []error
	for _, name := range slices.Sorted(maps.Keys(s.given)) {
		if ruleFor(name).does != forRegistry {
			continue
		} else if avro {
			mistakes = append(mistakes, s.takeForRegistry(s.given[name]))
		} else {
			s.ignore(s.given[name], "is for Avro")
		}
	}
	if err := errors.Join(mistakes...); err != nil || !avro {
		return err
	}
	if len(s.registry.URLs) == 0 {
		return change.Errorf(change.Misconfigured, "%s: Avro on Kafka needs a registry", output.At).
			WithCure("add kafka~avro~SchemaRegistry~http://HOST:8081, or schema.registry.url to the properties file")
	}
	if s.registry.User != "" && s.registry.Token != "" {
		return change.Errorf(change.Misconfigured, "%s: the registry has both a user and a token", output.At).WithCure("keep one of the two")
	}
	s.noteIdleTLS(lines.CA)
	s.registry.TLS, err = s.registryTLS()
	return err
}

// noteIdleTLS names the settings that seem to protect the way to the registry, and do not.
func (s *Settings) noteIdleTLS(ca grammar.Path) {
	plain := slices.ContainsFunc(s.registry.URLs, func(address string) bool { return !strings.HasPrefix(strings.ToLower(address), "https:") })
	note := func(at grammar.Place, name string) {
		s.notes = append(s.notes, grammar.Note{At: at, Text: name + " has no effect on an http:// registry, which is reached without TLS; write https://"})
	}
	if plain && ca.Path != "" {
		note(ca.At, "kafka~avro~ca")
	}
	for _, name := range []string{trustFile, trustInline, keysFile, keyInline, hostCheck} {
		switch p := s.given[registryPrefix+name]; {
		case !p.given():
		case plain:
			note(p.At, "Kafka property "+p.Name)
		case ca.Path != "" && (name == trustFile || name == trustInline):
			s.ignore(p, "gives way to kafka~avro~ca")
		}
	}
}

func (s *Settings) takeForRegistry(p property) error {
	r, word := &s.registry, strings.ToUpper(p.Value)
	differs := func(line string) error { return p.mistake("differs from "+line, "keep one of the two") }
	login := func(user, password string) error {
		if r.User != "" && (r.User != user || r.Password != password) {
			return differs("the registry's other login")
		}
		r.User, r.Password = user, password
		return nil
	}
	switch name := strings.TrimPrefix(p.Name, registryPrefix); name {
	case "url":
		urls := strings.FieldsFunc(p.Value, func(r rune) bool { return r == ',' || r == ' ' })
		if slices.ContainsFunc(urls, func(text string) bool {
			address, err := url.Parse(text)
			return err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == ""
		}) {
			return p.mistake("is not a list of URLs", "write https://HOST:PORT, with commas between several")
		}
		if r.URLs != nil && !slices.EqualFunc(r.URLs, urls, func(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }) {
			return differs("kafka~avro~SchemaRegistry")
		}
		r.URLs = urls
	case "basic.auth.credentials.source":
		if word == "SASL_INHERIT" && s.given[username].given() {
			return login(s.given[username].Value, s.given[password].Value)
		} else if word != "URL" && word != "USER_INFO" {
			return p.mistake("gives no login", "set it to USER_INFO or URL; or to SASL_INHERIT, with a SASL user and password")
		}
	case "basic.auth.user.info":
		user, password, both := strings.Cut(p.Value, ":")
		if source := strings.ToUpper(cmp.Or(s.given["basic.auth.credentials.source"].Value, "USER_INFO")); source != "USER_INFO" {
			s.ignore(p, "has no effect unless basic.auth.credentials.source is USER_INFO")
		} else if !both || user == "" {
			return p.mistake("is not USER:PASSWORD", "write it so")
		} else {
			return login(user, password)
		}
	case "bearer.auth.credentials.source":
		if word != "STATIC_TOKEN" {
			return p.mistake("is supported only as STATIC_TOKEN", "give the token in bearer.auth.token, or use another login")
		}
	case "bearer.auth.token":
		if r.Token != "" && r.Token != p.Value {
			return differs("kafka~avro~token")
		}
		r.Token = p.Value
	case "auto.register.schemas":
		if r.LookupOnly = word == "FALSE"; !r.LookupOnly && word != "TRUE" {
			return p.mistake("must be true or false", "write one of the two")
		}
	case "key.subject.name.strategy":
		return takeStrategy(p, &r.KeysByRecord)
	case "value.subject.name.strategy":
		return takeStrategy(p, &r.ValuesByRecord)
	case "use.latest.version", "use.schema.id":
		if word != "FALSE" && word != "-1" {
			return p.mistake("cannot be followed: the loader makes the schemas", removeLine)
		}
	default:
		if rule := ruleFor(name); rule.does == 0 && strings.HasPrefix(name, "ssl.") {
			return p.mistake("is unknown", "correct its spelling, or "+removeLine)
		} else if rule.does != converted && name != hostCheck {
			s.ignore(p, noEquivalent)
		}
	}
	return nil
}

func takeStrategy(p property, byRecord *bool) error {
	switch strategy := className(strings.ToUpper(p.Value)); {
	case strategy == "TOPICRECORDNAMESTRATEGY":
		*byRecord = true
	case strategy != "TOPICNAMESTRATEGY":
		return p.mistake("cannot be followed: the loader's subjects start with the topic's name", "name TopicNameStrategy or TopicRecordNameStrategy")
	case *byRecord:
		return p.mistake("differs from kafka~avro~subjects", "keep one of the two")
	}
	return nil
}

func (s *Settings) registryTLS() (*tls.Config, error) {
	trusted, untrusted := s.trusted(registryPrefix)
	client, err := s.identity(registryPrefix, trusted)
	check := s.given[registryPrefix+hostCheck]
	anyHost := check.given() && (check.Value == "" || strings.EqualFold(check.Value, "none"))
	if err := errors.Join(untrusted, err); err != nil || trusted == nil && client == nil && !anyHost {
		return nil, err
	}
	config := &tls.Config{}
	if trusted != nil {
		config.RootCAs = poolOf(trusted)
	}
	if client != nil {
		config.Certificates = []tls.Certificate{{PrivateKey: client.key}}
		for _, certificate := range client.chain {
			config.Certificates[0].Certificate = append(config.Certificates[0].Certificate, certificate.Raw)
		}
	}
	if anyHost { // Go skips the name only together with the chain, so that is verified here
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			chain := state.PeerCertificates
			if _, err := chain[0].Verify(x509.VerifyOptions{Roots: config.RootCAs, Intermediates: poolOf(chain[1:])}); err != nil {
				return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
			}
			return nil
		}
	}
	return config, nil
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}
