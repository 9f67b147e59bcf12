package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

func (o *oracle) describe(ctx context.Context, conn *sql.Conn, name tableName) (*layout, error) {
	facts := o.facts.Load()
	owner := name.within(facts.owner).schema
	var kind, temporary string
	var triggers, children int
	err := conn.QueryRowContext(ctx, `SELECT object_type, temporary,
		(SELECT COUNT(*) FROM all_triggers WHERE table_owner = :1 AND table_name = :2),
		(SELECT COUNT(*) FROM all_constraints p, all_constraints c WHERE p.owner = :1 AND p.table_name = :2
			AND c.r_owner = p.owner AND c.r_constraint_name = p.constraint_name AND c.status = 'ENABLED')
		FROM all_objects WHERE owner = :1 AND object_name = :2 AND object_type IN ('TABLE', 'VIEW', 'SYNONYM')`,
		owner, name.name).Scan(&kind, &temporary, &triggers, &children)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case kind != "TABLE" || temporary == "Y":
		return nil, change.Stopf("%s in %s is a view, a synonym or a temporary table", name, o).
			WithCure("rename or drop it; or name the schema of the real table with sql~schema")
	}
	// Grants, defaults and plain indexes are not read, so any table may have them.
	table := &layout{name: name, address: "ROWID", triggers: triggers > 0, customized: true, referenced: children > 0}
	each := func(query string, visit func(*sql.Rows) error) error {
		return eachRow(ctx, conn, query, owner, visit, name.name)
	}
	err = each(facts.columnsQuery(), func(rows *sql.Rows) error {
		c, err := scanOracleColumn(rows)
		table.columns = append(table.columns, c)
		return err
	})
	if err != nil {
		return nil, err
	}
	return table, table.readOracleKeys(each)
}

func (f *oracleFacts) columnsQuery() string {
	onNull, identity, collation, visible := "'NO'", "'NO'", "'BINARY'", "hidden_column = 'NO'"
	if f.release >= 1200 {
		onNull, identity, visible = "default_on_null", "identity_column", "user_generated = 'YES'"
	}
	if f.release >= 1202 {
		collation = "NVL(collation, 'BINARY')"
	}
	return fmt.Sprintf(`SELECT column_name, data_type, data_length, NVL(data_precision, 0), data_scale, NVL(char_length, 0), NVL(char_used, 'B'),
		nullable, NVL(default_length, 0), %s, %s, %s FROM all_tab_cols
		WHERE owner = :1 AND table_name = :2 AND virtual_column = 'NO' AND %s ORDER BY internal_column_id`, onNull, identity, collation, visible)
}

func scanOracleColumn(rows *sql.Rows) (c layoutColumn, err error) {
	var size, characters int64
	var precision, defaultLength int
	var scale sql.Null[int]
	var counts, nullable, onNull, identity, collation string
	err = rows.Scan(&c.name, &c.declared, &size, &precision, &scale, &characters, &counts, &nullable, &defaultLength, &onNull, &identity, &collation)
	c.notNull, c.numbered = nullable == "N", onNull == "YES"
	c.required = c.notNull && defaultLength == 0 && identity == "NO"
	switch kind := oracleKind(c.declared); kind {
	case "NUMBER":
		c.storage = storage{class: classDecimal, precision: precision, scale: scale.V}
		if precision > 0 {
			c.declared = fmt.Sprintf("NUMBER(%d,%d)", precision, scale.V)
		} else if scale.Valid {
			c.declared, c.storage.precision = fmt.Sprintf("NUMBER(*,%d)", scale.V), 126+scale.V
		}
	case "FLOAT":
		c.declared, c.storage = fmt.Sprintf("FLOAT(%d)", precision), storage{class: classDecimal}
	case "BINARY_FLOAT", "BINARY_DOUBLE":
		c.storage = storage{class: classFloat, precision: int(size) * 8, infinite: true}
	case "BOOLEAN":
		c.storage.class = classBoolean
	case "CHAR", "VARCHAR2":
		c.declared, c.storage = fmt.Sprintf("%s(%d BYTE)", kind, size), storage{class: classText, length: size, padded: kind == "CHAR"}
		if counts == "C" {
			c.declared, c.storage.length, c.storage.unit = fmt.Sprintf("%s(%d CHAR)", kind, characters), characters, inCharacters
		}
	case "NCHAR", "NVARCHAR2":
		c.declared = fmt.Sprintf("%s(%d)", kind, characters)
		c.storage = storage{class: classText, length: characters, unit: inUTF16, padded: kind == "NCHAR"}
	case "CLOB", "NCLOB", "ROWID", "UROWID":
		c.storage.class = classText
	case "RAW":
		c.declared, c.storage = fmt.Sprintf("RAW(%d)", size), storage{class: classBinary, length: size}
	case "BLOB":
		c.storage.class = classBinary
	case "DATE", "TIMESTAMP":
		c.storage = storage{class: classTimestamp, scale: scale.V, firstYear: -4711}
	case oracleZoned, oracleLocal:
		c.storage = storage{class: classZoned, scale: scale.V, firstYear: -4711}
	case oracleYears, oracleDays:
		c.storage = storage{class: classInterval, precision: precision, scale: scale.V}
	}
	if collation != "BINARY" && collation != "USING_NLS_COMP" {
		c.declared += " COLLATE " + collation
	}
	return c, err
}

