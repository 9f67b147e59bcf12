package sqldb

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/regress/dbrig"
)

// on returns a map for building the rows of a source table.
func (s *stage) on(name string) *change.Map {
	table := s.tables[slices.IndexFunc(s.tables, func(t *change.Table) bool { return t.Name == name })]
	return &change.Map{Source: table, Columns: table.Columns}
}

func (s *stage) put(name string, values ...any) {
	s.step(insert(s.on(name), len(s.steps)+1, values...), nil)
}

// load adds the rows of an initial load of T, as one checkpoint.
func (s *stage) load(rows ...[]any) {
	var list change.List
	for i, values := range rows {
		list = append(list, rowOf(s.on("T"), change.Read, i+1, nil, values))
		list[i].Commit.SCN, list[i].Last = uint64(len(s.steps)+1), i == len(rows)-1
	}
	s.steps = append(s.steps, change.Checkpoint{Rows: list})
}

func mapsToSchemas(s *stage) {
	s.begin("t (id NUMBER(9), a VARCHAR2(5))")
	s.insert(1, "one")
	s.alter("t (id NUMBER(9), a VARCHAR2(9), b NUMBER(5))")
	s.insert(2, "ninechars", 22)
	s.step(remove(s.on("T"), 1, 1, "one", nil), nil)
	lines := []string{"MapTable~T~here,T", "MapTable~T~there,elsewhere.T", "MapFilter~there~ID > 1"}
	if s.kind == "sqlite" {
		wantError(s, s.run(lines...), change.Misconfigured, "elsewhere.T", "SQLite has no schemas", "MapTable")
		return
	}
	l, _ := s.loader(lines...)
	_, _, err := l.Check(s.Context())
	wantError(s, err, change.Stop, "creates no schema", "elsewhere")
	home := map[string]string{"postgres": "public", "mysql": s.url[strings.LastIndex(s.url, "/")+1:]}[s.kind]
	wantError(s, s.run(lines...), change.Stop, "creates no schema", "elsewhere")
	for _, statement := range map[string][]string{
		"postgres": {"CREATE SCHEMA elsewhere AUTHORIZATION " + dbrig.User},
		"mysql":    {"CREATE DATABASE elsewhere", "GRANT ALL ON elsewhere.* TO " + dbrig.User},
	}[s.kind] {
		_, err := s.db.ExecContext(s.Context(), statement)
		s.must(err)
	}
	s.must(s.run(lines...))
	s.want(`SELECT * FROM "T"`, "2|ninechars|22")
	s.want(`SELECT * FROM elsewhere."T"`, "2|ninechars|22")

	l, target := s.loader("LoaderName~twice", "MapTable~T~a,U", "MapTable~T~b,"+home+".U")
	mapper, err := mapping.New(l.Plan, s.tables, target)
	s.must(err)
	wantError(s, target.Probe(s.Context(), mapper.Maps), change.Misconfigured, "is the connection's schema")
	wantError(s, s.run("LoaderName~other", "State~other", lines[1]), change.Stop, "table elsewhere.T already holds data")
	s.exec(`DROP TABLE elsewhere."T"`)
	wantError(s, s.run(lines...), change.Stop, "table elsewhere.T is gone")
}

func TestDestinationsOfMaps(t *testing.T) {
	s := newStage(t, "sqlite", nil)
	s.url = "mysql://u:p@localhost/shop"
	s.begin("a (id NUMBER(9) PRIMARY KEY, v NUMBER(5))")
	s.begin("b (id NUMBER(9) PRIMARY KEY, v DATE, w NUMBER(5))")
	const noV = "MapExclude~b~V"
	for want, lines := range map[string][]string{
		"[table A table B]":              nil,
		"[table s.x table s.x]":          {"sql~schema~s", "MapTable~A~a,x", "MapTable~B~b,s.x", noV},
		"[table s.x table t.x]":          {"sql~schema~s", "MapTable~A~a,x", "MapTable~B~b,t.x"},
		"takes x and X for one name":     {"MapTable~A~a,x", "MapTable~B~b,X", noV},
		"takes s.x and S.x for one name": {"MapTable~A~a,s.x", "MapTable~B~b,S.x", noV},
		"V would be both NUMBER(5":       {"MapTable~A~a,x", "MapTable~B~b,x"},
		"the second the key (W)":         {"MapTable~A~a,x", "MapTable~B~b,x", noV, "MapKey~b~W"},
	} {
		l, target := s.loader(lines...)
		mapper, err := mapping.New(l.Plan, s.tables, target)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(mapper.Destinations)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", lines, got, want)
		}
	}
}

