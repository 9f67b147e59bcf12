package export

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// line is a line of the file. Its end is empty where the file stops within it.
type line struct {
	text, end string
	number    int
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

const (
	// longestRow is the most bytes that are read for one row.
	longestRow = 1 << 30
	// mostAhead is the most lines that are held in search of the next that is not blank.
	mostAhead = 1_000_000
)

// lines reads lines, and looks ahead.
type lines struct {
	path  string
	in    *bufio.Reader
	ahead []line
	// count is how many have been read, and skipped how many of them are done with.
	count, skipped int
	// room is how many bytes may still be read for the row after line begun.
	room, begun int
	err         error
}

// begin starts to count for a row.
func (l *lines) begin() { l.room, l.begun = longestRow, l.count-len(l.ahead) }

// read returns the next line with its end. Past a limit it returns nothing, and a stop.
func (l *lines) read() (string, error) {
	if len(l.ahead) > mostAhead+1 { // the line after them is held too, while the next is read
		return "", l.stop(l.ahead[0].number, "from here on, more than the limit of %d lines are blank or headings", mostAhead).
			WithCure("remove them, or " + cureSpool)
	}
	for pieces := make([]string, 0, 1); ; {
		piece, err := l.in.ReadSlice('\n')
		if l.room -= len(piece); l.room < 0 {
			return "", l.stop(l.begun+1, "from here on, no row ends within the limit of %d GiB", longestRow>>30).
				WithCure("see that this is the right file, with line breaks, and that each quote in it is closed; or export the rows again")
		}
		if pieces = append(pieces, string(piece)); !errors.Is(err, bufio.ErrBufferFull) {
			return strings.Join(pieces, ""), err
		}
	}
}

// peek returns the line that comes after n others, if there is one.
func (l *lines) peek(n int) (line, bool) {
	for len(l.ahead) <= n && l.err == nil {
		var whole string
		if whole, l.err = l.read(); whole != "" {
			text, ended := strings.CutSuffix(whole, "\n")
			if ended {
				text = strings.TrimRight(text, "\r")
			}
			l.count++
			l.ahead = append(l.ahead, line{text: text, end: whole[len(text):], number: l.count})
		}
	}
	if n >= len(l.ahead) {
		return line{}, false
	}
	return l.ahead[n], true
}

func (l *lines) take() (line, bool) {
	next, ok := l.peek(0)
	if ok {
		l.skip(1)
	}
	return next, ok
}

func (l *lines) skip(n int) { l.ahead, l.skipped = l.ahead[n:], l.skipped+n }

// failure returns the error that ended the reading early, if any did.
func (l *lines) failure() error {
	if l.err == nil || errors.Is(l.err, io.EOF) {
		return nil
	}
	if stop, is := errors.AsType[*change.Error](l.err); is {
		return stop
	}
	return l.stop(l.count+1, "cannot read on: %w", l.err)
}

func (l *lines) stop(number int, format string, args ...any) *change.Error {
	return change.Stopf("%s:%d: "+format, append([]any{l.path, number}, args...)...)
}

// chatter tells what SQL*Plus and SQLcl write around the rows.
type chatter struct{ prompt, numbered, feedback, failure, statement *regexp.Regexp }

func newChatter() chatter {
	return chatter{
		prompt:   regexp.MustCompile(`^(?:\d\d:\d\d:\d\d )?(?:SQL|[\w$#]+@[\w$#./:-]+ ?)>`),
		numbered: regexp.MustCompile(`^(?:\d\d:\d\d:\d\d )? {1,2}\d{1,2}(?:\*| |$)(?: |$)`),
		feedback: regexp.MustCompile(`^(?:(?:[\d,.]+|no) rows? selected\.?|Elapsed: [\d:.]+|Disconnected from Oracle.*|Version [\d.]+)\s*$`),
		failure:  regexp.MustCompile(`^(?:ERROR:\s*$|ORA-\d{5}: )`),
		statement: regexp.MustCompile(
			`(?i)(?:insert into|update|delete from) "+[^"]+"+\."|set transaction read write`),
	}
}

// ends reports whether a line says that a query's rows are over.
func (c chatter) ends(text string) bool {
	return c.prompt.MatchString(text) || c.feedback.MatchString(text)
}

// failed is for an Oracle error among the rows.
func (l *lines) failed(at line) error {
	if next, ok := l.peek(1); ok && !strings.HasPrefix(at.text, "ORA-") {
		at = next
	}
	return l.stop(at.number, "the query failed, so rows are missing: %s", strings.TrimSpace(at.text)).
		WithCure("remove the cause, and export the rows again")
}

// stray is for a row that no header or query accounts for.
func (l *lines) stray(at line) error {
	return l.stop(at.number, "this looks like a row, but no heading before it names the column SQL_REDO").
		WithCure("export the rows with their column names, SQL_REDO among them")
}
