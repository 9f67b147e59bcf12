package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// sqlServerTable is what decides how rows are inserted.
type sqlServerTable struct {
	// identity is the name of that column, or "".
	identity string
	triggers bool
}

func (d *sqlServer) known(table string) sqlServerTable {
	found, _ := d.described.Load(d.fold(table))
	known, _ := found.(sqlServerTable)
	return known
}

func (d *sqlServer) home(ctx context.Context, conn *sql.Conn) (schema string, err error) {
	if schema = d.schema; schema == "" {
		err = conn.QueryRowContext(ctx, "SELECT SCHEMA_NAME()").Scan(&schema)
	}
	return schema, err
}

func (d *sqlServer) describe(ctx context.Context, conn *sql.Conn, name tableName) (*layout, error) {
	var kind string
	var triggers, insteadOf, references, cascaded, referenced int
	err := conn.QueryRowContext(ctx, `SELECT o.type_desc,
		(SELECT COUNT(*) FROM sys.triggers AS t WHERE t.parent_id = o.object_id),
		(SELECT COUNT(*) FROM sys.triggers AS t WHERE t.parent_id = o.object_id AND t.is_instead_of_trigger = 1 AND t.is_disabled = 0),
		(SELECT COUNT(*) FROM sys.foreign_keys AS f WHERE f.parent_object_id = o.object_id),
		(SELECT COUNT(*) FROM sys.foreign_keys AS f WHERE f.parent_object_id = o.object_id AND f.delete_referential_action + f.update_referential_action > 0),
		(SELECT COUNT(*) FROM sys.foreign_keys AS f WHERE f.referenced_object_id = o.object_id)
		FROM sys.objects AS o WHERE o.object_id = OBJECT_ID(@p1)`, d.table(name)).Scan(&kind, &triggers, &insteadOf, &references, &cascaded, &referenced)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case kind != "USER_TABLE":
		return nil, change.Stopf("%s in %s is not an ordinary table: its type is %s", name, d, kind).WithCure("rename or drop it")
	case insteadOf > 0:
		return nil, change.Stopf("table %s of %s has an INSTEAD OF trigger, so nothing tells whether a row was stored", name, d).WithCure("disable or drop the trigger")
	}
	table := &layout{name: name, triggers: triggers > 0, references: references > 0, cascaded: cascaded > 0, referenced: referenced > 0}
	table.customized = true // grants, defaults and checks are not read
	if err := d.describeColumns(ctx, conn, table); err != nil {
		return nil, err
	}
	return table, d.describeIndexes(ctx, conn, table)
}

func (d *sqlServer) describeColumns(ctx context.Context, conn *sql.Conn, table *layout) error {
	known := sqlServerTable{triggers: table.triggers}
	err := eachRow(ctx, conn, `SELECT c.name, TYPE_NAME(c.system_type_id), c.max_length, c.[precision], c.scale, c.collation_name,
		c.is_ansi_padded, c.is_nullable, c.is_identity, c.default_object_id
		FROM sys.columns AS c WHERE c.object_id = OBJECT_ID(@p1) AND c.is_computed = 0 AND c.generated_always_type = 0
		ORDER BY c.column_id`, d.table(table.name), func(rows *sql.Rows) error {
		var c layoutColumn
		var kind, collation sql.NullString
		var size, precision, scale, defaultID int
		var padding, nullable bool
		if err := rows.Scan(&c.name, &kind, &size, &precision, &scale, &collation, &padding, &nullable, &c.numbered, &defaultID); err != nil {
			return err
		}
		c.notNull, c.required = !nullable, !nullable && !c.numbered && defaultID == 0
		c.declared, c.storage = sqlServerType(kind.String, size, precision, scale, collation.String)
		// Such a column drops trailing spaces or zeros.
		if !padding && slices.Contains([]string{"char", "varchar", "binary", "varbinary"}, kind.String) && size > 0 {
			c.declared, c.storage = c.declared+" without ANSI_PADDING", storage{}
		}
		if c.numbered {
			known.identity = c.name
		}
		if kind.String != "timestamp" { // a rowversion, which the server writes
			table.columns = append(table.columns, c)
		}
		return nil
	})
	d.described.Store(d.fold(d.table(table.name)), known)
	return err
}

