package live

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/regress/oraclerig"
)

func TestDownstreamDoubtsTheEndOfALogThatTheSourceHasForgotten(t *testing.T) {
	const (
		columns = `DEST_ID, "THREAD#", "SEQUENCE#", "RESETLOGS_CHANGE#", RESETLOGS_ID, "FIRST_CHANGE#", FIRST_TIME, BLOCKS, BLOCK_SIZE, STATUS, SOURCE_DBID`
		again   = `INSERT INTO V$FOREIGN_ARCHIVED_LOG (` + columns + `, NAME, "NEXT_CHANGE#") SELECT ` + columns +
			`, '/again.arc', "NEXT_CHANGE#" + 1 FROM V$FOREIGN_ARCHIVED_LOG WHERE "SEQUENCE#" = 2`
	)
	r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 3))
	d := r.downstream()
	loader := r.open(&target{})
	r.ship()
	r.ship()
	r.ship()
	r.retire(1)
	must(t, r.Exec(`DELETE FROM V$ARCHIVED_LOG WHERE "SEQUENCE#" <= 2`))
	d.CutFile(foreignPath(2))
	fails(t, loader.try(1), change.Stop, "thread 1, sequence 2", "no whole copy")
	same(t, loader.lines, r.want()[:1])

	// The whole copy is listed behind the short one.
	r.CopyLog(1, 2, d, "/again.arc")
	must(t, d.Exec(again))
	same(t, r.open(loader.target).drain().lines, r.want())
}

func TestDownstreamWaitsForTheLogsOfAThreadThatHasBeenDropped(t *testing.T) {
	r := scripted(t, oraclerig.Options{Threads: 2}, staff+inserts("staff", 1, 4))
	d := r.downstream()
	loader := r.open(&target{})
	r.playAll()
	r.Switch(1)
	r.Switch(2)
	arrive := withhold(t, d, 2, 1)
	must(t, r.Exec(`DELETE FROM V$THREAD WHERE "THREAD#" = 2; DELETE FROM V$LOG WHERE "THREAD#" = 2`))
	if same(t, loader.drain().lines, nil); !strings.Contains(loader.source.shipping.behind, "thread 2, sequence 1") {
		t.Fatal(loader.source.shipping.behind)
	}
	arrive()
	same(t, loader.drain().lines, r.want())
}

func TestDownstreamStopsWhereATableThatIsGoneMayHaveTouchedASelectedOne(t *testing.T) {
	for _, sql := range []string{"alter table big exchange partition p with table staff", "alter table big rename to staff", "rename big to staff"} {
		r := scripted(t, oraclerig.Options{}, staff+"CREATE TABLE hr.big (id NUMBER); DDL ON hr.big '"+sql+"'; DROP TABLE hr.big;")
		r.downstream()
		loader := r.open(&target{})
		r.playAll()
		r.Switch(1)
		fails(t, loader.try(1), change.Stop, "BIG names no owner")
	}
}

func TestDownstreamRefusesADefinitionThatALoadHasBrought(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+"ALTER TABLE hr.staff ADD (doc CLOB);")
	r.downstream()
	loader := r.open(&target{})
	r.playAll()
	r.Switch(1)
	db, err := loader.source.tables.Get(t.Context())
	must(t, err)
	today, err := catalog.ReadTable(t.Context(), db, "HR", "STAFF")
	must(t, err)
	loader.source.Catalog().Replace(today, r.SCN())
	fails(t, loader.try(1), change.Stop, "DOC CLOB")
}

func TestDownstreamWarnsOfThePartitionsOfATableThatEnds(t *testing.T) {
	var said strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&said, nil)))
	r := scripted(t, oraclerig.Options{}, staff+"DROP TABLE hr.staff;")
	r.downstream()
	must(t, r.Exec("UPDATE DBA_TABLES SET PARTITIONED = 'YES'"))
	loader := r.open(&target{})
	r.playAll()
	r.Switch(1)
	if loader.drain(); !strings.Contains(said.String(), "HR.STAFF is dropped or renamed") {
		t.Fatal(&said)
	}
}

// The write to the LOB shows as no change, so its undo row must not take back the update before it.
func TestDownstreamMinesATableWhoseLOBsNothingReads(t *testing.T) {
	long := "'" + strings.Repeat("x", 3000) + "'"
	r := scripted(t, oraclerig.Options{}, `CREATE TABLE hr.staff (id NUMBER PRIMARY KEY, name VARCHAR2(40), doc CLOB);
		INSERT INTO hr.staff VALUES (1, 'a', `+long+`); INSERT INTO hr.staff VALUES (2, 'a', 'short'); COMMIT;
		UPDATE hr.staff SET name = 'b' WHERE id = 1;
		SAVEPOINT s; UPDATE hr.staff SET doc = `+strings.ReplaceAll(long, "x", "y")+` WHERE id = 1; UPDATE hr.staff SET doc = 'z' WHERE id = 1;
		UPDATE hr.staff SET name = 'c', doc = `+long+` WHERE id = 2; ROLLBACK TO s; COMMIT;`)
	r.downstream("Table~HR.STAFF", "Start~now", "Mask~HR.STAFF~DOC~NULL")
	loader := r.open(&target{})
	r.playAll()
	r.Switch(1)
	if same(t, loader.drain().brief, []string{"insert STAFF 1", "insert STAFF 2", "update STAFF 1"}); !strings.Contains(loader.lines[2], `"b"`) {
		t.Fatal(loader.lines[2])
	}
}
