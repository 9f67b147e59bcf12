package oracletarget

import (
	"fmt"
	"strings"
)

func isView(name string) bool {
	return strings.HasPrefix(name, "ALL_") || name == "DUAL" || name == "PRODUCT_COMPONENT_VERSION"
}

// views lists the dictionary's views. Each has a first column that no query can name, for the table that a row is about.
func views() map[string]string {
	return map[string]string{
		"ALL_OBJECTS":  "OWNER, OBJECT_NAME, OBJECT_TYPE, `TEMPORARY`",
		"ALL_TRIGGERS": "TABLE_OWNER, TABLE_NAME",
		"ALL_TAB_COLS": "OWNER, TABLE_NAME, COLUMN_NAME, DATA_TYPE, DATA_LENGTH, DATA_PRECISION, DATA_SCALE, CHAR_LENGTH, CHAR_USED, NULLABLE, " +
			"DEFAULT_LENGTH, INTERNAL_COLUMN_ID, HIDDEN_COLUMN DEFAULT 'TNO', VIRTUAL_COLUMN DEFAULT 'TNO'",
		"ALL_CONSTRAINTS":  "OWNER, TABLE_NAME, CONSTRAINT_NAME, CONSTRAINT_TYPE, R_OWNER, R_CONSTRAINT_NAME, DELETE_RULE, STATUS",
		"ALL_CONS_COLUMNS": "OWNER, CONSTRAINT_NAME, COLUMN_NAME, POSITION",
		"ALL_INDEXES":      "OWNER, INDEX_NAME, TABLE_OWNER, TABLE_NAME, UNIQUENESS",
		"ALL_IND_COLUMNS":  "INDEX_OWNER, INDEX_NAME, COLUMN_NAME, COLUMN_POSITION",
	}
}

func dictionary(major int) string {
	script := fmt.Sprintf(`CREATE VIEW DUAL AS SELECT 'TX' DUMMY;
		CREATE VIEW PRODUCT_COMPONENT_VERSION AS SELECT 'TOracle Database' PRODUCT, 'T%d.2.0.0.0' VERSION UNION SELECT 'TPL/SQL', 'Tnone';`, major)
	for name, columns := range views() {
		if name == "ALL_TAB_COLS" && major >= 12 {
			columns += ", DEFAULT_ON_NULL DEFAULT 'TNO', IDENTITY_COLUMN DEFAULT 'TNO', USER_GENERATED DEFAULT 'TYES', COLLATION"
		}
		script += "CREATE TABLE " + name + " (`about a table`, " + columns + ");"
	}
	return "BEGIN;" + script + "COMMIT"
}

// entries returns the statements that bring the dictionary up to date with a table.
func (t *table) entries() (script string) {
	all := views()
	for name := range all {
		script += "DELETE FROM " + name + " WHERE `about a table` = '" + t.stored + "';"
	}
	add := func(view string, values ...any) {
		list := "'" + t.stored + "'"
		for _, v := range values {
			switch text, isText := v.(string); {
			case v == nil || v == "":
				list += ", NULL"
			case isText:
				list += ", 'T" + strings.ReplaceAll(text, "'", "''") + "'"
			default:
				list += fmt.Sprint(", ", v)
			}
		}
		script += fmt.Sprintf("INSERT INTO %s (`about a table`, %s) VALUES (%s);", view, strings.Join(strings.Split(all[view], ",")[:len(values)], ","), list)
	}
	for i, c := range t.columns {
		if i == 0 {
			add("ALL_OBJECTS", t.owner, t.name, "TABLE", "N")
		}
		var precision, scale, counts, fallback any
		name, characters, nullable := c.kind, 0, "Y"
		switch {
		case c.kind == "NUMBER" && c.scale != noScale:
			precision, scale = c.size, c.scale
		case c.kind == "FLOAT":
			precision = c.size
		case strings.HasPrefix(c.kind, "TIMESTAMP"):
			name, scale = fmt.Sprintf("TIMESTAMP(%d)%s", c.scale, c.kind[9:]), c.scale
		case c.kind == "INTERVAL YEAR TO MONTH":
			name, precision, scale = fmt.Sprintf("INTERVAL YEAR(%d) TO MONTH", c.size), c.size, 0
		case c.kind == "INTERVAL DAY TO SECOND":
			name, precision, scale = fmt.Sprintf("INTERVAL DAY(%d) TO SECOND(%d)", c.size, c.scale), c.size, c.scale
		case strings.Contains(c.kind, "CHAR"):
			if characters, counts = c.size, "B"; c.inCharacters || c.kind[0] == 'N' {
				counts = "C"
			}
		}
		if c.notNull {
			nullable = "N"
		}
		if c.fallback != "" {
			fallback = len(c.fallback)
		}
		add("ALL_TAB_COLS", t.owner, t.name, c.name, name, c.bytes(), precision, scale, characters, counts, nullable, fallback, i+1)
	}
	for _, k := range t.keys {
		isConstraint, isIndex := len(k.kind) == 1, k.kind != "R"
		if isConstraint {
			add("ALL_CONSTRAINTS", t.owner, t.name, k.name, k.kind, k.parentOwner, k.parentKey, k.rule, "ENABLED")
			k.kind = "UNIQUE"
		}
		if isIndex {
			add("ALL_INDEXES", t.owner, k.name, t.owner, t.name, k.kind)
		}
		for i, name := range k.columns {
			if isConstraint {
				add("ALL_CONS_COLUMNS", t.owner, k.name, name, i+1)
			}
			if isIndex {
				add("ALL_IND_COLUMNS", t.owner, k.name, name, i+1)
			}
		}
	}
	return script
}
