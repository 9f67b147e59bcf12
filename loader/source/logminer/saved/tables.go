package saved

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/dictionary"
)

// tables finds what each selected table is at the file's first row. The file has
// all the DDL since, so the catalog is made anew by every run and not stored.
type tables struct {
	plan       *grammar.Plan
	dictionary *dictionary.Dictionary
	container  container
	// known is empty until the tables have been found.
	known *catalog.Catalog
	// changed gives the first row that changes each table.
	changed map[tableName]int64
	ddl     []*statement
	// byRow has the same statements by their rows' numbers.
	byRow       map[int64]*statement
	definitions map[tableName]*catalog.Definition
	// inferred are the tables that were taken from their statements.
	inferred []string
}

// statement is a DDL row, with its owner and table filled in.
type statement struct {
	*row
	parsed ddl.Statement
	// leading says that it comes before the table's first row, and that the table's definition already allows for it.
	leading bool
	// afterMove says that it follows a position that the operator set, so the target may have the table from another file.
	afterMove bool
}

func findTables(ctx context.Context, f *file, s *survey, dict *dictionary.Dictionary) (*tables, error) {
	chosen, err := s.container()
	if err != nil {
		return nil, err
	}
	t := &tables{
		plan: s.plan, dictionary: dict, container: chosen,
		changed: map[tableName]int64{}, byRow: map[int64]*statement{}, definitions: map[tableName]*catalog.Definition{},
	}
	oracle := s.plan.Input.Oracle
	if t.known, err = catalog.New(s.plan.Selection, &s.plan.Mapping, cmp.Or(oracle.PDB, dict.Database, chosen.name, oracle.DBName), nil); err != nil {
		return nil, err
	}
	t.known.Assume(oracle)
	maps.Copy(t.changed, s.changed[container{}])
	maps.Copy(t.changed, s.changed[chosen])
	for _, r := range s.ddl {
		if !chosen.holds(r) {
			continue
		}
		if err := t.addDDL(r, s.followsMove(r)); err != nil {
			return nil, at(f.Name(), r.line, err)
		}
	}
	if err := t.define(ctx, f); err != nil {
		return nil, err
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	t.catchUp(s)
	return t, nil
}

func (t *tables) selects(n tableName) bool {
	return n.owner != "" && n.name != "" && t.known.Selects(n.owner, n.name)
}

func (t *tables) addDDL(r *row, afterMove bool) (err error) {
	s := &statement{row: r, parsed: ddl.ParseOne(string(r.SQL)), afterMove: afterMove}
	if slices.Contains([]ddl.Kind{ddl.CreateTable, ddl.AlterTable, ddl.DropTable, ddl.TruncateTable, ddl.FlashbackTable}, s.parsed.Kind) {
		r.Owner, r.Table = cmp.Or(r.Owner, s.parsed.Owner), cmp.Or(r.Table, s.parsed.Name)
	}
	if r.Owner == "" && r.Table != "" {
		r.Owner, err = t.ownerOf(r.Table, r.User)
	}
	t.ddl, t.byRow[r.number] = append(t.ddl, s), s
	return err
}

// ownerOf returns the owner of a table that a row names without one, or "" if nothing shows it.
func (t *tables) ownerOf(name, user string) (string, error) {
	owners := map[string]bool{}
	for n := range t.changed {
		if n.name == name && n.owner != "" {
			owners[n.owner] = true
		}
	}
	if owners[user] {
		return user, nil
	}
	for _, p := range t.plan.Selection.Tables {
		if len(owners) == 0 && p.Owner != "" && !strings.Contains(p.Owner, "*") && p.Matches(p.Owner, name) && (user == "" || user == p.Owner) {
			return p.Owner, nil
		}
	}
	all := slices.Sorted(maps.Keys(owners))
	if len(all) > 1 && slices.ContainsFunc(all, func(owner string) bool { return t.selects(tableName{owner, name}) }) {
		return "", change.Stopf("the row names the table %s without an owner, and %s each have one", name, strings.Join(all, " and ")).
			WithCure("export SEG_OWNER too")
	}
	return cmp.Or(all...), nil
}

func (t *tables) sorted() []*catalog.Definition {
	return slices.SortedFunc(maps.Values(t.definitions), func(a, b *catalog.Definition) int { return strings.Compare(a.FullName(), b.FullName()) })
}

// catchUp fills the catalog with the tables as they are at the place to go on from.
func (t *tables) catchUp(s *survey) {
	for _, d := range t.sorted() {
		t.known.Add(d, 0)
	}
	for _, past := range t.ddl {
		if past.leading || past.number > s.read() || s.reopens(past.row) {
			continue
		}
		// The operator has chosen to start after it, and may have a dictionary that already shows its effect.
		if _, err := t.known.Apply(catalog.DDL{Owner: past.Owner, Table: past.Table, SQL: string(past.SQL), SCN: past.SCN}, nil); err != nil {
			slog.Warn(fmt.Sprintf("%s:%d: DDL before the start point is not followed: %v", t.plan.Input.Saved.Path.Path, past.line, err))
		}
	}
}

// untouched returns the tables whose changes are all still to come. The target lacks
// nothing of them, so they may be new to it, as when the file has grown.
func (t *tables) untouched(s *survey) []*change.Table {
	return slices.DeleteFunc(t.known.Tables(), func(table *change.Table) bool {
		n := tableName{table.Owner, table.Name}
		return t.definitions[n] == nil || t.changed[n] != 0 && t.changed[n] <= s.read() || s.from.Moved && !t.beginsAhead(n, s)
	})
}

// beginsAhead reports whether a CREATE TABLE that is still to be delivered precedes all of a table's changes.
// After a move, only that shows that no other file had any.
func (t *tables) beginsAhead(n tableName, s *survey) bool {
	return slices.ContainsFunc(t.ddl, func(d *statement) bool {
		return d.table() == n && d.parsed.Kind == ddl.CreateTable && !d.parsed.IfNotExists && !d.leading &&
			(d.number > s.read() || s.reopens(d.row)) && (t.changed[n] == 0 || d.number < t.changed[n])
	})
}

// warnOfUndefined names the DDL that takes the rows of a table which the target may have, and nothing defines.
func (t *tables) warnOfUndefined(s *survey) {
	for _, d := range t.ddl {
		empties := d.parsed.Kind == ddl.DropTable || d.parsed.Kind == ddl.TruncateTable
		if empties && d.afterMove && (d.number > s.read() || s.reopens(d.row)) && t.selects(d.table()) && t.definitions[d.table()] == nil {
			slog.Warn(fmt.Sprintf("%s:%d: the DDL is not delivered, as nothing defines %s; if the target has rows of that table, remove them: %.200s",
				t.plan.Input.Saved.Path.Path, d.line, d.table(), t.known.Shown(d.Owner, d.Table, string(d.SQL))))
		}
	}
}

// warnOfInferred names the tables that a Dictionary may have been meant to define.
func (t *tables) warnOfInferred() {
	if len(t.dictionary.Tables) > 0 && len(t.inferred) > 0 {
		slog.Warn(fmt.Sprintf("no Dictionary file defines %s, so the columns are taken from the statements: numbers are text, "+
			"and only a Primary Key line gives a key; see that the dictionary has each name, in the same case", firstFew(t.inferred)))
	}
}

// place fills in the owner and table that a row leaves out. It reports false for a row that is not to be read.
func (t *tables) place(r *row) (read bool, err error) {
	if s := t.byRow[r.number]; s != nil {
		r.Owner, r.Table = s.Owner, s.Table
		return !s.leading && (r.Owner != "" || r.Table == ""), nil
	}
	if r.Owner == "" && r.Table != "" && t.container.holds(r) {
		r.Owner, err = t.ownerOf(r.Table, "")
	}
	return t.container.holds(r), err
}
