package xstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

// layout is what is worked out once for a table's version.
type layout struct {
	*catalog.Version
	name    string
	columns map[string]int
	// hasLong says that a value may come in chunks, and byRowID that a Primary Key line makes the ROWID the key.
	hasLong, byRowID bool
}

// layoutOf returns nil for a table that the catalog lacks. DDL comes in the stream's order, so the newest version is the record's.
func (r *reader) layoutOf(e *oci.Event) *layout {
	if l := r.recent; l != nil && l.Table.Name == string(e.Object) && l.Table.Owner == string(e.Owner) {
		return l
	}
	version := r.catalog.Named(string(e.Owner), string(e.Object), 0)
	if version == nil {
		return nil
	}
	if r.recent = r.layouts[version]; r.recent == nil {
		table := version.Table
		l := &layout{Version: version, name: table.FullName(), columns: map[string]int{}}
		for i := range table.Columns {
			l.columns[table.Columns[i].Name], l.hasLong = i, l.hasLong || isLong(version, i)
		}
		key := r.plan.KeyOf(table.Owner, table.Name)
		l.byRowID = key != nil && len(key.Columns) == 0
		r.recent, r.layouts[version] = l, l
	}
	return r.recent
}

// isLong goes by the definition, whose character sets are the database's.
func isLong(v *catalog.Version, column int) bool {
	c := &v.Definition.Columns[column]
	return c.IsLong() || c.HasLocator()
}

// locate returns a column's index, or -1 for a hidden one.
func (l *layout) locate(name []byte) (int, error) {
	if i, known := l.columns[string(name)]; known {
		return i, nil
	}
	if dictionary.IsHidden(string(name)) {
		return -1, nil
	}
	return -1, fmt.Errorf("the change has the column %s, which the table's definition at that SCN lacks", name)
}

// isOurs tells a record of the tables' database from one of another that the server captures too.
// The names may differ for a harmless reason, so a record that would be needed is never just dropped.
func (r *reader) isOurs(ctx context.Context, e *oci.Event, needed bool) (ours bool, err error) {
	if string(e.Database) == r.globalName {
		return true, nil
	}
	name := string(e.Database)
	if label, _, _ := strings.Cut(name, "."); name != "" && !strings.EqualFold(label, r.container) {
		own, err := r.database.globalName(ctx)
		if err == nil && needed && !strings.EqualFold(own, name) {
			err = change.Stopf("the outbound server sends a change to %s.%s of the database %s, but the tables are those of %s", e.Owner, e.Object, name, own).
				WithCure("correct oracle~pdb; or give the server's rules one source container, with source_container_name")
		}
		if err != nil || !strings.EqualFold(own, name) {
			return false, err
		}
	}
	r.globalName = name
	return true, nil
}

// change takes a row record that is not a commit.
func (r *reader) change(ctx context.Context, e *oci.Event) (taken bool, err error) {
	t, op, piece := r.transaction, change.Update, false
	switch string(e.Command) {
	case "INSERT":
		op = change.Insert
	case "DELETE":
		op = change.Delete
	case "UPDATE":
	case lobWrite, lobTrim, lobErase:
		piece = true
	default:
		return false, change.Stopf("the outbound server sends the command %q at SCN %d, which this version does not know", e.Command, e.SCN)
	}
	l := r.layoutOf(e)
	if l == nil && !r.catalog.Selects(string(e.Owner), string(e.Object)) {
		return true, nil
	}
	if _, err := r.isOurs(ctx, e, true); err != nil {
		return false, err
	}
	if l == nil {
		waits, err := r.lookUp(ctx, string(e.Owner), string(e.Object), e.SCN)
		return !waits && err == nil, err
	}
	row, fault := r.images.row(l, e, op, piece)
	if fault != nil {
		r.fail(l.name, e.SCN, fault)
		return true, nil
	}
	if row.Address = t.address(); !slices.Contains(t.tables, l.name) {
		t.tables = append(t.tables, l.name)
	}
	if piece {
		return true, r.piece(l, row, e)
	}
	if err := r.endRow(); err != nil {
		return false, err
	}
	if l.hasLong || e.More {
		t.hold(l, row, e.More)
		return true, nil
	}
	return true, r.add(l, row)
}

