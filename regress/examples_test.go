package regress

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
)

// examples returns a folder with a copy of the control files, without what running them has left.
func examples(t *testing.T) (f *program.Folder, files []string) {
	f = program.NewFolder(t)
	f.Must(os.CopyFS(f.Path("controlfiles/demo"), os.DirFS("../controlfiles/demo")))
	f.Must(os.CopyFS(f.Path("controlfiles/receiver"), os.DirFS("../controlfiles/receiver")))
	paths, _ := filepath.Glob("../controlfiles/*.ini")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		f.Must(err)
		files = append(files, "controlfiles/"+filepath.Base(path))
		f.Write(files[len(files)-1], string(data))
	}
	return f, files
}

func TestDemoLogsComeFromTheirScript(t *testing.T) {
	f, _ := examples(t)
	dictionary, err := script.Render(f.Read("controlfiles/demo/source.sql"), f.Path("fresh/logs"))
	f.Must(err)
	f.Must(os.WriteFile(f.Path("fresh/dictionary.sql"), []byte(dictionary), 0o644))
	if *update {
		f.Must(os.RemoveAll("../controlfiles/demo/logs"))
		f.Must(os.RemoveAll("../controlfiles/demo/dictionary.sql"))
		f.Must(os.CopyFS("../controlfiles/demo", os.DirFS(f.Path("fresh"))))
		return
	}
	logs, _ := filepath.Glob(f.Path("fresh/logs/*"))
	for _, path := range append(logs, f.Path("fresh/dictionary.sql")) {
		name := strings.TrimPrefix(path, f.Path("fresh"))
		if f.Read("fresh"+name) != f.Read("controlfiles/demo"+name) {
			t.Errorf("controlfiles/demo%s is out of date; run this test with -update", name)
		}
	}
}

func TestDemo(t *testing.T) {
	f, _ := examples(t)
	report := f.Run("run", "controlfiles/demo.ini")
	report.Want(t, 0, "sqlite3 controlfiles/demo.db")

	readme, err := os.ReadFile("../README.md")
	f.Must(err)
	for line := range strings.Lines(report.Stderr) {
		if !strings.Contains(line, "rows/s") && !strings.Contains(string(readme), line) {
			t.Errorf("the README does not show %q", line)
		}
	}
	const want = `table CUSTOMERS
1|'Harbour Books'|'Lisbon'
2|'Café Öst'|'Malmö'
3|'Northern Tools'|'Tromsø'
table ORDERS
100|1|'2026-03-02T09:00:01'|'249.9'|'SHIPPED'
103|3|'2026-03-02T09:00:04'|'1200'|'NEW'
`
	if got := tables(t, f.Path("controlfiles/demo.db")); got != want {
		t.Fatalf("got\n%s", got)
	}
}

// An example that needs a server is only checked here.
func TestExamples(t *testing.T) {
	f, files := examples(t)
	t.Setenv("ORACLE_PASSWORD", "unused")
	for _, file := range files {
		switch plan := f.Succeed("check", file).Stdout; {
		case strings.Contains(plan, "saved LogMiner rows"):
			f.Run("run", file).Want(t, 0, "2 rows in 1 transaction")
		case !regexp.MustCompile("Kafka|LogMiner|service|PostgreSQL").MatchString(plan):
			f.Run("run", file).Want(t, 0, "9 rows in 5 transactions")
		}
	}
	if got := tables(t, f.Path("controlfiles/saved.db")); got != "table PART\n'1'|'wing nut'|'AAAS01AAEAAAAFbAAA'\n" {
		t.Error(got)
	}
}

func TestCommandLineMistakesExit2(t *testing.T) {
	f, _ := examples(t)
	for line, fact := range map[string]string{
		"":                                         "a command is needed",
		"rn controlfiles/demo.ini":                 "Did you mean this?",
		"run":                                      "takes one control file",
		"run --fast controlfiles/demo.ini":         "unknown flag: --fast",
		"run missing.ini":                          "missing.ini: cannot read the control file",
		"run --json controlfiles/stdout.ini":       "would mix the report",
		"position --set-scn x missing.ini":         `invalid argument "x"`,
		"position --set-scn 0 missing.ini":         "needs an SCN above 0",
		"position --reset --accept missing.ini":    "[reset accept]",
		"run --follow controlfiles/demo.ini":       "--follow needs a live database",
		"resync controlfiles/demo.ini SHOP.ORDERS": "resync needs a live database",
		"script controlfiles/demo.ini":             "the word source",
		"dump":                                     "at least one file",
	} {
		f.Run(strings.Fields(line)...).Want(t, 2, fact)
	}
}

func TestDump(t *testing.T) {
	f, _ := examples(t)
	for flag, fact := range map[string]string{
		"--summary":      "transactions  5 committed, 1 rolled back, 0 open at the end",
		"--transactions": "rollback scn=",
		"--records":      "after 1=c102 2=486172626f757220426f6f6b73 3=4c6973626f6e",
		"--json":         `"committed":5,"rolled_back":1`,
	} {
		if got := f.Succeed("dump", flag, "controlfiles/demo/logs").Stdout; !strings.Contains(got, fact) {
			t.Errorf("%s does not show %q:\n%s", flag, fact, got)
		}
	}
}
