package sqldb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// tableName is unquoted. Without a schema, the table is in that of sql~schema, or else the connection's.
type tableName struct{ schema, name string }

func tableOf(m *change.Map) tableName { return tableName{m.Schema, m.Target} }

func (n tableName) String() string {
	if n.schema == "" {
		return n.name
	}
	return n.schema + "." + n.name
}

// within gives the name a schema, unless it has one.
func (n tableName) within(schema string) tableName {
	return tableName{cmp.Or(n.schema, schema), n.name}
}

func (n tableName) folded(d catalog) tableName { return tableName{d.fold(n.schema), d.fold(n.name)} }

// stored is the form in a position. A name may hold a dot.
func (n tableName) stored() string { return strings.TrimPrefix(n.schema+"\x00"+n.name, "\x00") }

func storedName(text string) tableName {
	if schema, name, both := strings.Cut(text, "\x00"); both {
		return tableName{schema, name}
	}
	return tableName{name: text}
}

// nameOf is tableOf, without a schema that only repeats sql~schema.
func (t *Target) nameOf(m *change.Map) tableName {
	if m.Schema == t.settings.Schema {
		return tableName{name: m.Target}
	}
	return tableOf(m)
}

// keyOf is the same for all maps of one table.
func (t *Target) keyOf(m *change.Map) tableName { return t.nameOf(m).folded(t.dialect) }

// requireOneSpelling refuses a table that is named with and without the connection's schema, which Destinations cannot know.
func (t *Target) requireOneSpelling(ctx context.Context, s *session) error {
	for key, with := range t.current {
		without := t.current[tableName{name: key.name}]
		if key.schema == "" || without == nil {
			continue
		}
		home, err := t.dialect.home(ctx, s.conn)
		if err != nil {
			return err
		}
		if t.dialect.fold(home) == key.schema {
			return change.Errorf(change.Misconfigured, "%s and %s would share a table: %s is the connection's schema, so %s is %s",
				with[0].Label(), without[0].Label(), home, tableOf(with[0]), without[0].Target).
				WithCure("give one of them another TARGET; to merge them, spell both alike")
		}
	}
	return nil
}

// schemaCure is for a table that cannot be created. Servers differ on whether they admit that a schema is missing.
func schemaCure(schema string) string {
	if schema == "" {
		return ""
	}
	return fmt.Sprintf("the loader creates no schema: see that %s exists in that very case (a database in MySQL, a user in Oracle) "+
		"and that the login may create tables there, or correct the MapTable line", schema)
}

// sameNames compares two sets.
func sameNames(d catalog, a, b []string) bool {
	set := func(names []string) (folded []string) {
		for _, name := range names {
			folded = append(folded, d.fold(name))
		}
		slices.Sort(folded)
		return folded
	}
	return slices.Equal(set(a), set(b))
}