// add puts a row whose values have all come into the transaction.
func (r *reader) add(l *layout, row *change.Row) error {
	t := r.transaction
	for i := 0; row.Op == change.Insert && i < len(row.After); i++ {
		switch {
		case !row.After[i].IsAbsent() || l.Unread[i]:
		case isLong(l.Version, i) || row.SCN < l.Since: // no chunk has come, or the column was added later
			row.After[i] = change.Null()
		default:
			r.fail(l.name, row.SCN, fmt.Errorf("the insert lacks the column %s", l.Table.Columns[i].Name))
			return nil
		}
	}
	if t.follow(row); t.Fault != nil {
		return nil //nolint:nilerr // the commit raises it
	}
	return r.open.Add(t.Transaction, row)
}

// images makes rows of records, reusing its memory.
type images struct {
	made          change.Row
	before, after []change.Value
	// data holds the row's bytes. When it grows, earlier values keep the old array.
	data []byte
}

// row returns a record's change, which is valid until the next call. That of a piecewise change only names its row.
func (im *images) row(l *layout, e *oci.Event, op change.Op, piece bool) (*change.Row, error) {
	if e.Flags&oci.KeysOnly != 0 {
		return nil, errors.New("the server sends only the key of its changed rows (ID KEY in DBA_XSTREAM_OUT_SUPPORT_MODE)")
	}
	row, columns := &im.made, len(l.Table.Columns)
	*row, im.data = change.Row{Table: l.Table, Op: op, SCN: e.SCN}, im.data[:0]
	if id := attribute(e, "ROW_ID"); len(id) > 0 {
		if parsed, ok := change.ParseRowID(string(id)); ok && parsed.Object != 0 {
			row.RowID = parsed
		}
	}
	if l.byRowID && !row.RowID.Known() {
		return nil, change.Stopf("its key is the ROWID, which the record lacks").
			WithCure("name key columns with Primary Key; or have a DBA call DBMS_CAPTURE_ADM.INCLUDE_EXTRA_ATTRIBUTE for row_id, and load the table again")
	}
	im.before = slices.Grow(im.before[:0], columns)[:columns]
	clear(im.before)
	before, after := e.Old, e.New
	if piece {
		before, after = e.New, nil
	}
	if err := im.fill(l, im.before, before, false, false); err != nil {
		return nil, err
	}
	if op.HasBefore() {
		row.Before = im.before
	}
	if op.HasAfter() {
		im.after = append(im.after[:0], im.before...)
		row.After = im.after
		return row, im.fill(l, row.After, after, true, op == change.Insert)
	}
	return row, nil
}

func (im *images) fill(l *layout, image []change.Value, given []oci.Column, isNew, isInsert bool) error {
	columns, next := l.Table.Columns, 0
	for n := range given {
		value, i := &given[n], next
		if i >= len(columns) || columns[i].Name != string(value.Name) {
			var err error
			if i, err = l.locate(value.Name); err != nil {
				return err
			} else if i < 0 {
				continue
			}
		}
		next = i + 1
		column, start := &columns[i], len(im.data)
		var err error
		switch long := l.hasLong && isLong(l.Version, i); {
		case long && (l.Unread[i] || !isNew && (value.Null || column.Type.IsLOB())):
			continue // no old LOB comes, so a NULL in its place says nothing
		case long && value.Flags&oci.EmptyLOB != 0:
			image[i] = lobValue(column, nil)
			continue
		case long && value.Null && !isInsert && value.Flags&oci.Updated == 0:
			continue
		case value.Null:
		case value.Flags&oci.XMLDiff != 0:
			err = errors.New("the record holds a diff in place of the document")
		case long && column.Type.IsText():
			var text textDecoder
			if im.data, err = text.append(im.data, value); err == nil {
				im.data, err = text.end(im.data)
			}
		default:
			im.data, err = appendStored(im.data, column, value)
		}
		if err != nil && !l.Unread[i] {
			return fmt.Errorf("column %s %s: %w", column.Name, column.Declared, err)
		}
		if image[i] = change.Bytes(im.data[start:len(im.data):len(im.data)]); err != nil {
			image[i] = change.Value{}
		}
	}
	return nil
}
