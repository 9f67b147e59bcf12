package discards

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/require"
)

func TestUpdateFindsNoRow(t *testing.T) {
	t.Parallel()
	s := newShop(t, toSQLite)
	s.commit("INSERT INTO shop.part VALUES (4, 'nut', 1), (5, 'bolt', 1);").Want(t, 0)
	s.exec("DELETE FROM part WHERE id = 5")
	s.commit("UPDATE shop.part SET qty = 2;").Want(t, 1, "SHOP.PART", "ID=5", "at SCN", "finds no row", "On_Error~discard")
	s.wantRows("4:1")

	s.control(toSQLite, discarding)
	result := s.Run("run", "load.ini", "--json", "--quiet")
	result.Want(t, 3, "discarded: SHOP.PART: update of ID=5", "1 unresolved change")
	if r := report(s.Folder, result); r.Tables[0].Updates != 1 || r.Tables[0].Discarded != 1 || r.Total.Discarded != 1 || r.Unresolved != 1 {
		t.Fatalf("the report is %+v", r)
	}
	s.wantRows("4:2")
	if first := s.wantWaiting("update ID=5")[0]; first.Table != "SHOP.PART" || first.SCN == 0 || !strings.Contains(first.Reason, "finds no row") {
		t.Fatalf("listed as %+v", first)
	}
	if info, err := os.Stat(s.Path(file)); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the file is not private: %v, %v", info, err)
	}
	s.Run("run", "load.ini", "--quiet").Want(t, 0, "1 unresolved change")

	// Later changes queue under stop too, also under the row's new key.
	s.control(toSQLite)
	s.exec("INSERT INTO part VALUES (5, 'bolt', 1)")
	s.commit("UPDATE shop.part SET id = 6 WHERE id = 5; COMMIT; UPDATE shop.part SET qty = 3;", "--quiet").Want(t, 3, " discarded\n", "waits behind")
	s.wantRows("4:3 5:1")
	s.wantWaiting("update ID=5", "update ID=5", "update ID=6")
	s.retry().Want(t, 0, "Applied 3 changes")
	s.wantRows("4:3 6:3")
	s.retry().Want(t, 0, "Applied 0 changes")
	if s.Read(file) != "" {
		t.Fatal("the file is left")
	}
}

func TestLimitAndDrop(t *testing.T) {
	s := drifted(t)
	s.control(toSQLite, discarding+"~2")
	s.commit("DELETE FROM shop.part WHERE id = 5;").Want(t, 3)
	s.commit("UPDATE shop.part SET qty = 9; INSERT INTO shop.part VALUES (5, 'new', 7);").Want(t, 1, "insert of ID=5", "LIMIT")
	s.wantRows("4:2")
	s.retry().Want(t, 3, "2 left")
	all := s.wantWaiting("update ID=5", "delete ID=5")
	s.Run("discards", "load.ini", "--drop", all[0].ID, "--drop", "none").Want(t, 2, "has the id none")
	s.Succeed("discards", "load.ini", "--drop", all[0].ID)
	s.retry().Want(t, 3)
	if reason := s.wantWaiting("delete ID=5")[0].Reason; !strings.HasPrefix(reason, "the delete finds no row") {
		t.Fatalf("the reason is still %q", reason)
	}
	s.Succeed("discards", "load.ini", "--drop", "all")
	s.Succeed("run", "load.ini")
	s.wantRows("4:9 5:7")
}

func TestLostOrForeignFile(t *testing.T) {
	s := drifted(t)
	whole := strings.TrimSuffix(s.Read(file), "\n")
	for _, c := range [][2]string{
		{whole[:len(whole)/2], "counts 1 discarded change"},
		{strings.Replace(whole, "bolt", "belt", 1), "has been changed"},
		{strings.Replace(whole, `"redoload_discards":1`, `"redoload_discards":99`, 1), "newer redoload"},
		{strings.Replace(whole, `"loader":"load"`, `"loader":"other"`, 1), "loader other"},
		{"my notes", "not a discard file"},
	} {
		s.Write(file, c[0])
		if s.Run("run", "load.ini").Want(t, 1, c[1]); s.Read(file) != c[0]+"\n" {
			t.Fatalf("%s: the file was touched", c[1])
		}
	}
	s.Must(os.Remove(s.Path(file)))
	s.Run("run", "load.ini").Want(t, 1, "is missing", "--accept")
	s.Run("position", "load.ini", "--accept").Want(t, 0, "is missing")
	s.Succeed("run", "load.ini")
}

func TestMovedPosition(t *testing.T) {
	t.Run("back", func(t *testing.T) {
		s := drifted(t)
		scn := s.wantWaiting("update ID=5")[0].CommitSCN
		s.Run("position", "load.ini", "--set-scn", fmt.Sprint(scn-1)).Want(t, 0, "to be read again")
		s.exec("INSERT INTO part VALUES (5, 'bolt', 1)")
		s.Succeed("run", "load.ini")
		s.wantRows("4:2 5:2")
		s.wantWaiting()
	})
	t.Run("on", func(t *testing.T) {
		s := drifted(t)
		s.Run("position", "load.ini", "--set-scn", "9000000").Want(t, 0, "can no longer be retried")
		if s.wantWaiting("update ID=5")[0].Outdated == "" {
			t.Fatal("it is not outdated")
		}
	})
	t.Run("reset", func(t *testing.T) {
		s := drifted(t)
		s.Run("position", "load.ini", "--reset").Want(t, 0, "a copy of them is "+file+".")
		s.exec("DELETE FROM part")
		s.Succeed("run", "load.ini")
		s.wantRows("4:2 5:2")
		s.wantWaiting()
	})
}

