package sqldb

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// odbcAddress is a connection string.
type odbcAddress struct {
	text string
	// shown has the parts that name the database, and secrets the values that no error may show.
	shown   string
	secrets []string
}

func parseODBC(s settings) (a odbcAddress, err error) {
	_, rest, _ := strings.Cut(s.Address, ":")
	if strings.HasPrefix(strings.ToLower(rest), "odbc:") { // after jdbc:
		rest = rest[len("odbc:"):]
	}
	if !strings.ContainsAny(rest, "=;") && rest != "" {
		rest = "DSN=" + rest
	}
	pair := regexp.MustCompile(`^[\s;]*([^=;]+?)\s*=\s*(\{(?:[^}]|\}\})*\}|[^{;][^;]*|)\s*(?:;[\s;]*|$)`)
	secret := regexp.MustCompile(`pwd|password|passphrase|secret|token$|(api|access|private)_?key$`)
	// A name can hold a login, as in USER/PASSWORD@HOST or a URL, or one whose ; is missing.
	inName := regexp.MustCompile(`(?is)^(?:\{?\w*:?//)?[^:/@]*[:/](.+)@|(?:pwd|password)\s*=\s*(.+)`)
	var pairs, shown []string
	located := false
	for rest != "" {
		found := pair.FindStringSubmatch(rest)
		if found == nil || strings.ContainsRune(rest, 0) {
			return a, errors.New("the ODBC address is not a list of KEY=VALUE with ; between them; put a value that holds ; in {braces}")
		}
		rest = rest[len(found[0]):]
		key, text := strings.ToLower(found[1]), found[1]+"="+found[2]
		switch {
		case s.login.User != "" && slices.Contains([]string{"uid", "user", "username", "pwd", "password"}, key):
			continue
		case key == "dsn" || key == "driver" || key == "filedsn":
			located, shown = true, append(shown, text)
		case slices.Contains([]string{"server", "servername", "host", "port", "database", "dbq"}, key):
			shown = append(shown, text)
		case secret.MatchString(key):
			a.secrets = append(a.secrets, odbcUnbraced(found[2]))
		}
		if login := inName.FindStringSubmatch(found[2]); login != nil && !secret.MatchString(key) {
			a.secrets = append(a.secrets, login[1]+login[2])
			if last := len(shown) - 1; last >= 0 && shown[last] == text {
				shown[last] = strings.ReplaceAll(text, login[1]+login[2], "***")
			}
		}
		pairs = append(pairs, text)
	}
	if !located {
		return a, errors.New("the ODBC address needs DSN=NAME or Driver={NAME}")
	}
	if s.login.User != "" {
		pairs = append(pairs, "UID="+odbcValue(s.login.User), "PWD="+odbcValue(s.login.Password))
		a.secrets = append(a.secrets, s.login.Password)
	}
	a.text, a.shown = strings.Join(pairs, ";"), strings.Join(shown, ";")
	return a, nil
}

// odbcValue uses braces only where it must, since some drivers keep them.
func odbcValue(value string) string {
	if !strings.ContainsAny(value, "[]{}(),;?*=!@%+ \t") {
		return value
	}
	return "{" + strings.ReplaceAll(value, "}", "}}") + "}"
}

func odbcUnbraced(value string) string {
	if !strings.HasPrefix(value, "{") {
		return value
	}
	return strings.ReplaceAll(value[1:len(value)-1], "}}", "}")
}

// odbcRefusal is a failure to connect, whose text is the driver's and so may quote the address.
type odbcRefusal struct {
	cause   error
	secrets []string
}

func (r odbcRefusal) Unwrap() error { return r.cause }

func (r odbcRefusal) Error() string {
	text := strings.Join(strings.Fields(r.cause.Error()), " ")
	for _, secret := range r.secrets {
		if secret = strings.Join(strings.Fields(secret), " "); secret != "" {
			text = strings.NewReplacer(odbcValue(secret), "***", secret, "***").Replace(text)
		}
	}
	return text
}
