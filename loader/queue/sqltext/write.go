package sqltext

import (
	"encoding/json"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// Writer spells the changes of whole transactions. It is of no use after an error.
type Writer struct {
	printer
	layouts layouts
	inside  bool
	listed  []int
}

// NewWriter returns a writer that passes its text on in pieces, which may end anywhere. A piece is valid only during the call.
func NewWriter(sink func([]byte) error) *Writer {
	return &Writer{printer: printer{sink: sink}, layouts: layouts{}}
}

// Flush passes on what is left.
func (w *Writer) Flush() error { return w.flush() }

// Write adds a change, whose images follow the columns of its Table.
func (w *Writer) Write(c *Change) error {
	if commit := c.Commit; !w.inside {
		w.note(begin, commitFacts{commit.XID, commit.SCN, commit.Time.UTC(), commit.User, commit.Inferred, commit.Retried})
	}
	l, f := w.layouts.of(c.Table), factsOf(c)
	if w.note(comment, f); c.Op.HasBefore() && w.list(c.Before, nil) {
		w.assignments(was, l, c.Before, true)
		w.add("\n")
	}
	switch {
	case c.Op == change.Truncate || c.Creates:
		w.emptying(l)
	case c.Op == change.Update:
		w.update(l, &c.Row, f.NewKey)
	case c.Op == change.Delete:
		w.add("DELETE FROM ", l.name)
		w.finding(l, &c.Row, false)
	case c.Op != change.DDL:
		w.insert(l, &c.Row)
	}
	if w.inside = !c.Last; c.Last {
		w.add(end)
	}
	w.flushIfFull()
	return w.err
}

func factsOf(c *Change) facts {
	at := c.Address
	f := facts{
		Op: c.Op.String(), Table: c.Place, SCN: c.SCN, At: [5]uint32{uint32(at.Thread), at.Sequence, at.Block, uint32(at.Offset), at.Index},
		SQL: c.SQL, Creates: c.Creates, Moves: c.Moves, Own: c.Own, Rekeyed: c.Rekeyed, Loading: c.Loading, Begun: c.Begun,
	}
	if c.RowID.Known() {
		f.RowID = c.RowID.String()
	}
	if c.Op != change.Update {
		return f
	}
	for i, value := range c.After {
		if value.IsAbsent() && !c.Before[i].IsAbsent() {
			f.Absent = append(f.Absent, i)
		}
	}
	f.NewKey = slices.ContainsFunc(c.Table.Key, func(i int) bool { return !c.After[i].Equal(c.Before[i]) }) &&
		!slices.ContainsFunc(c.Table.Key, func(i int) bool { return c.After[i].IsAbsent() })
	return f
}

// note ends a line with JSON, which holds no line break, so that no name or DDL can end the comment.
func (w *Writer) note(start string, facts any) {
	text, err := json.Marshal(facts)
	if w.out = append(append(append(w.out, start...), text...), '\n'); w.err == nil {
		w.err = err
	}
}

// list finds the columns that an image holds and that are not as in before, and reports whether there are any.
func (w *Writer) list(image, before []change.Value) bool {
	w.listed = w.listed[:0]
	for i, value := range image {
		if !value.IsAbsent() && (before == nil || !value.Equal(before[i])) {
			w.listed = append(w.listed, i)
		}
	}
	return len(w.listed) > 0
}

func (w *Writer) assignments(separator string, l *layout, image []change.Value, oneLine bool) {
	for _, i := range w.listed {
		w.add(separator, l.names[i], " = ")
		w.value(&l.Columns[i], image[i], oneLine)
		separator = ", "
	}
}

// update sets one column to itself if none has changed. A LOB would not do: read back, it would count as changed.
func (w *Writer) update(l *layout, row *change.Row, newKey bool) {
	if !w.list(row.After, row.Before) {
		w.list(row.After, nil)
		i := slices.IndexFunc(w.listed, func(i int) bool { return !l.Columns[i].IsLong() })
		if i < 0 {
			return
		}
		w.listed = append(w.listed[:0], w.listed[i])
	}
	w.add("UPDATE ", l.name)
	w.assignments(" SET ", l, row.After, false)
	w.finding(l, row, newKey)
}

func (w *Writer) insert(l *layout, row *change.Row) {
	withRowID, separator := l.byRowID && row.RowID.Known(), ""
	if w.add("INSERT INTO ", l.name); !w.list(row.After, nil) && !withRowID {
		w.add(" DEFAULT VALUES;\n")
		return
	}
	if w.add(" ("); withRowID {
		w.add(rowIDColumn)
		separator = ", "
	}
	first := separator
	for _, i := range w.listed {
		w.add(separator, l.names[i])
		separator = ", "
	}
	if w.add(") VALUES ("); withRowID {
		w.add("'", row.RowID.String(), "'")
	}
	separator = first
	for _, i := range w.listed {
		w.add(separator)
		w.value(&l.Columns[i], row.After[i], false)
		separator = ", "
	}
	w.add(");\n")
}
