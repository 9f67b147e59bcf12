package expect

import (
	"context"
	"database/sql"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/model"
)

// Stored is a table's row by column name, as a driver gives it. NULL is nil.
type Stored map[string]any

// Query returns all rows of a query.
func Query(ctx context.Context, db *sql.DB, query string) ([]Stored, error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	var all []Stored
	values, places := make([]any, len(names)), make([]any, len(names))
	for i := range values {
		places[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return nil, err
		}
		row := make(Stored, len(names))
		for i, name := range names {
			row[name] = values[i]
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// Table checks that the stored rows are exactly the model's.
func Table(table *model.Table, final map[model.RowID][]model.Value, stored []Stored) error {
	line := func(text func(column int) (string, bool)) string {
		var cells strings.Builder
		for i := range table.Columns {
			if cell, present := text(i); present {
				cells.WriteString(strconv.Quote(cell))
			}
			cells.WriteByte('|')
		}
		return cells.String()
	}
	surplus := map[string]int{}
	for _, row := range stored {
		surplus[line(func(i int) (string, bool) {
			value := row[table.Columns[i].Name]
			return Text(table.Columns[i].Type.Kind, value), value != nil
		})]++
	}
	for _, row := range final {
		surplus[line(func(i int) (string, bool) { return row[i].Text, !row[i].IsNull() })]--
	}
	var extra, missing string
	for row, count := range surplus {
		if count > 0 {
			extra = max(extra, row)
		} else if count < 0 {
			missing = max(missing, row)
		}
	}
	if extra+missing != "" {
		return fmt.Errorf("%s has %d rows, and the model %d; for example\n  it has %.2000s\nand lacks %.2000s", table.Name, len(stored), len(final), extra, missing)
	}
	return nil
}

// Text turns a stored value of a source column of this kind into its text in a JSON
// message. It evens out how databases spell a value, and never what the value is.
func Text(kind model.Kind, value any) string {
	text := fmt.Sprint(value)
	switch value := value.(type) {
	case nil:
		return ""
	case []byte:
		text = string(value)
	case time.Time:
		if kind != model.KindTimestampZoned {
			value = value.UTC()
		}
		if text = value.Format("2006-01-02T15:04:05.999999999"); kind == model.KindTimestampZoned {
			text += value.Format("-07:00")
		}
	}
	switch kind {
	case model.KindRaw, model.KindLongRaw, model.KindBLOB:
		return base64.StdEncoding.EncodeToString([]byte(text))
	case model.KindBoolean:
		if truth, err := strconv.ParseBool(text); err == nil {
			return strconv.FormatBool(truth)
		}
	case model.KindNumber:
		if strings.Contains(text, ".") && !strings.Contains(text, "e") {
			return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
	case model.KindBinaryFloat:
		if f, err := strconv.ParseFloat(text, 32); err == nil {
			return model.BinaryFloat(float32(f)).Text
		}
	case model.KindBinaryDouble:
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return model.BinaryDouble(f).Text
		}
	case model.KindDate, model.KindTimestamp, model.KindTimestampZoned, model.KindTimestampLocal:
		return moment(kind, text)
	}
	return text
}

var storedMoment = regexp.MustCompile(`^(-?\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(\.\d+)? ?([-+]\d\d:\d\d)?$`)

func moment(kind model.Kind, text string) string {
	parts := storedMoment.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	if parts[4] == "" && kind == model.KindTimestampLocal {
		parts[4] = "+00:00"
	}
	return parts[1] + "T" + parts[2] + strings.TrimSuffix(strings.TrimRight(parts[3], "0"), ".") + parts[4]
}
