package regress

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
)

var update = flag.Bool("update", false, "rewrite the expected files and the demo's logs") //nolint:gochecknoglobals // a test flag

// TestCases runs each folder in cases, as its README describes.
func TestCases(t *testing.T) {
	files, _ := filepath.Glob("cases/*/load.ini")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		dir := filepath.Dir(file)
		t.Run(filepath.Base(dir), func(t *testing.T) { runCase(t, dir) })
	}
}

func runCase(t *testing.T, dir string) {
	f := program.NewFolder(t)
	f.Must(os.CopyFS(f.Dir, os.DirFS(dir)))
	dictionary, err := script.Render(f.Read("source.sql"), f.Path("logs"))
	f.Must(err)
	if f.Read("dictionary.sql") == "" {
		f.Write("dictionary.sql", dictionary)
	}
	want := func(name, got string) {
		t.Helper()
		path := filepath.Join(dir, name)
		if *update && got != "" {
			f.Must(os.WriteFile(path, []byte(got), 0o644))
		} else if diff := cmp.Diff(f.Read(name), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
	if _, err := os.Stat(f.Path("expected.plan")); err == nil {
		want("expected.plan", f.Succeed("check", "load.ini").Stdout)
		return
	}

	first, second := f.Run("run", "--quiet", "load.ini"), f.Run("run", "--quiet", "load.ini")
	messages := "expected.jsonl"
	if format := regexp.MustCompile(`(?m)~(XML|CSV|SQL)$`).FindStringSubmatch(f.Read("load.ini")); format != nil {
		messages = "expected." + strings.ToLower(format[1])
	}
	sent := regexp.MustCompile(`("op":"\w"),"ts_ms":\d+,"ts_us":\d+,"ts_ns":\d+`) // Debezium's messages say when they were made
	want(messages, sent.ReplaceAllString(first.Stdout+second.Stdout+f.Read("changes.jsonl"), "$1"))
	want("expected.err", complaint(first))
	if _, err := os.Stat(f.Path("copy.db")); err == nil {
		want("expected.db", tables(t, f.Path("copy.db")))
	}
	if first.Exit != second.Exit || !strings.HasSuffix(complaint(first), strings.TrimPrefix(complaint(second), fmt.Sprintf("exit %d\n", second.Exit))) {
		t.Errorf("the second run ended otherwise: exit %d\n%s", second.Exit, second.Stderr)
	}
}

// complaint is a run's exit code, warnings and error, without the report.
func complaint(r program.Result) string {
	if r.Exit == 0 && r.Stderr == "" {
		return ""
	}
	return fmt.Sprintf("exit %d\n%s", r.Exit, regexp.MustCompile(`(?ms)^table +inserts.*? rows/s\.\n\n`).ReplaceAllString(r.Stderr, ""))
}

// tables is the database as the sqlite3 program shows it, without the high-water tables.
func tables(t *testing.T, path string) string {
	sqlite := require.Program(t, "sqlite3", "install the sqlite3 package")
	query := func(sql string) string {
		output, err := exec.Command(sqlite, "-batch", "-init", os.DevNull, path, sql).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return string(output)
	}
	var text string
	for name := range strings.Lines(query(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'redoload%' ORDER BY 1`)) {
		name = strings.TrimSuffix(name, "\n")
		cells := query(fmt.Sprintf(`SELECT group_concat('quote("' || name || '")', ', ') FROM pragma_table_info('%s')`, name))
		text += "table " + name + "\n" + query(fmt.Sprintf(`SELECT %s FROM "%s" ORDER BY 1`, cells, name))
	}
	return text
}
