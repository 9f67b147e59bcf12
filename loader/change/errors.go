package change

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Kind says what can be done about an error.
type Kind uint8

// The kinds of error. An error that is not an *Error is a Stop.
const (
	// Stop needs an operator.
	Stop Kind = iota
	// Passing may go away by itself, so the step is worth another try.
	Passing
	// Fenced means that another loader of this name runs or has taken over.
	Fenced
	// Misconfigured is a mistake in the control file or on the command line.
	Misconfigured
	// Rejected is a row that the target cannot take, however often it is sent.
	Rejected
	// Damaged is a stored position that cannot be read.
	Damaged
)

// Error is a failure with its cause and, where there is one, its cure. A cure
// writes a command as "redoload position FILE --reset"; the program puts the
// control file's path in place of FILE.
type Error struct {
	Kind  Kind
	Cause error
	Cure  string
	// Wait is how long a server has asked to be left alone after a Passing error.
	Wait time.Duration
	// Progress says that the step got further than its last try, so the tries count anew.
	Progress bool
	// Row is the Ordinal of a Rejected row that could be left out. It is 0 for a truncate or a DDL.
	Row uint64
}

func (e *Error) Error() string {
	if e.Cure == "" {
		return e.Cause.Error()
	}
	return e.Cause.Error() + "\n  cure: " + e.Cure
}

func (e *Error) Unwrap() error { return e.Cause }

// WithCure sets what the operator should do.
func (e *Error) WithCure(format string, args ...any) *Error {
	e.Cure = fmt.Sprintf(format, args...)
	return e
}

// Errorf returns an error of the given kind. The format may use %w.
func Errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Cause: fmt.Errorf(format, args...)}
}

// Stopf returns an error that needs an operator.
func Stopf(format string, args ...any) *Error { return Errorf(Stop, format, args...) }

// KindOf returns the kind of the outermost Error in err's chain.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Stop
}

// Headline returns the first line of an error, without its cure, for another message to quote.
func Headline(err error) string {
	// PostgreSQL's driver puts the reason on a line of its own.
	line, _, _ := strings.Cut(strings.Replace(err.Error(), ":\n\t", ": ", 1), "\n")
	return line
}

// TakenOver returns the error of a loader that another of its name has shut out.
func TakenOver(format string, args ...any) *Error {
	return Errorf(Fenced, format, args...).WithCure("run one loader of this name at a time, or give each its own LoaderName")
}

// DamagedPosition returns the error for a stored position that cannot be read.
func DamagedPosition(place string, cause error) *Error {
	return Errorf(Damaged, "the position in %s is damaged: %w", place, cause).WithCure(
		`restore it from a backup; or go on after a known SCN with "redoload position FILE --set-scn N", ` +
			`or start again with "redoload position FILE --reset"`)
}
