package sqldb

import (
	"fmt"
	"regexp"
	"slices"
)

// sqliteAdditions reports whether a CREATE TABLE has a clause that the loader never writes.
func sqliteAdditions(create string) bool {
	bare := regexp.MustCompile(`"[^"]*"`).ReplaceAllString(create, " ")
	return regexp.MustCompile(`(?i)\b(DEFAULT|CHECK|AS|COLLATE|REFERENCES|AUTOINCREMENT|STRICT|WITHOUT)\b`).MatchString(bare)
}

// alterColumn builds the table anew from its own statements, as SQLite cannot change a type. That is all one transaction.
func (s *sqlite) alterColumn(table *layout, column *layoutColumn, declared string) []string {
	const aside = "redoload_rebuilt"
	name := regexp.QuoteMeta(s.quote(column.name)) + "|" + regexp.QuoteMeta(column.name)
	pattern, err := regexp.Compile(`(?i)[(,]\s*(?:` + name + `)\s+(` + regexp.QuoteMeta(column.declared) + `)[\s,)]`)
	if err != nil {
		return nil
	}
	create := table.statements[0]
	places := pattern.FindAllStringSubmatchIndex(create, 2)
	if len(places) != 1 {
		return nil
	}
	var names []string
	for _, c := range table.columns {
		names = append(names, s.quote(c.name))
	}
	return slices.Concat([]string{
		"PRAGMA legacy_alter_table = ON", // or views and foreign keys would follow the old table
		fmt.Sprintf("ALTER TABLE %s RENAME TO %s", s.table(table.name), aside),
		"PRAGMA legacy_alter_table = OFF",
		create[:places[0][2]] + declared + create[places[0][3]:],
		fmt.Sprintf("INSERT OR ABORT INTO %s (%s) SELECT %[2]s FROM %s", s.table(table.name), commas(names), s.table(tableName{name: aside})),
		"DROP TABLE " + s.table(tableName{name: aside}),
	}, table.statements[1:])
}
