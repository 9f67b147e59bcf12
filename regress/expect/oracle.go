package expect

import (
	"context"
	"database/sql"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// OracleRows returns a table's rows. It selects text, where go-ora would alter a value; and lengths, to tell an empty LOB from NULL.
func OracleRows(ctx context.Context, db *sql.DB, table string) (stored []Stored, err error) {
	query := func(text string, width int, args ...any) (all [][]any, err error) {
		rows, err := db.QueryContext(ctx, text, args...)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		for rows.Next() {
			row, into := make([]any, width), make([]any, width)
			for i := range row {
				into[i] = &row[i]
			}
			if err := rows.Scan(into...); err != nil {
				return nil, err
			}
			all = append(all, row)
		}
		return all, rows.Err()
	}
	columns, err := query("SELECT column_name, data_type FROM all_tab_cols WHERE owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') "+
		"AND table_name = :1 AND hidden_column = 'NO'", 2, table)
	if err != nil || len(columns) == 0 {
		return nil, err
	}
	var list []string
	for _, c := range columns {
		name, kind, second := fmt.Sprintf(`"%s"`, c[0]), fmt.Sprint(c[1]), "0"
		switch {
		case strings.HasSuffix(kind, "LOB"):
			second = "LENGTH(" + name + ")"
		case kind == "NUMBER" || kind == "FLOAT":
			name = "TO_CHAR(" + name + ", 'TME')"
		case kind == "DATE":
			name = "TO_CHAR(" + name + ", 'SYYYY-MM-DD HH24:MI:SS')"
		case strings.HasSuffix(kind, "LOCAL TIME ZONE"):
			name = "TO_CHAR(" + name + " AT TIME ZONE '+00:00', 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM')"
		case strings.HasSuffix(kind, "TIME ZONE"):
			name = "TO_CHAR(" + name + ", 'SYYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM')"
		case strings.HasPrefix(kind, "TIMESTAMP"):
			name = "TO_CHAR(" + name + ", 'SYYYY-MM-DD HH24:MI:SS.FF9')"
		case strings.HasPrefix(kind, "INTERVAL") || strings.HasPrefix(kind, "BINARY") || kind == "BOOLEAN":
			name = "TO_CHAR(" + name + ")"
		}
		list = append(list, name, second)
	}
	rows, err := query(fmt.Sprintf(`SELECT %s FROM "%s"`, strings.Join(list, ", "), table), len(list))
	for _, row := range rows {
		values := Stored{}
		for i, c := range columns {
			value, kind := row[2*i], fmt.Sprint(c[1])
			if text, ok := value.(string); ok {
				value = respell(kind, text)
			} else if strings.HasSuffix(kind, "LOB") && row[2*i+1] == "0" {
				value = ""
			}
			values[fmt.Sprint(c[0])] = value
		}
		stored = append(stored, values)
	}
	return stored, err
}

// respell turns what TO_CHAR gives into plain digits and ISO 8601.
func respell(kind, text string) string {
	switch {
	case kind == "NUMBER" || kind == "FLOAT":
		if n, ok := new(big.Rat).SetString(strings.TrimSpace(text)); ok {
			places, _ := n.FloatPrec()
			return n.FloatString(places)
		}
	case kind == "DATE" || strings.HasPrefix(kind, "TIMESTAMP"):
		if year, _ := strconv.Atoi(text[:5]); year < -1 {
			return fmt.Sprintf("%05d%s", year+1, text[5:])
		} else if year == -1 {
			return "0000" + text[5:]
		}
		return text[1:]
	case strings.HasPrefix(kind, "INTERVAL"):
		whole, fraction, _ := strings.Cut(text[1:], ".")
		var parts []any
		for _, part := range regexp.MustCompile(`\d+`).FindAllString(whole, -1) {
			n, _ := strconv.Atoi(part)
			parts = append(parts, n)
		}
		sign := strings.TrimPrefix(text[:1], "+")
		if len(parts) == 2 {
			return sign + fmt.Sprintf("P%dY%dM", parts...)
		}
		return sign + fmt.Sprintf("P%dDT%dH%dM%d", parts...) + strings.TrimRight("."+fraction, "0.") + "S"
	}
	return text
}
