package snapshot_test

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/logminer/live"
	"github.com/redoload/redoload/loader/source/snapshot"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

// rig is a database, a source on it, and a target in memory.
type rig struct {
	*testing.T
	server *oraclerig.Server
	db     *model.Database
	played []model.Event

	dir     string
	lines   []string
	repeats bool
	plan    *grammar.Plan
	source  *snapshot.Source
	opened  change.Opened
	mapper  *mapping.Mapper

	stored change.Stored
	// copied has each map's rows as text, by ROWID or, with byKey, by its key.
	copied map[string]map[string]string
	byKey  bool
	// ops counts the delivered rows by map and operation, as in "APP.T read".
	ops map[string]int
}

func newRig(t *testing.T, options oraclerig.Options, tables ...*model.Table) *rig {
	r := &rig{
		T: t, dir: t.TempDir(), lines: []string{"Table~APP.*"}, copied: map[string]map[string]string{}, ops: map[string]int{},
		stored: change.Stored{Records: map[string]json.RawMessage{}},
	}
	var err error
	r.server, err = oraclerig.Start(options)
	r.must(err)
	t.Cleanup(r.server.Close)
	t.Cleanup(r.stop)
	r.server.Create(tables...)
	r.db = model.NewDatabase(model.NewClock(), func(e model.Event) { r.play(e) })
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) play(events ...model.Event) {
	r.played = append(r.played, events...)
	r.server.Play(events...)
}

func (r *rig) stop() {
	if r.source != nil {
		r.must(r.source.Close())
		r.source = nil
	}
}

