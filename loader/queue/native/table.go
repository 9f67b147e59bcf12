package native

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// definition is a map of the writer, which is a table to the reader.
type definition struct {
	Database string     `json:"database,omitempty"`
	Owner    string     `json:"owner"`
	Name     string     `json:"name"`
	Columns  []column   `json:"columns"`
	Key      []int      `json:"key,omitempty"`
	ByRowID  bool       `json:"by_rowid,omitempty"`
	Rollup   bool       `json:"rollup,omitempty"`
	Scope    []constant `json:"scope,omitempty"`
}

type column struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Declared  string `json:"declared"`
	Length    int    `json:"length,omitempty"`
	Precision int    `json:"precision,omitempty"`
	Scale     int    `json:"scale,omitempty"`
	NotNull   bool   `json:"not_null,omitempty"`
	Charset   uint16 `json:"charset,omitempty"`
	Recoded   bool   `json:"recoded,omitempty"`
	// Zone is a region, or an offset such as +02:00.
	Zone     string `json:"zone,omitempty"`
	OfChange bool   `json:"of_change,omitempty"`
}

type constant struct {
	Column int    `json:"column"`
	Value  []byte `json:"value"`
}

// nameOf returns the owner and the name by which readers know a map's rows.
func nameOf(m *change.Map) (owner, name string) {
	if schema, table, dotted := strings.Cut(m.Target, "."); dotted && m.Schema == "" && m.Target != m.Source.Name {
		return schema, table
	}
	return cmp.Or(m.Schema, m.Source.Owner), m.Target
}

// TableName returns the OWNER.TABLE by which readers know a map's rows.
func TableName(m *change.Map) string {
	var t change.Table
	t.Owner, t.Name = nameOf(m)
	return t.FullName()
}

func define(m *change.Map) definition {
	d := definition{Database: m.Source.Database, Rollup: m.Action == change.Rollup}
	d.Owner, d.Name = nameOf(m)
	// To a reader, an Audit map is a table that only gets inserts, and what it says of each change is the row's own.
	audit := m.Action == change.Audit
	if d.ByRowID = m.ByRowID && !audit; !m.Repeats {
		d.Key = m.Key
	}
	names := change.TypeNames()
	for _, c := range m.Columns {
		d.Columns = append(d.Columns, column{
			Name: c.Name, Type: names[c.Type], Declared: c.Declared, Length: c.Length, Precision: c.Precision, Scale: c.Scale,
			NotNull: c.NotNull, Charset: uint16(c.Charset), Recoded: c.Recoded, Zone: zoneName(c.Zone), OfChange: c.OfChange && !audit,
		})
	}
	for _, c := range m.Scope {
		d.Scope = append(d.Scope, constant{c.Column, c.Value.Data()})
	}
	return d
}

func zoneName(zone *time.Location) string {
	if zone == nil {
		return ""
	}
	if name := zone.String(); name != "" && name[0] != '+' && name[0] != '-' {
		return name
	}
	return time.Unix(0, 0).In(zone).Format("-07:00")
}

// parseTable reads a stored definition.
func parseTable(stored []byte) (*change.Table, error) {
	var d definition
	if err := json.Unmarshal(stored, &d); err != nil {
		return nil, damage("a table's definition cannot be read: " + err.Error())
	}
	t, names := &change.Table{Database: d.Database, Owner: d.Owner, Name: d.Name, Key: d.Key}, change.TypeNames()
	for _, c := range d.Columns {
		kind := slices.Index(names, c.Type)
		if kind < 0 {
			return nil, change.Stopf("the column %s of %s has the type %s, which this program does not know", c.Name, t.FullName(), c.Type).
				WithCure("run the newer redoload that wrote it")
		}
		made := change.Column{
			Name: c.Name, Type: change.Type(kind), Declared: c.Declared, Length: c.Length, Precision: c.Precision, Scale: c.Scale,
			NotNull: c.NotNull, Charset: change.Charset(c.Charset), Recoded: c.Recoded, OfChange: c.OfChange,
		}
		if c.Zone != "" {
			var err error
			if made.Zone, err = decode.ParseZone(c.Zone); err != nil {
				return nil, change.Stopf("the column %s of %s: %w", c.Name, t.FullName(), err).WithCure("bring this machine's time zone data up to date")
			}
		}
		t.Columns = append(t.Columns, made)
	}
	if d.ByRowID || d.Rollup || len(d.Scope) > 0 {
		t.Inherited = &change.Inherited{ByRowID: d.ByRowID, Rollup: d.Rollup}
	}
	named := slices.Clone(d.Key)
	for _, c := range d.Scope {
		named, t.Inherited.Scope = append(named, c.Column), append(t.Inherited.Scope, change.Constant{Column: c.Column, Value: change.Bytes(c.Value)})
	}
	if slices.ContainsFunc(named, func(i int) bool { return i < 0 || i >= len(t.Columns) }) {
		return nil, damage("the key of " + t.FullName() + " has a column that the table lacks")
	}
	return t, nil
}

// catalog is all tables of a stream at one time, in the order of their names. Rows name them by their place.
type catalog struct {
	tables []*change.Table
	stored []json.RawMessage
	digest string
}

func compareNames(a, b *change.Table) int {
	return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Name, b.Name))
}

func digestOf(stored []json.RawMessage) string {
	hash := sha256.New()
	for _, each := range stored {
		_, _ = hash.Write(each) // a hash takes any bytes
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// newCatalog reads definitions in any order.
func newCatalog(stored []json.RawMessage) (*catalog, error) {
	c, of := new(catalog), make(map[*change.Table]json.RawMessage, len(stored))
	for _, each := range stored {
		table, err := parseTable(each)
		if err != nil {
			return nil, err
		}
		c.tables, of[table] = append(c.tables, table), each
	}
	slices.SortFunc(c.tables, compareNames)
	for _, table := range c.tables {
		c.stored = append(c.stored, of[table])
	}
	c.digest = digestOf(c.stored)
	return c, nil
}

// find returns the place of the table of this name, or -1.
func (c *catalog) find(table *change.Table) int {
	if i, found := slices.BinarySearchFunc(c.tables, table, compareNames); found {
		return i
	}
	return -1
}

// recordPrefix starts the key of the record in which a reader keeps each definition.
const recordPrefix = "queued/"

func recordKey(t *change.Table) string { return fmt.Sprintf("%s%q.%q", recordPrefix, t.Owner, t.Name) }
