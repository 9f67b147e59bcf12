package file

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

func newPlan(t *testing.T) *grammar.Plan {
	plan := &grammar.Plan{Name: targettest.Loader, Dir: t.TempDir()}
	plan.State, plan.Output.File.Path = filepath.Join(plan.Dir, "state"), filepath.Join(plan.Dir, "new", "out.jsonl")
	return plan
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFileSuite(t *testing.T) {
	targettest.Run(t, func(t *testing.T) targettest.Fixture {
		plan := newPlan(t)
		return targettest.Fixture{
			New: func() change.Target { return New(plan) },
			Kill: func(target change.Target) {
				target.(*Target).settled = false // so that Close only lets go of the file
				must(t, target.Close())
			},
			Table: func(m *change.Map) []targettest.Row {
				data, err := os.ReadFile(plan.Output.File.Path)
				must(t, err)
				return targettest.Replay(t, m, slices.Collect(bytes.Lines(data)), false, false)
			},
		}
	})
}

func TestStreamSuite(t *testing.T) {
	targettest.Run(t, func(t *testing.T) targettest.Fixture {
		plan, out := newPlan(t), new(bytes.Buffer)
		return targettest.Fixture{
			New: func() change.Target { return NewStream(plan, out) },
			Table: func(m *change.Map) []targettest.Row {
				return targettest.Replay(t, m, slices.Collect(bytes.Lines(out.Bytes())), false, true)
			},
			Repeats: true, WriteOnly: true,
		}
	})
}

const line = `{"id":"1"}` + "\n"

// committed returns an open target whose position covers one line.
func committed(t *testing.T, plan *grammar.Plan) *Target {
	target := New(plan)
	t.Cleanup(func() { _ = target.Close() })
	_, err := target.Open(t.Context(), change.Resume)
	must(t, err)
	_, err = appender{target}.Write([]byte(line))
	must(t, err)
	must(t, target.Commit(t.Context(), change.Position{Serial: 1}, nil))
	return target
}

func TestOpenFindsTheFileChanged(t *testing.T) {
	long := `{"id":"` + strings.Repeat("x", 200_000)
	for name, test := range map[string]struct{ found, refusal, left string }{
		"a torn tail":            {found: line + line + `{"id":"3`, left: line},
		"emptied":                {found: "", refusal: "has 0 bytes, but 11 were committed", left: ""},
		"replaced":               {found: "other text, longer", refusal: "is not the file", left: "other text, longer\n"},
		"replaced by a torn one": {found: `{"id":"2"}` + "\n" + long, refusal: "is not the file", left: `{"id":"2"}` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := newPlan(t)
			must(t, committed(t, plan).Close())
			must(t, os.WriteFile(plan.Output.File.Path, []byte(test.found), 0o600))
			reopen := func(mode change.OpenMode) (string, error) {
				target := New(plan)
				_, err := target.Open(t.Context(), mode)
				must(t, target.Close())
				data, _ := os.ReadFile(plan.Output.File.Path)
				return string(data), err
			}
			got, err := reopen(change.Resume)
			if test.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), test.refusal) || got != test.found {
					t.Fatalf("got %v, and the file has %.50q", err, got)
				}
				got, err = reopen(change.Accept)
			}
			if err != nil || got != test.left {
				t.Fatalf("got %v, and the file has %.50q", err, got)
			}
		})
	}
}

func TestRotationDuringARunStops(t *testing.T) {
	plan := newPlan(t)
	target := committed(t, plan)
	must(t, os.Rename(target.path, target.path+".1"))
	_, err := appender{target}.Write([]byte(line))
	must(t, err)
	if err := target.Commit(t.Context(), change.Position{Serial: 2}, nil); err == nil || !strings.Contains(err.Error(), "moved or changed") {
		t.Fatalf("got %v", err)
	}
}

func TestTwoLoadersCannotShareAFile(t *testing.T) {
	plan, other := newPlan(t), newPlan(t)
	committed(t, plan)
	other.Output = plan.Output
	second := New(other)
	defer second.Close()
	if _, err := second.Open(t.Context(), change.Resume); change.KindOf(err) != change.Fenced {
		t.Fatalf("got %v", err)
	}
}
