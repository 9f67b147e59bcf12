package regress

import (
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/oraclerig"
)

const (
	onePart     = shopPart + "INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;"
	keylessPart = "CREATE TABLE shop.part (id NUMBER(10), name VARCHAR2(40)); INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;"
	renameID    = "ALTER TABLE shop.part RENAME COLUMN id TO pid; INSERT INTO shop.part VALUES (2, 'bolt'); COMMIT;"
	resyncPart  = "redoload resync load.ini SHOP.PART"
	bothParts   = "table PART\n1|'nut'\n2|'bolt'\n"
)

// played has the whole script in the database, and none of it in the target.
func played(t *testing.T, sql string, lines ...string) *mining {
	t.Helper()
	m := minedScript(t, sql, lines...)
	m.playAll()
	return m
}

func (m *mining) editShop(lines ...string) { m.control(append(lines, "Start~now", "Table~SHOP.*")...) }

// resyncPart also runs once more, to see that what the resync leaves can start.
func (m *mining) resyncPart() {
	m.t.Helper()
	m.Run("resync", "load.ini", "SHOP.PART").Want(m.t, 0)
	m.run().Want(m.t, 0)
}

func TestResyncAfterAnEditedKeyLine(t *testing.T) {
	m := played(t, onePart, toSQLite)
	m.run().Want(t, 0)
	for _, key := range []string{"NAME", "ROWID", "ID"} {
		m.editShop(toSQLite, "Primary Key~SHOP.PART~"+key)
		m.run().Want(t, 1, "now has the key ("+key+")", "redoload resync")
		m.resyncPart()
	}
	m.wantTables("table PART\n1|'nut'\n")
}

func TestResyncOfATableThatIsGoneFromTheCopy(t *testing.T) {
	m := played(t, onePart, toSQLite)
	m.run().Want(t, 0)
	m.sqlite("DROP TABLE PART")
	m.run().Want(t, 1, "table PART is gone", resyncPart)
	m.resyncPart()
	m.wantTables("table PART\n1|'nut'\n")
}

func TestResyncReplacesNoTableOfTheOperator(t *testing.T) {
	for name, c := range map[string]struct{ line, statement string }{
		"create no": {"sql~create~no", "SELECT 1"},
		"index":     {"sql~create~yes", "CREATE INDEX mine ON PART (NAME)"},
		"trigger":   {"sql~create~yes", "CREATE TRIGGER mine AFTER INSERT ON part BEGIN SELECT 1; END"},
	} {
		t.Run(name, func(t *testing.T) {
			m := played(t, onePart+renameID, toSQLite)
			m.sqlite(c.statement + "; INSERT INTO PART VALUES (9, 'kept')")
			m.editShop(toSQLite, c.line, "Primary Key~SHOP.PART~NAME")
			result := m.Run("resync", "load.ini", "SHOP.PART")
			result.Want(t, 1, "make the table match this one", resyncPart)
			m.wantTables("table PART\n9|'kept'\n")
			_, statement, _ := strings.Cut(result.Stderr, "CREATE TABLE")
			statement, _, _ = strings.Cut(statement, ";")
			m.sqlite("DROP TABLE PART; CREATE TABLE" + statement)
			m.resyncPart()
			m.wantTables(bothParts)
		})
	}
}

func TestTableIsReplacedOnlyWithItsTruncate(t *testing.T) {
	m := played(t, onePart, toSQLite)
	m.run().Want(t, 0)
	m.editShop(toSQLite, "Primary Key~SHOP.PART~ROWID")
	m.sqlite(`CREATE TRIGGER refuse BEFORE UPDATE OF position ON redoload_highwater
		WHEN EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'PART' AND sql LIKE '%DBKEY%') BEGIN SELECT RAISE(ABORT, 'no commit'); END`)
	m.Run("resync", "load.ini", "SHOP.PART").Want(t, 1, "no commit")
	m.wantTables("table PART\n1|'nut'\n")

	// The next run is cut short after the truncate.
	m.sqlite("DROP TRIGGER refuse")
	m.server.Fail(oraclerig.Fault{Match: `"SHOP"."PART" AS OF`, Code: 1031})
	m.run().Want(t, 1, "ORA-01031")
	m.wantTables("table PART\n")
	m.server.Heal()
	m.run().Want(t, 0, "loaded SHOP.PART")
}

