package regress

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

func TestDirectLoadsAndIndexOrganizedTablesGiveTheModel(t *testing.T) {
	for seed := range uint64(require.Size(12, 240)) {
		// Twelve seeds have each version with each block size, and both byte orders.
		work, options := model.Mixed(seed, require.Size(300, 1500)), mixedLogs(seed)
		work.Loads, work.IndexOrganized = 0.1, true
		t.Run(fmt.Sprintf("seed %d %x %d big=%t", seed, uint32(options.Version), options.BlockSize, options.BigEndian), func(t *testing.T) {
			l := newLoad(t, work, options, toFile)
			l.run().Want(t, 0)
			l.wantMixedFile()
		})
	}
}

func TestIndexOrganizedTablesWithOnlyKeysLogged(t *testing.T) {
	work, options := model.Mixed(1, 1500), mixedLogs(1)
	work.Loads, work.IndexOrganized, options.Logging = 0.05, true, redolog.LogKey
	l := newLoad(t, work, options, toSQLite)
	l.run().Want(t, 0)
	l.wantSQLite()
	listing := l.Succeed("dump", "--records", "logs").Stdout
	for _, opcodes := range []string{"5.1,10.2", "5.1,10.4", "5.1,10.18", "5.1,10.30", "5.1,10.35", "=10.3,5.6", "=10.5,5.6", "=10.35,5.6", "=19.1,24.6"} {
		if !strings.Contains(listing, opcodes+"\n") {
			t.Errorf("no record has the opcodes %s", opcodes)
		}
	}
}

// organizedLoad is a load of SHOP.DOC, whose definition in the dictionary is edited.
func organizedLoad(t *testing.T, sql string, edits ...string) *load {
	l := docLoad(t, sql, toFile)
	l.Write("load.ini", strings.Replace(l.Read("load.ini"), "70001", fmt.Sprint("70001,", (&model.Table{Object: 70001}).IndexObject()), 1))
	for _, name := range []string{"load.ini", "dictionary.sql"} {
		l.Write(name, strings.NewReplacer(edits...).Replace(l.Read(name)))
	}
	return l
}

func TestIndexOrganizedTableThatIsAllKey(t *testing.T) {
	l := organizedLoad(t, `CREATE TABLE shop.doc (n NUMBER, id NUMBER, PRIMARY KEY (id, n)) ORGANIZATION INDEX;
		INSERT INTO doc VALUES (7, 1), (8, 2); SAVEPOINT s; DELETE FROM doc; ROLLBACK TO s; DELETE FROM doc WHERE id = 2; COMMIT;`)
	l.run().Want(t, 0)
	l.wantIDs("insert 1, insert 2, delete 2")
}

func TestIndexOrganizedTablesThatAreRefused(t *testing.T) {
	const (
		table  = "CREATE TABLE shop.doc (id NUMBER, name VARCHAR2(9), PRIMARY KEY (id)) ORGANIZATION INDEX;"
		insert = "INSERT INTO doc VALUES (1, 'a'); COMMIT;"
		other  = "input~logminer"
	)
	for name, c := range map[string]struct {
		sql         string
		edits, want []string
		exit        int
	}{
		"overflow":       {insert, []string{"INDEX;", "INDEX PCTTHRESHOLD 10 OVERFLOW;"}, []string{"an overflow segment", other}, 2},
		"partitions":     {insert, []string{"INDEX;", "INDEX PARTITION BY HASH (id) PARTITIONS 2;"}, []string{"with partitions", other}, 2},
		"a LOB":          {insert, []string{"VARCHAR2(9)", "CLOB"}, []string{"with a LOB", other}, 2},
		"no index id":    {insert, []string{",3070001", ""}, []string{"the object id of its index", "IOT - TOP"}, 2},
		"keyed by ROWID": {insert, []string{toFile, toFile + "\nPrimary Key~SHOP.DOC~ROWID"}, []string{"no ROWID"}, 2},
		"later overflow": {"ALTER TABLE shop.doc ADD OVERFLOW;" + insert, nil, []string{"an overflow segment", other}, 1},
		"another key":    {insert, []string{"KEY (id)", "KEY (id, name)"}, []string{"1 key columns", other}, 1},
		"a heap table":   {insert, []string{" ORGANIZATION INDEX", ""}, []string{"does not have the table as index-organized"}, 1},
		"encrypted":      {"INSERT /*+ ENCRYPTED */ INTO doc VALUES (1, 'a'); COMMIT;", nil, []string{"encrypted", other}, 1},
		"no logging":     {"SET logging = none;" + insert, nil, []string{"ADD SUPPLEMENTAL LOG DATA"}, 1},
		"undo in memory": {"SET logging = in_memory;" + insert, nil, []string{"ADD SUPPLEMENTAL LOG DATA"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			l := organizedLoad(t, table+c.sql, c.edits...)
			l.run().Want(t, c.exit, append(c.want, "SHOP.DOC")...)
			l.wantIDs("")
		})
	}
}

func TestDirectLoadsAndIndexOrganizedTablesAmongDDL(t *testing.T) {
	for seed := range uint64(require.Size(1, 24)) {
		work, options := model.Mixed(seed, 600), mixedLogs(seed)
		work.Loads, work.IndexOrganized, work.DDL, options.Dictionary = 0.05, true, 0.03, true
		work.Longs = false // the writer does not keep a LONG behind the columns that are added
		l := newLoad(t, work, options, toSQLite, "Table~APP.*", "Exclude~APP.UNSELECTED")
		l.run().Want(t, 0)
		l.wantSQLite()
	}
}
