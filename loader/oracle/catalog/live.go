package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/session"
)

// This file is for the sources that can ask a live database for today's definitions.

// NewConnected is New for the database that a session is in.
func NewConnected(plan *grammar.Plan, facts session.Facts, stored map[string]json.RawMessage) (*Catalog, error) {
	c, err := New(plan.Selection, &plan.Mapping, cmp.Or(facts.PDB, facts.Name), stored)
	if err == nil {
		c.learn(settingsOf(facts))
	}
	return c, err
}

// ApplyOrReload is Apply, but where the statement needs a load of tables that are loaded again
// anyway, it puts their definitions of today in force. reloads is asked with OWNER.TABLE.
func (c *Catalog) ApplyOrReload(d DDL, reloads func(table string) bool, lookup func(owner, name string) (*Definition, error)) ([]Effect, error) {
	WarnOfCascade(ddl.ParseOne(d.SQL), d.SCN)
	var effects []Effect
	for replaced := map[string]bool{}; ; {
		effect, err := c.Apply(d, lookup)
		needed, ok := errors.AsType[*NeedsLoadError](err)
		if !ok {
			if effect.Kind != None {
				effects = append(effects, effect)
			}
			return effects, err
		}
		table := needed.Owner + "." + needed.Name
		if replaced[table] || !reloads(table) {
			return nil, err
		}
		replaced[table] = true
		definition, err := lookup(needed.Owner, needed.Name)
		if err != nil {
			return nil, err
		}
		if definition != nil {
			effects = append(effects, Effect{Altered, c.Replace(definition, d.SCN)})
			continue
		}
		if last := c.Named(needed.Owner, needed.Name, 0); last != nil {
			effects = append(effects, Effect{Dropped, last})
		}
		c.Remove(needed.Owner, needed.Name, d.SCN)
	}
}

// SelectionForm is the stored form of the Table and Exclude lines: pairs of an owner and a table.
type SelectionForm struct {
	Tables   [][2]string `json:"tables"`
	Excludes [][2]string `json:"excludes,omitempty"`
}

// FormOf returns a selection's stored form.
func FormOf(selection grammar.Selection) SelectionForm {
	pairs := func(patterns []grammar.Pattern) (pairs [][2]string) {
		for _, p := range patterns {
			pairs = append(pairs, [2]string{p.Owner, p.Table})
		}
		return pairs
	}
	return SelectionForm{pairs(selection.Tables), pairs(selection.Excludes)}
}

// Selection returns what FormOf stored.
func (f SelectionForm) Selection() grammar.Selection {
	patterns := func(pairs [][2]string) (patterns []grammar.Pattern) {
		for _, pair := range pairs {
			patterns = append(patterns, grammar.Pattern{Owner: pair[0], Table: pair[1]})
		}
		return patterns
	}
	return grammar.Selection{Tables: patterns(f.Tables), Excludes: patterns(f.Excludes)}
}

// SelectionRecords returns the record of the Table and Exclude lines that a catalog was made for, unless it is stored already.
func SelectionRecords(key string, selection grammar.Selection, stored map[string]json.RawMessage) []change.Record {
	value, _ := json.Marshal(FormOf(selection)) // only strings
	if bytes.Equal(value, stored[key]) {
		return nil
	}
	return []change.Record{{Key: key, Value: value}}
}

// AddNewlySelected adds the tables that an edit of the control file has selected. One that was selected before, and that
// the catalog lacks, came after the position: its DDL is still to come. read gives all selected tables, and an SCN at which they hold.
func (c *Catalog) AddNewlySelected(key string, stored map[string]json.RawMessage, read func() ([]*Definition, uint64, error)) error {
	if SelectionRecords(key, c.selection, stored) == nil {
		return nil
	}
	var old SelectionForm
	if stored[key] != nil {
		if err := json.Unmarshal(stored[key], &old); err != nil {
			return change.DamagedPosition("the record "+key, err)
		}
	}
	definitions, since, err := read()
	if err != nil {
		return err
	}
	// An old line may well match nothing by now.
	added := c.selection
	added.Tables = slices.DeleteFunc(slices.Clone(added.Tables), func(p grammar.Pattern) bool {
		return slices.Contains(old.Tables, [2]string{p.Owner, p.Table})
	})
	if err := Check(definitions, added, c.mapping); err != nil {
		return err
	}
	before := old.Selection()
	for _, d := range definitions {
		if !before.Selects(d.Owner, d.Name) {
			c.Add(d, since)
		}
	}
	return nil
}

// Replacing adds the removal of the stored tables that the records do not replace.
func Replacing(stored map[string]json.RawMessage, records []change.Record) ([]change.Record, error) {
	old, err := New(grammar.Selection{}, nil, "", stored)
	if err != nil {
		return nil, err
	}
	replaced := map[string]bool{}
	for _, record := range records {
		replaced[record.Key] = true
	}
	return append(records, slices.DeleteFunc(old.Records(0), func(r change.Record) bool { return replaced[r.Key] })...), nil
}
