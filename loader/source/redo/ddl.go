package redo

import (
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// ddl stops at any DDL but a truncate on a selected table, or on a new one that the control file selects.
func (f *follower) ddl(e *opcode.Event) error {
	table, err := f.tables.find(e)
	if err != nil {
		return err
	}
	statement := e.Statement()
	name := statement.Owner + "." + statement.Name
	if table != nil {
		name = table.FullName()
	} else if !f.tables.selectsName(e, statement) {
		return nil
	}
	if f.tables.unsure = true; truncates(statement, table) {
		return f.truncate(e, table)
	}
	text := strings.ToValidUTF8(statement.Text, "?")
	if f.secrets {
		text = ddl.WithoutValues(text)
	}
	text = strings.Join(strings.Fields(text), " ")
	return f.fail(e, change.Stopf("%s: the redo reader does not follow DDL (opcode %s): %.200q, %s", name, e.Opcode(), text, f.place()).
		WithCure(`make the Dictionary and the target match the table as it is after the statement, with any new object or data object id, `+
			`then run "redoload position FILE --set-scn N --accept" with the commit's SCN`))
}

// objectsTable is the object id of SYS.OBJ$.
const objectsTable = 18

func (f *follower) objectChange(e *opcode.Event) error {
	switch decoded := f.tables.inContainer(e) && e.Piece(&f.piece) == nil; {
	case decoded && f.piece.Op == change.Update:
		f.noteRenewal()
	case decoded && f.piece.Op == change.Insert:
		return f.newObject(e)
	}
	return nil
}

// newObject stops at a new partition of a selected table, whose rows would pass
// for another object's. Oracle adds an interval partition without any DDL.
func (f *follower) newObject(e *opcode.Event) error {
	const idColumn, nameColumn, typeColumn, partition, subpartition = 1, 4, 7, 19, 34
	if len(f.piece.After) < typeColumn {
		return nil
	}
	columns := f.piece.After
	id, _ := decode.Int64(columns[idColumn-1].Data)
	kind, _ := decode.Int64(columns[typeColumn-1].Data)
	table := f.tables.partitioned[string(columns[nameColumn-1].Data)]
	if table == nil || kind != partition && kind != subpartition || f.tables.known[uint32(id)] {
		return nil
	}
	return f.fail(e, change.Stopf("%s has a new partition, object %d, which the dictionary lacks, %s", table.FullName(), id, f.place()).
		WithCure("add %d to the table's Object line, or give a newer checkpoint as the Dictionary; "+
			`then run "redoload position FILE --accept"`, id))
}
