package broker

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

const (
	jaasConfig  = "sasl.jaas.config"
	mechanism   = "sasl.mechanism"
	username    = "sasl.username"
	password    = "sasl.password"
	oauthClient = "sasl.oauthbearer.client.id"
	oauthSecret = "sasl.oauthbearer.client.secret"
	oauthURL    = "sasl.oauthbearer.token.endpoint.url"
	oauthMethod = "sasl.oauthbearer.method"

	loginCure  = "log in with sasl.mechanism PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER, or with a client certificate"
	noKerberos = "Kerberos (GSSAPI), which the built-in Kafka client lacks"
)

// derive sets one of librdkafka's properties from what another line holds.
func (s *Settings) derive(from property, name, value string) error {
	from.Value, s.common[name] = value, value
	return s.keep(name, from)
}

// setLogin takes the SASL login from Validation and sasl.jaas.config.
func (s *Settings) setLogin(output grammar.Output) error {
	config := s.given[jaasConfig]
	login, err := parseJAAS(config.Value)
	if config.given() && err != nil {
		return config.mistake(err.Error(), `write CLASS required username="USER" password="PASSWORD"; and end each line but its last with \`)
	}
	if !s.usesSASL() {
		if output.Login != (grammar.Login{}) {
			return change.Errorf(change.Misconfigured, "%s: Validation gives a SASL login, but %s is %s", output.At, protocol, s.protocol()).
				WithCure("set the properties %s to SASL_SSL or SASL_PLAINTEXT and %s; or remove Validation", protocol, mechanism)
		}
		return nil
	}
	if config.given() {
		if err := s.setJAAS(config, login); err != nil {
			return err
		}
	}
	if login := output.Login; login != (grammar.Login{}) {
		for name, value := range map[string]string{username: login.User, password: login.Password} {
			if p := s.given[name]; p.given() && p.Value != value {
				return p.mistake("gives another login than Validation", "keep one of the two")
			}
			s.given[name], s.common[name] = property{Property: grammar.Property{Name: "Validation", Value: value, At: output.At}}, value
		}
	}
	return s.checkLogin()
}

func (s *Settings) checkLogin() error {
	switch chosen := s.given[mechanism]; {
	case !chosen.given():
		return s.given[protocol].mistake("asks for SASL, and without "+mechanism+" that is "+noKerberos, loginCure)
	case strings.EqualFold(chosen.Value, "GSSAPI"):
		return chosen.mistake("asks for "+noKerberos, loginCure)
	case chosen.Value == "OAUTHBEARER" && !s.given[oauthMethod].given() && !s.given["enable.sasl.oauthbearer.unsecure.jwt"].given():
		if !strings.HasPrefix(s.given[oauthURL].Value, "http") {
			return chosen.mistake("asks for a token, but no server gives one", "set "+oauthURL+" to its http or https address")
		}
		s.common[oauthMethod] = "oidc"
	case !chosen.inJavaFile: // librdkafka judges it
	case !slices.Contains([]string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"}, chosen.Value):
		return chosen.mistake("names a mechanism that the built-in Kafka client lacks", loginCure)
	case chosen.Value != "OAUTHBEARER" && (!s.given[username].given() || !s.given[password].given()):
		return chosen.mistake("needs a user and a password", "add "+jaasConfig+", or Validation~USER~PASSWORD to the control file")
	}
	return nil
}

func (s *Settings) setJAAS(p property, login jaas) error {
	names, fits := map[string]string{"username": username, "password": password}, ""
	switch login.module {
	case "PlainLoginModule":
		fits = "PLAIN"
	case "ScramLoginModule":
		fits = "SCRAM-"
	case "OAuthBearerLoginModule":
		names, fits = map[string]string{"clientId": oauthClient, "clientSecret": oauthSecret, "scope": "sasl.oauthbearer.scope"}, "OAUTHBEARER"
	case "Krb5LoginModule":
		return p.mistake("asks for "+noKerberos, loginCure)
	default:
		return p.mistake("has a login module that "+needsJava, loginCure)
	}
	var mistakes []error
	// Java's modules for PLAIN and SCRAM both just hold a user and a password, and serve for either.
	switch chosen := s.given[mechanism]; {
	case !chosen.given() && fits == "SCRAM-":
		return p.mistake("does not say which SCRAM to use", "set "+mechanism+" to SCRAM-SHA-256 or SCRAM-SHA-512")
	case !chosen.given():
		mistakes = append(mistakes, s.derive(p, mechanism, fits))
	case (fits == "OAUTHBEARER") != (chosen.Value == "OAUTHBEARER"):
		return p.mistake("has a login module that does not fit "+mechanism, "correct one of the two")
	}
	var extensions []string
	for _, option := range slices.Sorted(maps.Keys(login.options)) {
		value := login.options[option]
		switch extension, extends := strings.CutPrefix(option, "extension_"); {
		case names[option] != "":
			mistakes = append(mistakes, s.derive(p, names[option], value))
		case extends && fits == "OAUTHBEARER":
			extensions = append(extensions, extension+"="+strings.NewReplacer(`\`, `\\`, ",", `\,`).Replace(value))
		case option == "serviceName" || strings.HasPrefix(option, "user_"): // for Kerberos, and for brokers
		default:
			return p.mistake("has an option with no equivalent", "keep only "+strings.Join(slices.Sorted(maps.Keys(names)), ", "))
		}
	}
	if len(extensions) > 0 {
		mistakes = append(mistakes, s.derive(p, "sasl.oauthbearer.extensions", strings.Join(extensions, ",")))
	}
	return errors.Join(mistakes...)
}

// Principal returns the name that ACLs have for the loader, unless the brokers map it to another.
func (s *Settings) Principal() string {
	switch {
	case s.usesSASL():
		return "User:" + cmp.Or(s.given[username].Value, "NAME")
	case s.certificate != nil:
		return "User:" + s.certificate.Subject.String()
	case s.usesTLS():
		return "User:NAME"
	}
	return "User:ANONYMOUS"
}
