package dictionary

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

const cureRestate = "replace the table's statements by one CREATE TABLE with its columns as they are stored, " +
	"as DBMS_METADATA.GET_DDL('TABLE', name, owner) gives it"

// scripts gathers the tables that files of DDL define.
type scripts struct {
	definitions []*definition
	// byName has the same definitions, in the same order.
	byName map[string][]*definition
	// strays alter tables that their own file has not defined so far. They wait for
	// all files, whose order in the control file means nothing.
	strays []statement
}

type statement struct {
	ddl.Statement
	file string
}

func (s statement) place(line int) string { return fmt.Sprintf("%s:%d", s.file, line) }

// definition is a CREATE TABLE with its later changes. With a problem, table may be nil.
type definition struct {
	owner, name string
	place       string
	table       *ddl.Table
	problem     error
}

// names allows for scripts that give the owner in some statements only.
func (s statement) names(owner, name string) bool {
	return s.Name == name && (s.Owner == owner || s.Owner == "" || owner == "")
}

func (all *scripts) read(path grammar.Path, text string) error {
	parsed, err := ddl.Parse(text)
	if cause, ok := errors.AsType[*ddl.Error](err); ok {
		return misconfigured("%s:%d: %s", path.Path, cause.Line, cause.Cause).WithCure("correct the line, or save the file again as plain SQL")
	}
	if len(parsed) == 0 {
		return misconfigured("%s: %s holds neither SQL statements nor an OpenLogReplicator checkpoint", path.At, path.Path).
			WithCure("name a file with CREATE TABLE statements, in UTF-8 or in UTF-16 with a byte order mark")
	}
	var file scripts
	var problems []error
	schema := ""
	for _, next := range parsed {
		s := statement{next, path.Path}
		s.Owner = cmp.Or(s.Owner, schema)
		switch {
		case s.Err != nil && s.Name == "":
			problems = append(problems, misconfigured("%s: %s", s.place(s.Err.Line), s.Err.Cause).
				WithCure("correct the statement, or remove it"))
		case s.Kind == ddl.SetSchema:
			schema = s.Owner
		case s.Kind == ddl.CreateTable:
			file.create(s)
		case s.Kind == ddl.DropTable:
			file.drop(s)
		case s.Kind == ddl.AlterTable && !file.alter(s):
			file.strays = append(file.strays, s)
		}
	}
	all.add(file.definitions...)
	all.strays = append(all.strays, file.strays...)
	return errors.Join(problems...)
}

func (all *scripts) add(definitions ...*definition) {
	if all.byName == nil {
		all.byName = map[string][]*definition{}
	}
	for _, d := range definitions {
		all.definitions, all.byName[d.name] = append(all.definitions, d), append(all.byName[d.name], d)
	}
}

func (all *scripts) drop(s statement) {
	if named := all.named(s); named != nil {
		dropped := func(d *definition) bool { return slices.Contains(named, d) }
		all.definitions, all.byName[s.Name] = slices.DeleteFunc(all.definitions, dropped), slices.DeleteFunc(all.byName[s.Name], dropped)
	}
	all.strays = slices.DeleteFunc(all.strays, func(earlier statement) bool { return earlier.names(s.Owner, s.Name) })
}

func (all *scripts) create(s statement) {
	if strings.HasPrefix(s.Name, "BIN$") {
		return
	}
	d := &definition{owner: s.Owner, name: s.Name, place: s.place(s.Line), table: s.Table}
	if s.Err != nil {
		d.fail(s.place(s.Err.Line), s.Err.Cause)
	}
	all.add(d)
}

func (d *definition) fail(place, cause string) {
	if d.problem == nil {
		d.problem = misconfigured("%s: table %s: %s", place, d.name, cause).WithCure(cureRestate)
	}
}

// named returns the definitions that a statement means: those with its owner, if there are any.
func (all *scripts) named(s statement) []*definition {
	var exact, loose []*definition
	for _, d := range all.byName[s.Name] {
		if d.owner == s.Owner {
			exact = append(exact, d)
		} else if s.names(d.owner, d.name) {
			loose = append(loose, d)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

// alter reports whether the statement's table is defined.
func (all *scripts) alter(s statement) bool {
	named := all.named(s)
	ambiguous := slices.ContainsFunc(named, func(d *definition) bool { return d.owner != named[0].owner })
	for _, d := range named {
		if s.Err != nil {
			d.fail(s.place(s.Err.Line), s.Err.Cause)
		}
		for _, c := range s.Changes {
			if ambiguous {
				d.fail(s.place(s.Line), "ALTER TABLE names no owner, and several have such a table")
			}
			if d.problem == nil {
				if err := d.table.Apply(c); err != nil {
					d.fail(s.place(s.Line), err.Error())
				}
			}
			if c.Action == ddl.RenameTable {
				all.add(&definition{owner: d.owner, name: c.To, place: d.place, problem: d.problem})
			}
		}
	}
	return named != nil
}

// placeStrays applies the statements that waited for all files. The tables of a
// checkpoint take no changes, so one that a statement would change is unusable.
func (all *scripts) placeStrays(fromCheckpoints []*Table) {
	for _, s := range all.strays {
		if all.alter(s) || s.Err == nil && !slices.ContainsFunc(s.Changes, redefines) {
			continue
		}
		for _, table := range fromCheckpoints {
			if s.names(table.Owner, table.Name) {
				table.problem = misconfigured("%s: ALTER TABLE cannot change a definition from a checkpoint or a saved dictionary", s.place(s.Line)).
					WithCure("remove the statement, and use a file that was made after it")
			}
		}
	}
}

func redefines(c ddl.Change) bool { return !c.IsOnStorage() || c.Action == ddl.Partition }

// tables makes a table of each definition, or of each Object line that names it.
func (all *scripts) tables(db *database, objects []grammar.Object) ([]*Table, error) {
	ids := map[[2]string][]uint32{}
	for _, object := range objects {
		name := [2]string{object.Owner, object.Table}
		for _, id := range object.IDs {
			if !slices.Contains(ids[name], id) {
				ids[name] = append(ids[name], id)
			}
		}
	}
	var tables []*Table
	var problems []error
	used := map[*definition]bool{}
	for _, object := range objects {
		named := all.named(statement{Statement: ddl.Statement{Owner: object.Owner, Name: object.Table}})
		if named == nil {
			problems = append(problems, all.strayObject(object))
		}
		for _, d := range named {
			used[d] = true
			table := d.build(db, cmp.Or(object.Owner, d.owner))
			table.Objects = ids[[2]string{object.Owner, object.Table}]
			table.DataObjects = table.Objects
			tables = append(tables, table)
		}
	}
	for _, d := range all.definitions {
		if !used[d] {
			tables = append(tables, d.build(db, d.owner))
		}
	}
	return tables, errors.Join(problems...)
}

func (all *scripts) strayObject(object grammar.Object) error {
	var names []tableName
	for _, d := range all.definitions {
		names = append(names, tableName{d.owner, d.name})
	}
	wanted := tableName{object.Owner, object.Table}
	return misconfigured("%s: Object names %s, which no CREATE TABLE in a Dictionary file defines%s", object.At, wanted, suggest(wanted, names)).
		WithCure("correct the name, or remove the line: a table from a checkpoint needs none")
}
