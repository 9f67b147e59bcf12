package maps

import (
	"bytes"
	"database/sql"
	"encoding/base64"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/oraclerig"
)

// Each hidden text begins with the canary, and each hidden number with its digits.
const (
	canary       = "qzcanary"
	canaryDigits = "9182736455"
	// canaryStored is those digits as Oracle stores them.
	canaryStored = "\x5c\x53\x4a\x41\x38"

	vault = `CREATE TABLE hr.vault (ssn VARCHAR2(30) PRIMARY KEY, name VARCHAR2(20), note VARCHAR2(40), pin NUMBER(12), n NUMBER(5));
		INSERT INTO hr.vault VALUES ('qzcanary-1', 'Ada', 'qzcanary note', 918273645501, 1);
		INSERT INTO hr.vault VALUES ('qzcanary-2', 'Bea', 'qzcanary memo', 918273645502, 2); COMMIT;`
	vaultWork = `UPDATE hr.vault SET note = 'qzcanary new', pin = 918273645503, n = 7 WHERE n = 1; COMMIT;
		UPDATE hr.vault SET ssn = 'qzcanary-3' WHERE n = 7; DELETE FROM hr.vault WHERE n = 2; COMMIT;`
	hideVault = "Mask_Key~a key that is long enough\nMask~HR.VAULT~SSN~MASK_HASH(SSN)\nMask~HR.VAULT~PIN~NULL\nMapExclude~*~NOTE*"
)

// canaryIn returns a form of the canary that data has, or "".
func canaryIn(data []byte) string {
	lower := bytes.ToLower(data)
	for _, secret := range []string{canary, canaryDigits, canaryStored} {
		forms := []string{secret, hex.EncodeToString([]byte(secret))}
		// In base64 it may begin at any of three places. The ends mix with its neighbours.
		for shift := range 3 {
			text := base64.RawStdEncoding.EncodeToString([]byte("  "[:shift] + secret))
			if text = text[(shift*8+5)/6 : (shift+len(secret))*8/6]; bytes.Contains(data, []byte(text)) {
				return text
			}
		}
		for _, form := range forms {
			if bytes.Contains(data, []byte(form)) || bytes.Contains(lower, []byte(form)) {
				return form
			}
		}
	}
	return ""
}

func TestTheCanaryIsFoundInEachForm(t *testing.T) {
	for _, text := range []string{canary + "-1", "x" + canary + "y", "xy" + canary, "1" + canaryDigits, "\xc6" + canaryStored + "\x02"} {
		for _, form := range []string{text, strings.ToUpper(hex.EncodeToString([]byte(text))), base64.StdEncoding.EncodeToString([]byte(text))} {
			if canaryIn([]byte(form)) == "" {
				t.Errorf("%q is missed", form)
			}
		}
	}
}

// wantNoCanary runs, and then searches all that the program has said or written.
func (l *load) wantNoCanary(exit int, facts ...string) (stderr string) {
	l.t.Helper()
	search := func(place, text string) {
		l.t.Helper()
		if form := canaryIn([]byte(text)); form != "" {
			l.t.Errorf("%s has %q:\n%.2000q", place, form, text)
		}
	}
	result := l.Run("run", "load.ini", "--json")
	result.Want(l.t, exit, facts...)
	search("the run's output", result.Stdout+result.Stderr)
	for _, command := range [][]string{{"position"}, {"discards"}, {"discards", "--retry"}} {
		if command[0] == "position" || exit == 3 {
			said := l.Run(append(command, "load.ini")...)
			search("the output of "+command[0], said.Stdout+said.Stderr)
		}
	}
	l.Must(filepath.WalkDir(l.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "rows.csv" && filepath.Dir(path) != l.Path("logs") {
			data, err := os.ReadFile(path)
			search(path, string(data))
			return err
		}
		return err
	}))
	return result.Stderr
}

func (l *load) alterCopy(statement string) {
	l.t.Helper()
	db, err := sql.Open("sqlite", l.Path("copy.db"))
	l.Must(err)
	_, err = db.ExecContext(l.t.Context(), statement)
	l.Must(err)
	l.Must(db.Close())
}

