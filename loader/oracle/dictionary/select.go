package dictionary

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/redoload/redoload/grammar"
)

// Select returns the tables that the Table and Exclude lines choose, or all that
// is wrong with the choice. Whether an Obstacle matters is for the source to say.
func (d *Dictionary) Select(selection grammar.Selection, mapping *grammar.Mapping) ([]*Table, error) {
	return d.choose(selection, mapping, true)
}

// SelectByName is Select for a source that finds tables by name, and so needs no
// object ids, and judges the columns itself. A table that is defined without an owner is returned without one.
func (d *Dictionary) SelectByName(selection grammar.Selection) ([]*Table, error) {
	return d.choose(selection, nil, false)
}

func (d *Dictionary) choose(selection grammar.Selection, mapping *grammar.Mapping, byObject bool) ([]*Table, error) {
	var problems []error
	var unplaced []*Table
	chosen := map[*Table]bool{}
	byName := map[string][]*Table{}
	for _, table := range d.Tables {
		byName[table.Name] = append(byName[table.Name], table)
	}
	for _, pattern := range selection.Tables {
		candidates := byName[pattern.Table]
		if strings.Contains(pattern.Table, "*") {
			candidates = d.Tables
		}
		matches := matching(candidates, pattern)
		line := grammar.Selection{Tables: []grammar.Pattern{pattern}, Excludes: selection.Excludes}
		if matches == nil {
			problems = append(problems, d.noMatch(pattern))
		}
		for _, table := range matches {
			owner := cmp.Or(table.Owner, pattern.Owner)
			if !chosen[table] && line.Selects(owner, table.Name) {
				chosen[table] = true
				name := tableName{owner, table.Name}
				if table.problem != nil {
					problems = append(problems, fmt.Errorf("%s: %s is selected, but its definition cannot be used: %w", pattern.At, name, table.problem))
				} else if byObject {
					problems = slices.Concat(problems, table.In(owner).checkColumns(mapping, pattern.At), table.checkObjects(name, pattern.At))
				}
				if !byObject && table.Owner == "" && !slices.Contains(byName[table.Name], table) {
					unplaced = append(unplaced, table)
				}
			}
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	if len(selection.Tables) == 0 {
		return nil, misconfigured("no table is selected").WithCure("add a line such as Table~OWNER.*")
	}
	if len(chosen) == 0 {
		return nil, misconfigured("%s: every table that the Table lines match is excluded", selection.Excludes[0].At).
			WithCure("narrow the Exclude lines")
	}
	return append(unplaced, slices.DeleteFunc(slices.Clone(d.Tables), func(t *Table) bool { return !chosen[t] })...), nil
}

// matching returns the tables that a pattern names. A definition for any schema
// counts where it is all that the pattern can mean; it then lacks an Object line.
func matching(tables []*Table, pattern grammar.Pattern) []*Table {
	var matches []*Table
	found := map[string]bool{}
	for _, table := range tables {
		if table.Owner != "" && pattern.Matches(table.Owner, table.Name) {
			matches, found[table.Name] = append(matches, table), true
		}
	}
	noOwned := matches == nil
	for _, table := range tables {
		if !table.anySchema || found[table.Name] || !pattern.Matches(pattern.Owner, table.Name) {
			continue
		}
		if table.Owner == "" {
			matches, found[table.Name] = append(matches, table), true
		} else if noOwned {
			unplaced := *table
			unplaced.Owner, unplaced.Objects = "", nil
			matches, found[table.Name] = append(matches, &unplaced), true
		}
	}
	return matches
}

func (d *Dictionary) noMatch(pattern grammar.Pattern) error {
	if len(d.Tables) == 0 {
		return misconfigured("%s: Table %s matches no table, because no dictionary defines any", pattern.At, pattern).
			WithCure("add Dictionary~PATH, with CREATE TABLE statements or an OpenLogReplicator checkpoint")
	}
	names := make([]tableName, len(d.Tables))
	for i, table := range d.Tables {
		names[i] = tableName{table.Owner, table.Name}
	}
	return misconfigured("%s: Table %s matches no table in the dictionary%s", pattern.At, pattern,
		suggest(tableName{pattern.Owner, pattern.Table}, names)).
		WithCure("correct the name, or add the table's definition to a Dictionary file")
}

func (t *Table) checkColumns(mapping *grammar.Mapping, at grammar.Place) []error {
	var problems []error
	for _, what := range t.Unsupported(mapping) {
		problems = append(problems, misconfigured("%s: the column %s of %s (%s) has %s, which is not supported by this version",
			at, t.Columns[what.Column].Name, Spell(t.Owner, t.Name), t.Defined, what.Has).WithCure("%s", t.DoWithout(mapping, what.Column, false)))
	}
	return problems
}

func (t *Table) checkObjects(name tableName, at grammar.Place) []error {
	var problems []error
	if len(t.Objects) == 0 && (name.owner == "" || strings.Contains(name.owner, "*")) {
		name.owner = "OWNER"
	}
	switch {
	case t.IndexOrganized && len(t.Objects) < 2 && t.Obstacle == "":
		problems = append(problems, misconfigured("%s: %s (%s) is index-organized, and its rows are logged under the object id of its index",
			at, name, t.Defined).WithCure("give its Object line the table's id, from: %s and then the index's, from: %s",
			objectQuery(name.owner, name.name), indexQuery(name.owner, name.name)))
	case len(t.Objects) == 0:
		problems = append(problems, misconfigured("%s: %s (%s) has no Object line, and the redo knows a table only by its object ids",
			at, name, t.Defined).WithCure("add Object~%s~ID,... with the ids from: %s", name, objectQuery(name.owner, name.name)))
	case t.Partitioned && len(t.Objects) == 1 && t.Obstacle == "":
		problems = append(problems, misconfigured("%s: %s (%s) is partitioned, but has one object id; its rows are logged under those of its partitions",
			at, name, t.Defined).WithCure("give its Object line all the ids from: %s", objectQuery(name.owner, name.name)))
	}
	return problems
}

func objectQuery(owner, name string) string {
	quote := strings.NewReplacer("'", "''").Replace
	return fmt.Sprintf("SELECT object_id FROM dba_objects WHERE owner = '%s' AND object_name = '%s' AND object_type LIKE 'TABLE%%';",
		quote(owner), quote(name))
}

func indexQuery(owner, name string) string {
	quote := strings.NewReplacer("'", "''").Replace
	return fmt.Sprintf("SELECT o.object_id FROM dba_indexes i JOIN dba_objects o ON o.owner = i.owner AND o.object_name = i.index_name "+
		"WHERE i.table_owner = '%s' AND i.table_name = '%s' AND i.index_type = 'IOT - TOP' AND o.object_type = 'INDEX';", quote(owner), quote(name))
}

// Spell writes a table's name as a control file or a command line must.
func Spell(owner, name string) string { return tableName{owner, name}.String() }

type tableName struct{ owner, name string }

// String writes the name as a control file must.
func (n tableName) String() string {
	quote := func(part string) string {
		if part != strings.ToUpper(part) || strings.ContainsAny(part, " .~,!'") {
			return `"` + part + `"`
		}
		return part
	}
	if n.owner == "" {
		return quote(n.name)
	}
	return quote(n.owner) + "." + quote(n.name)
}

// suggest returns the end of a message that offers the nearest name.
func suggest(wanted tableName, names []tableName) string {
	distance := func(a, b string) int {
		if a == "" || b == "" || a == "*" {
			return 0
		}
		return levenshtein.ComputeDistance(strings.ToUpper(a), strings.ToUpper(b))
	}
	best, least := tableName{}, -1
	for _, name := range names {
		// The table's name weighs more: the right table in another schema is the best hint.
		d := 4*distance(wanted.name, name.name) + distance(wanted.owner, name.owner)
		if least < 0 || d < least {
			best, least = name, d
		}
	}
	best.owner = cmp.Or(best.owner, wanted.owner)
	switch {
	case least < 0:
		return ""
	case least == 0 && differsInCase(wanted.owner, best.owner), least == 0 && differsInCase(wanted.name, best.name):
		return fmt.Sprintf("; %s differs only in case, and a name keeps its case only in double quotes", best)
	}
	return fmt.Sprintf("; the nearest is %s", best)
}

func differsInCase(a, b string) bool { return a != b && strings.EqualFold(a, b) }
