package format

import "github.com/redoload/redoload/loader/change"

// insert leaves out the columns that the log does not hold.
func (e *sqlEncoder) insert(out *Buffer, row *change.Row, layout *sqlLayout) error {
	e.list(row, false)
	dst, separator := append(append(out.Bytes, "INSERT INTO "...), layout.table...), " ("
	withRowID := row.Map.ByRowID && row.RowID.Known() // the Audit row of a truncate has none
	if len(e.listed) == 0 && !withRowID {
		out.Bytes = append(dst, " DEFAULT VALUES"...)
		return nil
	}
	for _, i := range e.listed {
		dst, separator = append(append(dst, separator...), layout.names[i]...), ", "
	}
	if withRowID {
		dst = append(append(dst, separator...), `"`+sqlRowIDColumn+`"`...)
	}
	out.Bytes, separator = dst, ") VALUES ("
	for _, i := range e.listed {
		out.Bytes, separator = append(out.Bytes, separator...), ", "
		if err := e.literal(out, row, i, &row.After[i]); err != nil {
			return err
		}
	}
	if withRowID {
		out.Bytes = append(row.RowID.Append(append(append(out.Bytes, separator...), '\'')), '\'')
	}
	out.Bytes = append(out.Bytes, ')')
	return nil
}

// list finds the columns of the after image that the log holds, or only the changed ones.
func (e *sqlEncoder) list(row *change.Row, changed bool) {
	e.listed = e.listed[:0]
	for i := range row.After {
		if value := &row.After[i]; !value.IsAbsent() && (!changed || !value.Equal(row.Before[i])) {
			e.listed = append(e.listed, i)
		}
	}
}

// update adds nothing where the log holds no column at all.
func (e *sqlEncoder) update(out *Buffer, row *change.Row, layout *sqlLayout) error {
	if err := sqlIdentifiable(row, layout); err != nil {
		return err
	}
	if e.list(row, true); len(e.listed) == 0 {
		e.list(row, false)
	}
	if len(e.listed) == 0 {
		return nil
	}
	out.Bytes = append(append(out.Bytes, "UPDATE "...), layout.table...)
	separator := " SET "
	for _, i := range e.listed {
		out.Bytes, separator = append(append(append(out.Bytes, separator...), layout.names[i]...), " = "...), ", "
		if err := e.literal(out, row, i, &row.After[i]); err != nil {
			return err
		}
	}
	if err := e.find(out, row, layout); err != nil || !row.ChangesKey() {
		return err
	}
	// Were two rows to share the new key, the next statement for one would hit both.
	return e.failUnless(out, row, layout, row.After, `WHEN 0 THEN '!' ELSE 'the new key is taken'`)
}

func (e *sqlEncoder) delete(out *Buffer, row *change.Row, layout *sqlLayout) error {
	if err := sqlIdentifiable(row, layout); err != nil {
		return err
	}
	out.Bytes = append(append(out.Bytes, "DELETE FROM "...), layout.table...)
	return e.find(out, row, layout)
}

// sqlIdentifiable rejects an update or delete that the log does not tie to a row.
func sqlIdentifiable(row *change.Row, layout *sqlLayout) error {
	const cure = "name the columns that identify a row with %[1]s~COLUMN,..., or use %[1]s~ROWID"
	if row.Map.ByRowID {
		return nil
	}
	if err := RequireKey(row); err != nil {
		return err
	}
	if len(layout.match) == 0 {
		return Reject(row, "the table has no key, and only LOB or LONG columns, so the row cannot be found").WithCure(cure, KeyLine(row.Map))
	}
	for _, i := range layout.match {
		switch name := row.Map.Columns[i].Name; {
		case row.Before[i].IsAbsent():
			return Reject(row, "the table has no key, and the log lacks column %s, so the row cannot be found", name).
				WithCure("%s", absentCure(row.Map, i))
		case row.Before[i].IsNull() && len(row.Map.Key) > 0:
			return Reject(row, "its key column %s is NULL, as it may be in other rows", name).WithCure(cure, KeyLine(row.Map))
		}
	}
	return nil
}

// find adds the WHERE clause of an update or delete.
func (e *sqlEncoder) find(out *Buffer, row *change.Row, layout *sqlLayout) error {
	if row.Map.ByRowID {
		out.Bytes = append(row.RowID.Append(append(out.Bytes, ` WHERE "`+sqlRowIDColumn+`" = '`...)), '\'')
		return nil
	}
	if err := e.where(out, row, layout, row.Before); err != nil || len(row.Map.Key) > 0 {
		return err
	}
	// ANSI has no way to change just one of several equal rows.
	return e.failUnless(out, row, layout, row.Before, `WHEN 1 THEN '!' ELSE 'not exactly one row'`)
}

func (e *sqlEncoder) where(out *Buffer, row *change.Row, layout *sqlLayout, image []change.Value) error {
	return e.equal(out, row, layout, " WHERE ", layout.match, image)
}

// equal adds the condition that some columns are as in image. separator goes before it, unless there are none.
func (e *sqlEncoder) equal(out *Buffer, row *change.Row, layout *sqlLayout, separator string, columns []int, image []change.Value) error {
	for _, i := range columns {
		out.Bytes, separator = append(append(out.Bytes, separator...), layout.names[i]...), " AND "
		if image[i].IsNull() {
			out.Bytes = append(out.Bytes, " IS NULL"...)
			continue
		}
		out.Bytes = append(out.Bytes, " = "...)
		if err := e.literal(out, row, i, &image[i]); err != nil {
			return err
		}
	}
	return nil
}

// failUnless adds a condition that is true or an error, by the number of rows that match image.
// An ESCAPE of several characters fails also in engines that let a division by zero pass.
func (e *sqlEncoder) failUnless(out *Buffer, row *change.Row, layout *sqlLayout, image []change.Value, cases string) error {
	out.Bytes = append(append(out.Bytes, ` AND 'x' LIKE 'x' ESCAPE (SELECT CASE COUNT(*) `...), cases...)
	out.Bytes = append(append(out.Bytes, " END FROM "...), layout.table...)
	err := e.where(out, row, layout, image)
	out.Bytes = append(out.Bytes, ')')
	return err
}
