package regress

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/require"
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
	f.Run("run", "controlfiles/demo.ini").Want(t, 0, "sqlite3 controlfiles/demo.db")
	if got := tables(t, f.Path("controlfiles/demo.db")); got != demoCustomers+demoOrders {
		t.Fatalf("got\n%s", got)
	}
}

// The tables that the sample logs leave in a plain copy.
const (
	demoCustomers = `table CUSTOMERS
1|'Harbour Books'|'Lisbon'
2|'Café Öst'|'Malmö'
3|'Northern Tools'|'Tromsø'
`
	demoOrders = `table ORDERS
100|1|'2026-03-02T09:00:01'|'249.9'|'SHIPPED'
103|3|'2026-03-02T09:00:04'|'1200'|'NEW'
`
)

// exampleResults has a query on each example's database, and its answer. The values follow from demo/source.sql.
func exampleResults() map[string][2]string {
	return map[string][2]string{
		"demo":   {`SELECT group_concat(ID || STATUS, ' ') FROM ORDERS`, "100SHIPPED 103NEW"},
		"cron":   {`SELECT group_concat(ID || STATUS, ' ') FROM ORDERS`, "100SHIPPED 103NEW"},
		"filter": {`SELECT ID FROM CUSTOMERS UNION ALL SELECT ID FROM ORDERS`, "1 3 103"},
		"rename": {`SELECT group_concat(name) FROM pragma_table_info('clients'); SELECT * FROM clients WHERE client_id = 2`, "client_id,company 2|Café Öst"},
		"mask": {`SELECT o.ID, NAME, quote(CITY), length(c.ID) FROM ORDERS o JOIN CUSTOMERS c ON c.ID = CUSTOMER_ID ORDER BY 1`,
			"100|H***|NULL|64 103|N***|NULL|64"},
		"audit": {`SELECT ID, AUDIT_ACTION, STATUS FROM ORDERS_HISTORY ORDER BY AUDIT_COMMIT_SCN, AUDIT_SEQUENCE; SELECT count(*) FROM CUSTOMERS_HISTORY`,
			"100|insert|NEW 101|insert|NEW 103|insert|NEW 100|update|SHIPPED 101|delete|NEW 4"},
		"rollup": {`SELECT ID, STATUS FROM ALL_ORDERS ORDER BY 1`, "100|SHIPPED 101|NEW 103|NEW"},
		"computed": {`SELECT ID, GROSS, BAND, LAST_ACTION, CHANGED_AT FROM ORDERS ORDER BY 1`,
			"100|307.38|small|update|2026-03-02T09:00:04 103|1476|large|insert|2026-03-02T09:00:04"},
		"merge":   {`SELECT REGION, ID FROM ORDERS ORDER BY 1, 2`, "east|100 east|103 west|100 west|103"},
		"fan-out": {`SELECT count(*) FROM ORDERS; SELECT ID FROM OPEN_ORDERS; SELECT ID, WAS, STATUS FROM STATUS_CHANGES`, "2 103 100|NEW|SHIPPED"},
	}
}

func askSQLite(t *testing.T, path, sql string) string {
	t.Helper()
	sqlite := require.Program(t, "sqlite3", "install the sqlite3 package")
	output, err := exec.CommandContext(t.Context(), sqlite, "-batch", "-init", os.DevNull, path, sql).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return strings.Join(strings.Fields(string(output)), " ")
}

// An example that needs a server is only checked here. Those of the SQL servers run in sqltargets.
func TestExamples(t *testing.T) {
	f, files := examples(t)
	for name, value := range map[string]string{"ORACLE_PASSWORD": "unused", "TARGET_PASSWORD": "unused", "REGION": ""} {
		t.Setenv(name, value)
	}
	results := exampleResults()
	for _, file := range files {
		name, check := strings.TrimSuffix(filepath.Base(file), ".ini"), f.Run("check", file)
		if name == "odbc" && check.Exit != 0 {
			check.Want(t, 2, "-tags odbc")
			continue
		}
		if check.Want(t, 0); strings.Contains(check.Stdout, "no effect") {
			t.Errorf("%s:\n%s", file, check.Stdout)
		}
		switch result, known := results[name]; {
		case known:
			if f.Succeed("run", file); name == "merge" {
				t.Setenv("REGION", "west")
				f.Succeed("run", file)
			}
			if got := askSQLite(t, f.Path("controlfiles/"+name+".db"), result[0]); got != result[1] {
				t.Errorf("%s gives %s, want %s", file, got, result[1])
			}
		case strings.Contains(check.Stdout, "saved LogMiner rows"):
			f.Run("run", file).Want(t, 0, "2 rows in 1 transaction")
		case !regexp.MustCompile("Kafka|LogMiner|definitions and loads|service|PostgreSQL|MySQL|SQL Server|Oracle database|ODBC").MatchString(check.Stdout):
			f.Run("run", file).Want(t, 0, "9 rows in 5 transactions")
		}
	}
	if got := tables(t, f.Path("controlfiles/saved.db")); got != "table PART\n'1'|'wing nut'|'AAAS01AAEAAAAFbAAA'\n" {
		t.Error(got)
	}
	for _, name := range []string{"changes.jsonl", "received.jsonl"} {
		if got := f.Read("controlfiles/" + name); strings.Count(got, `"op":"insert"`) != 6 || !strings.Contains(got, "Tromsø") {
			t.Errorf("%s has\n%s", name, got)
		}
	}
}

func TestExampleForCronDiscardsAndRetries(t *testing.T) {
	f, _ := examples(t)
	const file, db = "controlfiles/cron.ini", "controlfiles/cron.db"
	askSQLite(t, f.Path(db), f.Succeed("script", file, "target").Stdout+
		`CREATE UNIQUE INDEX one_long_name ON CUSTOMERS (length(NAME) > 10)`)
	f.Run("run", "--quiet", file).Want(t, 3, "cron.discards", "redoload discards "+file)
	askSQLite(t, f.Path(db), "DROP INDEX one_long_name")
	f.Succeed("discards", file, "--retry")
	if got := tables(t, f.Path(db)); got != demoCustomers+demoOrders {
		t.Fatal(got)
	}
	if quiet := f.Succeed("run", "--quiet", file); quiet.Stdout+quiet.Stderr != "" {
		t.Fatalf("cron would mail %+v", quiet)
	}
}

// The folder has nothing of the project, as where the program is installed.
func TestInitDemoRunsByItsNextSteps(t *testing.T) {
	f := program.NewFolder(t)
	steps := regexp.MustCompile(`(?m)^  redoload ([^#]+)#`).FindAllStringSubmatch(f.Succeed("init", "--demo", "new/demo").Stdout, -1)
	for _, step := range steps {
		f.Succeed(strings.Fields(step[1])...)
	}
	if got := tables(t, f.Path("new/demo/copy.db")); got != demoCustomers+demoOrders {
		t.Fatal(got)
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
		"run --follow controlfiles/saved-rows.ini": "--follow needs a live database",
		"resync controlfiles/demo.ini SHOP.ORDERS": "resync needs a live database",
		"script controlfiles/demo.ini":             "the word source",
		"run --rows 3 controlfiles/demo.ini":       "--rows is for a dry run",
		"run --dry-run --rows 0 missing.ini":       "above 0",
		"run --dry-run --follow missing.ini":       "cannot --follow",
		"run --dry-run --json missing.ini":         "no report for --json",
		"init":                                     "takes one folder",
		"init --target mongo x":                    "choose one of kafka, file",
		"init --source binlog x":                   "choose one of redo, logminer",
		"init --demo --source logminer x":          "no live database",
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
