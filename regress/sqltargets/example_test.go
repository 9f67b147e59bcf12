package sqltargets

import (
	"cmp"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/program"
)

// example runs the control file that is shipped for this kind of database.
func (f fixture) example(t *testing.T) {
	db, folder := f.fresh(t), program.NewFolder(t)
	address := strings.TrimPrefix(db.lines[0], "output~sql~synch~")
	kind, _, _ := strings.Cut(address, ":")
	file, table := cmp.Or(map[string]string{"postgres": "postgresql", "sqlite": "demo"}[kind], kind)+".ini", "ORDERS"
	text, err := os.ReadFile("../../controlfiles/" + file)
	folder.Must(err)
	folder.Must(os.CopyFS(folder.Path("demo"), os.DirFS("../../controlfiles/demo")))
	folder.Write(file, strings.Replace(string(text), "sqlite:demo.db", address, 1))
	if strings.Contains(string(text), "sql~case~lower") {
		table = "orders"
	}

	user, password := "", ""
	if u, err := url.Parse(address); err == nil && u.User != nil {
		user = u.User.Username()
		password, _ = u.User.Password()
	}
	for _, line := range db.lines {
		if login, ok := strings.CutPrefix(line, "Validation~"); ok {
			user, password, _ = strings.Cut(login, "~")
		}
	}
	run := folder.Command("run", file)
	run.Env = append(os.Environ(), "TARGET_URL="+address, "TARGET_USER="+user, "TARGET_PASSWORD="+cmp.Or(password, "unused"))
	if output, err := run.CombinedOutput(); err != nil || !strings.Contains(string(output), "9 rows in 5 transactions") {
		t.Fatalf("%v\n%s", err, output)
	}
	if rows, err := db.read(table); err != nil || len(rows) != 2 {
		t.Fatalf("%s has %v: %v", table, rows, err)
	}
}
