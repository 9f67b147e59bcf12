package mapping

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/oracle/encode"
	"github.com/redoload/redoload/regress/golden"
)

var _ = flag.Bool("update", false, "rewrite the golden messages")

func TestEveryMessageHasATest(t *testing.T) {
	golden.HasEveryMessage(t, "there is a row", "the source gave a row", string(virtualAbsent)) // no control file causes these
}

// TestMessages runs each case's lines on HR.STAFF and HR.JOBS. Its comments are steps:
//
//	# table NAME (COLUMNS)      another table, or another definition
//	# ddl NAME (COLUMNS)        the same while running; "ddl OLD>NEW" renames
//	# gone NAME                 an earlier run has seen it dropped
//	# object NAME               the table gets another object id
//	# waits NAME                the table is still to be loaded, until "loads"
//	# unloadable                what a load would say of the first map of HR.STAFF, were its target full, or its rows without ROWIDs
//	# reloaded                  what a later stage may say of that map when the capture loads its table
//	# accept                    what "position --accept" would take on trust
//	# logging                   what the maps ask of the logs
//	# was LINE                  a line of the file that the position was saved with
//	# update, truncate, move    a change to HR.STAFF; the update has only ID = 1 and a new SALARY of 0
func TestMessages(t *testing.T) {
	golden.Run(t, "testdata/messages.txt", func(t *testing.T, input string) string {
		t.Chdir(t.TempDir())
		s := scene{T: t, tables: map[string]*change.Table{}}
		s.define("HR.STAFF (id NUMBER PRIMARY KEY, name VARCHAR2(9), salary NUMBER, notes CLOB)")
		s.define("HR.JOBS (id NUMBER PRIMARY KEY, title VARCHAR2(9))")
		if err := s.play(input); err != nil {
			s.said = append(s.said, err.Error())
		}
		return strings.Join(s.said, "\n")
	})
}

func TestAMapHasALimitOfColumns(t *testing.T) {
	t.Chdir(t.TempDir())
	s, lines := scene{T: t, tables: map[string]*change.Table{}}, strings.Builder{}
	s.define("HR.T (id NUMBER)")
	for i := range mostAdded + 2 {
		fmt.Fprintf(&lines, "VirtualColumn~t~SCN~c%d\n", i)
	}
	const want = "load.ini:4097:21: HR.T would have more than 4096 computed and virtual columns; divide them among several maps\n"
	if err := s.play(lines.String()); !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v", err)
	}
}

type scene struct {
	*testing.T
	tables map[string]*change.Table
	said   []string
}

func (s *scene) define(text string) {
	name, _, _ := strings.Cut(text, " ")
	if old, renamed, ok := strings.Cut(name, ">"); ok {
		table := *s.tables[old]
		delete(s.tables, old)
		table.Owner, table.Name, _ = strings.Cut(renamed, ".")
		s.tables[renamed] = &table
		return
	}
	owner, short, _ := strings.Cut(name, ".")
	table, err := dictionary.Define(owner, short, "CREATE TABLE "+text, grammar.Oracle{})
	if err != nil {
		s.Fatal(err)
	}
	s.tables[name] = &table.Table
}

func (s *scene) selected(plan *grammar.Plan) (tables []*change.Table) {
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		if table := s.tables[name]; plan.Selection.Selects(table.Owner, table.Name) {
			tables = append(tables, table)
		}
	}
	return tables
}

func (s *scene) open(lines string, progress change.Progress, stored map[string]json.RawMessage) (*Mapper, error) {
	if !strings.Contains(lines, "oracle~connect") && !strings.Contains(lines, "input~queue") {
		lines += "\ninput~redo~logs\nDictionary~tables.sql"
	}
	if err := os.WriteFile("load.ini", []byte(lines+"\nTable~*.*\noutput~sql~synch~sqlite:copy.db"), 0o644); err != nil {
		s.Fatal(err)
	}
	plan, err := grammar.Load("load.ini")
	if err != nil {
		s.Fatal(err)
	}
	return Open(plan, change.Opened{Tables: s.selected(plan), Progress: progress}, stored, layout{})
}

