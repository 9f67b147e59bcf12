package monitor

import (
	"errors"
	"regexp"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// Withhold returns an error's text up to where it may quote a row. Messages, ours and
// a server's, give a row's key before its values, and give it with =, in quotes or by ROWID.
func Withhold(err error) string {
	text, cure, _ := strings.Cut(err.Error(), "\n  cure: ")
	const rest = "... (cut, as it may quote a row; the run's own output has the rest)"
	if at := regexp.MustCompile(`[^\s=]*=|["'<{]|ROWID `).FindStringIndex(text); at != nil {
		return text[:at[0]] + rest
	} else if fault, ok := errors.AsType[*change.Error](err); ok && fault.Kind == change.Rejected {
		return "the target rejected a row " + rest
	}
	if cure, _, _ = strings.Cut(cure, "\n"); cure != "" {
		text += "\n  cure: " + cure
	}
	return text
}
