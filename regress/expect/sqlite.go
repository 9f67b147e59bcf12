package expect

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"os/exec"
	"strconv"
	"strings"

	"github.com/redoload/redoload/regress/model"
)

// SQLite checks that a database holds exactly the workload's final tables.
func SQLite(ctx context.Context, path string, workload *model.Workload) error {
	final := workload.Final()
	for _, table := range workload.LastTables() {
		if table.Unselected {
			continue
		}
		var cells []string
		for _, column := range table.Columns {
			// Text goes as hexadecimal and a float as its bits, so that nothing depends on how the program prints.
			cells = append(cells, fmt.Sprintf(`CASE typeof("%[1]s") WHEN 'null' THEN '-' `+
				`WHEN 'real' THEN 'r' || hex(ieee754_to_blob("%[1]s")) ELSE hex("%[1]s") END`, column.Name))
		}
		query := fmt.Sprintf(`SELECT %s FROM "%s"`, strings.Join(cells, ", "), table.Name)
		output, err := exec.CommandContext(ctx, "sqlite3", "-batch", "-init", "/dev/null", path, query).CombinedOutput()
		if err != nil {
			return fmt.Errorf("sqlite3: %w: %.500s", err, output)
		}
		want := map[string]int{}
		for _, row := range final[table.FullName()] {
			want[storedRow(table, row)]++
		}
		missing := len(final[table.FullName()])
		lines := bufio.NewScanner(bytes.NewReader(output))
		for lines.Buffer(nil, len(output)+1); lines.Scan(); missing-- {
			if want[lines.Text()]--; want[lines.Text()] < 0 {
				return fmt.Errorf("%s has a row that the model has not: %s", table.Name, lines.Text())
			}
		}
		if missing > 0 {
			return fmt.Errorf("%s lacks %d rows", table.Name, missing)
		}
	}
	return nil
}

func storedRow(table *model.Table, row []model.Value) string {
	cells := make([]string, len(row))
	for i, value := range row {
		data := []byte(value.Text)
		switch kind := table.Columns[i].Type.Kind; {
		case value.IsNull():
			cells[i] = "-"
			continue
		case kind == model.KindBoolean:
			data = []byte{'0' + value.Stored[0]}
		case kind == model.KindRaw || kind == model.KindLongRaw || kind == model.KindBLOB:
			data, _ = base64.StdEncoding.DecodeString(value.Text)
		case (kind == model.KindBinaryFloat || kind == model.KindBinaryDouble) && value.Text != "NaN":
			f, _ := strconv.ParseFloat(value.Text, 8*len(value.Stored))
			cells[i] = fmt.Sprintf("r%016X", math.Float64bits(f+0)) // SQLite has no negative zero
			continue
		}
		cells[i] = fmt.Sprintf("%X", data)
	}
	return strings.Join(cells, "|")
}