// start runs a new source from what the target has stored.
func (r *rig) start() {
	r.Helper()
	r.stop()
	path := filepath.Join(r.dir, "load.ini")
	lines := slices.Concat(r.server.ControlLines(), r.lines, []string{"output~file~synch~-", "Input_Failure~1ms~3"})
	r.must(os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	var err error
	r.plan, err = grammar.Load(path)
	r.must(err)
	r.must(os.MkdirAll(r.plan.State, 0o700))
	db, err := session.New(r.plan.Input.Oracle)
	r.must(err)
	r.source = snapshot.New(r.plan, db, live.New(r.plan, db), r.repeats)
	r.source.Dawdle()
	r.opened, err = r.source.Open(r.Context(), r.stored, change.Resume)
	r.must(err)
	r.mapper, err = mapping.Open(r.plan, r.opened, r.stored.Records, r)
	r.must(err)
	if r.stored.Position == nil {
		r.save(r.opened.Progress, r.opened.Records)
	}
}

func (r *rig) Home() string { return "memory" }

func (r *rig) Destinations(maps []*change.Map) (names []string, _ error) {
	for _, m := range maps {
		names = append(names, m.Target)
	}
	return names, nil
}

func (r *rig) save(progress change.Progress, records []change.Record) {
	data, err := (&change.Position{Progress: progress}).Encode()
	r.must(err)
	r.stored.Position, err = change.DecodePosition(data, "memory")
	r.must(err)
	for _, record := range records {
		if r.stored.Records[record.Key] = record.Value; record.Value == nil {
			delete(r.stored.Records, record.Key)
		}
	}
}

// send writes a checkpoint's rows, and does not commit.
func (r *rig) send() (change.Checkpoint, error) {
	r.Helper()
	checkpoint, err := r.source.Next(r.Context(), change.Limit{Transactions: 20, Interval: time.Hour})
	if tables := r.mapper.Due(checkpoint); tables != nil {
		_, err := r.mapper.Follow(tables)
		r.must(err)
	}
	if checkpoint.Progress = r.mapper.Conceal(checkpoint.Progress); checkpoint.Rows != nil {
		r.must(r.mapper.Apply(checkpoint.Rows).Scan(func(batch []change.Row) error {
			for i := range batch {
				r.apply(&batch[i])
			}
			return nil
		}))
	}
	return checkpoint, err
}

func (r *rig) try() error {
	r.Helper()
	checkpoint, err := r.send()
	r.save(checkpoint.Progress, checkpoint.Records)
	r.source.Done(checkpoint)
	return err
}

// step commits a checkpoint, and reports whether there is more.
func (r *rig) step() bool {
	r.Helper()
	err := r.try()
	if !errors.Is(err, io.EOF) {
		r.must(err)
	}
	return err == nil
}

// until goes on until a map has rows from its load.
func (r *rig) until(label string) {
	r.Helper()
	table, _, _ := strings.Cut(label, " ")
	for before := r.ops[label+" read"]; r.ops[label+" read"] == before; {
		if !r.step() {
			r.Fatalf("no row of %s was read", table)
		}
	}
	if r.stored.Position.Loads[table] == nil {
		r.Fatalf("%s was loaded in one checkpoint", table)
	}
}

func (r *rig) finish() {
	r.Helper()
	for r.step() {
		continue
	}
	if loads := snapshot.Describe(r.stored.Position.Progress); len(loads) > 0 {
		r.Fatalf("the source ended with loads left: %v", loads)
	}
}

// apply is strict, unless rows may be repeated: a change must fit what the copy has.
func (r *rig) apply(row *change.Row) {
	name := row.Map.Label()
	r.ops[name+" "+row.Op.String()]++
	if r.copied[name] == nil || row.Op == change.Truncate {
		r.copied[name] = map[string]string{}
	}
	rows := r.copied[name]
	id := func(image []change.Value) string {
		if r.byKey {
			return r.texts(row.Map, image)[row.Map.Key[0]]
		}
		return row.RowID.String()
	}
	var old string
	if row.Op.HasBefore() {
		var found bool
		if old, found = rows[id(row.Before)]; !found && !r.repeats && !row.Map.Filling {
			r.Fatalf("%s: the %s at SCN %d finds no row %s", name, row.Op, row.SCN, id(row.Before))
		}
		delete(rows, id(row.Before))
	}
	if row.Op.HasAfter() {
		if _, found := rows[id(row.After)]; found && !r.repeats && row.Map.Action == change.Replicate {
			r.Fatalf("%s: the %s at SCN %d repeats the row %s", name, row.Op, row.SCN, id(row.After))
		}
		texts := r.texts(row.Map, row.After)
		for i, text := range strings.Split(old, separator) {
			if old != "" && row.After[i].IsAbsent() {
				texts[i] = text
			}
		}
		rows[id(row.After)] = strings.Join(texts, separator)
	}
}

const separator = " ¦ "

func (r *rig) texts(m *change.Map, image []change.Value) []string {
	texts := make([]string, len(image))
	for i, value := range image {
		data, err := io.ReadAll(value.Open())
		r.must(err)
		switch {
		case value.IsAbsent():
			data = []byte("(absent)")
		case value.IsNull():
			data = []byte("(null)")
		default:
			data, err = decode.Append(nil, &m.Columns[i], data)
			r.must(err)
		}
		texts[i] = string(data)
	}
	return texts
}

// check compares the copy with the model.
func (r *rig) check() {
	r.Helper()
	final := model.Final(model.Committed(slices.Values(r.played)))
	for name := range final {
		var want []string
		for _, values := range final[name] {
			var texts []string
			for _, value := range values {
				if texts = append(texts, value.Text); value.IsNull() {
					texts[len(texts)-1] = "(null)"
				}
			}
			want = append(want, strings.Join(texts, separator))
		}
		slices.Sort(want)
		if diff := cmp.Diff(want, slices.Sorted(maps.Values(r.copied[name]))); diff != "" {
			r.Errorf("%s differs from the model (-want +got):\n%.3000s", name, diff)
		}
	}
}

func (r *rig) count(op string, want int) {
	r.Helper()
	if r.ops[op] != want {
		r.Errorf("%s: %d rows, want %d", op, r.ops[op], want)
	}
}

func table(name string, object uint32, second string) *model.Table {
	return &model.Table{Owner: "APP", Name: name, Object: object, Key: []int{0}, Columns: []model.Column{
		{Name: "ID", Type: model.ParseType("NUMBER(20)"), NotNull: true}, {Name: "NOTE", Type: model.ParseType(second)},
	}}
}

// insert commits rows with the keys from first on, ten to a block.
func (r *rig) insert(t *model.Table, first, count int) {
	tx := r.db.Begin()
	for i := range count {
		if i%10 == 0 {
			r.db.FreshBlock(t)
		}
		r.must(tx.Apply(t, model.Edit{Op: model.Insert, After: []model.Value{model.Scaled(int64(first+i), 0), model.Text("note")}}))
	}
	tx.Commit()
}

// rekey commits another key for a row, or with 0 deletes it.
func (r *rig) rekey(t *model.Table, from, to int64) {
	tx := r.db.Begin()
	for _, row := range tx.Rows(t) {
		if values := slices.Clone(tx.Read(row)); values[0] == model.Scaled(from, 0) {
			edit := model.Edit{Op: model.Delete, Row: row}
			if values[0] = model.Scaled(to, 0); to != 0 {
				edit.Op, edit.After, edit.Set = model.Update, values, []int{0}
			}
			r.must(tx.Apply(t, edit))
		}
	}
	tx.Commit()
}

// byKeyRanges makes the tables' loads go by key.
func (r *rig) byKeyRanges() { r.must(r.server.Exec(`UPDATE DBA_TABLES SET ROW_MOVEMENT = 'ENABLED'`)) }
