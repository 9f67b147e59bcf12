package regress

import (
	"os"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/script"
)

const tablesAB = `CREATE TABLE shop.a (id NUMBER(10) PRIMARY KEY, n VARCHAR2(40));
	CREATE TABLE shop.b (id NUMBER(10) PRIMARY KEY, n VARCHAR2(40));`

// toLoad has the script's tables and its first commit, and has not run.
func toLoad(t *testing.T, sql string, lines ...string) *mining {
	t.Helper()
	result, err := script.Events(sql)
	if err != nil {
		t.Fatal(err)
	}
	m := newMining(t, oraclerig.Options{Version: 19}, result.Tables, result.Events[0])
	m.control(lines...)
	m.playCommits(1)
	return m
}

func TestALoadAfterResetReplacesTheRows(t *testing.T) {
	t.Parallel()
	m := toLoad(t, tablesAB+`CREATE TABLE shop.k (n VARCHAR2(9));
		INSERT INTO shop.k VALUES ('k'); INSERT INTO shop.a VALUES (1, 'gone'), (2, 'kept'); COMMIT;
		DELETE FROM shop.a WHERE id = 1; INSERT INTO shop.a VALUES (3, 'new'); COMMIT;`, toSQLite, "Table~SHOP.*")
	m.run().Want(t, 0)
	m.playAll()
	m.Run("position", "load.ini", "--reset").Want(t, 0, "empties the tables")
	m.run().Want(t, 0)
	m.wantTables("table A\n2|'kept'\n3|'new'\ntable B\ntable K\n'k'\n")
}

func TestALoadDoesNotLandOnOtherRows(t *testing.T) {
	t.Parallel()
	m := toLoad(t, tablesAB+`CREATE TABLE other.a (id NUMBER(10) PRIMARY KEY, n VARCHAR2(40));
		INSERT INTO shop.a VALUES (1, 'shop'); INSERT INTO other.a VALUES (2, 'other'); COMMIT;`, toSQLite, "Table~SHOP.A")
	m.run().Want(t, 0)
	m.control(toSQLite, "Table~OTHER.A")
	for range 2 {
		m.run().Want(t, 1, "already holds rows", "redoload resync load.ini OTHER.A")
	}
	m.wantTables("table A\n1|'shop'\n")
	m.Run("resync", "load.ini", "OTHER.A").Want(t, 0)
	m.wantTables("table A\n2|'other'\n")
}

func TestAPositionMadeAnewWarnsOfUnfinishedLoads(t *testing.T) {
	t.Parallel()
	m := toLoad(t, tablesAB+`INSERT INTO shop.b VALUES (1, 'x'); COMMIT;`, toFile, "Table~SHOP.*")
	m.server.Fail(oraclerig.Fault{Match: `"SHOP"."B" AS OF`, Code: 1031})
	m.run().Want(t, 1, "ORA-01031")
	scn := m.position().SCN
	m.server.Heal()
	m.Must(os.WriteFile(m.Path("load.state/position.json"), []byte("{}"), 0o600))
	m.Run("position", "load.ini", "--set-scn", decimal(scn)).Want(t, 0)
	m.run().Want(t, 0, "if a load was unfinished")
}

func TestANamedTableThatIsDroppedIsFollowedToItsEnd(t *testing.T) {
	t.Parallel()
	m := toLoad(t, tablesAB+`INSERT INTO shop.a VALUES (1, 'x'); COMMIT;
		INSERT INTO shop.b VALUES (1, 'last'); COMMIT; DROP TABLE shop.b PURGE;
		INSERT INTO shop.a VALUES (2, 'y'); COMMIT;`, toSQLite, "Table~SHOP.A", "Table~SHOP.B")
	m.run().Want(t, 0)
	m.playAll()
	m.run().Want(t, 0, "SHOP.B matches no table")
	m.wantTables("table A\n1|'x'\n2|'y'\ntable B\n1|'last'\n")

	m.control(toSQLite, "Table~SHOP.A", "Table~SHOP.TYPO")
	m.run().Want(t, 2, "SHOP.TYPO matches no table")
}

func TestAnIndexOrganizedTableIsNotKeyedByRowID(t *testing.T) {
	t.Parallel()
	m := toLoad(t, tablesAB+`INSERT INTO shop.a VALUES (1, 'x'); COMMIT;`, toFile, "Table~SHOP.A", "Primary Key~SHOP.A~ROWID")
	m.Must(m.server.Exec("UPDATE DBA_TABLES SET IOT_TYPE = 'IOT'"))
	m.run().Want(t, 1, "SHOP.A is index-organized")
}

func TestARefusedResyncAsksForNothing(t *testing.T) {
	t.Parallel()
	m := toLoad(t, tablesAB+`INSERT INTO shop.a VALUES (1, 'x'); COMMIT;`, "output~file~synch~-", "Table~SHOP.A")
	m.run().Want(t, 0)
	m.Run("resync", "--json", "load.ini", "SHOP.A").Want(t, 2, "--json")
	if again := m.run(); again.Exit != 0 || again.Stdout != "" {
		t.Fatalf("the next run exits %d and writes %q", again.Exit, again.Stdout)
	}
}

func TestAPasswordInTheUserLineIsRefusedUnseen(t *testing.T) {
	t.Parallel()
	m := toLoad(t, tablesAB+`INSERT INTO shop.a VALUES (1, 'x'); COMMIT;`)
	m.Write("load.ini", "oracle~connect~127.0.0.1:1/X", "oracle~user~scott/tig3r", "oracle~password~pw", "Table~SHOP.A", toFile)
	result := m.Run("script", "load.ini", "source")
	if result.Want(t, 2, "give only the name"); strings.Contains(strings.ToLower(result.Stdout+result.Stderr), "tig3r") {
		t.Fatalf("the password shows:\n%s%s", result.Stdout, result.Stderr)
	}
}
