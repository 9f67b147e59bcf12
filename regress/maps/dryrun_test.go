package maps

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/regress/program"
)

const dryTables = `
CREATE TABLE hr.a (id NUMBER(5) PRIMARY KEY, secret VARCHAR2(20));
CREATE TABLE hr.b (id NUMBER(5) PRIMARY KEY);`

func inserts(table string, from, to int, rest string) (sql string) {
	for id := from; id <= to; id++ {
		sql += fmt.Sprintf("INSERT INTO hr.%s VALUES (%d%s);\n", table, id, rest)
	}
	return sql + "COMMIT;\n"
}

// contents returns all that the folder holds, by path.
func (l *load) contents() map[string]string {
	all := map[string]string{}
	l.Must(filepath.WalkDir(l.Dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a folder has none
		all[path] = string(data)
		return err
	}))
	return all
}

// dry makes a dry run, which must leave every file as it is. It returns each row's map, op and key.
func (l *load) dry(exit int, flags ...string) (result program.Result, rows []string) {
	l.t.Helper()
	before := l.contents()
	result = l.Run(append([]string{"run", "--dry-run", "load.ini"}, flags...)...)
	result.Want(l.t, exit)
	if diff := cmp.Diff(before, l.contents()); diff != "" {
		l.t.Fatalf("the dry run has written:\n%.2000s", diff)
	}
	for line := range strings.Lines(result.Stdout) {
		var m message
		l.Must(json.Unmarshal([]byte(line), &m))
		rows = append(rows, m.Map+" "+m.Op+" "+strings.NewReplacer(`{"ID":`, "", "}", "").Replace(string(m.Key)))
	}
	return result, rows
}

func TestDryRunShowsWhatARunWrites(t *testing.T) {
	t.Parallel()
	l := fromRedo(t, dryTables+inserts("a", 1, 30, ", 'hidden'"), toFile, "Filter~HR.A~ID > 5", "Mask~HR.A~SECRET~'x'", "On_Error~discard")
	first, rows := l.dry(0)
	first.Want(t, 0, "HR.A  10 rows  would go to", "as Start says", "Nothing was written to file changes.jsonl")
	all, _ := l.dry(0, "--rows", "100", "--quiet")
	if l.run(0); len(rows) != 10 || !strings.HasPrefix(all.Stdout, first.Stdout) || all.Stdout != l.Read("changes.jsonl") || all.Stderr != "" {
		t.Fatalf("%+v\n%+v", first, all)
	}
	after, _ := l.dry(0)
	after.Want(t, 0, "at the position", "no rows to show")

	l.Must(os.RemoveAll(l.Path("load.state")))
	lost, _ := l.dry(0)
	if lost.Want(t, 0, "a real run would stop", "the position is lost"); lost.Stdout != first.Stdout {
		t.Fatal(lost.Stdout)
	}
}

func TestDryRunSpillsElsewhere(t *testing.T) {
	t.Parallel()
	l := fromRedo(t, "CREATE TABLE hr.a (id NUMBER(5) PRIMARY KEY, text VARCHAR2(2000));"+inserts("a", 1, 1500, ", '"+strings.Repeat("x", 1500)+"'"),
		toSQLite, "Memory~1MiB")
	_, rows := l.dry(0, "--rows", "1")
	l.same(rows, []string{"A insert 1"})
}

func TestDryRunEndsAtAFailingExpression(t *testing.T) {
	t.Parallel()
	l := fromRedo(t, dryTables+inserts("b", 1, 9, ""), toSQLite, "MapResult~B~Q~60 / (5 - ID)")
	_, rows := l.dry(0, "--rows", "2")
	l.same(rows, []string{"B insert 1", "B insert 2"})
	result, _ := l.dry(1)
	result.Want(t, 1, "load.ini:2", "zero", "Nothing was written")
}

