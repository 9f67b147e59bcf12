package catalog

import (
	"errors"
	"reflect"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

func (a applying) does(actions ...ddl.Action) bool {
	return slices.ContainsFunc(a.parsed.Changes, func(c ddl.Change) bool { return slices.Contains(actions, c.Action) })
}

func (a applying) alter(n name) (Effect, error) {
	if err := a.unlogged(n); err != nil {
		return Effect{}, err
	}
	v := a.Named(n.owner, n.table, a.ddl.SCN)
	moves := a.does(ddl.MoveRows, ddl.Partition)
	switch {
	case v == nil || !a.concerns(n):
		return Effect{}, nil
	case a.reflected(n) && moves:
		return Effect{Moved, v}, nil
	case a.reflected(n):
		return Effect{}, nil
	case a.parsed.Err != nil:
		return Effect{}, a.unreadable(n)
	case a.does(ddl.RenameTable):
		a.end(n, a.ddl.SCN)
		return Effect{Dropped, v}, nil
	case len(a.parsed.Changes) == 0:
		return Effect{}, nil
	}
	d, err := a.redefine(v.Definition)
	if err != nil {
		return Effect{}, err
	}
	before := v
	if !reflect.DeepEqual(d.Form(), v.Definition.Form()) {
		v = a.put(d, a.ddl.SCN)
	}
	switch {
	case v.Table != before.Table:
		return Effect{Altered, v}, nil
	case moves:
		return Effect{Moved, v}, nil
	}
	return Effect{}, nil
}

// unlogged fails if a selected table, be it the statement's own or another, gains or loses rows unseen.
func (a applying) unlogged(n name) error {
	var problems []error
	for _, c := range a.parsed.Changes {
		switch c.Action {
		case ddl.RenameTable:
			if to := (name{n.owner, c.To}); a.concerns(to) {
				problems = append(problems, a.needsLoad(to, "gives this name to a table that may have rows"))
			}
		case ddl.ReplaceRows:
			for _, n := range append([]name{n}, a.further(c.Other, n)...) {
				if a.concerns(n) && !a.ddl.Past {
					problems = append(problems, a.needsLoad(n, "changes rows without logging them ("+c.Clause+")"))
				}
			}
		}
	}
	return errors.Join(problems...)
}

func (a applying) redefine(before *Definition) (*Definition, error) {
	changes := a.parsed.Changes
	if slices.ContainsFunc(changes, loosens) {
		today, err := a.today(before)
		if err != nil {
			return nil, err
		}
		if today != nil {
			before, changes = settleConstraints(before, today, changes)
		}
	}
	d, err := before.Alter(changes, a.settings)
	if err != nil {
		return nil, a.needsLoad(name{before.Owner, before.Name}, "cannot be followed ("+err.Error()+")")
	}
	if err := a.refuse(d); err != nil {
		return nil, err
	}
	if d.Partitioned && a.does(ddl.Partition, ddl.AddPartition, ddl.MoveRows) {
		err = a.findParts(d)
	}
	return d, err
}

// loosens reports whether a clause ends a constraint of which the text gives only the name.
func loosens(c ddl.Change) bool {
	return c.Name != "" && (c.Action == ddl.DropConstraint || c.Action == ddl.SwitchConstraint && !c.On)
}

// settleConstraints works out from today's table what such clauses have ended:
// the key, where its name is not known, or a NOT NULL. Today may be further on,
// and then a rule is let go of early, which is safe. None is ever taken on early.
func settleConstraints(before, today *Definition, changes []ddl.Change) (*Definition, []ddl.Change) {
	named := *before
	for _, c := range changes {
		if surely, maybe := named.Constraint.Meant(c); surely || !maybe || !loosens(c) {
			continue
		}
		named.Constraint.Name, named.Constraint.AnyName = c.Name, false
		if slices.Equal(today.Constraint.Columns, before.Constraint.Columns) {
			named.Constraint.Name = today.Constraint.Name
		}
	}
	var nullable []ddl.Change
	for _, column := range before.Columns {
		if column.NotNull && slices.ContainsFunc(today.Columns, func(c change.Column) bool { return c.Name == column.Name && !c.NotNull }) {
			nullable = append(nullable, ddl.Change{Action: ddl.ModifyColumn, Name: column.Name, Column: ddl.Column{Null: true}})
		}
	}
	return &named, append(nullable, changes...)
}
