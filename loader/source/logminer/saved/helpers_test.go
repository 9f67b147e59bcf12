package saved_test

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/logminer/saved"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// job is a plan, and what a target has of it.
type job struct {
	t        *testing.T
	plan     *grammar.Plan
	position *change.Position
	opened   change.Opened
	rows     []change.Row
}

func newJob(t *testing.T, content string) *job {
	dir := t.TempDir()
	j := &job{t: t, plan: &grammar.Plan{State: dir, Memory: 1 << 24}}
	j.plan.Input.Saved.Path.Path = filepath.Join(dir, "rows.csv")
	j.plan.Selection.Tables = []grammar.Pattern{{Owner: "A", Table: "*"}}
	j.write(content)
	return j
}

func committedJob(t *testing.T, content string) *job {
	j := newJob(t, content)
	j.plan.Input.Saved.Committed = true
	return j
}

func (j *job) write(content string) {
	if err := os.WriteFile(j.plan.Input.Saved.Path.Path, []byte(content), 0o600); err != nil {
		j.t.Fatal(err)
	}
}

func (j *job) define(script string) {
	path := filepath.Join(j.plan.State, "tables.sql")
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		j.t.Fatal(err)
	}
	j.plan.Input.Dictionaries = []grammar.Path{{Path: path}}
}

// run goes on from the position, until the file ends or, if once, until a checkpoint has rows.
func (j *job) run(once bool) (ended bool, err error) {
	dict, err := dictionary.Load(j.plan.Input)
	if err != nil {
		return false, err
	}
	source, err := saved.New(j.plan, dict)
	if err != nil {
		return false, err
	}
	defer source.Close()
	if j.opened, err = source.Open(j.t.Context(), change.Stored{Position: j.position}, change.Resume); err != nil {
		return false, err
	}
	for {
		checkpoint, err := source.Next(j.t.Context(), change.Limit{Transactions: 1, Interval: time.Hour})
		if j.position = (&change.Position{Progress: checkpoint.Progress}); checkpoint.Rows != nil {
			err = errors.Join(err, checkpoint.Rows.Scan(func(batch []change.Row) error {
				for i := range batch {
					j.rows = append(j.rows, batch[i].Clone())
				}
				return nil
			}))
		}
		source.Done(checkpoint)
		if errors.Is(err, io.EOF) {
			return true, nil
		} else if err != nil || once && checkpoint.Rows != nil {
			return false, err
		}
	}
}

// expect runs to the end, with a restart after every checkpoint, and compares what is newly delivered.
func (j *job) expect(want ...string) {
	j.t.Helper()
	j.rows = nil
	for ended := false; !ended; {
		var err error
		if ended, err = j.run(true); err != nil {
			j.t.Fatal(err)
		}
	}
	var got []string
	for _, row := range j.rows {
		got = append(got, strings.TrimSpace(row.Op.String()+" "+row.Table.Name+" "+strings.Join(texts(j.t, row.Table, row.After), ",")))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		j.t.Errorf("-want +got:\n%s", diff)
	}
}

func (j *job) refuses(want string) {
	j.t.Helper()
	if _, err := j.run(false); err == nil || !strings.Contains(err.Error(), want) {
		j.t.Errorf("got %v, want an error with %q", err, want)
	}
}

// texts has "" for NULL, and "?" for a column that is absent.
func texts(t *testing.T, table *change.Table, image []change.Value) (all []string) {
	for i, value := range image {
		text, err := []byte(nil), error(nil)
		if value.IsAbsent() {
			text = []byte("?")
		} else if value.IsSpilled() {
			text, err = io.ReadAll(value.Open())
		} else if !value.IsNull() {
			text, err = decode.Append(nil, &table.Columns[i], value.Data())
		}
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, string(text))
	}
	return all
}