func TestNoHiddenValueAppears(t *testing.T) {
	const (
		all     = "redo saved live xstream"
		mined   = "saved live xstream"
		picky   = "CREATE TABLE VAULT (SSN TEXT PRIMARY KEY, NAME TEXT, PIN INTEGER, N INTEGER CHECK (N < 5))"
		discard = "\nOn_Error~discard"
		badName = "INSERT INTO hr.vault VALUES ('qzcanary-4', BYTES('FF'), 'qzcanary', 918273645504, 4); COMMIT;"
		check   = "ALTER TABLE hr.vault MODIFY (name VARCHAR2(50), note DEFAULT 'qzcanary', pin /* qzcanary */ DEFAULT 918273645505);"
	)
	for name, c := range map[string]struct {
		sources, sql, lines string
		// copy is run in the target first, and edit replaces a text in the saved rows.
		copy string
		edit [2]string
		exit int
		// fact is in standard error, and message in the file.
		fact, message string
	}{
		"file":                 {sources: all, sql: vaultWork, lines: toFile + "\nMapTable~HR.VAULT~copy\nMapTable~HR.VAULT~history~Audit"},
		"SQLite":               {sources: all, sql: vaultWork, lines: toSQLite},
		"a rejected row":       {sources: all, sql: vaultWork, lines: toSQLite, copy: picky, exit: 1, fact: "CHECK"},
		"discards":             {sources: all, sql: vaultWork, lines: toSQLite + discard, copy: picky, exit: 3, fact: "unresolved"},
		"a failing expression": {sources: all, lines: toFile + "\nFilter~HR.VAULT~TO_NUMBER(NOTE) > 0", exit: 1, fact: "fails"},
		"a failing mask":       {sources: "redo", lines: toFile + "\nMask~HR.VAULT~NAME~TO_DATE(SSN, 'YYYY-MM')", exit: 1, fact: "fails"},
		"bad text":             {sources: "redo", sql: badName, lines: toFile, exit: 1, fact: "NAME"},
		"bad text, discarded":  {sources: "redo", sql: badName, lines: toFile + discard, exit: 3, fact: "unresolved"},
		"a column that is not logged": {
			sources: "redo", sql: "SET logging = key;" + vaultWork, lines: toFile + "\nMapTable~HR.VAULT~history~Audit", exit: 1, fact: "log does not hold",
		},
		"a chained row": {
			sources: "redo", sql: "UPDATE /*+ TWO_PIECES */ hr.vault SET note = 'qzcanary' WHERE n = 1; COMMIT;", lines: toFile,
		},
		"DDL in the redo": {
			sources: "redo", sql: "ALTER TABLE hr.vault ADD (more VARCHAR2(9) DEFAULT 'qzcanary');", lines: toFile, exit: 1, fact: "DEFAULT ?)",
		},
		"DDL that is delivered": {sources: "redo saved", sql: check, lines: toFile, message: "note DEFAULT ?"},
		"DDL that is ignored":   {sources: "redo saved", sql: check, lines: toSQLite + "\nOn_DDL~ignore", fact: "(name VARCHAR2(50), note DEFAULT ?, pin DEFAULT ?)"},
		"DDL that gives rows a value": {
			sources: mined, sql: "ALTER TABLE hr.vault ADD (note2 VARCHAR2(20) DEFAULT 'qzcanary');", lines: toFile, exit: 1, fact: "DEFAULT ?",
		},
		"DDL that cannot be read": {
			sources: "saved", sql: "DDL ON hr.vault 'ALTER TABLE hr.vault 918273645505';", lines: toFile, exit: 1, fact: "found a number",
		},
		"a dropped partition": {
			sources: "saved", sql: "ALTER TABLE hr.vault DROP PARTITION FOR ('qzcanary-1');", lines: toFile, exit: 1, fact: "FOR (?)",
		},
		"a statement that cannot be read": {sources: "saved", lines: toFile, edit: [2]string{"'Bea'", "'Bea"}, exit: 1, fact: "cannot be read"},
		"a value of another type":         {sources: "saved", lines: toFile, edit: [2]string{"'2')", "'qzcanary')"}, exit: 1, fact: "column N"},
		"a cell out of place":             {sources: "saved", lines: toFile, edit: [2]string{"\n1000002,", "\nqzcanary,"}, exit: 1, fact: "SCN is"},
		"a time out of place":             {sources: "saved", lines: toFile, edit: [2]string{"2026-01-01 00:00:00", "qzcanary"}, exit: 1, fact: "TIMESTAMP is"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachSource(t, c.sources, func(t *testing.T, source string, from opener) {
				lines := []string{c.lines, hideVault}
				var l *load
				if connect := map[string]opener{"live": fromDatabase, "xstream": fromOutbound}[source]; connect != nil && c.copy != "" {
					l = connect(t, vault+c.sql, lines...)
					l.playCommits(1) // these rows come by a load
				} else {
					l = from(t, vault+c.sql, lines...)
				}
				if c.copy != "" {
					l.alterCopy(c.copy)
				}
				if len(l.events) > 0 {
					l.wantNoCanary(0)
					l.playAll()
				}
				if c.edit[0] != "" {
					l.replace("rows.csv", c.edit[0], c.edit[1])
				}
				l.wantNoCanary(c.exit, c.fact)
				if got := l.Read("changes.jsonl"); !strings.Contains(got, c.message) {
					t.Errorf("no message has %s:\n%s", c.message, got)
				}
			})
		})
	}
}

