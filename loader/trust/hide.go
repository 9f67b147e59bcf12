package trust

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// escaped matches any one character as a URL, a form, JSON, HTML or HTML within JSON may spell it.
const escaped = `\+|%[0-7][[:xdigit:]]|%[c-fC-F][[:xdigit:]](?:%[89abAB][[:xdigit:]])+|(?:&|\\u0026)#?\w+;|(?:\\u[[:xdigit:]]{4}){1,2}|\\.`

// Hide puts *** in place of each secret in a text that a server had a hand in, also where it has been escaped.
func Hide(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		var pattern strings.Builder
		for _, r := range secret {
			if r < utf8.RuneSelf && ('0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z') {
				pattern.WriteRune(r)
			} else {
				pattern.WriteString("(?:" + escaped + "|" + regexp.QuoteMeta(string(r)) + ")")
			}
		}
		text = strings.ReplaceAll(text, secret, "***")
		if spelled, err := regexp.Compile(pattern.String()); err == nil { // only a huge secret fails
			text = spelled.ReplaceAllLiteralString(text, "***")
		}
	}
	return text
}
