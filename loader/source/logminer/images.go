package logminer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// images makes rows of statements, reusing its memory.
type images struct {
	converter *sqlredo.Converter
	layouts   map[*catalog.Version]*layout
	recent    *layout

	made          change.Row
	before, after []change.Value
	unknown       []int
	// data holds the row's bytes. When it grows, earlier values keep the old array.
	data []byte
}

// layout is what is worked out once for a table version.
type layout struct {
	version *catalog.Version
	// number is that of no other layout.
	number  uint32
	name    string
	columns map[string]int
	hasLOBs bool
}

func newImages(converter *sqlredo.Converter) images {
	return images{converter: converter, layouts: map[*catalog.Version]*layout{}, recent: &layout{}}
}

func (im *images) of(version *catalog.Version) *layout {
	if im.recent.version == version {
		return im.recent
	}
	if im.recent = im.layouts[version]; im.recent == nil {
		im.recent = &layout{version: version, number: uint32(len(im.layouts)), name: version.Table.FullName(), columns: map[string]int{}}
		for i, column := range version.Table.Columns {
			im.recent.columns[column.Name] = i
			im.recent.hasLOBs = im.recent.hasLOBs || column.HasLocator() || column.IsExtended()
		}
		im.layouts[version] = im.recent
	}
	return im.recent
}

// row returns the statement's change, which is valid until the next call. unknown
// lists the columns that it sets to something that the text does not show.
func (im *images) row(version *catalog.Version, s *sqlredo.Statement) (row *change.Row, unknown []int, err error) {
	l, columns := im.of(version), len(version.Table.Columns)
	row, im.data, im.unknown = &im.made, im.data[:0], im.unknown[:0]
	*row = change.Row{Table: version.Table, Op: change.Update}
	switch s.Op {
	case sqlredo.Insert:
		row.Op = change.Insert
	case sqlredo.Delete:
		row.Op = change.Delete
	}
	if row.Op.HasBefore() {
		im.before = slices.Grow(im.before[:0], columns)[:columns]
		clear(im.before)
		if row.Before = im.before; len(s.Where) > 0 {
			err = im.fill(l, row.Before, s.Where)
		}
		im.unknown = im.unknown[:0]
	}
	if row.Op.HasAfter() && err == nil {
		im.after = append(im.after[:0], row.Before...)
		for len(im.after) < columns {
			im.after = append(im.after, change.Null())
		}
		row.After = im.after
		err = im.fill(l, row.After, s.Set)
	}
	return row, im.unknown, err
}

func (im *images) fill(l *layout, image []change.Value, given []sqlredo.Column) error {
	columns, next := l.version.Table.Columns, 0
	for n := range given {
		name, literal := given[n].Name, &given[n].Value
		i, stored := next, false
		if i >= len(columns) || columns[i].Name != string(name) {
			var err error
			if i, stored, err = im.locate(l, name); err != nil {
				return err
			} else if i < 0 {
				continue
			}
		}
		next = i + 1
		start := len(im.data)
		var err error
		switch {
		case literal.Kind == sqlredo.Null:
			image[i] = change.Null()
			continue
		case literal.Kind == sqlredo.EmptyLOB:
			image[i] = change.EmptyLOB()
			continue
		case literal.Kind == sqlredo.Unsupported || columns[i].Type == change.Unsupported && l.version.Unread[i],
			stored && columns[i].Type.IsLOB(): // such bytes are a locator
			image[i], im.unknown = change.Value{}, append(im.unknown, i)
			continue
		case stored:
			im.data, err = appendStored(im.data, &l.version.Definition.Columns[i], literal)
		default:
			im.data, err = im.converter.Append(im.data, &columns[i], *literal)
		}
		if err != nil && l.version.Unread[i] {
			image[i], im.unknown, im.data = change.Value{}, append(im.unknown, i), im.data[:start]
			continue
		} else if err != nil {
			return fmt.Errorf("column %s %s: %w", columns[i].Name, columns[i].Declared, err)
		}
		image[i] = change.Bytes(im.data[start:len(im.data):len(im.data)])
	}
	return nil
}

// locate returns a column's index, or -1 for a hidden one. stored says that it is
// named by its place, as LogMiner does once the table has been altered since the change.
func (im *images) locate(l *layout, name []byte) (index int, stored bool, err error) {
	if i, known := l.columns[string(name)]; known {
		return i, false, nil
	}
	definition := l.version.Definition
	if number, ok := bytes.CutPrefix(name, []byte("COL ")); ok {
		n, err := strconv.Atoi(string(number))
		if err != nil || n < 1 || n > len(definition.Stored) {
			return 0, false, fmt.Errorf("the change has %q, and the table's definition at that SCN has %d stored columns", name, len(definition.Stored))
		}
		return definition.Stored[n-1], true, nil
	}
	if dictionary.IsHidden(string(name)) {
		return -1, false, nil
	}
	return 0, false, fmt.Errorf("the change has the column %s, which the table's definition at that SCN lacks", name)
}

// appendStored takes a value in Oracle's own bytes, and checks that they fit the
// column: a definition that is not the change's shows here, if anywhere.
func appendStored(dst []byte, column *change.Column, literal *sqlredo.Literal) ([]byte, error) {
	if literal.Kind != sqlredo.Hex {
		return dst, errors.New("a column that is named by its place has no HEXTORAW value")
	}
	if column.Type.IsText() {
		return decode.AppendText(dst, column.Charset, literal.Text)
	}
	if _, err := decode.Append(dst, column, literal.Text); err != nil && len(literal.Text) > 0 {
		return dst, fmt.Errorf("its bytes do not fit the table's definition at that SCN: %w", err)
	}
	return append(dst, literal.Text...), nil
}
