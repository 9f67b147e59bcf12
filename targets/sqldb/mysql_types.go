package sqldb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// mysqlExactText serves both servers with no connection: each runs one of the comments, and skips the other.
const mysqlExactText = " CHARACTER SET utf8mb4 /*M! COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */"

// InnoDB's limits in bytes, less some room for its own use: a row, what stays in a row's page, and a key.
const mysqlRowBytes, mysqlPageBytes, mysqlKeyBytes = 64000, 7800, 3072

// mysqlType is a type with a fixed size, or else text or bytes of a length.
type mysqlType struct {
	fixed string
	// length is 0 for a LOB. Of a fixed type, it is the most bytes.
	length int
	binary bool
}

func (t mysqlType) unitBytes() int {
	if t.binary || t.fixed != "" {
		return 1
	}
	return 4
}

func (t mysqlType) bytes() int { return t.length * t.unitBytes() }

// typeOf leaves the limits of rows and keys aside.
func (m *mysql) typeOf(c *change.Column) mysqlType {
	const longestNumber, longestFloat, longestTime, longestROWID, longestUROWID = 176, 32, 48, 18, 5400
	switch c.Type {
	case change.Boolean:
		return mysqlType{fixed: "BOOLEAN", length: 1}
	case change.Number, change.Float:
		precision, scale := cmp.Or(c.Precision, 38), c.Scale
		if precision, scale = max(precision, precision-scale, scale), max(scale, 0); c.Type == change.Float || c.Scale == change.NoScale {
			if precision, scale = 65, 30; !m.decimalNumbers {
				return mysqlType{length: longestNumber}
			}
		}
		switch {
		case fitsInt64(c):
			return mysqlType{fixed: "BIGINT", length: 8}
		case precision > 65 || scale > 30:
			return mysqlType{length: longestNumber}
		}
		return mysqlType{fixed: fmt.Sprintf("DECIMAL(%d,%d)", precision, scale), length: precision/2 + 2}
	case change.BinaryFloat, change.BinaryDouble:
		return mysqlType{length: longestFloat}
	case change.Date, change.Timestamp, change.TimestampLocal:
		if m.textTimes || c.Scale > 6 {
			return mysqlType{length: longestTime}
		}
		return mysqlType{fixed: fmt.Sprintf("DATETIME(%d)", max(c.Scale, 0)), length: 8}
	case change.TimestampZoned, change.IntervalYear, change.IntervalDay:
		return mysqlType{length: longestTime}
	case change.RowIDType:
		return mysqlType{length: longestROWID}
	case change.URowID:
		return mysqlType{length: longestUROWID}
	case change.Char, change.Varchar, change.Raw:
		return mysqlType{length: c.Length, binary: c.Type.IsBinary()}
	}
	return mysqlType{binary: c.Type.IsBinary()}
}

func (m *mysql) columnType(source *change.Map, column int) string {
	t := m.typeOf(&source.Columns[column])
	text, binary := "LONGTEXT", "LONGBLOB"
	switch isKey := slices.Contains(source.Key, column); {
	case t.fixed != "":
		return t.fixed
	case isKey || t.length > 0 && t.length <= 4000 && m.fitsRow(source):
		if isKey {
			t.length = min(cmp.Or(t.length, mysqlKeyBytes), m.keyShare(source)/t.unitBytes())
		}
		text, binary = fmt.Sprintf("VARCHAR(%d)", t.length), fmt.Sprintf("VARBINARY(%d)", t.length)
	case t.length > 0 && t.bytes() < 1<<16:
		text, binary = "TEXT", "BLOB"
	}
	if t.binary {
		return binary
	}
	return text + mysqlExactText
}

// fitsRow reports whether a row has room for its texts as VARCHAR. One of over 255 bytes can leave the page.
func (m *mysql) fitsRow(source *change.Map) bool {
	const pointer = 41
	var row, page int
	for i := range source.Columns {
		t := m.typeOf(&source.Columns[i])
		if t.length == 0 || t.length > 4000 {
			t = mysqlType{length: pointer, binary: true}
		}
		if row += t.bytes() + 2; t.bytes() > 255 && !slices.Contains(source.Key, i) {
			page += pointer
		} else {
			page += min(t.bytes(), mysqlKeyBytes) + 2
		}
	}
	return row <= mysqlRowBytes && page <= mysqlPageBytes
}