func TestALoadByAHiddenKeyDoesNotStoreIt(t *testing.T) {
	var rows strings.Builder
	for _, a := range "abcdefghijkl" {
		for _, b := range "abcdefghijkl" {
			rows.WriteString("INSERT INTO hr.safe VALUES ('qzcanary-" + string(a) + string(b) + "', '" + string(a) + string(b) + "', 'x');")
		}
	}
	sql := "CREATE TABLE hr.safe (ssn VARCHAR2(30) PRIMARY KEY, name VARCHAR2(9), body CLOB);" + rows.String() + "COMMIT;"
	for name, c := range map[string]struct {
		lines   []string
		resumes bool
	}{
		"masked":   {[]string{"Mask_Key~a key that is long enough", "Mask~HR.SAFE~SSN~MASK_HASH(SSN)"}, true},
		"excluded": {[]string{"MapExclude~SAFE~SSN", "MapKey~SAFE~NAME"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := fromDatabase(t, sql, slices.Concat(c.lines, []string{toSQLite, "Memory~1MiB"})...)
			l.playAll()
			l.server.Fail(oraclerig.Fault{Match: `"SSN" > `, Code: 600})
			l.wantNoCanary(1, "ORA-00600")
			if said := l.wantNoCanary(0, "loading HR.SAFE"); strings.Contains(said, "from chunk 1\n") == c.resumes {
				t.Errorf("the load goes on where it was: want %t, got\n%s", c.resumes, said)
			}
			l.wantRows("SELECT COUNT(DISTINCT NAME) FROM SAFE", "144")
		})
	}
}

func TestTheSumOfSavedRowsConfirmsNoGuess(t *testing.T) {
	cursor := func(l *load) string {
		l.run(0)
		paths, _ := filepath.Glob(l.Path("*/position*"))
		data, err := os.ReadFile(paths[0])
		l.Must(err)
		_, sum, _ := strings.Cut(string(data), `"sum"`)
		sum, _, _ = strings.Cut(sum, ",")
		return sum
	}
	l := fromSaved(t, vault, toFile, hideVault)
	if one, other := cursor(l), cursor(fromSaved(t, strings.ReplaceAll(vault, canary, "guess"), toFile, hideVault)); one == "" || one != other {
		t.Errorf("the sums %s and %s tell the values apart", one, other)
	}
	l.replace("rows.csv", "\n1000002,", "\n1000001,")
	l.run(1, "replaced or edited")

	// A first Mask line does not make the file look like another.
	l = fromSaved(t, vault, toFile)
	l.run(0)
	l.edit(toFile, hideVault)
	l.Succeed("position", "load.ini", "--accept")
	l.run(0, "\n0 rows")
	l.run(0, "\n0 rows")
}
