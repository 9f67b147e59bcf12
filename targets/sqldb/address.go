package sqldb

import (
	"fmt"
	"log/slog"
	"regexp"
	"strings"
)

// strayLogin finds a password that follows the wrong separator. It would be taken for part of a name, which messages show.
func strayLogin(s settings) bool {
	const password = `\s*(password|pwd)\s*=`
	wrong := `[;,]` + password + `|^[^?]*[&\s]` + password
	switch {
	case s.Dialect == "sqlite" || s.Dialect == "odbc": // an ODBC value may be a URL; parseODBC hides its login
		return false
	case s.Dialect == "sqlserver" && strings.HasPrefix(strings.ToLower(s.Address), "jdbc:"):
		wrong = `[&,?]` + password
	}
	return regexp.MustCompile(`(?i)` + wrong).MatchString(s.Address)
}

// nameOf names an option for a message, unless it could be the end of a password that holds a separator.
func (s settings) nameOf(option string) string {
	if at := regexp.MustCompile(`(?i)password\s*=`).FindStringIndex(s.Address); at != nil && !strings.Contains(s.Address[:at[0]], option+"=") {
		return "after the password"
	}
	return option
}

// ignoreJava passes over an option of a JDBC URL.
func (s settings) ignoreJava(option string) {
	slog.Info(fmt.Sprintf("the address's option %s is ignored: it can only be for Java's driver", s.nameOf(option)))
}

// warnOverruled tells of an option that the rest of the address defeats.
func warnOverruled(option, reason string) {
	slog.Warn(fmt.Sprintf("the address's option %s has no effect, since %s; remove one of the two", option, reason))
}
