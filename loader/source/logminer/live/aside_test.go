package live

import (
	"database/sql/driver"
	"errors"
	"testing"
)

func TestAsideKeepsTheOrderOfRowsAndErrors(t *testing.T) {
	const many = 3 * batchRows * batchesAhead
	lost, refused := errors.New("lost"), errors.New("refused")
	for name, test := range map[string]struct {
		rows, refuseAt, seen int
		ending, want         error
	}{
		"no rows":                    {},
		"whole batches":              {rows: many, seen: many},
		"the query fails":            {rows: many + 7, seen: many + 7, ending: lost, want: lost},
		"an early row is refused":    {rows: many, refuseAt: 3, seen: 3, want: refused},
		"a row before it is refused": {rows: 7, refuseAt: 7, seen: 7, ending: lost, want: refused},
	} {
		query := func(each visitor) error {
			row := make([]driver.Value, 2)
			for n := 1; n <= test.rows; n++ {
				row[0], row[1] = n, -n
				if err := each(row); err != nil {
					return err
				}
			}
			return test.ending
		}
		seen := 0
		err := aside(query, func(row []driver.Value) error {
			if seen++; len(row) != 2 || row[0] != seen || row[1] != -seen {
				t.Errorf("%s: row %d is %v", name, seen, row)
			}
			if seen == test.refuseAt {
				return refused
			}
			return nil
		})
		if seen != test.seen || !errors.Is(err, test.want) {
			t.Errorf("%s: %d rows and %v, want %d and %v", name, seen, err, test.seen, test.want)
		}
	}
}
