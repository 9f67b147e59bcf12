package grammar

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// The ends that make a whole control file of the lines under test.
const (
	inputLines = "input~redo~logs\nDictionary~tables.sql\nTable~HR.*\n"
	toFile     = "\noutput~file~synch~-\n" + inputLines
	toSQL      = "\noutput~sql~synch~sqlite:copy.db\n" + inputLines
	toKafka    = "\noutput~kafka~synch~k1:9092\n" + inputLines
	toNowhere  = "\n" + inputLines
)

// inFolder moves the test to an empty folder, and sets the variables that the cases use.
func inFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	for name, text := range map[string]string{
		"RL_EMPTY": "", "RL_WORD": "orders", "RL_ODD": `a~b ! 'c" ${RL_WORD} \`, "RL_BROKERS": "k1:1, k2:2",
		"RL_TABLE": "hr.emp", "RL_LOGS": "/mnt/logs", "RL_NEAR": "near", "RL_HIDDEN": "hunter 2", "RL_PART": "Table_Name",
		"Rl_Twin": "/a", "rL_tWIN": "/b",
	} {
		t.Setenv(name, text)
	}
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, text string) *Plan {
	t.Helper()
	write(t, "load.ini", text)
	plan, err := Load("load.ini")
	if err != nil {
		t.Fatalf("refused:\n%v", err)
	}
	return plan
}

func problemsOf(t *testing.T, path string) Problems {
	t.Helper()
	plan, err := Load(path)
	problems, ok := errors.AsType[Problems](err)
	if !ok || plan != nil {
		t.Fatalf("got the plan %+v and the error %v, want only Problems", plan, err)
	}
	return problems
}

func mustRefuse(t *testing.T, text string) Problems {
	t.Helper()
	write(t, "load.ini", text)
	return problemsOf(t, "load.ini")
}

// headlines gives each problem's first line, without the name load.ini before it.
func headlines(problems Problems) string {
	var lines []string
	for _, p := range problems {
		first, _, _ := strings.Cut(p.String(), "\n")
		lines = append(lines, strings.TrimPrefix(first, "load.ini:"))
	}
	return strings.Join(lines, "\n")
}

func same(t *testing.T, got, want any, options ...cmp.Option) {
	t.Helper()
	options = append(options, cmp.Transformer("zone", func(z *time.Location) string {
		if z == nil {
			return "none"
		}
		return z.String() + time.Date(2026, 1, 1, 0, 0, 0, 0, z).Format(" -07:00")
	}))
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func anyPlace() cmp.Option {
	return cmp.Options{
		cmpopts.IgnoreTypes(Place{}), cmpopts.IgnoreFields(Property{}, "Dir"), cmpopts.IgnoreFields(Pattern{}, "Line"),
		cmpopts.IgnoreFields(Plan{}, "TableLines"),
	}
}
