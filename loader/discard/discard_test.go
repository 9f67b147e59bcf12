package discard

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
	"github.com/redoload/redoload/targets/format"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newMap(key []int, columns ...change.Column) *change.Map {
	return &change.Map{Name: "T", Source: &change.Table{Owner: "S", Name: "T", Columns: columns}, Columns: columns, Key: key}
}

func text(name string) change.Column {
	return change.Column{Name: name, Type: change.Varchar, Charset: change.AL32UTF8}
}

// rig is a file and its position, for a table with the columns ID and NAME.
type rig struct {
	t        testing.TB
	path     string
	file     *File
	position change.Position
	m        *change.Map
	scn      uint64
}

func newRig(t testing.TB, key ...int) *rig {
	r := &rig{t: t, path: filepath.Join(t.TempDir(), "a.discards"), m: newMap(key, text("ID"), text("NAME"))}
	r.open()
	return r
}

func (r *rig) open() {
	r.t.Helper()
	var err error
	r.file, _, err = Open(r.path, "a", &r.position, change.Resume)
	must(r.t, err)
}

// rows makes a transaction of changes such as "1a>2b@7": before, after and the ROWID's slot. ? is absent, and "T" a truncate.
func (r *rig) rows(changes ...string) (rows change.List) {
	r.scn++
	image := func(cells string) (values []change.Value) {
		for _, c := range []byte(cells) {
			if values = append(values, change.Value{}); c != '?' {
				values[len(values)-1] = change.Bytes([]byte{c})
			}
		}
		return values
	}
	for i, each := range changes {
		row := change.Row{
			Table: r.m.Source, Map: r.m, Op: change.Truncate, Commit: &change.Commit{SCN: r.scn},
			Ordinal: uint64(i + 1), Address: change.Address{Block: uint32(i + 1)}, Last: i+1 == len(changes),
		}
		each, slot, _ := strings.Cut(each, "@")
		if slot != "" {
			row.RowID = change.RowID{Object: 1, Slot: uint16(slot[0])}
		}
		if before, after, isRow := strings.Cut(each, ">"); isRow {
			row.Before, row.After, row.Op = image(before), image(after), change.Update
			if before == "" {
				row.Op = change.Insert
			} else if after == "" {
				row.Op = change.Delete
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// sift returns the ordinals that the target gets, and leaves the step open.
func (r *rig) sift(rows change.List, rejected ...int) (kept []int, next change.Position) {
	r.t.Helper()
	sieve := r.file.Sift(rows, 100)
	for _, n := range rejected {
		sieve.Reject(format.Reject(&rows[n-1], "no"))
	}
	out, err := sieve.Rows()
	must(r.t, err)
	for _, row := range r.all(out) {
		kept = append(kept, int(row.Ordinal))
	}
	next = r.position
	must(r.t, sieve.Sync(&next))
	return kept, next
}

func (r *rig) all(rows change.Rows) (all []change.Row) {
	if rows != nil {
		must(r.t, rows.Scan(func(batch []change.Row) error {
			all = append(all, batch...)
			return nil
		}))
	}
	return all
}

func (r *rig) commit(rows change.List, rejected ...int) (kept []int) {
	r.t.Helper()
	kept, r.position = r.sift(rows, rejected...)
	must(r.t, r.file.Committed())
	r.open()
	return kept
}

func (r *rig) retried() []change.Row {
	sieve, done := r.file.Retry([]*change.Map{r.m}, change.Null(), r.t.TempDir())
	if r.t.Cleanup(done); sieve == nil {
		return nil
	}
	rows, err := sieve.Rows()
	must(r.t, err)
	return r.all(rows)
}

func TestWhatWaits(t *testing.T) {
	for name, c := range map[string]struct {
		key             []int
		first, later    string
		rejected        int
		kept, keptLater []int
	}{
		"old and new key":     {[]int{0}, "1a>2a@1 5a>5b@5", ">1b@2 2a>3a@1 3a>@1 5b>@5", 1, []int{2}, []int{4}},
		"a ROWID used again":  {[]int{0}, "1a>@1", ">2a@1", 1, nil, []int{1}},
		"a key not logged":    {[]int{0}, "?a>?b@1 >7a@7", "1b>1c@1 2b>2c@2", 1, []int{2}, []int{2}},
		"later without key":   {[]int{0}, ">1a@1", "?a>?b@1 ?a>?b@2", 1, nil, []int{2}},
		"no key, by ROWID":    {nil, "?a>?b@1", "?b>@1 ?b>@2", 1, nil, []int{2}},
		"no key, by content":  {nil, ">1a", "1a>1b 1b> 2a>", 1, nil, []int{3}},
		"a shift up":          {[]int{0}, ">9a@9 1a>2a@1 2b>3b@2 3c>4c@3", "4c>@3 9a>@9", 4, []int{1}, []int{2}},
		"a shift, no ROWIDs":  {[]int{0}, "1a>2a 2b>3b >9a", "1a>", 2, []int{3}, nil},
		"a shift down":        {[]int{0}, "3c>4c@3 2b>3b@2 1a>2a@1", "4c>@3", 2, []int{1}, []int{1}},
		"a deferred key":      {[]int{0}, ">1b@2 1a>@1", ">2a@3", 2, nil, []int{1}},
		"its own insert":      {[]int{0}, ">1a@1 1a>1b@1", "1b>@1", 2, []int{1}, nil},
		"a truncate":          {[]int{0}, ">1a@1", "1a>1b@1 T >1c@1", 1, nil, []int{2, 3}},
		"a truncate, at once": {[]int{0}, ">1a@1 T", ">1c@1", 1, []int{2}, []int{1}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.key...)
			first, later := strings.Fields(c.first), strings.Fields(c.later)
			kept := r.commit(r.rows(first...), c.rejected)
			keptLater := r.commit(r.rows(later...))
			want := len(first) + len(later) - len(c.kept) - len(c.keptLater)
			if strings.Contains(name, "truncate") {
				want = 0
			}
			if !slices.Equal(kept, c.kept) || !slices.Equal(keptLater, c.keptLater) || len(r.retried()) != want {
				t.Fatalf("kept %v, then %v, and %d wait", kept, keptLater, r.file.Count())
			}
		})
	}
}

func TestAKeyWaitsAlsoInAnotherMapOfItsTarget(t *testing.T) {
	for shared, want := range map[bool][]int{true: {2}, false: {1, 2}} {
		r := newRig(t, 0)
		first, second := r.m, newMap(r.m.Key, r.m.Columns...)
		first.Shared, second.Shared, second.Name = shared, shared, "other"
		r.commit(r.rows("1a>"), 1)
		r.m = second
		r.file.Review([]*change.Map{first, second})
		if kept := r.commit(r.rows(">1b", ">2b")); !slices.Equal(kept, want) {
			t.Errorf("shared %v: kept %v", shared, kept)
		}
	}
}

func TestTheListNamesALargeKeyAndTheRetry(t *testing.T) {
	r := newRig(t, 0)
	rows := r.rows(">1a")
	rows[0].After[0] = change.Spilled(io.NewSectionReader(strings.NewReader("large"), 0, 5))
	sieve := r.file.Sift(rows, 100)
	sieve.Reject(format.Reject(&rows[0], "no").WithCure("widen the column, and run again"))
	_, err := sieve.Rows()
	must(t, err)
	must(t, sieve.Sync(&r.position))
	must(t, r.file.Committed())

	list, _, err := List(r.path)
	must(t, err)
	if len(list) != 1 || list[0].Key != "ID=(5 bytes)" || list[0].Cure != `widen the column, and run "redoload discards FILE --retry"` {
		t.Errorf("got %+v", list)
	}
}

func TestOnlyRowsAreDiscarded(t *testing.T) {
	r := newRig(t, 0)
	rows := r.rows("T", ">1a")
	fault := format.Reject(&rows[1], "no")
	for _, err := range []error{nil, io.EOF, format.Reject(&rows[0], "no"), change.Stopf("%w", fault)} {
		if r.file.Sift(rows, 1).Reject(err) {
			t.Errorf("took %v", err)
		}
	}
}

func TestValuesComeBackExactly(t *testing.T) {
	r := newRig(t)
	large := func(n int) change.Value {
		return change.Spilled(io.NewSectionReader(bytes.NewReader(bytes.Repeat([]byte{byte(n), 0, 0xff}, n)), 0, int64(3*n)))
	}
	lob := change.Column{Name: "LOB", Type: change.BLOB}
	columns := []change.Column{text("BAD"), text("NULL"), text("ABSENT"), lob, lob, lob}
	columns[4].Name, columns[5].Name = "SAME", "EMPTY"
	before := []change.Value{change.Bytes([]byte("\xff\x00\n")), change.Null(), {}, large(50000), large(7), large(0)}
	for _, sample := range targettest.Samples() {
		sample.Column.Name = fmt.Sprint("C", len(columns))
		columns, before = append(columns, sample.Column), append(before, sample.Value)
	}
	r.m = newMap(nil, columns...)
	rows := r.rows("1>1@1", "1>1@2")
	for i := range rows {
		rows[i].Before, rows[i].After = before, slices.Clone(before)
		rows[i].After[3] = large(pieceSize + i)
	}
	r.commit(rows, 1, 2)
	show := func(row change.Row) string {
		text := fmt.Sprintln(row.ID(), row.Op, row.RowID, row.After[4].Equal(row.Before[4]))
		for _, v := range slices.Concat(row.Before, row.After) {
			data, err := io.ReadAll(v.Open())
			must(t, err)
			text += fmt.Sprintln(v.IsAbsent(), v.IsNull(), crc32.ChecksumIEEE(data))
		}
		return text
	}
	if !slices.EqualFunc(r.retried(), rows, func(a, b change.Row) bool { return show(a) == show(b) }) {
		t.Fatal("the rows differ")
	}
}

func TestRetryAfterDDL(t *testing.T) {
	r := newRig(t, 0)
	r.commit(r.rows(">1a"), 1)
	r.m = newMap([]int{0}, text("ID"), text("NAME"), text("NEW"))
	r.file.Review([]*change.Map{r.m})
	if rows := r.retried(); len(rows) != 1 || !rows[0].After[2].IsNull() {
		t.Fatalf("after an added column: %v", rows)
	}
	// A column of the same name that comes back is another one.
	r.file.Review([]*change.Map{newMap([]int{0}, text("ID"))})
	if kept := r.commit(r.rows("1ab>")); len(kept) != 1 || r.retried() != nil || r.file.Count() != 1 {
		t.Fatalf("after a dropped column: kept %v", kept)
	}
}

// A step counts if and only if its position was stored, wherever the file ends.
func TestCrashWithinAStep(t *testing.T) {
	r := newRig(t, 0)
	r.commit(r.rows(">1a"), 1)
	closed, err := os.ReadFile(r.path)
	must(t, err)
	old := r.position
	_, next := r.sift(r.rows("T", ">2a", ">3a"), 2, 3)
	whole, err := os.ReadFile(r.path)
	must(t, err)
	for size := len(closed); size <= len(whole); size++ {
		if size%37 != 0 && whole[size-1] != '\n' && size+1 != len(whole) {
			continue
		}
		must(t, os.WriteFile(r.path, whole[:size], 0o600))
		if _, _, err := Open(r.path, "a", &next, change.Resume); (err == nil) != (size == len(whole)) {
			t.Fatalf("with %d of %d bytes, and the new position: %v", size, len(whole), err)
		}
		must(t, os.WriteFile(r.path, whole[:size], 0o600))
		r.position = old
		r.open()
		if kept := r.commit(r.rows(">2a", "1a>")); !slices.Equal(kept, []int{1}) || r.file.Count() != 2 {
			t.Fatalf("with %d bytes: kept %v, and %d wait", size, kept, r.file.Count())
		}
	}
}

// Kafka passes over the part of a checkpoint that it has, and with it any row that was left out there.
func TestCrashWithinASplitCheckpoint(t *testing.T) {
	r := newRig(t, 0)
	rows := r.rows("1a>1b", "1b>1c", ">2a")
	r.sift(rows, 2)
	r.position.Split = &change.Split{}
	r.open()
	r.open()
	if kept := r.commit(rows); !slices.Equal(kept, []int{1, 3}) || r.file.Count() != 1 {
		t.Fatalf("kept %v, and %d wait", kept, r.file.Count())
	}
}