func scoped(more ...string) []string {
	return append(more, "MapTable~*~m,T", "VirtualColumn~m~Table_Name~SRC", "MapKey~m~SRC,ID")
}

func unitesMaps(s *stage) {
	s.begin("a (id NUMBER(3) PRIMARY KEY, v CHAR(2), n NUMBER(3,2), x NUMBER(5) NOT NULL)")
	s.begin("t (n NUMBER(9), id NUMBER(20) PRIMARY KEY, v VARCHAR2(9), y VARCHAR2(3) NOT NULL)")
	s.put("A", 1, "ab", "1.25", 7)
	s.put("T", 123456789, 1, "ninechars", "y")
	s.put("T", nil, "12345678901234567890", nil, "z")
	s.step(change.Row{Table: s.on("A").Source, Op: change.Truncate}, nil)
	s.put("A", 2, "cd", "2.75", 8)
	l, target := s.loader(scoped()...)
	mapper, err := mapping.New(l.Plan, s.tables, target)
	s.must(err)
	s.feed(target.Script(mapper.Maps))
	s.must(s.run(scoped("sql~create~no")...))
	const query = `SELECT "SRC", "ID", "V", "X", "Y" FROM "T"`
	s.want(query, "A|2|cd|8|NULL", "T|12345678901234567890|NULL|NULL|z", "T|1|ninechars|NULL|y")
	s.want(`SELECT "ID" FROM "T" WHERE "N" IN ('2.75', '123456789')`, "1", "2")

	// A table that no longer fits would be dropped, if it were one map's.
	s.alter("t (n NUMBER(9), id NUMBER(20) PRIMARY KEY, v VARCHAR2(12), z NUMBER(3), y VARCHAR2(3))")
	s.resync()
	s.load([]any{nil, 3, "twelve chars", 5, nil})
	s.must(s.runWithCrashes(scoped()...))
	s.want(query, "A|2|cd|8|NULL", "T|3|twelve chars|NULL|NULL")
}

func followsOneOfSeveral(s *stage) {
	s.begin("a (id NUMBER(3) PRIMARY KEY, v VARCHAR2(3))")
	s.begin("b (id NUMBER(3) PRIMARY KEY, v VARCHAR2(3))")
	s.put("A", 1, "a1")
	s.put("B", 1, "b1")
	s.alter("a (id NUMBER(3) PRIMARY KEY, w VARCHAR2(3))")
	s.put("B", 2, "b2")
	s.alter("a (id NUMBER(3) PRIMARY KEY, w VARCHAR2(3), n NUMBER(3))")
	s.put("A", 2, "a2", 7)
	s.alter("b (id NUMBER(3) PRIMARY KEY, v VARCHAR2(3), n NUMBER(25))")
	s.put("B", 3, "b3", "1234567890123456789012345")
	s.alter("b (id NUMBER(3) PRIMARY KEY, w VARCHAR2(3), n NUMBER(25))")
	s.alter("c (id NUMBER(9) PRIMARY KEY, w VARCHAR2(9), own NUMBER(3))")
	s.put("C", 123456789, "ninechars", 5)
	s.put("A", 3, "a3", 8)
	s.must(s.runWithCrashes(scoped()...))
	const query = `SELECT "SRC", "ID", "W", "N", "OWN" FROM "T"`
	rows := []string{"A|1|a1|NULL|NULL", "A|2|a2|7|NULL", "A|3|a3|8|NULL", "B|1|b1|NULL|NULL", "B|2|b2|NULL|NULL",
		"B|3|b3|1234567890123456789012345|NULL", "C|123456789|ninechars|NULL|5"}
	s.want(query, rows...)

	s.alter("a (id NUMBER(3) PRIMARY KEY, w VARCHAR2(3), n NUMBER(3), v VARCHAR2(3))")
	wantError(s, s.run(scoped()...), change.Stop, "new column V", "set the column to NULL")
	s.exec(`UPDATE "T" SET "V" = NULL WHERE "SRC" = 'A'`)
	s.must(s.run(scoped()...))

	s.alter("a (pid NUMBER(3) PRIMARY KEY, w VARCHAR2(3), n NUMBER(3), v VARCHAR2(3))")
	s.put("A", 4, nil, nil, nil)
	wantError(s, s.run(scoped()...), change.Misconfigured, "(SRC, PID)", "MapColumn")
	s.must(s.run(scoped("MapColumn~m~ID~ID")...))
	s.want(query, slices.Insert(rows, 3, "A|4|NULL|NULL|NULL")...)
}

