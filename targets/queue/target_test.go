package queue

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue"
	"github.com/redoload/redoload/loader/queue/native"
	"github.com/redoload/redoload/regress/targettest"
	"github.com/redoload/redoload/targets/format"
)

// messages returns all that a queue holds as JSON lines.
func messages(t *testing.T, dir string) ([]byte, error) {
	var out format.Buffer
	encoder, err := format.New(format.Spec{})
	if err != nil {
		t.Fatal(err)
	}
	feed := queue.NewFeed(dir, "")
	defer feed.Close()
	err = native.Walk(t.Context(), feed, t.TempDir(), 1<<20, func(_ native.Mark, tables []*change.Table, rows change.Rows) error {
		if rows == nil {
			return nil
		}
		maps := map[*change.Table]*change.Map{}
		for _, table := range tables {
			maps[table] = &change.Map{Name: table.Name, Source: table, Target: table.Name, Columns: table.Columns, Key: table.Key}
		}
		mapped := change.Filter(rows, func(row *change.Row) bool {
			row.Map = maps[row.Table]
			return true
		})
		return format.Scan(mapped, func(m *format.Message) error {
			err := encoder.Encode(&out, m)
			out.Bytes = append(out.Bytes, '\n')
			return err
		})
	})
	return out.Bytes, err
}

func TestSuite(t *testing.T) {
	for _, format := range []grammar.Format{grammar.Native, grammar.SQLText} {
		t.Run(format.String(), func(t *testing.T) { suite(t, format) })
	}
}

func suite(t *testing.T, format grammar.Format) {
	targettest.Run(t, func(t *testing.T) targettest.Fixture {
		plan := &grammar.Plan{Name: targettest.Loader}
		plan.Output.Messages.Format = format
		plan.Output.Queue = grammar.Queue{Dir: filepath.Join(t.TempDir(), "q"), RotateSize: 1 << 20}
		return targettest.Fixture{
			New:  func() change.Target { return New(plan) },
			Kill: func(target change.Target) { _ = target.Close() }, // it only gives up the lock
			Table: func(m *change.Map) []targettest.Row {
				lines, err := messages(t, plan.Output.Queue.Dir)
				if err != nil {
					t.Fatal(err)
				}
				return targettest.Replay(t, m, bytes.FieldsFunc(lines, func(r rune) bool { return r == '\n' }), false, false)
			},
			Later: func() error {
				_, err := messages(t, plan.Output.Queue.Dir)
				return err
			},
		}
	})
}
