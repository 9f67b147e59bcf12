package discards

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/redoload/redoload/loader/discard"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
)

func TestMain(m *testing.M) { program.Main(m) }

const (
	toSQLite   = "output~sql~synch~sqlite:copy.db"
	discarding = "On_Error~discard"
	file       = "load.discards"
)

// shop is a source with the table SHOP.PART, which gets a log for each call of commit.
type shop struct {
	*program.Folder
	t      *testing.T
	source string
	db     *sql.DB
}

func newShop(t *testing.T, lines ...string) *shop {
	s := &shop{Folder: program.NewFolder(t), t: t}
	s.source = "CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(3000), qty NUMBER(10));\n"
	s.db = openSQLite(s.Folder, t)
	s.control(lines...)
	return s
}

func openSQLite(f *program.Folder, t *testing.T) *sql.DB {
	db, err := sql.Open("sqlite", f.Path("copy.db")+"?_pragma=busy_timeout(30000)")
	f.Must(err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func (s *shop) control(lines ...string) {
	s.Write("load.ini", append([]string{"input~redo~logs", "Dictionary~dictionary.sql", "Object~SHOP.PART~70001", "Table~SHOP.PART"}, lines...)...)
}

// commit adds a log with these statements, and runs the loader.
func (s *shop) commit(statements string, flags ...string) program.Result {
	s.t.Helper()
	s.source += statements + "\nCOMMIT;\nALTER SYSTEM SWITCH LOGFILE;\n"
	dictionary, err := script.Render(strings.TrimSuffix(s.source, "ALTER SYSTEM SWITCH LOGFILE;\n"), s.Path("logs"))
	s.Must(err)
	s.Write("dictionary.sql", dictionary)
	return s.Run(append([]string{"run", "load.ini"}, flags...)...)
}

func (s *shop) exec(statement string) {
	s.t.Helper()
	_, err := s.db.Exec(statement)
	s.Must(err)
}

// wantRows compares the copy with rows such as "1:5", the id and the quantity.
func (s *shop) wantRows(want string) {
	s.t.Helper()
	rows, err := s.db.Query("SELECT * FROM part ORDER BY 1")
	s.Must(err)
	defer rows.Close()
	var got []string
	for rows.Next() {
		var id, name, qty string
		s.Must(rows.Scan(&id, &name, &qty))
		got = append(got, id+":"+qty)
	}
	if s.Must(rows.Err()); strings.Join(got, " ") != want {
		s.t.Fatalf("the copy has %q, want %q", got, want)
	}
}

func list(f *program.Folder) (all []discard.Summary) {
	for text := range strings.Lines(f.Succeed("discards", "load.ini", "--json").Stdout) {
		var each discard.Summary
		f.Must(json.Unmarshal([]byte(text), &each))
		all = append(all, each)
	}
	return all
}

// wantWaiting compares the list with changes such as "update ID=5".
func (s *shop) wantWaiting(want ...string) []discard.Summary {
	s.t.Helper()
	all := list(s.Folder)
	var got []string
	for _, each := range all {
		got = append(got, each.Op+" "+each.Key)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Fatalf("waiting: %q, want %q", got, want)
	}
	return all
}

func (s *shop) retry() program.Result { return s.Run("discards", "load.ini", "--retry") }

func report(f *program.Folder, result program.Result) (r monitor.Report) {
	f.Must(json.Unmarshal([]byte(result.Stdout), &r))
	return r
}

// drifted is a copy that has lost ID 5, whose update has been discarded.
func drifted(t *testing.T) *shop {
	t.Parallel()
	s := newShop(t, toSQLite, discarding)
	s.commit("INSERT INTO shop.part VALUES (4, 'nut', 1), (5, 'bolt', 1);").Want(t, 0)
	s.exec("DELETE FROM part WHERE id = 5")
	s.commit("UPDATE shop.part SET qty = 2;").Want(t, 3)
	return s
}
