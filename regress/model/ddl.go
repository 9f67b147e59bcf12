package model

import "fmt"

// DDL runs a statement that leaves no new definition, in a transaction of its
// own: a Truncate, a Drop, or an Alter that is only reported.
func (db *Database) DDL(op Op, t *Table, sql string) error {
	if err := db.define(Event{Op: op, Table: t, SQL: sql}); err != nil {
		return err
	}
	if op == Truncate || op == Drop {
		delete(db.segments, t)
	}
	if op == Truncate {
		db.truncations++
		db.segment(t).next.Object = firstTruncatedData + db.truncations
	}
	return nil
}

// Create reports a new table. One that is never reported was always there.
func (db *Database) Create(t *Table, sql string) error {
	return db.define(Event{Op: Create, Table: t, NewTable: t, SQL: sql})
}

// Alter replaces a definition, and the rows keep their addresses. Sources is as in Event.
func (db *Database) Alter(t, next *Table, sources []int, sql string) error {
	e := Event{Op: Alter, Table: t, NewTable: next, Sources: sources, SQL: sql}
	if err := db.define(e); err != nil {
		return err
	}
	s := db.segment(t)
	delete(db.segments, t)
	db.segments[next], s.table = s, next
	clear(s.keys)
	for _, row := range s.rows {
		if row.values = e.Reshape(row.values); len(next.Key) > 0 {
			s.keys[s.key(row.values)] = keyEntry{row: row}
		}
	}
	return nil
}

func (db *Database) define(e Event) error {
	for _, row := range db.segment(e.Table).rows {
		if row.owner != nil {
			return fmt.Errorf("%s is busy: transaction %s has locked its rows", e.Table.Name, row.owner.xid)
		}
	}
	tx := db.Begin()
	tx.report(e)
	tx.Commit()
	return nil
}

// Reshape returns what an Alter with a NewTable makes of a row of Table.
func (e Event) Reshape(row []Value) []Value {
	next := make([]Value, len(e.Sources))
	for i, source := range e.Sources {
		column := e.NewTable.Columns[i]
		if source < 0 {
			next[i] = column.Default
			continue
		}
		next[i] = row[source]
		if kind := column.Type.Kind; (kind == KindChar || kind == KindNChar) && next[i].Text != "" {
			next[i], _ = TextIn(column.Type, next[i].Text) // a wider column pads its values
		}
	}
	return next
}
