package regress

import (
	"strings"
	"testing"
)

func TestOnMissingIsFollowedAndReported(t *testing.T) {
	m := played(t, onePart+"UPDATE shop.part SET name = 'cog' WHERE id = 1; COMMIT;", toSQLite)
	m.sqlite(`CREATE TRIGGER drift AFTER INSERT ON PART WHEN new.NAME = 'nut' BEGIN DELETE FROM PART; END`)
	m.run().Want(t, 1, "ID=1", "finds no row")
	m.editShop(toSQLite, "On_Missing~insert")
	result := m.Run("run", "load.ini", "--json")
	result.Want(t, 0, "SHOP.PART: 1 change found no row in table PART")
	if strings.Count(strings.ReplaceAll(result.Stdout, " ", ""), `"missing":1`) != 2 {
		t.Errorf("the report lacks the count: %s", result.Stdout)
	}
	m.wantTables("table PART\n1|'cog'\n")
}
