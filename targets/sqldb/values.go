package sqldb

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

const (
	// maxValue is the most bytes that are bound as one value, which has to be in
	// memory whole. It is also SQLite's limit.
	maxValue = 1_000_000_000
	// maxScratch is the largest buffer that a column keeps between values.
	maxScratch = 64 << 10
)

// converter turns Oracle's bytes into an argument that the target stores exactly.
type converter func(data []byte) (any, error)

// fitsInt64 reports whether every value of a column is a 64-bit integer.
func fitsInt64(c *change.Column) bool {
	return c.Type == change.Number && c.Precision > 0 && c.Scale != change.NoScale && c.Scale <= 0 && c.Precision-c.Scale <= 18
}

func isTime(t change.Type) bool {
	switch t {
	case change.Date, change.Timestamp, change.TimestampZoned, change.TimestampLocal, change.IntervalYear, change.IntervalDay:
		return true
	}
	return false
}

func toBytes(data []byte) (any, error) { return data, nil }

func toText(source *change.Column) converter {
	return throughText(source, func(text []byte) (any, error) { return string(text), nil })
}

func toInteger(source *change.Column) converter {
	return func(data []byte) (any, error) {
		if n, ok := decode.Int64(data); ok {
			return n, nil
		}
		text, err := decode.Append(nil, source, data)
		if err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%s is not a 64-bit integer, so the target's column would round it; it needs a text column", text)
	}
}

func toBit(source *change.Column) converter {
	var scratch []byte
	return func(data []byte) (bit any, err error) {
		if scratch, err = decode.Append(scratch[:0], source, data); string(scratch) == "true" {
			return int64(1), err
		}
		return int64(0), err
	}
}

// column is a source column and the way into its target column.
type column struct {
	layoutColumn
	quoted  string
	convert converter
	// noNull is why the column cannot take NULL, where the database would not object.
	noNull error
}

// bind appends the arguments for some columns of one of an edit's images.
func (e *edit) bind(args []any, image []change.Value, columns []int) ([]any, error) {
	for _, i := range columns {
		arg, err := e.convert(image[i], i)
		if err != nil {
			return args, err
		}
		args = append(args, arg)
	}
	return args, nil
}

// convert returns the argument for a value of column i.
func (e *edit) convert(value change.Value, i int) (arg any, err error) {
	m, c := e.t.m, &e.t.columns[i]
	switch {
	case value.IsNull():
		err = c.noNull
	case value.IsAbsent():
		err = errors.New("the log does not hold its value")
	case !value.IsSpilled():
		arg, err = c.convert(value.Data())
	case value.Open().Size() > maxValue:
		err = fmt.Errorf("its %d bytes are more than the limit of %d", value.Open().Size(), maxValue)
	default:
		content := value.Open()
		data := make([]byte, content.Size())
		if _, err := io.ReadFull(content, data); err != nil {
			return nil, change.Stopf("read the spilled value of %s.%s at SCN %d: %w", m.Source.FullName(), m.Columns[i].Name, e.scn, err)
		}
		arg, err = c.convert(data)
	}
	if err != nil {
		return nil, e.refuse("", "column %s: %v", m.Columns[i].Name, err)
	}
	return arg, nil
}

// newKey describes the key that an update gives its row.
func (e *edit) newKey() string {
	m := e.t.m
	parts := make([]string, len(m.Key))
	for n, i := range m.Key {
		text := []byte("NULL")
		if !e.after[i].IsNull() {
			// The key has been bound already, so it decodes.
			text, _ = decode.Append(nil, &m.Columns[i], e.after[i].Data())
		}
		parts[n] = m.Columns[i].Name + "=" + string(text)
	}
	return strings.Join(parts, ", ")
}
