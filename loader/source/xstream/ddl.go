package xstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

// statement is a DDL that waits for its commit.
type statement struct {
	catalog.DDL
	scn     uint64
	address change.Address
}

func (r *reader) noteDDL(ctx context.Context, e *oci.Event) error {
	t := r.transaction
	d := catalog.DDL{Owner: cmp.Or(string(e.Owner), string(e.Schema)), Table: string(e.Object), SQL: string(e.SQL), Schema: string(e.Schema), SCN: t.commit.SCN}
	if ours, err := r.isOurs(ctx, e, r.catalog.Selects(d.Owner, d.Table)); err != nil || !ours {
		return err
	}
	t.ddl, t.commit.User = append(t.ddl, statement{d, e.SCN, t.address()}), cmp.Or(t.commit.User, string(e.User))
	return nil
}

// endsDDL reports whether an event shows that a DDL's transaction is over. No COMMIT need follow a DDL.
func (r *reader) endsDDL(e *oci.Event) bool {
	t := r.transaction
	return t != nil && t.endsInDDL && (e.Kind == oci.BatchEnd || e.Kind != oci.Chunk && t.id != string(e.XID))
}

// applyDDL brings the catalog past the transaction's statements, and raises its fault.
func (r *reader) applyDDL(ctx context.Context) error {
	t := r.transaction
	var rows change.List
	for _, s := range t.ddl {
		if err := r.checkOvertaken(s.DDL); err != nil {
			return err
		}
		effects, err := r.catalog.ApplyOrReload(s.DDL, r.forgives, func(owner, name string) (*catalog.Definition, error) {
			d, _, err := r.database.table(ctx, owner, name)
			return d, err
		})
		if err != nil {
			return err
		}
		for _, effect := range effects {
			if err := r.checkColumns(effect.Version.Definition, change.Stop); err != nil && effect.Kind != catalog.Dropped {
				return err
			}
			row := r.catalog.Row(effect, s.SQL, r.reloading)
			row.Commit, row.SCN, row.Address = &t.commit, s.scn, s.address
			rows = append(rows, row)
		}
		r.recent = nil
	}
	if len(rows) == 0 || t.Fault != nil {
		return t.Fault
	}
	for _, table := range t.tables {
		if !r.forgives(table) {
			return change.Stopf("%s: the DDL also changed rows of this table: %.200q", table, rows[0].SQL).WithCure("%s", tableCure(table))
		}
	}
	rows[len(rows)-1].Last, r.statements, r.redefined = true, rows, true
	return nil
}

// checkOvertaken stops where the rows before a statement are wrong by today's definition. The records do not show that, as they name their columns.
func (r *reader) checkOvertaken(d catalog.DDL) error {
	if v := r.catalog.Overtaken(d); v != nil && !r.forgives(v.Table.FullName()) {
		cause := fmt.Sprintf("may change what earlier rows hold, and the table's definition is known only from SCN %d on", v.Since)
		return r.catalog.NeedsLoad(v.Table.Owner, v.Table.Name, cause, d)
	}
	return nil
}

// lookUp asks the source about a selected table that no DDL has brought. The table gets
// a checkpoint to itself, which begins its load. It reports whether the record must wait for that.
func (r *reader) lookUp(ctx context.Context, owner, name string, scn uint64) (waits bool, err error) {
	table := owner + "." + name
	if len(r.transaction.ddl) > 0 {
		r.fail(table, scn, errors.New("the DDL that makes the table also gives it rows"))
		return false, nil
	}
	if r.open.Full(1) {
		return true, nil
	}
	d, since, err := r.database.table(ctx, owner, name)
	if err != nil {
		return false, err
	}
	if d == nil {
		r.fail(table, scn, change.Stopf("the table is selected, but neither the stream nor the source database has a definition of it").
			WithCure("leave it out with Exclude~%s", table))
		return false, nil
	}
	if err := cmp.Or(catalog.Check([]*catalog.Definition{d}, grammar.Selection{}, &r.plan.Mapping), r.checkColumns(d, change.Stop)); err != nil {
		return false, err
	}
	slog.Info(fmt.Sprintf("%s is new in the stream; its definition comes from the source database, as of SCN %d", table, since))
	r.catalog.Replace(d, since)
	r.redefined, r.lookedUp = true, since
	return true, nil
}

func (r *reader) checkCatalog() error {
	var problems []error
	for _, table := range r.catalog.Tables() {
		problems = append(problems, r.checkColumns(r.catalog.Named(table.Owner, table.Name, 0).Definition, change.Misconfigured))
	}
	return errors.Join(problems...)
}

// checkColumns refuses those that are needed and never come. The kind is Stop for a definition that the position lacks.
func (r *reader) checkColumns(d *catalog.Definition, kind change.Kind) error {
	var problems []error
	for i, unread := range d.Unread(&r.plan.Mapping) {
		if column := &d.Columns[i]; column.Type == change.RowIDType && !unread {
			problems = append(problems, change.Errorf(kind, "the column %s of %s has the type ROWID, which XStream does not capture",
				column.Name, d.FullName()).WithCure("%s", d.DoWithout(&r.plan.Mapping, i, kind == change.Stop)))
		}
	}
	return errors.Join(problems...)
}
