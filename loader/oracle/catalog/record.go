package catalog

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
)

const recordPrefix = "table/"

// record is the stored form of a history. Every later release must read it.
type record struct {
	Format int `json:"format"`
	dictionary.SettingsForm
	Connected bool            `json:"connected,omitempty"`
	Reloaded  uint64          `json:"reloaded,omitempty"`
	Given     given           `json:"given,omitzero"`
	Altered   uint64          `json:"altered,omitempty"`
	Versions  []versionRecord `json:"versions"`
}

type versionRecord struct {
	Since uint64 `json:"since"`
	Until uint64 `json:"until,omitempty"`
	dictionary.TableForm
}

// key tells "A.B"."C" from "A"."B.C".
func (n name) key() string {
	return recordPrefix + strings.ReplaceAll(strings.ReplaceAll(n.owner, "%", "%25"), ".", "%2E") + "." + n.table
}

// New restores a catalog from a loader's records, which may be nil. It lets go
// of the tables that are no longer selected.
func New(selection grammar.Selection, mapping *grammar.Mapping, database string, stored map[string]json.RawMessage) (*Catalog, error) {
	return restored(selection, mapping, database, stored, nil)
}

func restored(selection grammar.Selection, mapping *grammar.Mapping, database string, stored map[string]json.RawMessage,
	listed map[name][]uint32,
) (*Catalog, error) {
	c := &Catalog{selection: selection, linesFor: selection.ByName(), mapping: mapping, database: database, listed: listed,
		tables: map[name]*history{}, objects: map[uint32][]name{}, changed: map[name]bool{}, ended: map[name]bool{}}
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		if !strings.HasPrefix(key, recordPrefix) || stored[key] == nil {
			continue
		}
		if err := change.CheckPart("the stored record "+key, stored[key]); err != nil {
			return nil, err
		}
		if err := c.restore(key, stored[key]); err != nil {
			return nil, change.DamagedPosition("the record "+key, err)
		}
	}
	return c, nil
}

func (c *Catalog) restore(key string, value json.RawMessage) error {
	var r record
	if err := json.Unmarshal(value, &r); err != nil {
		return err
	}
	foreign := func(v versionRecord) bool { return name{v.Owner, v.Name}.key() != key }
	if r.Format < 1 || len(r.Versions) == 0 || slices.ContainsFunc(r.Versions, foreign) {
		return errors.New("it does not hold that table's versions")
	}
	n := name{r.Versions[0].Owner, r.Versions[0].Name}
	if !c.linesFor(n.table).Selects(n.owner, n.table) {
		c.changed[n] = true
		return nil
	}
	settings, err := r.Settings()
	if err != nil {
		return err
	}
	for _, v := range r.Versions {
		d, err := v.Table(settings)
		if err != nil {
			return err
		}
		d.Database, d.Defined = c.database, "the stored position"
		if c.put(d, v.Since); v.Until != 0 {
			c.end(n, v.Until)
		}
	}
	h := c.tables[n]
	h.reloaded, h.given, h.altered, c.connected = r.Reloaded, r.Given, r.Altered, c.connected || r.Connected
	delete(c.changed, n)
	return nil
}

// Records returns what has changed since the last call. It first lets go of the
// versions that ended before reread, the lowest SCN that may be read again.
func (c *Catalog) Records(reread uint64) []change.Record {
	for n := range c.ended {
		c.prune(n, reread)
	}
	var records []change.Record
	for _, n := range slices.SortedFunc(maps.Keys(c.changed), name.compare) {
		records = append(records, change.Record{Key: n.key(), Value: c.tables[n].encode(c.connected)})
	}
	clear(c.changed)
	return records
}

func (c *Catalog) prune(n name, reread uint64) {
	h := c.tables[n]
	// A table that a file defines is known to be gone for as long as the file does.
	keep := min(len(h.given.Shape), 1)
	for len(h.versions) > keep && h.versions[0].until != 0 && h.versions[0].until < reread {
		gone := h.versions[0]
		h.versions, c.changed[n] = h.versions[1:], true
		for _, id := range gone.Definition.Objects {
			if slices.ContainsFunc(h.versions, func(v *Version) bool { return slices.Contains(v.Definition.Objects, id) }) {
				continue
			}
			if c.objects[id] = slices.DeleteFunc(c.objects[id], func(other name) bool { return other == n }); len(c.objects[id]) == 0 {
				delete(c.objects, id)
			}
		}
	}
	if len(h.versions) == 0 {
		delete(c.tables, n)
	}
	if len(h.versions) <= keep || h.versions[0].until == 0 {
		delete(c.ended, n)
	}
}

// encode returns nil, which removes the record, for a table that is gone.
func (h *history) encode(connected bool) json.RawMessage {
	if h == nil {
		return nil
	}
	r := record{Format: change.PartVersion, SettingsForm: h.newest().Definition.Settings.Form(), Connected: connected, Reloaded: h.reloaded,
		Given: h.given, Altered: h.altered}
	for _, v := range h.versions {
		r.Versions = append(r.Versions, versionRecord{v.Since, v.until, v.Definition.Form()})
	}
	value, _ := json.Marshal(r) // strings and numbers cannot fail
	return value
}