func TestServers(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *dbrig.Server{
		"PostgreSQL": dbrig.Postgres,
		"MariaDB":    func(t testing.TB) *dbrig.Server { return dbrig.MariaDB(t) },
	} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			sparesNewerChildren(t, server, map[string]string{"PostgreSQL": `"`, "MariaDB": "`"}[name])
			database := server.NewDatabase(t)
			s := newShop(t, "output~sql~synch~"+database.URL, discarding)
			s.db = database.DB
			quoted := strings.NewReplacer("PART", `"PART"`, "QTY", `"QTY"`).Replace
			if name == "MariaDB" {
				quoted = strings.Clone
			}
			s.commit("INSERT INTO shop.part VALUES (0, 'nut', 1);").Want(t, 0)
			s.exec(quoted("ALTER TABLE PART ADD CONSTRAINT few CHECK (QTY < 99)"))
			size := require.Size(2000, 20000)
			var inserts strings.Builder
			for id := 1; id <= size; id++ {
				fmt.Fprintf(&inserts, "INSERT INTO shop.part VALUES (%d, 'nut', %d);\n", id, id%100)
			}
			result := s.commit(inserts.String(), "--json")
			result.Want(t, 3, "few")
			r := report(s.Folder, result)
			if t.Logf("%d rows with %d rejected in %.2fs", size, r.Total.Discarded, r.Seconds); r.Unresolved != size/100 {
				t.Fatalf("the report is %+v", r)
			}
			s.exec(quoted("ALTER TABLE PART DROP CONSTRAINT few"))
			s.retry().Want(t, 0)
			var n int
			if s.Must(s.db.QueryRow(quoted("SELECT COUNT(*) FROM PART")).Scan(&n)); n != size+1 {
				t.Fatalf("%d rows", n)
			}
		})
	}
}

// The search for rejected rows must not take a shift that it has cut in two for duplicates.
func TestShiftBesideARejection(t *testing.T) {
	t.Parallel()
	s := newShop(t, toSQLite, discarding)
	var inserts strings.Builder
	want := []string{}
	for id := 1; id <= 100; id++ {
		fmt.Fprintf(&inserts, "INSERT INTO shop.part VALUES (%d, 'nut', %[1]d);", id)
		want = append(want, fmt.Sprint(id+1, ":", id))
	}
	s.commit(inserts.String()).Want(t, 0)
	s.exec("CREATE TRIGGER few BEFORE INSERT ON part WHEN NEW.id = 500 BEGIN SELECT RAISE(ABORT, 'no'); END")
	s.commit("UPDATE shop.part SET id = id + 1; INSERT INTO shop.part VALUES (500, 'bolt', 1);").Want(t, 3)
	s.wantWaiting("insert ID=500")
	s.wantRows(strings.Join(want, " "))
}

// The retry is committed, and the file still lists its change.
func TestDropAllAfterACrashInARetry(t *testing.T) {
	s := drifted(t)
	crashed := s.Read(file) + `{"resolved":"` + s.wantWaiting("update ID=5")[0].ID + `"}`
	s.exec("INSERT INTO part VALUES (5, 'bolt', 1)")
	s.retry().Want(t, 0)
	s.Write(file, crashed)
	s.Run("discards", "load.ini", "--drop", "all").Want(t, 0, "dropped 0; 0 left")
	s.wantRows("4:2 5:2")
}

// Each map has a queue of its own, and a retry goes to its target alone.
func TestSeveralMapsOfATable(t *testing.T) {
	t.Parallel()
	s := newShop(t, toSQLite, discarding, "MapTable~SHOP.PART~PART~Rollup", "MapTable~SHOP.PART~TWIN~Replicate")
	s.commit("INSERT INTO shop.part VALUES (4, 'nut', 1);").Want(t, 0)
	s.exec("CREATE TRIGGER no BEFORE INSERT ON part BEGIN SELECT RAISE(ABORT, 'no'); END")
	s.commit("INSERT INTO shop.part VALUES (5, 'bolt', 1); COMMIT; UPDATE shop.part SET qty = 2;").Want(t, 3)
	s.commit("DELETE FROM shop.part;").Want(t, 0)
	s.wantWaiting("insert ID=5", "update ID=5")
	s.exec("DROP TRIGGER no; CREATE TRIGGER no BEFORE INSERT ON twin BEGIN SELECT RAISE(ABORT, 'no'); END")
	s.commit("INSERT INTO shop.part VALUES (6, 'pin', 3);").Want(t, 3, "SHOP.PART (TWIN): insert")
	s.exec("DROP TRIGGER no")
	s.retry().Want(t, 0, "Applied 3 changes")
	s.wantRows("4:2 5:2 6:3")
	s.exec("DROP TABLE part; ALTER TABLE twin RENAME TO part")
	s.wantRows("6:3")
}
