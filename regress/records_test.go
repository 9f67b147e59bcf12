package regress

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/recorded"
	"github.com/redoload/redoload/regress/redolog"
)

// excerpt is some records of a real log, and the changes that they hold.
type excerpt struct {
	ID, Endian, Version string
	Records             []struct {
		Hex     string
		SCN     uint64
		Opcodes []string
	}
	Expect struct {
		XIDs    []string
		Objects []uint32 `json:"object_ids"`
		Changes []excerptChange
		// The tests of package lob compare a LOB marker. Here it must give no change.
		LOB   json.RawMessage
		Block *struct {
			Object    uint32 `json:"object_id"`
			Container uint16 `json:"con_id"`
			Rows      int
		}
	}
}

type excerptChange struct {
	Op, RowID   string
	FirstRecord int `json:"first_record"`
	Set, Where  columnBytes
	SQL         string `json:"sql_redo"`
	Statement   string `json:"user_sql"`
}

// columnBytes has hex digits or nil by column number.
type columnBytes map[string]*string

// Real records go through the whole program, into a table of RAW columns.
func TestRecordedRecordsGiveTheirChanges(t *testing.T) {
	for _, c := range recorded.Lines[excerpt](t, "redo-records", "cases.jsonl") {
		t.Run(c.ID, func(t *testing.T) {
			if c.Expect.Block != nil {
				c.checkBlock(t)
				return
			}
			if c.Expect.Changes == nil && c.Expect.LOB == nil {
				t.Fatal("the case expects something that no test knows")
			}
			f := c.folder(t)
			lines := slices.Collect(strings.Lines(f.Succeed("run", "load.ini").Stdout))
			if len(lines) != len(c.Expect.Changes) {
				t.Fatalf("got %d changes, want %d", len(lines), len(c.Expect.Changes))
			}
			for i, want := range c.Expect.Changes {
				got, err := expect.Parse([]byte(lines[i]))
				f.Must(err)
				if got.Op != want.Op || got.RowID != want.RowID || got.SCN != c.Records[want.FirstRecord].SCN {
					t.Errorf("change %d is the %s of %s at SCN %d, want the %s of %s", i, got.Op, got.RowID, got.SCN, want.Op, want.RowID)
				}
				want.check(t, bytesOf(t, got.Before), bytesOf(t, got.After))
			}
		})
	}
}

// checkBlock is for a block image. As it was recorded it names no transaction, so only dump shows its rows. With one, they are delivered.
func (c *excerpt) checkBlock(t *testing.T) {
	want := c.Expect.Block
	c.Expect.Objects = []uint32{want.Object}
	f := c.folder(t)
	row := regexp.MustCompile(fmt.Sprintf(`  row xid=0.0.0 con=%d obj=0 data_obj=%d rowid=(\S+)\n +after (.*)`, want.Container, want.Object))
	shown := row.FindAllStringSubmatch(f.Succeed("dump", "--records", "logs").Stdout, -1)
	f.Run("run", "load.ini").Want(t, 1, "a direct-path load that names no transaction")

	c.Expect.XIDs = []string{"1.0.100"}
	lines := slices.Collect(strings.Lines(c.folder(t).Succeed("run", "load.ini").Stdout))
	if len(shown) != want.Rows || len(lines) != want.Rows {
		t.Fatalf("%d rows are shown and %d delivered, want %d", len(shown), len(lines), want.Rows)
	}
	for i, line := range lines {
		got, err := expect.Parse([]byte(line))
		f.Must(err)
		var cells []string
		packed := fmt.Sprintf("2c00%02x", len(got.After))
		for column, after := 1, bytesOf(t, got.After); column <= len(after); column++ {
			value := *after[strconv.Itoa(column)]
			cells, packed = append(cells, fmt.Sprint(column, "=", value)), packed+fmt.Sprintf("%02x%s", len(value)/2, value)
		}
		if got.Op != "insert" || got.RowID != shown[i][1] || strings.Join(cells, " ") != shown[i][2] || !strings.Contains(c.Records[0].Hex, packed) {
			t.Errorf("row %d is %s", i, line)
		}
	}
}

