package mined

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/redoload/redoload/regress/model"
)

// Options choose among the forms that LogMiner is known to use.
type Options struct {
	Seed uint64
	// Awkward mixes in table aliases, ROWID conditions, partial transaction ids,
	// a ROLLBACK row after a rollback to a savepoint, START rows without an id,
	// both forms of XML, and the marks that make Split awkward.
	Awkward bool
	// LocatorSelect puts a LOB's select on its code 9 row. Otherwise that row is
	// empty and each write repeats the select, as on 23ai.
	LocatorSelect bool
	// User is the USERNAME of every transaction. The default is APP.
	User string
}

// Renderer turns a stream of events into rows. The same options and events give the same rows.
type Renderer struct {
	options Options
	dice    *rand.Rand
}

// NewRenderer returns a renderer.
func NewRenderer(o Options) *Renderer {
	o.User = cmp.Or(o.User, "APP")
	return &Renderer{options: o, dice: rand.New(rand.NewPCG(o.Seed, 3))}
}

func (r *Renderer) awkward(share float64) bool { return r.options.Awkward && r.dice.Float64() < share }

// Rows returns the rows of one event, each with its whole text.
func (r *Renderer) Rows(e model.Event) []Row {
	var rows []Row
	switch {
	case e.Op == model.Begin:
		start := r.row(e, CodeStart, "set transaction read write")
		if r.awkward(0.1) {
			rows = append(rows, start)
			rows[0].XID, rows[0].User = model.XID{}, "UNKNOWN"
		}
		return append(rows, start)
	case e.Op == model.Commit:
		return []Row{r.row(e, CodeCommit, "commit")}
	case e.Op == model.Rollback || e.Op == model.RollbackTo:
		return r.rollback(e)
	case e.Op.IsDDL():
		return r.ddl(e)
	}
	return r.change(e, e, (*statement).redo)
}

func (r *Renderer) row(e model.Event, code int, sql string) Row {
	return Row{SCN: e.SCN, Time: e.Time, XID: e.XID, Code: code, Operation: operation(code),
		RowID: Placeholder, User: r.options.User, SQL: sql}
}

// change renders a row change in both forms, at the SCN and time of another event.
func (r *Renderer) change(at, e model.Event, render func(*statement)) []Row {
	base := r.row(at, CodeInternal, "")
	base.Object, base.DataObject = e.Table.Object, e.RowID.Object
	base.Rollback = at.Op == model.Rollback || at.Op == model.RollbackTo
	if e.Op == model.Lock {
		return []Row{base}
	}
	base.Owner, base.Table = e.Table.Owner, e.Table.Name
	if !Supported(e.Table) {
		base.Code, base.Operation, base.Status = CodeUnsupported, operation(CodeUnsupported), 2
		base.RowID, base.SQL = e.RowID.String(), "Unsupported"
		return []Row{base}
	}
	base.Ragged, base.LongUndo = r.awkward(0.2), r.awkward(0.05)
	named := statement{Event: e, base: base, style: style{
		alias: r.awkward(0.2), rowID: r.awkward(0.2), textXML: r.awkward(0.4), hexXML: r.awkward(0.5),
		locatorSelect: r.options.LocatorSelect,
	}}
	raw := named
	raw.raw = true
	render(&named)
	render(&raw)
	for i := range raw.rows {
		raw.rows[i].Status, raw.rows[i].Info = 2, "Dictionary Version Mismatch"
		named.rows[i].Raw = &raw.rows[i]
	}
	return named.rows
}

func (r *Renderer) rollback(e model.Event) []Row {
	if r.awkward(0.4) {
		e.XID.Sequence = PartialSequence
	}
	var rows []Row
	for _, undone := range e.Undone {
		rows = append(rows, r.change(e, undone, (*statement).undo)...)
	}
	if e.Op == model.Rollback || e.XID.Sequence == PartialSequence && r.awkward(0.7) {
		rows = append(rows, r.row(e, CodeRollback, "rollback"))
	}
	return rows
}

// ddl surrounds a statement with Oracle's changes to its own dictionary.
func (r *Renderer) ddl(e model.Event) []Row {
	var rows []Row
	for range 12 {
		rows = append(rows, r.row(e, CodeInternal, ""))
	}
	ddl := r.row(e, CodeDDL, e.SQL)
	ddl.Owner, ddl.Table, ddl.Object = e.Table.Owner, e.Table.Name, e.Table.Object
	ddl.RowID, ddl.Info = "AAAAAAAAAAAAAAAAAB", "USER DDL (PlSql=0 RecDep=0)"
	if e.Op == model.Drop && !strings.HasSuffix(strings.ToUpper(e.SQL), " PURGE") {
		bin := fmt.Sprintf(`"BIN$%022d==$0"`, e.Table.Object)
		rename := ddl
		rename.SQL, rename.Info = "ALTER TABLE "+quoted(e.Table)+" RENAME TO "+bin, "INTERNAL DDL (PlSql=0 RecDep=1)"
		rows = append(rows, rename)
		ddl.SQL += " AS " + bin
	}
	if r.awkward(0.5) {
		ddl.SQL += ";"
	}
	rows = append(rows, ddl)
	for i := range 6 {
		sys := r.row(e, CodeUpdate, "")
		sys.Owner, sys.Table, sys.Object = "SYS", "OBJ$", 18
		if i%2 == 1 {
			sys.Table, sys.Object = "TAB$", 4
		}
		sys.DataObject, sys.RowID = sys.Object, model.RowID{Object: sys.Object, Block: 1<<22 + 240, Slot: uint16(i)}.String()
		sys.SQL = fmt.Sprintf(`update "SYS"."%s" set "FLAGS" = '%d' where "OBJ#" = '%d' and "FLAGS" = '%d'`,
			sys.Table, i/2+1, e.Table.Object, i/2)
		rows = append(rows, sys)
	}
	return rows
}
