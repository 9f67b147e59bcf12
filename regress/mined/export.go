package mined

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/model"
)

// All returns the rows of a stream of events, with addresses.
func All(o Options, events iter.Seq[model.Event]) []Row {
	var rows []Row
	r := NewRenderer(o)
	for e := range events {
		rows = append(rows, r.Rows(e)...)
	}
	Address(rows)
	return rows
}

// Address gives whole rows, and their Raw forms, rising addresses in log 1 of thread 1.
func Address(rows []Row) {
	for i := range rows {
		for row := &rows[i]; row != nil; row = row.Raw {
			row.Thread, row.Sequence, row.Block, row.Offset = 1, 1, 2+i/2, 16+i%2*240
		}
	}
}

// RSID returns the row's address as RS_ID shows it.
func (r Row) RSID() string { return fmt.Sprintf(" 0x%06x.%08x.%04x ", r.Sequence, r.Block, r.Offset) }

// Export says how rows are saved. Each setting has a default.
type Export struct {
	// Columns names the columns of the view. The default is all that a Row has.
	Columns []string
	// TimeLayout is the Go layout of TIMESTAMP; the default is time.DateTime.
	TimeLayout string
	// Separator parts the fields of CSV; the default is a comma.
	Separator rune
	// LineSize and PageSize are those of a spool, by default 80 and 14.
	LineSize, PageSize int
	// NoHeadings leaves out a spool's headings.
	NoHeadings bool
}

// cell is a column of a row. An empty text is NULL.
type cell struct {
	name, text string
	number     bool
}

func (x Export) cells(r Row) []cell {
	number := func(name string, n any) cell { return cell{name, fmt.Sprint(n), true} }
	text := func(name, s string) cell { return cell{name, s, false} }
	flag := map[bool]int{true: 1}
	return []cell{
		number("SCN", r.SCN), text("TIMESTAMP", r.Time.Format(cmp.Or(x.TimeLayout, time.DateTime))),
		number("THREAD#", r.Thread), text("RS_ID", r.RSID()), number("SSN", r.SSN),
		number("XIDUSN", r.XID.Segment), number("XIDSLT", r.XID.Slot), number("XIDSQN", r.XID.Sequence),
		number("OPERATION_CODE", r.Code), text("OPERATION", r.Operation),
		number("ROLLBACK", flag[r.Rollback]), number("CSF", flag[r.CSF]), number("STATUS", r.Status), text("INFO", r.Info),
		text("SEG_OWNER", r.Owner), text("TABLE_NAME", r.Table), number("DATA_OBJ#", r.Object), number("DATA_OBJD#", r.DataObject),
		text("ROW_ID", r.RowID), text("USERNAME", r.User), text("SQL_REDO", r.SQL),
	}
}

// table returns the chosen columns, and their cells for each piece of each row.
// A file of text cannot hold half a character, so the cuts fall between them.
func (x Export) table(rows []Row) (columns []cell, table [][]cell, err error) {
	all := x.cells(Row{})
	var chosen []int
	for _, name := range x.Columns {
		i := slices.IndexFunc(all, func(c cell) bool { return c.name == name })
		if i < 0 {
			return nil, nil, fmt.Errorf("a row has no column %s", name)
		}
		chosen = append(chosen, i)
	}
	choose := func(cells []cell) (some []cell) {
		if chosen == nil {
			return cells
		}
		for _, i := range chosen {
			some = append(some, cells[i])
		}
		return some
	}
	for _, row := range rows {
		row.Ragged = false
		for _, piece := range Split(row) {
			table = append(table, choose(x.cells(piece)))
		}
	}
	return choose(all), table, nil
}

func each(cells []cell, part func(cell) string) []string {
	parts := make([]string, len(cells))
	for i, c := range cells {
		parts[i] = part(c)
	}
	return parts
}

func (c cell) heading() string { return c.name }
func (c cell) value() string   { return c.text }

// WriteCSV saves rows with a header. Like the other writers, it splits long texts itself.
func WriteCSV(w io.Writer, rows []Row, x Export) error {
	columns, table, err := x.table(rows)
	if err != nil {
		return err
	}
	records := [][]string{each(columns, cell.heading)}
	for _, cells := range table {
		records = append(records, each(cells, cell.value))
	}
	out := csv.NewWriter(w)
	out.Comma = cmp.Or(x.Separator, ',')
	return out.WriteAll(records)
}

// WriteJSONLines saves each row as an object whose keys are the column names.
func WriteJSONLines(w io.Writer, rows []Row, x Export) error {
	_, table, err := x.table(rows)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	for _, cells := range table {
		fmt.Fprintf(&out, "{%s}\n", strings.Join(each(cells, cell.member), ","))
	}
	_, err = out.WriteTo(w)
	return err
}

func (c cell) member() string {
	value := []byte(cmp.Or(c.text, "null"))
	if !c.number && c.text != "" {
		value, _ = json.Marshal(c.text) // a string always has a JSON form
	}
	return fmt.Sprintf("%q:%s", c.name, value)
}
