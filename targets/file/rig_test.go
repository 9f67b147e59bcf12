package file

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, facts ...string) {
	t.Helper()
	for _, fact := range facts {
		if err == nil || !strings.Contains(err.Error(), fact) {
			t.Fatalf("got %v, want %q", err, fact)
		}
	}
}

// rig is a folder with a control file, whose target it drives as the loader does.
type rig struct {
	t      testing.TB
	dir    string
	plan   *grammar.Plan
	maps   []*change.Map
	serial uint64
}

// newRig takes the output line from the path on, and any further lines. The path is below out.
func newRig(t testing.TB, output ...string) *rig {
	r := &rig{t: t, dir: t.TempDir(), maps: []*change.Map{table("HR", "A"), table("HR", "B")}}
	r.edit(output...)
	return r
}

func (r *rig) edit(output ...string) {
	r.t.Helper()
	path := filepath.Join(r.dir, "load.ini")
	text := "LoaderName~" + targettest.Loader + "\ninput~redo~logs\nDictionary~d.sql\nTable~HR.*\noutput~file~synch~out/" + strings.Join(output, "\n")
	must(r.t, os.WriteFile(path, []byte(text), 0o600))
	var err error
	r.plan, err = grammar.Load(path)
	must(r.t, err)
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, "out", name) }

func table(owner, name string, more ...string) *change.Map {
	source := &change.Table{Database: "DB", Owner: owner, Name: name, Key: []int{0}}
	for _, column := range append([]string{"ID"}, more...) {
		source.Columns = append(source.Columns, change.Column{Name: column, Type: change.Varchar, Declared: "VARCHAR2(4000)", Length: 4000, Charset: change.AL32UTF8})
	}
	return &change.Map{Name: name, Source: source, Target: name, Columns: source.Columns, Key: source.Key}
}

// transaction inserts the row <id> into each table, on a day of March 2020, or at no known time for 0.
func transaction(id, day int, maps ...*change.Map) (rows change.List) {
	commit := &change.Commit{XID: change.XID{Segment: 1, Sequence: uint32(id)}, SCN: uint64(id)}
	if day > 0 {
		commit.Time = time.Date(2020, 3, day+1, 1, 0, 0, 0, time.FixedZone("", 2*3600))
	}
	for i, m := range maps {
		rows = append(rows, change.Row{
			Table: m.Source, Map: m, Op: change.Insert, Commit: commit, SCN: uint64(id), Last: i == len(maps)-1,
			Address: change.Address{Thread: 1, Sequence: 1, Block: uint32(id), Offset: 16},
			After:   slices.Repeat([]change.Value{change.Bytes([]byte("row" + strconv.Itoa(id) + "x"))}, len(m.Columns)),
		})
	}
	return rows
}

func (r *rig) target() *Target {
	target := New(r.plan)
	r.t.Cleanup(func() { _ = target.Close() })
	return target
}

func (r *rig) open(target *Target, mode change.OpenMode) error {
	stored, err := target.Open(r.t.Context(), mode)
	if r.serial = 0; stored.Position != nil {
		r.serial = stored.Position.Serial
	}
	return err
}

// start is the start of a run.
func (r *rig) start(target *Target) error {
	err := r.open(target, change.Resume)
	if err == nil && r.serial == 0 {
		err = r.commit(target)
	}
	if err == nil {
		err = target.Prepare(r.t.Context(), r.maps)
	}
	if err == nil {
		err = r.finish(target, change.Busy)
	}
	return err
}

func (r *rig) started() *Target {
	r.t.Helper()
	target := r.target()
	must(r.t, r.start(target))
	return target
}

func (r *rig) commit(target *Target, transactions ...change.List) error {
	if len(transactions) > 0 {
		if err := target.Write(r.t.Context(), slices.Concat(transactions...)); err != nil {
			return err
		}
	}
	r.serial++
	return target.Commit(r.t.Context(), change.Position{Serial: r.serial}, nil)
}

func (r *rig) finish(target *Target, moment change.Moment) error {
	if due, err := target.Finish(moment); err != nil || !due {
		return err
	}
	return r.commit(target)
}

// run is a whole run with one checkpoint.
func (r *rig) run(transactions ...change.List) error {
	target := r.target()
	defer target.Close()
	err := r.start(target)
	if err == nil {
		err = r.commit(target, transactions...)
	}
	if err == nil {
		err = r.finish(target, change.Ending)
	}
	return err
}

// move is what the position command does.
func (r *rig) move(mode change.OpenMode) error {
	target := r.target()
	defer target.Close()
	if err := r.open(target, mode); err != nil {
		return err
	}
	return r.commit(target)
}

// kill lets go of the files and undoes nothing.
func kill(target *Target) {
	if target.lock != nil {
		_ = target.lock.Close()
	}
	target.lock = nil
}

// files lists what is below out, but for the lock.
func (r *rig) files() (visible, hidden []string) {
	must(r.t, fs.WalkDir(os.DirFS(r.path("")), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() || strings.HasSuffix(name, ".lock"):
		case strings.HasPrefix(entry.Name(), "."):
			hidden = append(hidden, name)
		default:
			visible = append(visible, name)
		}
		return nil
	}))
	return visible, hidden
}

// read returns a file's content, unpacked.
func (r *rig) read(name string) []byte {
	r.t.Helper()
	data, err := os.ReadFile(r.path(name))
	must(r.t, err)
	var in io.Reader = bytes.NewReader(data)
	if strings.Contains(name, ".gz") && len(data) > 0 {
		in, err = gzip.NewReader(in)
	} else if strings.Contains(name, ".zst") {
		in, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
	}
	must(r.t, err)
	data, err = io.ReadAll(in)
	must(r.t, err)
	return data
}

// want checks the visible files, each given as its name and the ids of its rows, and the number of hidden ones.
func (r *rig) want(hiddenFiles int, files ...string) {
	r.t.Helper()
	visible, hidden := r.files()
	for i, name := range visible {
		visible[i] = strings.Join(append([]string{name}, ids(r.read(name))...), " ")
	}
	if !slices.Equal(visible, files) || len(hidden) != hiddenFiles {
		r.t.Fatalf("got %q and %q, want %q and %d hidden", visible, hidden, files, hiddenFiles)
	}
}

// ids lists the rows in a document of any format. A message has its row's id once or more.
func ids(document []byte) (found []string) {
	for _, rest := range strings.Split(string(document), "row")[1:] {
		id, _, _ := strings.Cut(rest, "x")
		if _, err := strconv.Atoi(id); err == nil {
			found = append(found, id)
		}
	}
	return slices.Compact(found)
}
