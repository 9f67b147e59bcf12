package broker

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// jaas is the one login module of a sasl.jaas.config.
type jaas struct {
	module  string
	options map[string]string
}

// parseJAAS reads CLASS FLAG NAME=VALUE... ; as Kafka does. Its errors show nothing of the text.
func parseJAAS(text string) (jaas, error) {
	const quoted = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`
	tokens := regexp.MustCompile(`(?s)`+quoted+`|/\*.*?\*/|//[^\n]*|[^\s=;"'/]+|\S`).FindAllString(text, -1)
	tokens = slices.DeleteFunc(tokens, func(t string) bool { return strings.HasPrefix(t, "/*") || strings.HasPrefix(t, "//") })
	end := slices.Index(tokens, ";")
	switch {
	case slices.Contains(tokens, `"`) || slices.Contains(tokens, `'`):
		return jaas{}, errors.New("has a quote that is not closed")
	case end < 0:
		return jaas{}, errors.New("does not end with a semicolon")
	case end < len(tokens)-1:
		return jaas{}, errors.New("goes on after its semicolon, but a client has one login module")
	case end < 2 || !slices.Contains([]string{"required", "requisite", "sufficient", "optional"}, strings.ToLower(tokens[1])):
		return jaas{}, errors.New("does not begin with a login module and a flag")
	}
	login := jaas{module: className(tokens[0]), options: map[string]string{}}
	for option := range slices.Chunk(tokens[2:end], 3) {
		if len(option) < 3 || option[1] != "=" || option[0] == "=" || option[2] == "=" {
			return jaas{}, errors.New(`has an option that is not NAME="VALUE"`)
		}
		name, value := unquote(option[0]), unquote(option[2])
		if before, twice := login.options[name]; twice && before != value {
			return jaas{}, errors.New("gives an option two values")
		}
		login.options[name] = value
	}
	return login, nil
}

// unquote undoes the escapes of Java's StreamTokenizer.
func unquote(token string) string {
	if token[0] != '"' && token[0] != '\'' {
		return token
	}
	return regexp.MustCompile(`(?s)\\([0-3][0-7]{2}|[0-7]{1,2}|.)`).ReplaceAllStringFunc(token[1:len(token)-1], func(escape string) string {
		if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
			return string(rune(code))
		}
		if i := strings.Index("abfnrtv", escape[1:]); i >= 0 {
			return "\a\b\f\n\r\t\v"[i : i+1]
		}
		return escape[1:]
	})
}
