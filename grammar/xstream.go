package grammar

import (
	"regexp"
	"strings"
)

const xstreamInput = "input~xstream"

// XStream is the settings of the XStream Out source.
type XStream struct {
	// Server is the outbound server's name, in upper case.
	Server string
	// Library is the path of Oracle's client library, or "" to let the system find it.
	Library string
}

func xstreamInputDirective() directive {
	server := field{name: "SERVER", read: func(v value) (any, *mistake) {
		if !regexp.MustCompile(`^[A-Za-z][\w$#]{0,29}$`).MatchString(v.word()) {
			return nil, v.mistakef("%s is not the name of an outbound server: a letter, and up to 29 letters, digits, _, $ or #", v)
		}
		return strings.ToUpper(v.word()), nil
	}}
	return directive{
		keywords: xstreamInput, fields: []field{server}, rivals: true,
		meaning: "Attaches to an XStream outbound server. That needs Oracle's client library, and a GoldenGate licence.",
		set:     func(d *draft, l *line) { d.Input.Kind, d.Input.XStream.Server = InputXStream, arg[string](l, 0) },
	}
}

func xstreamLibraryDirective() directive {
	return directive{
		keywords: "xstream~library", fields: []field{filePath("PATH")}, inputs: []InputKind{InputXStream},
		meaning:   "Oracle's client library, or the folder that holds it.",
		otherwise: "the `libclntsh.so` that the system finds",
		set:       func(d *draft, l *line) { d.Input.XStream.Library = arg[string](l, 0) },
	}
}
