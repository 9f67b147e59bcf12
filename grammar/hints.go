package grammar

import (
	"slices"
	"strings"
)

// explainFalseComment points out a remark that became part of a value. It may be
// meant so, which makes it a note, unless the value was refused for it.
func (d *draft) explainFalseComment(l *line) {
	const text = `only a ! with a space on both sides starts a comment after a directive`
	if l.falseComment == 0 || l.directive == nil || l.directive.needless != "" {
		return
	}
	i := slices.IndexFunc(l.values, func(v value) bool { return l.falseComment < v.to })
	// In an expression it is a mistake, or within quotes.
	if n := i - l.directive.depth(); n < 0 || n >= len(l.directive.fields) || !l.directive.fields[n].sql {
		d.note(l, l.falseComment, "this is part of the value: "+text)
	} else if strings.HasPrefix(l.file.text[l.falseComment:], "!=") {
		return
	}
	for _, m := range l.mistakes {
		if m.offset >= l.values[i].from && m.offset < l.values[i].to {
			m.text += "; " + text
		}
	}
}

// explainTypography points out a typographic quote within a word that was refused. Elsewhere it is text, as in O’Brien.
func (l *line) explainTypography() {
	if len(l.mistakes) == 0 || slices.ContainsFunc(l.mistakes, func(m *mistake) bool { return strings.Contains(m.text, "typographic") }) {
		return
	}
	for _, v := range l.values {
		i := slices.IndexFunc(v.pieces, func(p piece) bool {
			return p.kind == plain && p.quote == 0 && strings.ContainsAny(p.text, typographicQuotes)
		})
		if i >= 0 && slices.ContainsFunc(l.mistakes, func(m *mistake) bool { return m.offset >= v.from && m.offset < v.to }) {
			l.fail(typographic(v.pieces[i].from + strings.IndexAny(v.pieces[i].text, typographicQuotes)))
			return
		}
	}
}