// folder writes the records as a log. No dictionary was recorded, so the table is the narrowest that the run takes.
func (c *excerpt) folder(t *testing.T) *program.Folder {
	f := program.NewFolder(t)
	var records [][]byte
	for _, record := range c.Records {
		data, err := hex.DecodeString(record.Hex)
		f.Must(err)
		records = append(records, data)
	}
	xids := make([]model.XID, len(c.Expect.XIDs))
	for i, text := range c.Expect.XIDs {
		_, err := fmt.Sscanf(text, "%d.%d.%d", &xids[i].Segment, &xids[i].Slot, &xids[i].Sequence)
		f.Must(err)
	}
	version, err := redolog.ParseVersion(c.Version)
	f.Must(err)
	_, err = redolog.WriteExcerpt(f.Path("logs"), redolog.Options{Version: version, BigEndian: c.Endian == "big"}, records, xids)
	f.Must(err)

	width := 1
	listing := f.Succeed("dump", "--records", "logs").Stdout
	for _, match := range regexp.MustCompile(` (\d+)=(?:NULL|[0-9a-f]+)`).FindAllStringSubmatch(listing, -1) {
		number, _ := strconv.Atoi(match[1])
		width = max(width, number)
	}
	var columns []string
	for i := range width {
		columns = append(columns, fmt.Sprintf(`"%d" RAW(2000)`, i+1))
	}
	objects, organization := []string{"1"}, ""
	if match := regexp.MustCompile(`key_columns=(\d+)`).FindStringSubmatch(listing); match != nil {
		keys, _ := strconv.Atoi(match[1])
		key := strings.ReplaceAll(strings.Join(columns[:keys], ","), " RAW(2000)", "")
		columns, organization = append(columns, "PRIMARY KEY ("+key+")"), " ORGANIZATION INDEX"
	}
	for _, id := range c.Expect.Objects {
		objects = append(objects, decimal(id))
	}
	f.Write("dictionary.sql", "CREATE TABLE app.t ("+strings.Join(columns, ",")+")"+organization+";")
	f.Write("load.ini", "input~redo~logs", "Dictionary~dictionary.sql", "Object~APP.T~"+strings.Join(objects, ","),
		"Table~APP.T", "output~file~synch~-")
	return f
}

func bytesOf(t *testing.T, image expect.Image) columnBytes {
	columns := columnBytes{}
	for name, value := range image {
		if columns[name] = nil; value != nil {
			data, err := base64.StdEncoding.DecodeString(value.(string))
			if err != nil {
				t.Fatal(err)
			}
			columns[name] = new(hex.EncodeToString(data))
		}
	}
	return columns
}

func (want *excerptChange) check(t *testing.T, before, after columnBytes) {
	same := func(what string, want, got columnBytes) {
		if diff := cmp.Diff(want, got); diff != "" && len(want)+len(got) > 0 {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
	listed := func(got, want columnBytes) columnBytes {
		some := maps.Clone(got)
		maps.DeleteFunc(some, func(column string, _ *string) bool { _, ok := want[column]; return !ok })
		return some
	}
	same("the old row", want.Where, listed(before, want.Where))
	same("the new row", want.Set, listed(after, want.Set))
	if want.Statement != "" && want.RowID == "" {
		want.checkStatement(t, before, after)
	}
	if want.SQL == "" {
		return
	}
	// LogMiner's text has every column that the log holds, and no other. It gives no old value
	// for a column that the row did not store, which was NULL.
	set, where, _ := strings.Cut(want.SQL, " where ")
	row := columnBytes{}
	for column := range minedColumns(set) {
		row[column] = nil
	}
	maps.Copy(row, minedColumns(where))
	same("the old row of SQL_REDO", row, before)
	maps.Copy(row, minedColumns(set))
	same("the new row of SQL_REDO", row, after)
}

// checkStatement is for an index-organized table, where only the user's UPDATE is recorded. Its conditions
// are on the first columns, and it assigns each column that changes.
func (want *excerptChange) checkStatement(t *testing.T, before, after columnBytes) {
	literals := func(clause string) (values []string) {
		for _, match := range regexp.MustCompile(`=(?:'([^']*)'|(\d+))`).FindAllStringSubmatch(clause, -1) {
			value := model.Text(match[1])
			if n, err := strconv.ParseInt(match[2], 10, 64); err == nil {
				value = model.Scaled(n, 0)
			}
			values = append(values, hex.EncodeToString([]byte(value.Stored)))
		}
		return values
	}
	set, where, _ := strings.Cut(want.Statement, " where ")
	var changed, kept []string
	for column := 1; column <= len(after); column++ {
		switch old, now := before[strconv.Itoa(column)], after[strconv.Itoa(column)]; {
		case now == nil:
			t.Errorf("column %d is NULL or missing", column)
		case old != nil && *old == *now:
			kept = append(kept, *now)
		default:
			changed = append(changed, *now)
		}
	}
	if key := literals(where); !slices.Equal(changed, literals(set)) || len(kept) < len(key) || !slices.Equal(kept[:len(key)], key) {
		t.Errorf("%v is kept and %v assigned by %s", kept, changed, want.Statement)
	}
}

func minedColumns(clause string) columnBytes {
	columns := columnBytes{}
	for _, match := range regexp.MustCompile(`"COL (\d+)" (?:IS NULL|= NULL|= HEXTORAW\('(\w+)'\))`).FindAllStringSubmatch(clause, -1) {
		if columns[match[1]] = nil; match[2] != "" {
			columns[match[1]] = &match[2]
		}
	}
	return columns
}