func followsAmongMixedRows(s *stage) {
	s.begin("a (id NUMBER(3) PRIMARY KEY, v VARCHAR2(3))")
	s.begin("b (id NUMBER(3) PRIMARY KEY, v VARCHAR2(3))")
	s.put("B", 1, "b1")
	s.alter("b (id NUMBER(3) PRIMARY KEY, v VARCHAR2(3), n NUMBER(3))")
	s.put("B", 2, "b2", 2)
	s.alter("a (id NUMBER(3) PRIMARY KEY, v VARCHAR2(3), n NUMBER(3))")
	s.alter("a (id NUMBER(3) PRIMARY KEY, w VARCHAR2(3), n NUMBER(3))")
	s.put("A", 3, "a3", 3)
	const cure = "MapColumn~m~V~V"
	wantError(s, s.run("MapTable~*~m,T"), change.Stop, "is now W", cure)
	s.must(s.run("MapTable~*~m,T", cure))
	s.want(`SELECT * FROM "T"`, "1|b1|NULL", "2|b2|2", "3|a3|3")
	s.put("A", 1, "a1", 1)
	wantError(s, s.run("MapTable~*~m,T", cure), change.Rejected, "duplicate key", "another map")
}

func followsUnderMaps(s *stage) {
	s.begin("t (id NUMBER(3) PRIMARY KEY, a VARCHAR2(3), secret VARCHAR2(3))")
	s.insert(1, "one", "s")
	s.alter("t (id NUMBER(3) PRIMARY KEY, a VARCHAR2(3), secret VARCHAR2(3), b NUMBER(3))")
	s.alter("t (id NUMBER(3) PRIMARY KEY, a VARCHAR2(3), hidden VARCHAR2(3), b NUMBER(3))")
	s.alter("t (id NUMBER(3) PRIMARY KEY, c VARCHAR2(3), hidden VARCHAR2(3), b NUMBER(3))")
	s.alter("t (id NUMBER(3) PRIMARY KEY, c VARCHAR2(9), hidden VARCHAR2(9), b NUMBER(3))")
	s.alter("t (id NUMBER(3) PRIMARY KEY, c VARCHAR2(9), b NUMBER(3))")
	s.insert(2, "ninechars", 22)
	s.must(s.runWithCrashes("MapExclude~T~SECRET", "MapColumn~T~A~name", "MapResult~T~twice~A || A"))
	s.want(`SELECT * FROM "T"`, "1|one|oneone|NULL", "2|ninechars|ninecharsninechars|22")
}

func followsEdits(s *stage) {
	s.begin("t (id NUMBER(3) PRIMARY KEY, a VARCHAR2(3), n NUMBER(3))")
	s.insert(1, "one", 11)
	lines := []string{"MapTable~T~copy,T", "MapTable~T~kept~Rollup", "MapTable~T~log~Audit", "Mask_Key~0123456789abcdef0123456789abcdef"}
	s.must(s.run(lines...))
	lines = append(lines, "MapColumn~*~N~amount", "MapResult~*~half~N / 2", "Mask~T~A~MASK_HASH(A)", "MapKey~copy~A")
	wantError(s, s.run(lines...), change.Stop, "resync")
	s.resync()
	s.load([]any{2, "two", 22})
	s.must(s.runWithCrashes(lines...))
	s.want(`SELECT "ID", amount FROM "T" WHERE LENGTH("A") > 3 AND half = '11'`, "2|22")
	s.want(`SELECT "ID", "N", amount FROM kept`, "1|11|NULL", "2|NULL|22")
	s.want(`SELECT "ID", "N", amount FROM log`, "1|11|NULL", "2|NULL|22")

	s.resync()
	wantError(s, s.run(append(lines, "MapKey~kept~A")...), change.Stop, "unique index on exactly (A)", "make the table match")
	s.want(`SELECT COUNT(*) FROM kept`, "2")
}