func TestDryRunWithoutItsTarget(t *testing.T) {
	t.Parallel()
	server, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	go func() {
		for conn, err := server.Accept(); err == nil; conn, err = server.Accept() {
			_ = conn.Close()
		}
	}()
	l := fromRedo(t, dryTables+inserts("b", 1, 1, ""), "output~sql~synch~postgres://loader:never-shown@"+server.Addr().String()+"/copy")
	result, rows := l.dry(0)
	if result.Want(t, 0, "the target cannot be reached", "as Start says"); strings.Contains(result.Stderr, "never-shown") {
		t.Fatal(result.Stderr)
	}
	l.same(rows, []string{"B insert 1"})
}

func TestDryRunOfALiveSource(t *testing.T) {
	t.Parallel()
	maps := []string{toSQLite, "MapTable~HR.A~A", "MapTable~HR.A~HIGH", "MapFilter~HIGH~ID > 15"}
	l := fromDatabase(t, dryTables+inserts("a", 1, 20, ", 'x'")+inserts("b", 1, 20, "")+inserts("b", 21, 21, "")+"ALTER TABLE hr.b ADD (n NUMBER(5));", maps...)
	l.playCommits(2)
	_, rows := l.dry(0, "--rows", "7")
	l.same(rows, []string{"A read 1", "A read 2", "HIGH read 16", "HIGH read 17", "B read 1", "B read 2", "B read 3"})
	l.run(0)

	l.playCommits(1)
	unlock, err := state.Lock(l.Path("load.state")) // as a running loader has it
	l.Must(err)
	l.edit(append(maps, "Filter~HR.B~ID > 0")...)
	edited, rows := l.dry(0)
	edited.Want(t, 0, "a real run would stop", "HR.B has another filter", "at the position")
	l.same(rows, []string{"B insert 21"})
	l.Must(unlock())

	l.Run("resync", "load.ini", "HR.B").Want(t, 0)
	_, err = state.Ask(l.Path("load.state"), "HR.A", "HIGH")
	l.Must(err)
	_, rows = l.dry(0, "--rows", "2")
	l.same(rows, []string{"HIGH truncate null", "HIGH read 16"})
	l.run(0)

	l.playAll()
	l.edit(append(maps, "Filter~HR.B~ID > 0", "On_DDL~stop")...)
	ddl, rows := l.dry(0)
	ddl.Want(t, 0, "a real run would stop: On_DDL is stop")
	l.same(rows, []string{"B ddl null"})
}

func TestDryRunCutsLOBs(t *testing.T) {
	t.Parallel()
	l := fromDatabase(t, "CREATE TABLE hr.a (id NUMBER(5) PRIMARY KEY, text CLOB, data BLOB);"+
		inserts("a", 1, 1, ", 'x"+strings.Repeat("é", 3000)+"', HEXTORAW('"+strings.Repeat("ff", 1500)+"')")+inserts("a", 2, 2, ", 'short', NULL"), toFile)
	l.playAll()
	result, _ := l.dry(0)
	printed(t, result.Stdout, `"TEXT":"x`+strings.Repeat("é", 59)+`... (cut; `, `"DATA":"`+strings.Repeat("/", 160)+`... (cut; 1500 bytes in all)"`, `"TEXT":"short","DATA":null`)
}

func TestDryRunOutlivesItsReader(t *testing.T) {
	t.Parallel()
	l := fromRedo(t, "CREATE TABLE hr.a (id NUMBER(5) PRIMARY KEY, text VARCHAR2(2000));"+inserts("a", 1, 1500, ", '"+strings.Repeat("x", 1500)+"'"),
		"output~file~synch~-", "Memory~1MiB")
	reader, writer, err := os.Pipe()
	l.Must(err)
	l.Must(reader.Close())
	defer writer.Close()
	var said strings.Builder
	cmd, temporary := l.Command("run", "--dry-run", "load.ini"), t.TempDir()
	cmd.Stdout, cmd.Stderr, cmd.Env = writer, &said, append(cmd.Environ(), "TMPDIR="+temporary)
	l.Must(cmd.Run())
	if left, _ := os.ReadDir(temporary); len(left) > 0 || !strings.HasSuffix(said.String(), "\nThe position has not moved.\n") {
		t.Fatal(left, said.String())
	}
}
