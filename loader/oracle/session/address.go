package session

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/redoload/redoload/grammar"
)

const defaultPort = "1521"

// address is one listener, and what to ask it for.
type address struct {
	host, port   string
	service, sid string
	// connectData is the inside of CONNECT_DATA.
	connectData string
	// protocol is TCP or TCPS, or empty where oracle~tls alone decides.
	protocol string
	secure   bool
	// local is set where TLS is off only because the host is this machine.
	local bool
	// subject is SSL_SERVER_CERT_DN. anyName is SSL_SERVER_DN_MATCH=OFF, and byName is =ON.
	subject         string
	anyName, byName bool
}

func (a address) String() string {
	if a.sid != "" {
		return net.JoinHostPort(a.host, a.port) + ":" + a.sid
	}
	return net.JoinHostPort(a.host, a.port) + "/" + a.service
}

// descriptor is in the one form that go-ora is sure to read: it skips an ADDRESS with any other key.
func (a address) descriptor() string {
	protocol := "TCP"
	if a.secure {
		protocol = "TCPS"
	}
	return fmt.Sprintf("(DESCRIPTION=(ADDRESS=(PROTOCOL=%s)(HOST=%s)(PORT=%s))(CONNECT_DATA=%s))",
		protocol, a.host, a.port, a.connectData)
}

// parseConnect reads oracle~connect. An error continues a sentence that begins
// with that name, and quotes nothing, as a password may have strayed into the text.
func parseConnect(text string) ([]address, error) {
	text = strings.TrimSpace(text)
	rest, jdbc := cutPrefixFold(text, "jdbc:")
	if jdbc {
		var thin bool
		if text, thin = cutPrefixFold(rest, "oracle:thin:"); !thin {
			return nil, errors.New("is a JDBC URL that does not begin with jdbc:oracle:thin:@")
		}
	}
	text = strings.TrimSpace(strings.TrimPrefix(text, "@"))
	parse := parseEasy
	switch {
	case regexp.MustCompile(`(?i)^[^(].*@|[?&;(]\s*(user|password)\s*=`).MatchString(text):
		return nil, errors.New("holds a user name or a password; give them in oracle~user and oracle~password")
	case strings.HasPrefix(text, "("):
		parse = parseDescriptor
	case strings.Contains(text, "?"):
		return nil, errors.New(`has settings after a "?", which are not supported; use oracle~tls, oracle~wallet or a descriptor`)
	}
	addresses, err := parse(text)
	if err != nil {
		return nil, err
	}
	for _, a := range addresses {
		if err := a.check(); err != nil {
			return nil, err
		}
	}
	return addresses, nil
}

// parseEasy reads [PROTOCOL:][//]HOST[:PORT]/SERVICE[:SERVER][/INSTANCE], and HOST:PORT:SID.
func parseEasy(text string) ([]address, error) {
	form := regexp.MustCompile(`^(?:(?:(?i:(tcps?)):)?//)?(?:\[([^\]]+)\]|([^:/\[\]]+))` +
		`(?::(\d+):([\w$#.-]+)|(?::([^:/]+))?/([\w$#.-]+)(?::((?i:dedicated|shared|pooled)))?(?:/([\w$#.-]+))?)$`)
	m := form.FindStringSubmatch(text)
	if m == nil {
		return nil, errors.New("is not HOST[:PORT]/SERVICE, a (DESCRIPTION=...) or a JDBC URL; " +
			"an IPv6 address goes in square brackets, and names from tnsnames.ora are not looked up")
	}
	a := address{protocol: strings.ToUpper(m[1]), host: m[2] + m[3], port: m[4] + m[6], sid: m[5], service: m[7]}
	if a.port == "" {
		a.port = defaultPort
	}
	for _, pair := range [][2]string{{"SERVICE_NAME", a.service}, {"SID", a.sid}, {"SERVER", m[8]}, {"INSTANCE_NAME", m[9]}} {
		if pair[1] != "" {
			a.connectData += node{key: pair[0], value: pair[1]}.String()
		}
	}
	return []address{a}, nil
}

func (a address) check() error {
	port, err := strconv.ParseUint(a.port, 10, 16)
	switch {
	case !regexp.MustCompile(`^[\w.:-]+$`).MatchString(a.host):
		return errors.New("has a host that is neither a name nor an IP address")
	case err != nil || port == 0:
		return errors.New("has a port that is not a number from 1 to 65535")
	case a.protocol != "" && a.protocol != "TCP" && a.protocol != "TCPS":
		return errors.New("has a PROTOCOL other than TCP and TCPS")
	case a.service == "" && a.sid == "":
		return errors.New("has neither a SERVICE_NAME nor a SID in its CONNECT_DATA")
	}
	return nil
}

// protect decides which addresses use TLS, and refuses settings that look
// protected and would not be. TCPS in an address asks for TLS by itself.
func protect(addresses []address, c grammar.Connection) error {
	for i := range addresses {
		a := &addresses[i]
		a.secure = c.TLS != grammar.TLSDisable || a.protocol == "TCPS"
		switch {
		case a.secure && a.protocol == "TCP":
			return fmt.Errorf("reaches %s by TCP, which is plaintext, but oracle~tls asks for TLS; write TCPS and the listener's TLS port", a)
		case !a.secure && (c.Wallet != "" || a.subject != ""):
			return fmt.Errorf("reaches %s without TLS, so the wallet or certificate name would protect nothing; set oracle~tls~one-way or two-way", a)
		}
	}
	return nil
}

func cutPrefixFold(text, prefix string) (string, bool) {
	if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return text, false
	}
	return text[len(prefix):], true
}
