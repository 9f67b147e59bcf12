package export

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// IsDDL reports whether a text begins as a DDL statement does.
func IsDDL(text string) bool {
	for text = strings.TrimSpace(text); strings.HasPrefix(text, "/*") || strings.HasPrefix(text, "--"); text = strings.TrimSpace(text) {
		end := "*/"
		if text[0] == '-' {
			end = "\n"
		}
		_, text, _ = strings.Cut(text, end)
	}
	text = text[:min(len(text), len("disassociate "))]
	if end := strings.IndexAny(text, " \t\r\n"); end >= 0 {
		text = text[:end]
	}
	return slices.Contains([]string{
		"create", "alter", "drop", "truncate", "rename", "comment", "grant", "revoke", "analyze", "audit", "noaudit",
		"purge", "flashback", "associate", "disassociate",
	}, strings.ToLower(text))
}

// wrapped puts a cell together from its lines.
type wrapped struct {
	text strings.Builder
	// last is the newest line's part, with its blanks.
	last string
	// quote is the quote that is open at the end of text, or 0.
	quote byte
	// doubt is the first line on which a quoted value may not be what it was, or 0.
	doubt int
}

// add appends the part that a line holds of a column of some width.
//
// SQL*Plus ends a line where the column is full and where the value has a line
// break, and then fills it with blanks or trims them all. So blanks at the end
// of a line may be the value's, or stand for a line break. Only a single one
// that is still there is taken for the value's.
func (w *wrapped) add(part string, width, number int) {
	if w.last != "" || w.text.Len() > 0 {
		missing := width - utf8.RuneCountInString(trimEnd(w.last))
		if w.quote != 0 && w.doubt == 0 && missing > 0 && (missing > 1 || !strings.HasSuffix(w.last, " ")) {
			w.doubt = number
		}
		if missing == 1 {
			w.text.WriteByte(' ')
		} else if missing > 1 {
			w.text.WriteByte('\n')
		}
	}
	w.last, part = part, trimEnd(part)
	w.text.WriteString(part)
	for _, c := range []byte(part) {
		switch {
		case c == w.quote:
			w.quote = 0
		case w.quote == 0 && (c == '\'' || c == '"'):
			w.quote = c
		case w.quote != 0 && c == '\t' && w.doubt == 0: // SET TAB ON writes tabs for blanks
			w.doubt = number
		}
	}
}

func trimEnd(text string) string { return strings.TrimRight(text, " \t") }

func (w *wrapped) full(width int) bool { return utf8.RuneCountInString(trimEnd(w.last)) >= width-1 }

// inValue reports whether the text stops within quotes. DDL does not count: its comments may hold a lone quote.
func (w *wrapped) inValue() bool { return w.quote != 0 && !w.isDDL() }

// isDDL is asked at each line, so it looks no further than one piece of SQL_REDO goes.
func (w *wrapped) isDDL() bool { return IsDDL(w.text.String()[:min(w.text.Len(), 4000)]) }

// finished reports whether the text is a whole statement. One that LogMiner wrote
// has no line break outside its values, and so needs no semicolon to show that.
func (w *wrapped) finished(width int) bool {
	text := strings.TrimSpace(w.text.String())
	switch {
	case strings.HasPrefix(text, "DECLARE") || strings.HasPrefix(text, "BEGIN"):
		return w.quote == 0 && strings.HasSuffix(text, "END;")
	case w.isDDL():
		return strings.HasSuffix(text, ";")
	}
	return w.quote == 0 && (strings.HasSuffix(text, ";") || !w.full(width))
}

// beginsStatement reports whether a line begins as an SQL_REDO does.
func beginsStatement(text string) bool {
	return IsDDL(text) || slices.ContainsFunc([]string{
		"insert ", "update ", "delete ", "select ", "set transaction", "commit", "rollback", "DECLARE", "BEGIN", "XML DOC", "XML_REDO",
		"Unsupported", "/* ",
	}, func(start string) bool { return strings.HasPrefix(text, start) })
}