func keepsHistories(s *stage) {
	s.begin("t (id NUMBER(3) PRIMARY KEY, a VARCHAR2(3) NOT NULL, b NUMBER(3))")
	lines := []string{"MapTable~T~kept~Rollup", "MapTable~T~log~Audit"}
	s.load([]any{1, "a", 1}, []any{2, "b", 2}, []any{3, "c", 3})
	s.must(s.run(lines...))
	s.resync()
	s.load([]any{2, "B", 2}, []any{3, "C", 3}, []any{4, "D", 4})
	s.must(s.run(lines...))
	s.want(`SELECT * FROM kept`, "1|a|1", "2|B|2", "3|C|3", "4|D|4")
	s.step(change.Row{Table: s.tables[0], Op: change.Truncate}, nil)
	s.alter("t (id NUMBER(3) PRIMARY KEY, a VARCHAR2(3) NOT NULL)")
	s.insert(1, "new")
	s.must(s.run(lines...))
	s.resync()
	s.load([]any{1, "new"}, []any{2, "x"}, []any{5, "y"})
	s.drop()
	s.alter("t (id NUMBER(3) PRIMARY KEY, c NUMBER(3))")
	s.insert(6, 6)
	s.must(s.run(lines...))
	s.want(`SELECT * FROM kept`, "1|new|NULL|NULL", "2|x|2|NULL", "3|C|3|NULL", "4|D|4|NULL", "5|y|NULL|NULL", "6|NULL|NULL|6")
	s.want(`SELECT "AUDIT_ACTION", COUNT(*), COUNT("ID"), COUNT("B") FROM log GROUP BY 1`, "insert|2|2|0", "read|9|9|6", "truncate|1|0|0")

	s.exec(`CREATE TABLE "U" ("ID" INTEGER PRIMARY KEY); INSERT INTO "U" VALUES (1)`)
	s.alter("u (id NUMBER(3) PRIMARY KEY)")
	lines = append(lines, "MapTable~U*~*~Rollup")
	wantError(s, s.run(lines...), change.Stop, "rows that this loader did not write")

	s.steps[len(s.steps)-1] = s.steps[len(s.steps)-2] // as after a position is moved back
	wantError(s, s.run(lines...), change.Rejected, "duplicate key in table log", "position was moved back")
}

func findsMappedRowsWithoutAKey(s *stage) {
	s.begin("t (a NUMBER(3), b VARCHAR2(3))")
	lines := []string{"MapTable~T~copy", "MapTable~T~kept~Rollup", "VirtualColumn~*~Action~did", "MapResult~*~was~OLD.B"}
	s.insert(1, "a")
	s.insert(2, "b")
	s.step(update(s.on("T"), 1, 1, "a", 1, "c"), nil)
	s.step(update(s.on("T"), 1, 1, "c", 1, "d"), nil)
	s.step(remove(s.on("T"), 2, 2, "b"), nil)
	s.insert(2, "b")
	s.must(s.run(lines...))
	s.want(`SELECT * FROM "copy"`, "1|d|update|c", "2|b|insert|NULL")
	s.want(`SELECT * FROM kept`, "1|d|update|c", "2|b|insert|NULL", "2|b|insert|NULL")
	s.resync()
	wantError(s, s.run(lines...), change.Stop, "Rollup without a key", "move the rows")
}

func sharesWithAnotherLoader(s *stage) {
	s.begin("t (id NUMBER(3) PRIMARY KEY, v VARCHAR2(3))")
	for id := range 9 {
		if s.insert(id, "x"); id == 6 {
			s.step(change.Row{Table: s.tables[0], Op: change.Truncate}, nil)
		}
	}
	lines := func(name string) []string {
		return []string{"LoaderName~" + name, "State~" + name, "Output_Failure~10ms~100", "MapResult~T~SITE~'" + name + "'", "MapKey~T~SITE,ID"}
	}
	var running sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		l, _ := s.loader(lines(name)...)
		running.Go(func() {
			if _, err := l.Run(s.Context(), &history{}); err != nil {
				s.Error(err)
			}
		})
	}
	running.Wait()
	s.must(s.run(append(lines("longer"), "MapResult~T~more~ID + 1")...))
	s.want(`SELECT "SITE", MIN("ID"), COUNT(*), COUNT(more) FROM "T" GROUP BY 1`, "a|7|2|0", "b|7|2|0", "c|7|2|0", "longer|7|2|2")
	wantError(s, s.run(append(lines("a")[2:], "LoaderName~impostor", "State~impostor")...), change.Stop, "already holds data")
}
