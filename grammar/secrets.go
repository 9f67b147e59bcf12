package grammar

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const hiddenText = "***"

// secrets finds where a password may begin in a line. A message shows nothing of
// the line from there on, because a mistake may blur where the password ends.
type secrets struct {
	// inAddress matches what comes before a password in a URL or a connection string.
	inAddress *regexp.Regexp
	// inQuery matches what comes before the query of a web address or the arguments of a program, where a token may have any name.
	inQuery *regexp.Regexp
	// afterWord matches a word that announces a secret, and the separator after it.
	afterWord *regexp.Regexp
	// named matches the end of a line that only says where its secret is kept.
	named *regexp.Regexp
	// swallowed matches the keywords of a directive with a secret, where a stray \ has made it part of the line before.
	swallowed *regexp.Regexp
}

func newSecrets(directives []*directive) secrets {
	const gap = `[_` + blanks + `]*`
	var keywords []string
	for _, d := range directives {
		if slices.ContainsFunc(d.fields, func(f field) bool { return f.secret }) {
			keywords = append(keywords, anySpelling(d.keywords, gap))
		}
	}
	const words = `pas+w|pas+phrase|pwd|secret|token|credential|jaas|login|validation|mask[ _]*k|\.key|user\.info|header`
	return secrets{
		inAddress: regexp.MustCompile(`(?is)(\w(?:://|[:/])).*@|((?:password|pwd|secret|token)\s*=)`),
		inQuery:   regexp.MustCompile(`(?i)(https?://[^?\s]*\?)|(exec:\s*[^\s~]+[ \t]+)[^\s~]`),
		afterWord: regexp.MustCompile(`(?i)((?:` + words + `)[^~=:\s]*[~=:\s]+)`),
		swallowed: regexp.MustCompile(`(?i)(\n` + gap + `(?:` + strings.Join(keywords, "|") + `)` + gap + `~)`),
		named:     regexp.MustCompile(`^\s*\$\{(?:\w+|file:[^}]*)\}\s*$`),
	}
}

// hideAfter hides what follows the first group of a pattern's first match.
func (s secrets) hideAfter(l *line, pattern *regexp.Regexp) {
	match := pattern.FindStringSubmatchIndex(l.file.text[l.from:l.to])
	for i := 3; i < len(match); i += 2 {
		if match[i] >= 0 {
			s.hideFrom(l, l.from+match[i])
		}
	}
}

func (s secrets) hideFrom(l *line, offset int) {
	if offset < l.to && !s.named.MatchString(l.file.text[offset:l.to]) {
		l.hidden = min(l.hidden, offset)
	}
}

// hide settles what messages may show of a line. Only a sound line of a directive
// that takes no secret is free to hold a word such as the table name LOGINS.
func (s secrets) hide(l *line) {
	// Most lines lack the signs that these patterns need, which is much sooner seen.
	text := l.file.text[l.from:l.to]
	if strings.Contains(text, "\n") {
		s.hideAfter(l, s.swallowed)
	}
	if l.directive != nil && l.directive.keywords == "Mask" && fold(l.field(0).text()) == "key" && l.field(2).empty() {
		s.hideFrom(l, l.field(1).from) // Mask~Key~SECRET
	}
	// SQL has no secrets, but much that looks like one: 'a/b@c', or TOKEN = 1.
	if l.directive != nil && l.directive.takesSQL() && len(l.extra()) == 0 {
		return
	}
	if strings.ContainsAny(text, "@=?:") {
		s.hideAfter(l, s.inAddress)
		s.hideAfter(l, s.inQuery)
	}
	trusted := l.directive != nil && len(l.mistakes) == 0 && len(l.extra()) == 0
	if l.directive != nil {
		for i, f := range l.directive.fields {
			if f.secret {
				trusted = false
				s.hideFrom(l, l.field(i).from)
			}
		}
	}
	if !trusted {
		s.hideAfter(l, s.afterWord)
	}
}

// show returns a stretch of the line's file as a message may print it.
func (l *line) show(from, to int) string {
	text := l.file.text[from:to]
	if to > l.hidden {
		text = l.file.text[from:max(from, l.hidden)] + hiddenText
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return ' '
		case r != '\t' && unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