// describeIndexes counts an index under a binary collation as unique, although it takes keys that differ in
// trailing spaces for one. The second of them is refused as a duplicate, and equal never takes one for the other.
func (d *sqlServer) describeIndexes(ctx context.Context, conn *sql.Conn, table *layout) error {
	var exact []bool
	last := -1
	err := eachRow(ctx, conn, `SELECT i.index_id, i.name, i.is_unique, i.is_primary_key, i.has_filter, c.name, c.collation_name, k.key_ordinal
		FROM sys.indexes AS i
		JOIN sys.index_columns AS k ON k.object_id = i.object_id AND k.index_id = i.index_id
		JOIN sys.columns AS c ON c.object_id = k.object_id AND c.column_id = k.column_id
		WHERE i.object_id = OBJECT_ID(@p1) AND i.index_id > 0 AND i.is_disabled = 0 AND i.is_hypothetical = 0
		ORDER BY i.index_id, k.key_ordinal`, d.table(table.name), func(rows *sql.Rows) error {
		var id, ordinal int
		var index, column string
		var unique, primary, partial bool
		var collation sql.NullString
		if err := rows.Scan(&id, &index, &unique, &primary, &partial, &column, &collation, &ordinal); err != nil {
			return err
		}
		if !unique || ordinal == 0 {
			return nil
		}
		if id != last {
			last, table.indexed, exact = id, append(table.indexed, nil), append(exact, !partial)
		}
		if table.find(d, column) < 0 {
			column = "" // computed
		}
		n := len(exact) - 1
		table.indexed[n] = append(table.indexed[n], column)
		exact[n] = exact[n] && column != "" && (!collation.Valid || strings.Contains(collation.String, "_BIN"))
		return nil
	})
	for n, columns := range table.indexed {
		if exact[n] {
			table.unique = append(table.unique, columns)
		}
	}
	return err
}

// sqlServerType reads a row of sys.columns. size is in bytes, and -1 for max.
func sqlServerType(kind string, size, precision, scale int, collation string) (declared string, s storage) {
	declared = kind
	switch kind {
	case "bit":
		s.class = classBoolean
	case "tinyint":
		s = storage{class: classInteger, most: math.MaxUint8}
	case "smallint", "int", "bigint":
		s = integerOf(8 * size)
	case "decimal", "numeric":
		declared, s = fmt.Sprintf("%s(%d,%d)", kind, precision, scale), storage{class: classDecimal, precision: precision, scale: scale}
	case "money", "smallmoney": // their first digit does not reach 9
		s = storage{class: classDecimal, precision: precision - 1, scale: scale}
	case "real", "float":
		s = storage{class: classFloat, precision: 8 * size}
	case "date":
		s = storage{class: classDate, firstYear: 1}
	case "datetime": // it counts in 300ths of a second
		s = storage{class: classTimestamp, firstYear: 1753, scale: 2}
	case "datetime2":
		declared, s = fmt.Sprintf("%s(%d)", kind, scale), storage{class: classTimestamp, firstYear: 1, scale: scale}
	case "datetimeoffset":
		declared, s = fmt.Sprintf("%s(%d)", kind, scale), storage{class: classZoned, firstYear: 1, scale: scale}
	case "binary", "varbinary":
		s = storage{class: classBinary, length: int64(max(size, 0))}
	case "char", "varchar":
		s = storage{class: classText, length: int64(max(size, 0)), ascii: !strings.HasSuffix(collation, "_UTF8")}
	case "nchar", "nvarchar":
		s = storage{class: classText, length: int64(max(size, 0) / 2), unit: inUTF16}
	}
	if s.class == classText || s.class == classBinary {
		s.padded = !strings.Contains(kind, "var")
		if declared = fmt.Sprintf("%s(%d)", kind, s.length); size < 0 {
			declared = kind + "(max)"
		}
	}
	if collation != "" {
		declared += " COLLATE " + collation
	}
	return declared, s
}

