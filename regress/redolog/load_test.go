package redolog_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

func TestABenchmarkChangeIsAbout500Bytes(t *testing.T) {
	const rows = 6000
	w := check(model.New(model.Benchmark(1, rows)))(t)
	load := check(redolog.Generate(t.TempDir(), w, redolog.Benchmark()))(t)
	verify(t, load.Logs, w, redolog.Benchmark())
	if size := load.Logs[0].Size / rows; size < 450 || size > 550 {
		t.Errorf("a change takes %d bytes", size)
	}
}

func TestGenerateWritesAFolderThatRuns(t *testing.T) {
	work := model.Awkward(1, 10)
	work.Tables, work.Columns, work.Keyless = 1, 2, false
	w, dir := check(model.New(work))(t), t.TempDir()
	load := check(redolog.Generate(dir, w, redolog.Options{}, "output~sql~synch~sqlite:copy.db"))(t)
	want := "input~redo~logs\nDictionary~dictionary.sql\nObject~APP.T1~70001\nObject~APP.UNSELECTED~70002\n" +
		"Table~APP.T1\noutput~sql~synch~sqlite:copy.db\n"
	if got := string(check(os.ReadFile(load.ControlFile))(t)); got != want {
		t.Errorf("the control file is\n%s", got)
	}
	want = "CREATE TABLE APP.T1 (\n  ID NUMBER(12) NOT NULL,\n  NAME_2 VARCHAR2(40),\n  PRIMARY KEY (ID)\n);\nCREATE TABLE APP.UNSELECTED"
	if got := string(check(os.ReadFile(filepath.Join(dir, "dictionary.sql")))(t)); !strings.HasPrefix(got, want) {
		t.Errorf("the dictionary is\n%s", got)
	}
	if _, err := redolog.Generate(dir, w, redolog.Options{}); err == nil {
		t.Error("new logs were mixed with the old ones")
	}
}

func BenchmarkGenerate(b *testing.B) {
	w := check(model.New(model.Benchmark(1, b.N)))(b)
	check(redolog.Generate(b.TempDir(), w, redolog.Benchmark()))(b)
}
