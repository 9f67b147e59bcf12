package regress

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/sqlcheck"
)

// sentStatements drives the program through each of its uses of Oracle, and returns what the stand-ins got.
func sentStatements(t *testing.T) (statements []string) {
	for _, options := range []oraclerig.Options{{Version: 11}, {Version: 23, PDB: "PDB1", Threads: 2, LateFlush: true}} {
		options.LogRows = 150
		m := minedWorkload(t, options, withLOBs(model.Minable(1, 400)), toSQLite)
		m.play(200)
		m.run().Want(t, 0)
		m.playAll()
		m.run().Want(t, 0)
		m.Succeed("dictionary", "load.ini")
		for _, start := range []string{"Start~earliest", "Start~time~2026-01-01 00:00:01"} {
			m.control(append(m.tableLines(), "output~file~synch~-", start)...)
			m.Succeed("position", "--reset", "load.ini")
			m.Run("run", "load.ini")
		}
		m.server.PurgeLog(1, 1)
		m.server.PurgeLog(1, 2)
		m.Succeed("position", "--set-scn", "1000001", "load.ini")
		m.run().Want(t, 1, "RESTORE ARCHIVELOG")
		m.Must(m.server.Exec("DELETE FROM SESSION_PRIVS WHERE PRIVILEGE LIKE '%ANY TABLE'"))
		m.control(append(m.tableLines(), "output~file~synch~-")...)
		m.Run("check", "--connect", "load.ini")
		m.control("output~file~synch~-", "Table~APP.T*", "Table~HR.STAFF", "Table~ORDERS", "Exclude~APP.TMP*")
		statements = append(append(statements, m.server.Statements()...), m.Succeed("script", "load.ini", "source").Stdout)
	}
	m := minedScript(t, `CREATE TABLE shop.doc (id NUMBER(10) PRIMARY KEY, body CLOB); INSERT INTO shop.doc VALUES (1, 'a'); COMMIT;
		DBMS_LOB.APPEND(body, 'b') ON shop.doc WHERE id = 1; COMMIT; ALTER TABLE shop.doc ADD (n NUMBER DEFAULT 1);`, toSQLite)
	m.playAll()
	m.run().Want(t, 1)
	m.Succeed("resync", "load.ini", "SHOP.DOC")
	statements = append(statements, m.server.Statements()...)
	c := connectedScript(t, "CREATE TABLE shop.doc (id NUMBER(10) PRIMARY KEY, body CLOB); INSERT INTO shop.doc VALUES (1, 'a'); COMMIT;",
		toSQLite, "Start~earliest")
	c.run().Want(t, 0)
	statements = append(append(statements, c.server.Statements()...), c.Succeed("script", "load.ini", "source").Stdout)
	statements = append(statements, downstreamStatements(t)...)
	slices.Sort(statements)
	return slices.Compact(statements)
}

// downstreamStatements returns what a pair of databases gets, and their scripts as SQL*Plus would send them.
// The grammar has no ALTER SYSTEM, so those are left out.
func downstreamStatements(t *testing.T) (statements []string) {
	m, second := minedDownstream(t, oraclerig.Options{PDB: "PDB1"}, model.Minable(1, 20), toFile, "Start~now")
	m.run().Want(t, 0)
	m.playAll()
	m.server.Switch(1)
	m.run().Want(t, 0)
	second.ServeXStream()
	commands, variables := regexp.MustCompile(`(?m)^(ACCEPT|CONNECT|ALTER SYSTEM) .*\n`), regexp.MustCompile(`&(destination|threads|log_groups)`)
	for _, input := range [][]string{m.server.ControlLines(), m.server.XStreamLines(), m.server.XStreamLines()[:5]} {
		m.Write("load.ini", append(slices.Clone(input), toFile, "Table~APP.T*", "Table~HR.STAFF", "Exclude~APP.TMP")...)
		m.Succeed("status", "load.ini")
		setup := commands.ReplaceAllString(m.Succeed("script", "load.ini", "source").Stdout, "")
		statements = append(statements, strings.ReplaceAll(variables.ReplaceAllString(setup, "3"), "&", ""))
	}
	return slices.Concat(statements, m.server.Statements(), second.Statements())
}

// constant returns the text of a string literal, or of a sum of them as far as it is known.
func constant(node ast.Node) (text string, whole bool) {
	switch node := node.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(node.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		if text, whole = constant(node.X); whole {
			rest, whole := constant(node.Y)
			return text + rest, whole
		}
	}
	return text, false
}

// sqlInTheSource returns how each statement for Oracle begins in the source, up to any placeholder.
func sqlInTheSource(t *testing.T) (starts []string) {
	begins := regexp.MustCompile(`^(SELECT [^A%]|SELECT A[^N]|BEGIN sys|ALTER SESSION|LOCK TABLE)[^%?]*`)
	for _, dir := range []string{"oracle/session", "oracle/catalog", "oracle/preflight", "oracle/health", "backlog", "source/logminer/live", "source/snapshot"} {
		paths, _ := filepath.Glob("../loader/" + dir + "/*.go")
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			ast.Inspect(file, func(node ast.Node) bool {
				text, _ := constant(node)
				start := begins.FindString(text)
				if start != "" {
					starts = append(starts, start)
				}
				return start == ""
			})
		}
	}
	return starts
}

// What the runs do not send is taken from the source, so a statement that is built in parts must be sent to pass.
func TestEveryStatementParsesUnderAnOutsideGrammar(t *testing.T) {
	statements := sentStatements(t)
	squeeze := func(sql string) string { return strings.Join(strings.Fields(sql), " ") }
	for _, start := range sqlInTheSource(t) {
		if !slices.ContainsFunc(statements, func(sql string) bool { return strings.Contains(squeeze(sql), squeeze(start)) }) {
			statements = append(statements, start)
		}
	}
	statements = append(statements, "SELECT a FROM WHERE b = 1")
	for i, verdict := range sqlcheck.Oracle(t, statements) {
		if wrong := i == len(statements)-1; wrong != (verdict != "") {
			t.Errorf("%s\n  %s", statements[i], verdict)
		}
	}
	t.Logf("%d statements", len(statements)-1)
}