// keyShare is the most bytes in one column of the key: the widest ones share what the others leave.
// A longer value is rejected, where an index on a prefix would take distinct keys for one.
func (m *mysql) keyShare(source *change.Map) int {
	var sizes []int
	for _, i := range source.Key {
		sizes = append(sizes, cmp.Or(m.typeOf(&source.Columns[i]).bytes(), mysqlKeyBytes))
	}
	slices.Sort(sizes)
	left := mysqlKeyBytes
	for i, size := range sizes {
		if share := left / (len(sizes) - i); size > share {
			return share
		}
		left -= size
	}
	return mysqlKeyBytes
}

// converter also holds a value to the size of a packet.
func (m *mysql) converter(source *change.Column, target layoutColumn) (converter, error) {
	convert, err := m.standard.converter(source, target)
	if err != nil || !source.IsLong() {
		return convert, err
	}
	return func(data []byte) (any, error) {
		arg, err := convert(data)
		if size := sizeOf([]any{arg}); err == nil && size > m.packet {
			return nil, fmt.Errorf("it needs a packet of %d bytes, and the server takes %d; %s", size, m.packet, mysqlRaisePacket)
		}
		return arg, err
	}, err
}

// createTable states the collation once, for all columns.
func (m *mysql) createTable(table tableName, lines []string) string {
	short := make([]string, len(lines))
	for i, line := range lines {
		short[i] = strings.Replace(line, mysqlExactText, "", 1)
	}
	return m.standard.createTable(table, short) + " ENGINE=InnoDB ROW_FORMAT=DYNAMIC" + mysqlExactText
}

// searchIndex takes only the start of a text, to stay within a key's size.
func (m *mysql) searchIndex(index string, source *change.Map) string {
	const mostColumns, prefix = 8, 64
	var parts []string
	for i := range source.Columns {
		c := &source.Columns[i]
		if c.IsLong() || len(parts) == mostColumns {
			continue
		}
		part := m.quote(c.Name)
		if t := m.typeOf(c); t.fixed == "" {
			part += fmt.Sprintf("(%d)", min(cmp.Or(t.length, prefix), prefix))
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return ""
	}
	return fmt.Sprintf("CREATE INDEX %s ON %s (%s)", m.quote(index), m.table(tableOf(source)), commas(parts))
}

func (m *mysql) alterColumn(table *layout, column *layoutColumn, declared string) []string {
	if _, collation, own := strings.Cut(column.declared, " COLLATE "); own {
		declared = strings.Replace(declared, mysqlExactText, " COLLATE "+collation, 1)
	}
	return []string{fmt.Sprintf("ALTER TABLE %s MODIFY %s %s%s", m.table(table.name), m.quote(column.name), declared, column.attributes)}
}

func (m *mysql) allowNull(table *layout, column *layoutColumn) []string {
	free := *column
	free.attributes = " NULL" + strings.TrimPrefix(column.attributes, " NOT NULL")
	if column.storage.class == classText && !strings.Contains(column.declared, " COLLATE ") {
		free.declared += mysqlExactText
	}
	return m.alterColumn(table, &free, free.declared)
}

// ownTypes gives a name 384 characters, since two of them make a key.
func (*mysql) ownTypes() (name, integer, text string) {
	return "VARCHAR(384)" + mysqlExactText, "BIGINT", "LONGTEXT" + mysqlExactText
}

func (*mysql) view(source *change.Column, c *column) view {
	switch c.storage.class {
	case classBinary:
		return viewByClass(c.quoted, source, c)
	case classText: // as bytes, whose number no ODBC driver underrates
		return viewByClass("CAST(CONVERT("+c.quoted+" USING utf8mb4) AS BINARY)", source, c)
	case classFloat: // a FLOAT is printed with six digits
		return viewByClass("CAST("+c.quoted+" + 0E0 AS CHAR)", source, c)
	case classInteger: // ZEROFILL would pad it
		return viewByClass("CAST("+c.quoted+" + 0 AS CHAR)", source, c)
	}
	return viewByClass("CAST("+c.quoted+" AS CHAR)", source, c)
}
