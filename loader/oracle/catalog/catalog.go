// Package catalog knows what each selected table looked like at each SCN. It
// reads the tables once from the database, follows their DDL from then on, and
// is stored with the position.
package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/dictionary"
)

// Definition is a table as Oracle stores it. The catalog never modifies one.
type Definition = dictionary.Table

// Version is a table between two DDL statements.
type Version struct {
	// Table is what rows point to. Unless the catalog is native, its text is UTF-8 and it has no Objects.
	// Versions that differ only in how rows are stored share it.
	Table      *change.Table
	Definition *Definition
	// Unread marks the columns that nothing needs, and that may be absent from its rows.
	Unread []bool
	// Since is the SCN from which the version is known to hold.
	Since uint64

	// until is the SCN of the DDL that ended the version, or 0.
	until uint64
}

type name struct{ owner, table string }

func (n name) compare(other name) int {
	return cmp.Or(strings.Compare(n.owner, other.owner), strings.Compare(n.table, other.table))
}

// history is the versions that have borne one name, oldest first. It has at least one.
type history struct {
	versions []*Version
	// reloaded is the SCN through which a reload has made up for all DDL.
	reloaded uint64
	// given is what a Dictionary file has said of the table, and altered the SCN of the first DDL that was followed since.
	given   given
	altered uint64
}

func (h *history) newest() *Version { return h.versions[len(h.versions)-1] }

// at returns the version in force at scn, or nil.
func (h *history) at(scn uint64) *Version {
	i := len(h.versions) - 1
	for scn != 0 && i > 0 && h.versions[i].Since > scn {
		i--
	}
	if v := h.versions[i]; v.until == 0 || scn != 0 && scn < v.until {
		return v
	}
	return nil
}

// Catalog is the versions of the selected tables. One goroutine uses it.
type Catalog struct {
	selection grammar.Selection
	linesFor  func(table string) grammar.Selection
	mapping   *grammar.Mapping
	database  string
	settings  dictionary.Settings
	// connected says that tables were read from a database, not from files.
	connected bool
	// listed is set in a native catalog. It has the object ids that Dictionary files give each table.
	listed map[name][]uint32
	tables map[name]*history
	// objects lists every name that an id has had.
	objects map[uint32][]name
	// changed are the tables whose records are out of date, and ended those with a version that has ended.
	changed, ended map[name]bool
}

// Assume gives the character sets and the time zone for the columns that DDL
// defines. Without it they are those of the tables that are known.
func (c *Catalog) Assume(oracle grammar.Oracle) { c.learn(dictionary.SettingsOf(oracle)) }

func (c *Catalog) learn(s dictionary.Settings) {
	c.settings = dictionary.Settings{
		Charset:         cmp.Or(c.settings.Charset, s.Charset),
		NationalCharset: cmp.Or(c.settings.NationalCharset, s.NationalCharset),
		Zone:            cmp.Or(c.settings.Zone, s.Zone),
	}
}

// Add puts in a table whose definition is known to hold at since, unless one of
// that name is known. A name whose table was dropped stays known until Records
// lets it go, so that the DDL which is still to come decides about it.
func (c *Catalog) Add(d *Definition, since uint64) {
	if c.tables[name{d.Owner, d.Name}] == nil {
		c.put(d, since)
	}
}

// Replace puts a definition in force for a table that is loaded again as of
// since. Apply passes over the table's DDL up to that SCN. If the table was
// known under another name, that name ends.
func (c *Catalog) Replace(d *Definition, since uint64) *Version {
	if len(d.Objects) > 0 {
		if old := c.Object(d.Objects[0], 0); old != nil && old.Table.Name != d.Name && old.Definition.Objects[0] == d.Objects[0] {
			c.Remove(old.Table.Owner, old.Table.Name, since)
		}
	}
	v := c.put(d, since)
	c.tables[name{d.Owner, d.Name}].reloaded = since
	return v
}

