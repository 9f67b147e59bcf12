package saved

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/dictionary"
)

// names returns the selected tables that the file or the dictionary names.
func (t *tables) names() []tableName {
	all := slices.Collect(maps.Keys(t.changed))
	for _, s := range t.ddl {
		all = append(all, s.table())
	}
	for _, d := range t.dictionary.Tables {
		owner := d.Owner
		if owner == "" {
			owner, _ = t.ownerOf(d.Name, "") // with several, the rows have named them all
		}
		all = append(all, tableName{owner, d.Name})
	}
	slices.SortFunc(all, func(a, b tableName) int {
		return cmp.Or(strings.Compare(a.owner, b.owner), strings.Compare(a.name, b.name))
	})
	return slices.DeleteFunc(slices.Compact(all), func(n tableName) bool { return !t.selects(n) })
}

// define takes each table from the dictionary, else from its CREATE TABLE, else from its rows.
func (t *tables) define(ctx context.Context, f *file) error {
	inferred := map[tableName]*inference{}
	for _, n := range t.names() {
		own := slices.DeleteFunc(slices.Clone(t.ddl), func(s *statement) bool { return s.table() != n })
		definition, err := t.stated(n, own, f.Name())
		switch {
		case err != nil:
			return err
		case definition != nil:
			t.definitions[n] = definition
		case t.changed[n] != 0:
			inferred[n], t.inferred = newInference(n, own), append(t.inferred, n.String())
		}
	}
	return t.infer(ctx, f, inferred)
}

// stated returns a table's definition if the dictionary or the file states one, and marks its leading DDL.
func (t *tables) stated(n tableName, own []*statement, path string) (*catalog.Definition, error) {
	if i := slices.IndexFunc(own, func(s *statement) bool { return t.changed[n] != 0 && s.number > t.changed[n] }); i >= 0 {
		own = own[:i]
	}
	definition, err := t.fromDictionary(n)
	create := slices.IndexFunc(own, func(s *statement) bool { return s.parsed.Kind == ddl.CreateTable })
	if err == nil && definition == nil && create >= 0 && !own[create].parsed.AsSelect && !own[create].parsed.Temporary {
		s := own[create]
		if definition, err = dictionary.Define(n.owner, n.name, string(s.SQL), t.plan.Input.Oracle); err != nil {
			return nil, at(path, s.line, err)
		}
		definition.Defined = fmt.Sprintf("%s:%d", path, s.line)
	}
	for i, s := range own {
		// What brings a table rows that the file may lack is for the catalog to refuse.
		brings := slices.ContainsFunc(s.parsed.Changes, func(c ddl.Change) bool { return c.Action == ddl.RenameTable || c.Action == ddl.ReplaceRows })
		// The target may hold the rows of an earlier table of that name.
		renews := s.afterMove && definition != nil && (s.parsed.Kind == ddl.DropTable || s.parsed.Kind == ddl.CreateTable)
		s.leading = !s.parsed.AsSelect && !brings && !renews && (i <= create || definition == nil && s.parsed.Kind != ddl.TruncateTable)
	}
	return definition, err
}

func (t *tables) fromDictionary(n tableName) (*catalog.Definition, error) {
	has := func(owner string) bool {
		return slices.ContainsFunc(t.dictionary.Tables, func(d *dictionary.Table) bool { return d.Name == n.name && d.Owner == owner })
	}
	if !has(n.owner) && !has("") {
		return nil, nil
	}
	i := slices.IndexFunc(t.plan.Selection.Tables, func(p grammar.Pattern) bool { return p.Matches(n.owner, n.name) })
	found, err := t.dictionary.SelectByName(grammar.Selection{
		Tables: []grammar.Pattern{{Owner: n.owner, Table: n.name, At: t.plan.Selection.Tables[i].At}},
	})
	if err != nil {
		return nil, err
	}
	return found[0].In(n.owner), nil
}

// check reports the Table lines that match nothing, and the columns that cannot be decoded.
func (t *tables) check() error {
	var problems []error
	for _, p := range t.plan.Selection.Tables {
		if !slices.ContainsFunc(t.everyName(), func(n tableName) bool { return p.Matches(n.owner, n.name) }) {
			problems = append(problems, change.Errorf(change.Misconfigured, "%s: Table %s matches no table in %s, %s", p.At, p,
				t.plan.Input.Saved.Path.Path, t.offer()).WithCure("correct the name, or give the table's definition in a Dictionary file"))
		}
	}
	if len(problems) == 0 && len(t.definitions) == 0 {
		return change.Errorf(change.Misconfigured, "no table is selected in %s, %s", t.plan.Input.Saved.Path.Path, t.offer()).
			WithCure("add a line such as Table~OWNER.*, or narrow the Exclude lines")
	}
	for _, d := range t.sorted() {
		problems = append(problems, catalog.Check([]*catalog.Definition{d},
			grammar.Selection{Tables: []grammar.Pattern{{Owner: d.Owner, Table: d.Name, At: t.plan.Input.Saved.Path.At}}}, &t.plan.Mapping))
	}
	return errors.Join(problems...)
}

func (t *tables) everyName() []tableName {
	return slices.AppendSeq(slices.Collect(maps.Keys(t.changed)), maps.Keys(t.definitions))
}

func (t *tables) offer() string {
	var names []string
	for n := range t.changed {
		names = append(names, n.String())
	}
	if slices.Sort(names); len(names) == 0 {
		return "which changes none"
	}
	return "which changes " + firstFew(names)
}

func firstFew(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprintf("%s, and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
