package export

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// jsonLines is one object to a line. A key that is left out is NULL.
type jsonLines struct {
	in      *lines
	chatter chatter
	names   map[string]Column
}

func (j *jsonLines) next(record *Record) error {
	for {
		at, ok := j.in.peek(0)
		switch {
		case !ok:
			return io.EOF
		case j.chatter.failure.MatchString(at.text):
			return j.in.failed(at)
		}
		if j.in.skip(1); !at.blank() && !j.chatter.ends(at.text) {
			record.Line = at.number
			return j.object(at, record)
		}
	}
}

func (j *jsonLines) object(at line, record *Record) error {
	var object map[string]any
	decoder := json.NewDecoder(strings.NewReader(at.text))
	decoder.UseNumber()
	err := decoder.Decode(&object)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) && at.end == "":
		return io.EOF
	case err != nil && strings.HasSuffix(err.Error(), "exceeded max depth"): // the library has no other sign of it
		return j.in.stop(at.number, "the line is not one JSON object that can be read: %w", err).WithCure("export only the view's columns, as text")
	case err != nil || strings.TrimSpace(at.text[decoder.InputOffset():]) != "":
		return j.in.stop(at.number, "the line is not one JSON object").WithCure("write each row as an object on a line of its own, as jq -c does")
	case !utf8.ValidString(at.text):
		return j.in.stop(at.number, "the line is not UTF-8").WithCure("save the file as UTF-8")
	case hasLoneSurrogate(at.text):
		return j.in.stop(at.number, `the line has a \u escape for half a character`).WithCure("export the rows again, as UTF-8")
	}
	for name, value := range object {
		c, known := j.names[name]
		if !known {
			c = columnNamed(name)
			j.names[name] = c
		}
		if c == other {
			continue
		}
		if record.Has(c) {
			return distinct(j.in, at.number, []Column{c, c})
		}
		text, ok := scalar(value)
		if !ok {
			return j.in.stop(at.number, "%s is neither a string nor a number", c).WithCure("export the column as text")
		}
		record.set(c, text)
	}
	if record.has == 0 {
		return j.in.stop(at.number, "the object has no column of V$LOGMNR_CONTENTS").
			WithCure("write each row as an object on a line of its own, with keys such as SQL_REDO")
	}
	return nil
}

// hasLoneSurrogate reports whether sound JSON has an escape that the library would turn into U+FFFD.
func hasLoneSurrogate(text string) bool {
	unit := func(escape string) rune {
		if !strings.HasPrefix(escape, `\u`) {
			return 0
		}
		n, _ := strconv.ParseUint(escape[2:6], 16, 16) // the library has read it
		return rune(n)
	}
	for at := strings.IndexByte(text, '\\'); at >= 0; at = strings.IndexByte(text, '\\') {
		if first := unit(text[at:]); utf16.IsSurrogate(first) {
			if at += len(`\uD800`); utf16.DecodeRune(first, unit(text[at:])) == utf8.RuneError {
				return true
			}
		}
		text = text[at+2:]
	}
	return false
}

func scalar(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return value.String(), true
	case bool:
		if value {
			return "1", true
		}
		return "0", true
	}
	return "", value == nil
}
