package logminer

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// noteDDL keeps a statement until its transaction commits.
func (p *Pipeline) noteDDL(row *contents.Row, origin assemble.Origin) error {
	if strings.HasPrefix(row.Info, "INTERNAL DDL") {
		return nil
	}
	t, err := p.transaction(row, origin, !p.NoStarts)
	if err == nil {
		kept := *row
		kept.SQL = slices.Clone(row.SQL)
		n := notesOf(t)
		n.ddl, n.mayBeUndone = append(n.ddl, kept), false
	}
	return err
}

// applyDDL brings the catalog past a transaction's statements, and sets p.statements to what the target gets of them.
func (p *Pipeline) applyDDL(ctx context.Context, t *assemble.Transaction, commit change.Commit) error {
	var lookup func(owner, name string) (*catalog.Definition, error)
	if p.Database != nil {
		lookup = func(owner, name string) (*catalog.Definition, error) { return p.Database.Table(ctx, owner, name) }
	}
	var rows change.List
	p.torn = true
	for _, row := range notesOf(t).ddl {
		ddl := catalog.DDL{Owner: row.Owner, Table: row.Table, SQL: string(row.SQL), Object: row.Object, SCN: commit.SCN}
		if p.Nameless != nil {
			if err := p.nameDDL(ctx, &ddl); err != nil {
				return err
			}
		}
		p.warnIfOvertaken(ddl)
		p.warnOfNamesake(ddl)
		effects, err := p.Catalog.ApplyOrReload(ddl, func(table string) bool { return p.forgives(table, ddl.SCN) }, lookup)
		if err != nil {
			return err
		}
		for _, effect := range effects {
			if p.Nameless != nil {
				warnOfParts(effect, ddl)
			}
			next := p.Catalog.Row(effect, ddl.SQL, p.reloading)
			next.Commit, next.SCN, next.Address = &commit, row.SCN, row.Address
			rows = append(rows, next)
		}
	}
	if len(rows) > 0 {
		if err := p.dropRowsBeside(t, rows[0].SQL, commit.SCN); err != nil {
			return err
		}
		rows[len(rows)-1].Last = true
	}
	p.statements, p.torn = rows, false
	return nil
}

// dropRowsBeside empties a transaction whose DDL is to have a checkpoint to itself. Only a load of their own table makes up for its rows.
func (p *Pipeline) dropRowsBeside(t *assemble.Transaction, sql string, scn uint64) error {
	for forgiven := map[*change.Table]bool{}; t.Rows() > 0; {
		row, err := p.open.Undo(t)
		if err != nil {
			return err
		}
		if !forgiven[row.Table] && !p.forgives(row.Table.FullName(), scn) {
			name := row.Table.FullName()
			return change.Stopf("%s: the DDL also changed rows of a selected table: %.200q", name, sql).WithCure("%s", p.tableCure(name))
		}
		forgiven[row.Table] = true
	}
	return nil
}

// warnIfOvertaken does not stop the run, since after a move back the target has had the statement.
func (p *Pipeline) warnIfOvertaken(d catalog.DDL) {
	if v := p.Catalog.Overtaken(d); v != nil && !p.reloading[v.Table.FullName()] {
		slog.Warn(fmt.Sprintf("the DDL at SCN %d may change what earlier rows of %s hold, and is not delivered, as the definition is from SCN %d. "+
			"Unless the target has had it: %s", d.SCN, v.Table.FullName(), v.Since, p.Catalog.LoadCure(v.Table.Owner, v.Table.Name, d.SCN)))
	}
}