// Remove is Replace for a table that the database no longer has.
func (c *Catalog) Remove(owner, table string, since uint64) {
	n := name{owner, table}
	if h := c.tables[n]; h != nil {
		c.end(n, since)
		h.reloaded, c.changed[n] = since, true
	}
}

func (c *Catalog) put(d *Definition, since uint64) *Version {
	n := name{d.Owner, d.Name}
	v := &Version{Table: c.rowTable(d), Definition: d, Unread: d.Unread(c.mapping), Since: since}
	h := c.tables[n]
	if h == nil {
		h = &history{}
		c.tables[n] = h
	} else {
		if last := h.at(0); last != nil && sameShape(last.Table, v.Table) {
			v.Table = last.Table
		}
		c.end(n, since)
	}
	h.versions, c.changed[n] = append(h.versions, v), true
	for _, id := range d.Objects {
		if !slices.Contains(c.objects[id], n) {
			c.objects[id] = append(c.objects[id], n)
		}
	}
	c.learn(d.Settings)
	c.connected = c.connected || d.Defined == fromDatabase
	return v
}

func (c *Catalog) end(n name, scn uint64) {
	if v := c.tables[n].newest(); v.until == 0 {
		v.until, c.changed[n], c.ended[n] = max(scn, 1), true, true
	}
}

func (c *Catalog) rowTable(d *Definition) *change.Table {
	t := &change.Table{Database: cmp.Or(c.database, d.Database), Owner: d.Owner, Name: d.Name, Columns: slices.Clone(d.Columns), Key: d.Key}
	if c.isNative() {
		t.Objects = c.listed[name{d.Owner, d.Name}]
		return t
	}
	for i := range t.Columns {
		if c := &t.Columns[i]; c.Type.IsText() {
			c.Charset, c.Recoded = change.AL32UTF8, c.Charset != change.AL32UTF8
		}
	}
	return t
}

func sameShape(a, b *change.Table) bool {
	return slices.Equal(a.Key, b.Key) && slices.EqualFunc(a.Columns, b.Columns, func(a, b change.Column) bool {
		a.Zone, b.Zone = nil, nil // a database has one, though it may be loaded twice
		return a == b
	})
}

// Selects reports whether the control file asks for a table, known or not.
func (c *Catalog) Selects(owner, table string) bool {
	return c.tables[name{owner, table}] != nil || selects(c.linesFor(table), owner, table, c.connected)
}

// Shown returns a statement about a table as the target and the log may have it.
func (c *Catalog) Shown(owner, table, sql string) string {
	if c.mapping.HidesAny(owner, table) {
		return ddl.WithoutValues(sql)
	}
	return sql
}

// Named returns the version in force at scn, or nil. The first version also
// serves earlier SCNs, though it is not known to hold for them. SCN 0 means the newest.
func (c *Catalog) Named(owner, table string, scn uint64) *Version {
	if h := c.tables[name{owner, table}]; h != nil {
		return h.at(scn)
	}
	return nil
}

// Object is Named for the id of a table, of a partition, or of the index that stores a table.
func (c *Catalog) Object(id uint32, scn uint64) *Version {
	for _, n := range c.objects[id] {
		if v := c.Named(n.owner, n.table, scn); v != nil && slices.Contains(v.Definition.Objects, id) {
			return v
		}
	}
	return nil
}

// Tables returns the newest versions, by name.
func (c *Catalog) Tables() []*change.Table {
	var tables []*change.Table
	for _, v := range c.current() {
		tables = append(tables, v.Table)
	}
	return tables
}

func (c *Catalog) current() []*Version {
	var versions []*Version
	for _, n := range slices.SortedFunc(maps.Keys(c.tables), name.compare) {
		if v := c.tables[n].at(0); v != nil {
			versions = append(versions, v)
		}
	}
	return versions
}

// Objects returns the ids of all versions, in order. Any Apply may add to them.
func (c *Catalog) Objects() []uint32 { return slices.Sorted(maps.Keys(c.objects)) }