// converter also refuses the subnormal floats, which are outside the server's range.
func (d *sqlServer) converter(source *change.Column, target layoutColumn) (converter, error) {
	convert, err := d.standard.converter(source, target)
	if err != nil || target.storage.class != classFloat {
		return convert, err
	}
	least := 0x1p-1022
	if target.storage.precision == 32 {
		least = 0x1p-126
	}
	return func(data []byte) (any, error) {
		arg, err := convert(data)
		if f, _ := arg.(float64); err == nil && f != 0 && math.Abs(f) < least {
			return nil, fmt.Errorf("the value does not fit %s: it is too close to zero", target.declared)
		}
		return arg, err
	}, nil
}

func (d *sqlServer) columnType(m *change.Map, column int) string {
	declared, _ := d.sizedType(&m.Columns[column], slices.Contains(m.Key, column))
	return declared
}

// sizedType also returns the most bytes that a value takes. A key cannot be of a max type.
func (d *sqlServer) sizedType(c *change.Column, isKey bool) (declared string, size int) {
	sized := func(kind string, length, unit int) (string, int) {
		if length <= 0 || length*unit > 8000 {
			if !isKey {
				return kind + "(max)", math.MaxInt32
			}
			length = 8000 / unit
		}
		return fmt.Sprintf("%s(%d)", kind, length), length * unit
	}
	length, scale := 0, max(c.Scale, 0)
	switch t := c.Type; {
	case t == change.Boolean:
		return "bit", 1
	case fitsInt64(c):
		return "bigint", 8
	case t == change.Number || t == change.Float:
		floats := t == change.Float || c.Scale == change.NoScale
		digits := max(cmp.Or(c.Precision, 38)-min(c.Scale, 0), scale)
		switch {
		case !floats && c.Precision > 0 && digits <= 38:
			return fmt.Sprintf("decimal(%d,%d)", digits, scale), 17
		case d.decimalNumbers && floats:
			return "decimal(38,10)", 17
		case d.decimalNumbers && c.Precision == 0:
			return fmt.Sprintf("decimal(38,%d)", min(scale, 38)), 17
		}
		length = 180 // 129 zeros after the point, and 40 digits
	case t == change.Raw:
		return sized("varbinary", c.Length, 1)
	case t.IsBinary():
		return sized("varbinary", 0, 1)
	case t == change.Date && !d.textTimes:
		return "datetime2(0)", 6
	case t == change.Timestamp && !d.textTimes && scale <= 7:
		return fmt.Sprintf("datetime2(%d)", scale), 8
	case isTime(t), t == change.BinaryFloat, t == change.BinaryDouble, t == change.RowIDType:
		length = 80
	case t == change.Char || t == change.Varchar:
		// A length that counts characters may take two UTF-16 units for each.
		if length = c.Length; strings.Contains(c.Declared, " CHAR)") {
			length *= 2
		}
	}
	declared, size = sized("nvarchar", length, 2)
	return declared + " COLLATE " + sqlServerExact, size
}

// searchIndex keeps within the size of an index's key, or a long row could not be inserted.
func (d *sqlServer) searchIndex(index string, m *change.Map) string {
	narrow, room := &change.Map{Schema: m.Schema, Target: m.Target}, 1700
	for i := range m.Columns {
		if _, size := d.sizedType(&m.Columns[i], false); size <= room {
			narrow.Columns, room = append(narrow.Columns, m.Columns[i]), room-size
		}
	}
	return d.standard.searchIndex(index, narrow)
}

func (d *sqlServer) children(ctx context.Context, conn *sql.Conn, name tableName) ([]child, error) {
	return readChildren(ctx, conn, `SELECT OBJECT_SCHEMA_NAME(f.parent_object_id), OBJECT_NAME(f.parent_object_id), f.delete_referential_action, f.update_referential_action
		FROM sys.foreign_keys AS f WHERE f.referenced_object_id = OBJECT_ID(@p1)`, d.table(name))
}