// readOracleKeys reads both indexes and constraints: the index of a constraint need not be a unique one.
func (l *layout) readOracleKeys(each func(query string, visit func(*sql.Rows) error) error) error {
	var sets [][]string
	var kinds []string
	gather := func(rows *sql.Rows) error {
		var name, kind, rule, column string
		var position int
		if err := rows.Scan(&name, &kind, &rule, &position, &column); err != nil {
			return err
		}
		if position == 1 || len(sets) == 0 {
			sets, kinds = append(sets, nil), append(kinds, kind)
		}
		// An expression is a hidden column.
		if !slices.ContainsFunc(l.columns, func(c layoutColumn) bool { return c.name == column && !strings.Contains(c.declared, " COLLATE ") }) {
			column = ""
		}
		sets[len(sets)-1] = append(sets[len(sets)-1], column)
		l.cascaded = l.cascaded || rule != "NO ACTION"
		return nil
	}
	err := each(`SELECT k.constraint_name, k.constraint_type, NVL(k.delete_rule, 'NO ACTION'), c.position, c.column_name
		FROM all_constraints k, all_cons_columns c WHERE k.owner = :1 AND k.table_name = :2 AND k.constraint_type IN ('P', 'U', 'R')
		AND k.status = 'ENABLED' AND c.owner = k.owner AND c.constraint_name = k.constraint_name ORDER BY k.constraint_name, c.position`, gather)
	if err != nil {
		return err
	}
	err = each(`SELECT i.index_name, i.uniqueness, 'NO ACTION', c.column_position, c.column_name
		FROM all_indexes i, all_ind_columns c WHERE i.table_owner = :1 AND i.table_name = :2
		AND c.index_owner = i.owner AND c.index_name = i.index_name ORDER BY i.owner, i.index_name, c.column_position`, gather)
	for i, set := range sets {
		l.references = l.references || kinds[i] == "R"
		if kinds[i] == "R" || kinds[i] == "NONUNIQUE" || slices.ContainsFunc(l.indexed, func(known []string) bool { return slices.Equal(known, set) }) {
			continue
		}
		if l.indexed = append(l.indexed, set); !slices.Contains(set, "") {
			l.unique = append(l.unique, set)
		}
	}
	return err
}

func (*oracle) children(ctx context.Context, conn *sql.Conn, name tableName) ([]child, error) {
	return readChildren(ctx, conn, `SELECT c.owner, c.table_name, 1, 0 FROM all_constraints p, all_constraints c WHERE p.owner = :1 AND p.table_name = :2
		AND c.r_owner = p.owner AND c.r_constraint_name = p.constraint_name AND c.status = 'ENABLED' AND c.delete_rule <> 'NO ACTION'`, name.schema, name.name)
}
