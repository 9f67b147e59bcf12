package oraclerig

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

const (
	rowIDColumn = "$ROWID"
	// firstTruncated precedes the data object ids that the model gives after a TRUNCATE.
	firstTruncated = 900_000
)

// table is a user's table. In SQLite it has each committed image of a row since the
// last DDL, with the SCNs at which that came and went.
type table struct {
	*model.Table
	// version rises when the columns change, and changed is the SCN of the last DDL.
	version          int
	changed          uint64
	created, lastDDL string
	dataObject       uint32
	dropped          bool
	rows             map[model.RowID][]model.Value
	blocks           map[uint32]bool
}

// Create adds empty tables that exist from before any log.
func (s *Server) Create(tables ...*model.Table) {
	s.change(func() {
		for _, t := range tables {
			s.create(t)
		}
	})
}

// IndexKey speeds up look-ups by a large table's primary key, until its next DDL.
func (s *Server) IndexKey(t *model.Table) {
	var columns []string
	for _, i := range t.Key {
		columns = append(columns, quote(t.Columns[i].Name))
	}
	s.change(func() {
		s.store.exec(fmt.Sprintf("CREATE INDEX `$KEY%d` ON %s (%s)", t.Object, s.tables[t.Object].storage(), strings.Join(columns, ", ")))
	})
}

func (s *Server) create(t *model.Table) {
	s.created = append(s.created, t)
	s.addTable(t, 0, s.date(s.moments[0].time.AddDate(0, 0, -1)))
}

func (s *Server) addTable(definition *model.Table, scn uint64, date string) {
	t := &table{Table: definition, version: 1, changed: scn, created: date, lastDDL: date, dataObject: definition.Object}
	s.tables[t.Object] = t
	s.build(t, nil)
}

func (t *table) storage() string { return fmt.Sprintf("`$TABLE%d`", t.Object) }

// build puts a table into SQLite and the catalog, with rows.
func (s *Server) build(t *table, rows map[model.RowID][]model.Value) {
	columns := []string{"`$KEY` TEXT", "`$CAME` INTEGER", "`$WENT` INTEGER", quote(rowIDColumn) + " " + declaration(rowIDType, 18)}
	for _, column := range t.Columns {
		kind, length := wireType(column.Type), describeType(column.Type).length
		columns = append(columns, quote(column.Name)+" "+declaration(kind, either(column.Type.Kind == model.KindRowID, 18, length)))
	}
	s.store.exec("CREATE TABLE " + t.storage() + " (" + strings.Join(columns, ", ") + ")")
	s.store.exec(fmt.Sprintf("CREATE INDEX `$LIVE%d` ON %s (`$KEY`) WHERE `$WENT` IS NULL", t.Object, t.storage()))
	t.rows, t.blocks = map[model.RowID][]model.Value{}, map[uint32]bool{}
	s.describeTable(t)
	for _, id := range slices.SortedFunc(maps.Keys(rows), func(a, b model.RowID) int {
		return cmp.Or(cmp.Compare(a.Block, b.Block), cmp.Compare(a.Slot, b.Slot))
	}) {
		s.put(t, id, rows[id], t.changed)
	}
}

// demolish undoes build.
func (s *Server) demolish(t *table) {
	s.store.exec("DROP TABLE " + t.storage())
	s.forgetTable(t)
}

// put replaces a row, or with no values deletes it.
func (s *Server) put(t *table, id model.RowID, values []model.Value, scn uint64) {
	key := id.String()
	if _, there := t.rows[id]; there {
		s.store.exec("UPDATE "+t.storage()+" SET `$WENT` = ? WHERE `$KEY` = ? AND `$WENT` IS NULL", scn, key)
		delete(t.rows, id)
	}
	if values == nil {
		return
	}
	t.rows[id] = values
	args := []any{key, scn, nil, rowIDValue(id)}
	for i, value := range values {
		args = append(args, cell(t.Columns[i].Type, value))
	}
	s.store.exec("INSERT INTO "+t.storage()+" VALUES (?"+strings.Repeat(",?", len(args)-1)+")", args...)
	if !t.blocks[id.Block] {
		s.addExtent(t, id)
	}
}

