package regress

import (
	"os"
	"strings"
	"testing"
)

// The position had the table as DDL left it. The Dictionary would put the cities into NAME.
func TestALostPositionDoesNotBringBackADroppedColumn(t *testing.T) {
	const before = "ALTER TABLE shop.part ADD (city VARCHAR2(40)); ALTER TABLE shop.part DROP COLUMN name;" +
		"INSERT INTO shop.part VALUES (1, 'Oslo'); COMMIT; ALTER SYSTEM SWITCH LOGFILE;"
	for name, dictionary := range map[string]string{"outdated": partTable, "up to date": strings.Replace(partTable, "name", "city", 1)} {
		t.Run(name, func(t *testing.T) {
			l := scripted(t, before+"INSERT INTO shop.part VALUES (2, 'Rome'); COMMIT;")
			l.hide(l.logs[1:]...)
			l.run().Want(t, 0)
			scn := l.position().SCN
			l.Must(os.RemoveAll(l.Path("load.state")))
			l.run().Want(t, 1, "the position is lost", "up to which the target lacks nothing")
			l.Write("dictionary.sql", dictionary)
			l.Succeed("position", "load.ini", "--set-scn", decimal(scn))
			l.run().Want(t, 0) // which passes the DDL
			if l.show(l.logs[1:]...); name == "outdated" {
				for range 2 {
					l.run().Want(t, 1, "the Dictionary is older than the start point", "SHOP.PART has the column NAME", "--accept")
				}
				l.Write("dictionary.sql", strings.Replace(partTable, "name", "city", 1))
				l.Succeed("position", "load.ini", "--accept")
			}
			l.run().Want(t, 0)
			if got := l.Read("changes.jsonl"); strings.Count(got, `"CITY":"Oslo"`) != 1 || strings.Count(got, `"CITY":"Rome"`) != 1 {
				t.Fatalf("got %s", got)
			}
		})
	}
}

func TestAColumnThatIsBackBeforeTheStartPointIsNoSignOfAge(t *testing.T) {
	l := scripted(t, "ALTER TABLE shop.part ADD (x NUMBER(1)); ALTER TABLE shop.part DROP COLUMN name; ALTER TABLE shop.part RENAME COLUMN x TO y;"+
		"ALTER TABLE shop.part ADD (name VARCHAR2(40)); ALTER TABLE shop.part DROP COLUMN y; ALTER SYSTEM SWITCH LOGFILE;"+
		"INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;")
	l.Succeed("position", "load.ini", "--set-scn", decimal(l.logs[1].FirstSCN-1))
	l.run().Want(t, 0)
	l.wantNames("nut")
}
