package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// NewNative is New for the redo reader, whose rows keep the database's character sets, and
// which finds tables by their ids. files are the selected tables of its Dictionary, if it has one.
func NewNative(plan *grammar.Plan, database string, stored map[string]json.RawMessage, files []*Definition) (*Catalog, error) {
	listed := map[name][]uint32{}
	for _, d := range files {
		listed[name{d.Owner, d.Name}] = d.Objects
	}
	return restored(plan.Selection, &plan.Mapping, database, stored, listed)
}

func (c *Catalog) isNative() bool { return c.listed != nil }

// CheckFor is Check for whichever source a plan has.
func CheckFor(plan *grammar.Plan, definitions []*Definition, selection grammar.Selection) error {
	if plan.Input.Kind == grammar.InputRedo {
		return check(definitions, selection, &plan.Mapping, refuseNative)
	}
	return Check(definitions, selection, &plan.Mapping)
}

func refuseNative(kind change.Kind, d *Definition, mapping *grammar.Mapping) error {
	problems := []error{refuseTypes(kind, d, mapping)}
	for _, obstacle := range d.Obstacles(mapping) {
		problems = append(problems, change.Errorf(kind, "%s %s, which the redo reader does not support", d.FullName(), obstacle.Has).
			WithCure("%s", d.GetAround(mapping, obstacle, kind == change.Stop)))
	}
	return errors.Join(problems...)
}

// refuse fails for a definition that a DDL is about to bring, and that the source cannot serve.
func (c *Catalog) refuse(d *Definition) error {
	if c.isNative() {
		return refuseNative(change.Stop, d, c.mapping)
	}
	return refuse(change.Stop, d, c.mapping)
}

// Refusals returns what keeps the redo reader from the newest versions, under a mapping that may have been edited.
func (c *Catalog) Refusals() error {
	var problems []error
	for _, v := range c.current() {
		problems = append(problems, refuseNative(change.Misconfigured, v.Definition, c.mapping))
	}
	return errors.Join(problems...)
}

// At returns the versions that are in force at an SCN, and the next SCN at which any are not.
func (c *Catalog) At(scn uint64) (versions []*Version, until uint64) {
	until = math.MaxUint64
	for _, n := range slices.SortedFunc(maps.Keys(c.tables), name.compare) {
		h := c.tables[n]
		if v := h.at(max(scn, 1)); v != nil {
			versions = append(versions, v)
		}
		for _, v := range h.versions {
			for _, edge := range []uint64{v.Since, v.until} {
				if edge > scn {
					until = min(until, edge)
				}
			}
		}
	}
	return versions, until
}

// Amend edits the ids of a table's newest version. That makes no new version, since no id is ever another
// object's. edit gets a copy whose lists of ids are its own.
func (c *Catalog) Amend(v *Version, edit func(*Definition)) {
	n, d := name{v.Table.Owner, v.Table.Name}, *v.Definition
	d.Objects, d.DataObjects, d.LOBs = slices.Clone(d.Objects), slices.Clone(d.DataObjects), slices.Clone(d.LOBs)
	edit(&d)
	v.Definition, c.changed[n] = &d, true
	for _, id := range d.Objects {
		if !slices.Contains(c.objects[id], n) {
			c.objects[id] = append(c.objects[id], n)
		}
	}
}

// Reset is Replace without a past: the definition serves for earlier redo too, and no other name keeps its ids.
func (c *Catalog) Reset(d *Definition, since uint64) *Version {
	for _, id := range d.Objects {
		if old := c.Object(id, 0); old != nil {
			c.Forget(old.Table.Owner, old.Table.Name)
		}
	}
	c.Forget(d.Owner, d.Name)
	return c.Replace(d, since)
}

// Forget removes all that is known under a name.
func (c *Catalog) Forget(owner, table string) {
	n := name{owner, table}
	if h := c.tables[n]; h != nil {
		h.given = given{}
		c.end(n, 1)
		c.prune(n, math.MaxUint64)
	}
}

// Clear forgets every table.
func (c *Catalog) Clear() {
	for n := range c.tables {
		c.Forget(n.owner, n.table)
	}
}

// Rewind forgets the tables of which what is known now may not have held at an SCN.
func (c *Catalog) Rewind(scn uint64) {
	for n, h := range c.tables {
		if h.lastChange() > scn {
			c.Forget(n.owner, n.table)
		}
	}
}

func (h *history) lastChange() uint64 { return max(h.newest().Since, h.newest().until) }

func (c *Catalog) noteAltered(v *Version, scn uint64) {
	if h := c.tables[name{v.Table.Owner, v.Table.Name}]; h.lastChange() == scn {
		h.altered = cmp.Or(h.altered, scn)
	}
}

// MadeUp reports whether a version's table has been defined anew, from outside the log, at or after an SCN. v may be nil.
func (c *Catalog) MadeUp(v *Version, scn uint64) bool {
	return v != nil && c.tables[name{v.Table.Owner, v.Table.Name}].reloaded >= scn
}

// Settled reports whether Records has given out all that is known of a version's table.
func (c *Catalog) Settled(v *Version) bool { return !c.changed[name{v.Table.Owner, v.Table.Name}] }