// apply makes a committed change to the tables.
func (s *Server) apply(c model.Change) {
	t := s.tables[c.Table.Object]
	switch {
	case c.Op == model.Lock:
	case c.Op == model.Create:
		s.addTable(c.Table, c.CommitSCN, s.date(c.CommitTime))
	case c.Op.IsDDL():
		t.changed, t.lastDDL = c.CommitSCN, s.date(c.CommitTime)
		s.redefine(t, c.Event)
	default:
		s.put(t, c.RowID, c.After, c.CommitSCN)
	}
}

func (s *Server) redefine(t *table, e model.Event) {
	switch {
	case e.Op == model.Drop:
		s.demolish(t)
		t.dropped = true
		s.showAgain(t)
	case e.Op == model.Truncate:
		s.demolish(t)
		s.truncations++
		t.dataObject = firstTruncated + s.truncations
		s.build(t, nil)
	case e.NewTable != nil:
		s.demolish(t)
		if !slices.EqualFunc(t.Columns, e.NewTable.Columns, func(a, b model.Column) bool { return a.Name == b.Name && a.Type.Declared == b.Type.Declared }) {
			t.version++
		}
		for id, row := range t.rows {
			t.rows[id] = e.Reshape(row)
		}
		t.Table = e.NewTable
		s.build(t, t.rows)
		s.showAgain(t)
	default:
		s.store.exec("UPDATE DBA_OBJECTS SET LAST_DDL_TIME = ? WHERE OBJECT_ID = ?", t.lastDDL, t.Object)
	}
}

// rebuildTables takes the tables and the catalog back to an SCN.
func (s *Server) rebuildTables(scn uint64) {
	for _, t := range s.tables {
		if !t.dropped {
			s.demolish(t)
		}
	}
	created := s.created
	s.created, s.tables, s.truncations = nil, map[uint32]*table{}, 0
	for _, t := range created {
		s.create(t)
	}
	s.history = slices.DeleteFunc(s.history, func(c model.Change) bool { return c.CommitSCN > scn })
	for _, c := range s.history {
		s.apply(c)
	}
}

// asOf returns the query of the rows that were committed at an SCN.
func (t *table) asOf(scn uint64, withRowID bool) string {
	var columns []string
	for _, column := range t.Columns {
		columns = append(columns, quote(column.Name))
	}
	if withRowID {
		columns = append(columns, quote(rowIDColumn))
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE `$CAME` <= %d AND (`$WENT` IS NULL OR `$WENT` > %[3]d)", strings.Join(columns, ", "), t.storage(), scn)
}

// cell returns a column's value for SQLite.
func cell(t model.Type, value model.Value) any {
	switch kind := wireType(t); {
	case value.IsNull():
		return nil
	case t.Kind == model.KindBoolean:
		return tag(kind, model.Scaled(int64(value.Stored[0]), 0).Stored)
	case t.Kind == model.KindRowID:
		return tag(rowIDType, value.Stored)
	case t.Kind == model.KindURowID:
		return tag(universalType, value.Stored)
	case t.Kind == model.KindChar || t.Kind == model.KindVarchar:
		return value.Stored
	case kind == tns.Char || kind == tns.Varchar:
		return value.Text
	default:
		return tag(kind, value.Stored)
	}
}

// wireType returns the type as which a column is sent. A BOOLEAN is a NUMBER, as for any older client.
func wireType(t model.Type) tns.Type {
	switch t.Kind {
	case model.KindNumber, model.KindBoolean:
		return tns.Number
	case model.KindBinaryFloat:
		return tns.BinaryFloat
	case model.KindBinaryDouble:
		return tns.BinaryDouble
	case model.KindChar, model.KindNChar:
		return tns.Char
	case model.KindVarchar, model.KindNVarchar, model.KindRowID, model.KindURowID:
		return tns.Varchar
	case model.KindLong:
		return tns.Long
	case model.KindDate:
		return tns.Date
	case model.KindTimestamp:
		return tns.Timestamp
	case model.KindTimestampZoned:
		return tns.TimestampZoned
	case model.KindTimestampLocal:
		return tns.TimestampLocal
	case model.KindIntervalYear:
		return tns.IntervalYear
	case model.KindIntervalDay:
		return tns.IntervalDay
	case model.KindLongRaw:
		return tns.LongRaw
	case model.KindCLOB, model.KindNCLOB, model.KindXML:
		return tns.CLOB
	case model.KindBLOB:
		return tns.BLOB
	}
	return tns.Raw
}