func TestRenamedKeyColumnIsFollowed(t *testing.T) {
	m := played(t, onePart+renameID+"UPDATE shop.part SET name = 'cog' WHERE pid = 1; COMMIT;", toSQLite)
	m.sqlite(`CREATE TRIGGER refuse BEFORE UPDATE OF position ON redoload_highwater
		WHEN EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'PART' AND sql LIKE '%PID%') BEGIN SELECT RAISE(ABORT, 'no commit'); END`)
	m.run().Want(t, 1, "no commit")
	m.sqlite("DROP TRIGGER refuse; SELECT ID FROM PART")
	for range 2 {
		m.run().Want(t, 0)
	}
	m.sqlite("SELECT PID FROM PART")
	m.wantTables("table PART\n1|'cog'\n2|'bolt'\n")
}

func TestKeyColumnThatIsRenamedInTheCopyFirst(t *testing.T) {
	m := played(t, onePart+renameID, toSQLite)
	m.sqlite("ALTER TABLE PART RENAME COLUMN ID TO PID")
	m.run().Want(t, 1, "column ID is missing", resyncPart)
	m.resyncPart()
	m.wantTables(bothParts)
}

func TestChangedKeyStopsUntilResync(t *testing.T) {
	const dropKey = "ALTER TABLE shop.part DROP PRIMARY KEY;"
	for name, c := range map[string]struct{ sql, fact, want string }{
		"dropped": {
			dropKey + "INSERT INTO shop.part VALUES (1, 'nut');", "unique on (ID), which is not the source's key", "1|'nut'\n1|'nut'\n",
		},
		"wider": {
			dropKey + "ALTER TABLE shop.part ADD PRIMARY KEY (id, name); INSERT INTO shop.part VALUES (2, 'bolt');",
			"exactly (ID, NAME)", "1|'nut'\n2|'bolt'\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := played(t, onePart+c.sql+"COMMIT;", toSQLite)
			m.run().Want(t, 1, c.fact, resyncPart)
			m.wantTables("table PART\n1|'nut'\n")
			m.resyncPart()
			m.wantTables("table PART\n" + c.want)
		})
	}
}

func TestDroppedKeyColumnStopsUntilResync(t *testing.T) {
	m := played(t, `CREATE TABLE shop.part (id NUMBER(10), name VARCHAR2(40) PRIMARY KEY); INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;
		ALTER TABLE shop.part DROP PRIMARY KEY; ALTER TABLE shop.part DROP COLUMN name; INSERT INTO shop.part VALUES (2); COMMIT;`, toSQLite)
	m.run().Want(t, 1, "column NAME is NOT NULL", resyncPart)
	m.resyncPart()
	m.wantTables("table PART\n1\n2\n")
}

func TestTableThatIsCreatedAgainWithAnotherKey(t *testing.T) {
	m := played(t, onePart+`DROP TABLE shop.part; CREATE TABLE shop.part (id NUMBER(10), name VARCHAR2(40) PRIMARY KEY);
		INSERT INTO shop.part VALUES (NULL, 'bolt'); COMMIT;`, toSQLite)
	m.run().Want(t, 0)
	m.wantTables("table PART\nNULL|'bolt'\n")
}

func TestKeyLineThroughARename(t *testing.T) {
	for name, to := range map[string]string{"file": toFile, "SQLite": toSQLite} {
		wantBoth := func(m *mining) {
			m.t.Helper()
			if to == toSQLite {
				m.wantTables(bothParts)
			} else if got := m.Read("changes.jsonl"); !strings.Contains(got, `"key":{"PID":2}`) {
				m.t.Fatal(got)
			}
		}
		t.Run(name+", edited after", func(t *testing.T) {
			m := played(t, keylessPart+renameID, to, "Primary Key~SHOP.PART~ID")
			m.run().Want(t, 0, "the column ID of SHOP.PART is now PID")
			wantBoth(m)
			m.run().Want(t, 0, "the column ID of SHOP.PART is now PID")
			m.editShop(to, "Primary Key~SHOP.PART~PID")
			m.run().Want(t, 0)
		})
		t.Run(name+", edited before", func(t *testing.T) {
			m := played(t, keylessPart+renameID, to, "Primary Key~SHOP.PART~ID")
			m.editShop(to, "Primary Key~SHOP.PART~PID")
			m.run().Want(t, 2, "no column PID", resyncPart)
			m.editShop(to, "Primary Key~SHOP.PART~TYPO")
			m.Run("resync", "load.ini", "SHOP.PART").Want(t, 2, "no column TYPO")
			m.editShop(to, "Primary Key~SHOP.PART~PID")
			m.resyncPart()
			wantBoth(m)
		})
	}
}