func (s *scene) play(input string) error {
	var later [][2]string
	progress, stored := change.Progress{Loads: map[string]json.RawMessage{}}, map[string]json.RawMessage{}
	for line := range strings.SplitSeq(input, "\n") {
		step, isStep := strings.CutPrefix(line, "# ")
		switch verb, rest, _ := strings.Cut(step, " "); {
		case !isStep:
		case verb == "table":
			s.define(rest)
		case verb == "gone":
			delete(s.tables, rest)
			owner, table, _ := strings.Cut(rest, ".")
			stored[PastPrefix+rest], _ = json.Marshal(past{Owner: owner, Table: table, Gone: true})
		case verb == "object":
			s.tables[rest].Objects = append(s.tables[rest].Objects, uint32(70001+len(s.tables[rest].Objects)))
		case verb == "waits":
			progress.Loads[rest] = json.RawMessage(`{"truncate":true}`)
		case verb == "was":
			earlier, err := s.open(rest, progress, nil)
			if err != nil {
				s.Fatal(err)
			}
			for _, record := range earlier.Compare(nil, nil).Records {
				stored[record.Key] = record.Value
			}
		default:
			later = append(later, [2]string{verb, rest})
		}
	}
	m, err := s.open(input, progress, stored)
	if err != nil {
		return err
	}
	for _, note := range slices.Concat(m.Idle(), IdleExcludes(m.plan.Selection, slices.Collect(maps.Values(s.tables)))) {
		s.said = append(s.said, fmt.Sprintf("%s: note: %s", note.At, note.Text))
	}
	if len(stored) > 0 {
		s.said = append(s.said, m.Compare(stored, nil).Unsafe...)
	}
	err = m.Exposes()
	for i := 0; i < len(later) && err == nil; i++ {
		err = s.step(m, later[i][0], later[i][1])
	}
	for _, warning := range m.Warnings {
		s.said = append(s.said, "warning: "+withPlace(warning))
	}
	return err
}

func (s *scene) step(m *Mapper, verb, rest string) (err error) {
	row := change.Row{Table: s.tables["HR.STAFF"], Commit: &change.Commit{SCN: 8}, SCN: 7, Op: change.Truncate, Last: true}
	switch verb {
	case "ddl":
		s.define(rest)
		_, err = m.Follow(s.selected(m.plan))
		return err
	case "loads":
		_, err = m.Follow(m.Due(change.Checkpoint{}))
		return err
	case "unloadable":
		r := m.routes[row.Table][0]
		if err = r.holdsRows("its table"); r.isMixed() {
			return errors.Join(err, r.outline().Unemptiable())
		} else if r.m.Action == change.Audit {
			return errors.Join(err, r.namelessRows(), errors.New(r.gap(&row)))
		} else if r.m.Action == change.Rollup && !r.loadsOnce() {
			return errors.Join(err, r.holdsOtherKeys("its table"))
		}
		return err
	case "reloaded":
		r := m.routes[row.Table][0]
		s.said = append(s.said, r.onTop(&row), inheritedGap(r.m, row.SCN))
		return r.holdsRows("its table")
	case "accept":
		s.said = append(s.said, m.Trust()...)
		return nil
	case "logging":
		for _, remark := range m.LoggingRemarks() {
			s.said = append(s.said, remark.Text)
		}
		return nil
	case "moved":
		row.SQL = "ALTER TABLE staff MOVE"
		s.said = append(s.said, m.routes[row.Table][0].newRowIDs(&row))
		return nil
	case "move":
		row.Op, row.Moves, row.SQL = change.DDL, true, "ALTER TABLE staff MOVE"
	case "update":
		number := func(n uint64) change.Value { return change.Bytes(encode.Uint(nil, n)) }
		row.Op, row.Before, row.After = change.Update, []change.Value{number(1), {}, number(5), {}}, []change.Value{number(1), {}, number(0), {}}
	}
	return m.Apply(change.List{row}).Scan(func([]change.Row) error { return nil })
}

type layout struct{ change.Layout }

func (layout) Destinations(all []*change.Map) (names []string, err error) {
	for _, m := range all {
		names = append(names, "table "+m.Target)
	}
	return names, nil
}
