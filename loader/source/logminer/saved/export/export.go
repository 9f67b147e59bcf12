// Package export reads the rows of V$LOGMNR_CONTENTS from a file that a person
// saved: CSV, JSON Lines or a SQL*Plus spool. It finds the cells, and leaves their
// meaning to the caller. What may be a row is either returned or an error.
package export

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headLines is how far into a file its column names are looked for.
const headLines = 5000

// form is one way to write rows.
type form interface {
	// next fills in a record. At the end it returns io.EOF, with record.Line set if one was begun.
	next(record *Record) error
}

// Reader streams the records of one file.
type Reader struct {
	lines      *lines
	form       form
	unfinished int
}

// NewReader tells the file's form by its content. path is for messages.
func NewReader(path string, file io.Reader) (*Reader, error) {
	text := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	r := &Reader{lines: &lines{path: path, in: bufio.NewReaderSize(text, 64<<10)}}
	r.lines.begin()
	var err error
	r.form, err = detect(r.lines)
	return r, cmp.Or(r.lines.failure(), err)
}

// Next reads a record, or returns io.EOF.
func (r *Reader) Next(record *Record) error {
	*record = Record{}
	r.lines.begin()
	err := r.form.next(record)
	if errors.Is(err, io.EOF) {
		r.unfinished = cmp.Or(r.unfinished, record.Line)
	}
	return cmp.Or(r.lines.failure(), err)
}

// Unfinished returns, after io.EOF, the line of a last record that the file holds only in part, or 0.
func (r *Reader) Unfinished() int { return r.unfinished }

// TrimsSQL reports whether blanks at the end of SQL_REDO are lost in this form.
func (r *Reader) TrimsSQL() bool {
	_, is := r.form.(*spool)
	return is
}

func detect(in *lines) (form, error) {
	chat, spooled := newChatter(), newSpool(in)
	if first, _ := in.peek(0); first.end == "" && strings.Contains(strings.TrimSpace(first.text), "\r") {
		return nil, in.stop(1, "the lines end in a carriage return alone").WithCure("save the file with LF or CR LF")
	}
	echoed := false
	for n := range headLines {
		at, ok := in.peek(n)
		if !ok {
			break
		}
		text := strings.TrimSpace(at.text)
		switch {
		case chat.prompt.MatchString(at.text), chat.numbered.MatchString(at.text) && echoed:
			echoed = true
		case strings.HasPrefix(text, "{"), text == "[", strings.HasPrefix(text, "[{"):
			return &jsonLines{in: in, chatter: chat, names: map[string]Column{}}, nil
		case spooled.headed(n) != nil:
			return spooled, nil
		case separatorOf(at.text) != "":
			in.skip(n)
			return newCSV(in)
		case spooled.begins(n) || echoed && chat.statement.MatchString(text):
			return spooled, nil
		case chat.statement.MatchString(text):
			return nil, in.stray(at)
		}
	}
	if echoed {
		return spooled, nil
	}
	return nil, in.stop(1, "found no heading that names the column SQL_REDO").WithCure(
		"export V$LOGMNR_CONTENTS with its column names, as CSV, JSON Lines or a SQL*Plus spool, in UTF-8 or in UTF-16 with a byte order mark")
}

// distinct refuses a header that has a column twice, since the two may differ.
func distinct(in *lines, number int, header []Column) error {
	var seen [columns]bool
	for _, c := range header {
		if c != other && seen[c] {
			return in.stop(number, "the column %s is there twice", c).WithCure("remove or rename one of them")
		}
		seen[c] = true
	}
	return nil
}
