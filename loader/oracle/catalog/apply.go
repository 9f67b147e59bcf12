package catalog

import (
	"cmp"
	"errors"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

// applying is one statement on its way into the catalog.
type applying struct {
	*Catalog
	ddl    DDL
	parsed ddl.Statement
	lookup func(owner, name string) (*Definition, error)
}

// Apply follows a DDL that is due, and changes nothing on an error. lookup gives
// a table's present definition, or nil if it is gone; lookup itself may be nil.
//
// A version that is known to hold at or after the DDL's SCN already has the DDL's
// columns and key. What the DDL did to rows still counts, unless Replace has made up for it.
func (c *Catalog) Apply(d DDL, lookup func(owner, name string) (*Definition, error)) (Effect, error) {
	effect, err := applying{c, d, ddl.ParseOne(d.SQL), lookup}.apply()
	if effect.Kind != None && c.isNative() {
		c.noteAltered(effect.Version, d.SCN)
	}
	return effect, err
}

func (a applying) apply() (Effect, error) {
	d, s := a.ddl, a.parsed
	switch s.Kind {
	case ddl.Other, ddl.SetSchema:
		return Effect{}, nil
	case ddl.DropUser, ddl.DropTablespace, ddl.EmptyCluster:
		return Effect{}, a.indirect()
	}
	n, err := a.resolve(s.Owner, cmp.Or(s.Name, d.Table))
	switch {
	case err != nil:
		return Effect{}, err
	case s.Kind == ddl.FlashbackTable:
		return Effect{}, a.flashback(n)
	case s.Kind == ddl.AlterTable:
		return a.alter(n)
	case !a.concerns(n):
		return Effect{}, nil
	case s.Kind == ddl.CreateTable:
		return a.create(n)
	case s.Err != nil:
		return Effect{}, a.unreadable(n)
	}
	switch v := a.Named(n.owner, n.table, d.SCN); {
	case v == nil:
	case s.Kind == ddl.TruncateTable:
		return Effect{Truncated, v}, nil
	case a.reflected(n):
	case s.Kind == ddl.DropSnapshot:
		return Effect{}, a.needsLoad(n, "drops the materialized view, and may drop its table")
	case s.Kind == ddl.DropTable:
		a.end(n, d.SCN)
		return Effect{Dropped, v}, nil
	}
	return Effect{}, nil
}

// resolve finds the owner of a name in the statement. An export may lack SEG_OWNER.
func (a applying) resolve(owner, table string) (name, error) {
	if v := a.Object(a.ddl.Object, a.ddl.SCN); v != nil && (table == "" || table == v.Table.Name && owner == "") {
		return name{v.Table.Owner, v.Table.Name}, nil
	}
	n := name{cmp.Or(owner, a.ddl.Owner), table}
	if n.owner != "" || a.tables[n] != nil {
		return n, nil
	}
	for _, v := range a.current() {
		if v.Table.Name != table {
			continue
		}
		if n.owner != "" {
			return n, change.Stopf("the DDL at SCN %d names no owner, and both %s and %s have a table %s", a.ddl.SCN, n.owner, v.Table.Owner, table).
				WithCure("export the rows again, with the column SEG_OWNER")
		}
		n.owner = v.Table.Owner
	}
	return n, nil
}

// concerns reports whether the table is selected, and no reload has made up for the statement.
func (a applying) concerns(n name) bool {
	if h := a.tables[n]; h != nil {
		return h.reloaded == 0 || h.reloaded < a.ddl.SCN
	}
	return n.table != "" && a.Selects(n.owner, n.table)
}

// further returns what a second table in a statement about first may be.
func (a applying) further(other ddl.Name, first name) []name {
	names := []name{{cmp.Or(other.Owner, a.ddl.Owner, first.owner), other.Table}}
	if own := (name{a.ddl.Schema, other.Table}); other.Owner == "" && own != names[0] && a.Named(own.owner, own.table, 0) != nil {
		return append(names, own)
	}
	return names
}

// reflected reports whether the table's versions already take the statement into account.
// A native catalog is given each statement once.
func (a applying) reflected(n name) bool {
	h := a.tables[n]
	return h != nil && !a.isNative() && a.ddl.SCN != 0 && max(h.newest().Since, h.newest().until) >= a.ddl.SCN
}

func (a applying) unreadable(n name) error {
	return a.needsLoad(n, "cannot be understood ("+a.parsed.Err.Cause+")")
}

func (a applying) create(n name) (Effect, error) {
	s := a.parsed
	switch {
	case s.Temporary, s.IfNotExists && a.Named(n.owner, n.table, 0) != nil:
		return Effect{}, nil
	case s.AsSelect:
		return Effect{}, a.needsLoad(n, "creates the table with rows that the log may not show")
	case a.reflected(n):
		// The target may hold the rows of an earlier table of that name.
		if v := a.Named(n.owner, n.table, a.ddl.SCN); v != nil {
			return Effect{Created, v}, nil
		}
		return Effect{}, nil
	case s.Err != nil:
		return Effect{}, a.unreadable(n)
	case s.Table.Organization == ddl.External:
		return Effect{}, nil
	}
	d := a.settings.Define(n.owner, n.table, s.Table)
	if a.ddl.Object != 0 {
		d.Objects = []uint32{a.ddl.Object}
	}
	if err := a.refuse(d); err != nil {
		return Effect{}, err
	}
	if d.Partitioned || d.IndexOrganized {
		if err := a.findParts(d); err != nil {
			return Effect{}, err
		}
	}
	return Effect{Created, a.put(d, a.ddl.SCN)}, nil
}

// today returns the present definition of d, or nil if it cannot be had or the name is now another table's.
func (a applying) today(d *Definition) (*Definition, error) {
	if a.lookup == nil {
		return nil, nil
	}
	today, err := a.lookup(d.Owner, d.Name)
	if err != nil || today == nil || len(d.Objects) > 0 && !slices.Contains(today.Objects, d.Objects[0]) {
		return nil, err
	}
	return today, nil
}

// findParts adds the ids that no statement gives. Those of partitions that have gone stay, for the rows before.
func (a applying) findParts(d *Definition) error {
	today, err := a.today(d)
	if today != nil {
		added := slices.DeleteFunc(slices.Clone(today.Objects), func(id uint32) bool { return slices.Contains(d.Objects, id) })
		d.Objects, d.DataObjects = slices.Concat(d.Objects, added), today.DataObjects
	}
	return err
}

func (a applying) flashback(first name) error {
	names := []name{first, {first.owner, a.ddl.Table}}
	for _, other := range a.parsed.Others {
		names = append(names, a.further(other, first)...)
	}
	// A table that comes back under its old name may be named only as BIN$....
	if a.ddl.Table == "" || isOracleTable(a.ddl.Table) {
		names = append(names, a.objects[a.ddl.Object]...)
	}
	slices.SortFunc(names, name.compare)
	var problems []error
	for _, n := range slices.Compact(names) {
		if a.concerns(n) && (!a.ddl.Past || a.Named(n.owner, n.table, 0) == nil) {
			problems = append(problems, a.needsLoad(n, "brings back earlier rows"))
		}
	}
	return errors.Join(problems...)
}

// indirect names every table that goes, or loses its rows, with something else.
func (a applying) indirect() error {
	var problems []error
	for _, v := range a.current() {
		n, d, cause := name{v.Table.Owner, v.Table.Name}, v.Definition, ""
		switch s := a.parsed; {
		case !a.concerns(n):
		case s.Kind == ddl.EmptyCluster && !a.ddl.Past && d.Cluster != "" && d.Cluster == s.Name:
			cause = "empties the table's cluster"
		case a.reflected(n):
		case s.Kind == ddl.DropUser && d.Owner == s.Name:
			cause = "drops the table with its owner"
		case s.Kind == ddl.DropTablespace && a.lookup != nil:
			today, err := a.today(d)
			if err != nil {
				return err
			}
			if today == nil {
				cause = "drops a tablespace, and the table is gone"
			}
		}
		if cause != "" {
			problems = append(problems, a.needsLoad(n, cause))
		}
	}
	return errors.Join(problems...)
}
