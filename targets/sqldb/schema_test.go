package sqldb

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/regress/dbrig"
)

func TestSchemas(t *testing.T) {
	onEachDatabase(t, map[string]func(*stage){
		"columns through crashes":  followsColumns,
		"types through crashes":    followsTypes,
		"tables through crashes":   followsTables,
		"the operator's table":     followsInTheOperatorsTable,
		"a fraction is never text": keepsFractionsOutOfText,
		"resync through crashes":   widensAtResync,
		"stop":                     stopsAtDDL,
		"case":                     spellsNames,
		"schema":                   usesSchema,
		"script":                   scriptRuns,
		"fenced":                   fencedLoaderAltersNothing,
		"check":                    checksTables,
		"rights":                   checksRights,
		"keep values in the way":   keepsValuesInTheWay,
		"keep swapped names":       swapsNames,
		"keep a column's rules":    widensTheOperatorsColumn,
		"keep a stranger's rows":   keepsAStrangersRows,
		"keep what was added":      keepsWhatTheOperatorAdded,
		"NULL beside a default":    allowsNullBesideADefault,
		"wider without a key":      widensWithoutAKey,
		"read-only":                checksForReadOnly,
		"maps: schemas":            mapsToSchemas,
		"maps: union":              unitesMaps,
		"maps: shared DDL":         followsOneOfSeveral,
		"maps: mixed DDL":          followsAmongMixedRows,
		"maps: DDL":                followsUnderMaps,
		"maps: edits":              followsEdits,
		"maps: histories":          keepsHistories,
		"maps: no key":             findsMappedRowsWithoutAKey,
		"maps: two loaders":        sharesWithAnotherLoader,
		"maps: random rollups":     rollsUpAtRandom,
	})
}

func followsColumns(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(5), b NUMBER(5))")
	s.insert(1, "one", 11)
	s.alter("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(5), b NUMBER(5), c VARCHAR2(5))")
	s.insert(2, "two", 22, "c2")
	s.alter("t (pid NUMBER(9) PRIMARY KEY, a VARCHAR2(5), b NUMBER(5), c VARCHAR2(5))")
	s.alter("t (pid NUMBER(9) PRIMARY KEY, a VARCHAR2(5), b NUMBER(5))")
	s.alter("t (pid NUMBER(9) PRIMARY KEY, c VARCHAR2(5), b NUMBER(5))") // onto the name of a dropped column
	s.alter("t (pid NUMBER(9) PRIMARY KEY, d VARCHAR2(5), b NUMBER(5))")
	s.alter("t (pid NUMBER(9) PRIMARY KEY, d VARCHAR2(5))")
	s.alter("t (pid NUMBER(9) PRIMARY KEY, d VARCHAR2(5), b NUMBER(25))") // its old values must not come back
	s.insert(3, "three", "1234567890123456789012345")
	s.must(s.runWithCrashes())
	s.want(`SELECT "PID", "D", "B" FROM "T"`, "1|one|NULL", "2|two|NULL", "3|three|1234567890123456789012345")
	s.want(`SELECT redoload_old_1, redoload_old_2 FROM "T"`, "NULL|11", "NULL|NULL", "c2|22")
}

func followsTypes(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(3), b NUMBER(5), c NUMBER(5), e NUMBER(5), r RAW(1))")
	s.insert(1, "one", -11, 100, nil, "x")
	s.alter("t (id NUMBER(22) PRIMARY KEY, a VARCHAR2(9), b NUMBER(8,2), c NUMBER, e VARCHAR2(5), r RAW(3))")
	s.insert("1234567890123456789012", "nine nine", "1.25", "0.000000000000000000000000000000000000001", "text", "xyz")
	s.alter("k (id VARCHAR2(2) PRIMARY KEY)")
	s.insert("a")
	s.alter("k (id VARCHAR2(4) PRIMARY KEY)")
	s.insert("A")
	s.insert("a   ")
	s.must(s.runWithCrashes())
	s.want(`SELECT "ID", "A", "C", "E", "R" FROM "T"`,
		"1234567890123456789012|nine nine|0.000000000000000000000000000000000000001|text|xyz", "1|one|100|NULL|x")
	s.want(`SELECT "A" FROM "T" WHERE "B" = '1.25' OR "B" = '-11'`, "nine nine", "one")
	s.want(`SELECT * FROM "K"`, "A", "a", "a   ")
}

func followsTables(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(5))")
	s.insert(1, "old")
	s.drop()
	s.alter("t (id VARCHAR2(5), n NUMBER(5) PRIMARY KEY)")
	s.insert("new", 2)
	s.alter("log (n NUMBER(5))")
	s.insert(7)
	s.must(s.runWithCrashes())
	s.want(`SELECT * FROM "T"`, "new|2")
	s.want(`SELECT * FROM "LOG"`, "7")
}

func followsInTheOperatorsTable(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(5), n NUMBER(5), gone NUMBER(5) NOT NULL, loose NUMBER(5) NOT NULL)")
	s.exec(`CREATE TABLE "T" ("ID" BIGINT PRIMARY KEY, "A" VARCHAR(50), "N" DECIMAL(30,0) DEFAULT 4, "GONE" INT NOT NULL, "LOOSE" INT NOT NULL);
		CREATE INDEX mine ON "T" ("A"); CREATE VIEW seen AS SELECT "ID" FROM "T"`)
	s.insert(1, "one", 1, 1, 1)
	s.alter("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(9), n NUMBER(7,2), gone NUMBER(5) NOT NULL, loose NUMBER(5))")
	s.alter("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(9), n NUMBER(7,2), loose NUMBER(5))")
	s.insert(2, "two", "0.25", nil)
	s.must(s.runWithCrashes())
	s.want(`SELECT "N", "GONE", "LOOSE" FROM "T" WHERE "ID" = 2`, "0.25|NULL|NULL")
	s.exec(`INSERT INTO "T" ("ID", "A", "N") VALUES (3, '` + strings.Repeat("x", 50) + `', '` + strings.Repeat("9", 30) + `'); INSERT INTO "T" ("ID") VALUES (4)`)
	s.want(`SELECT "ID" FROM "T" WHERE "N" = '4'`, "4")
	s.want("SELECT * FROM seen", "1", "2", "3", "4")
	s.exec("DROP INDEX mine" + map[string]string{"mysql": ` ON "T"`}[s.kind])
}

func keepsFractionsOutOfText(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY, n NUMBER(5,2))")
	s.insert(1, "1.5")
	s.alter("t (id NUMBER(9) PRIMARY KEY, n NUMBER)")
	s.insert(2, "0.125")
	if err := s.run(); s.kind != "mysql" {
		s.must(err)
		s.want(`SELECT "ID" FROM "T" WHERE "N" IN ('1.5', '0.125')`, "1", "2")
	} else {
		wantError(s, err, change.Stop, "from NUMBER(5,2) to NUMBER", "On_DDL~ignore")
		wantError(s, s.run("On_DDL~ignore"), change.Rejected, "rounded")
		s.want(`SELECT "N" FROM "T"`, "1.50")
	}
}

func widensAtResync(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY, n NUMBER(5,2))")
	s.insert(1, "1.5")
	s.must(s.run())
	s.alter("t (id NUMBER(9) PRIMARY KEY, n NUMBER)")
	s.resync()
	s.insert(2, "0.125")
	s.must(s.runWithCrashes())
	s.want(`SELECT * FROM "T"`, "2|0.125")
}

func stopsAtDDL(s *stage) {
	const stop = "On_DDL~stop"
	accept := func() {
		l, _ := s.loader(stop)
		_, err := loader.Mover{Loader: l}.Accept(s.Context())
		s.must(err)
	}
	s.begin("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(5))")
	s.insert(1, "one")
	s.alter("t (id NUMBER(9) PRIMARY KEY, b VARCHAR2(5))")
	s.insert(2, "two")
	s.alter("t (id NUMBER(9) PRIMARY KEY, b VARCHAR2(5), c NUMBER(5))")
	s.insert(3, "three", 3)
	wantError(s, s.run(stop), change.Stop, "SHOP.T", "SCN 2", "b VARCHAR2(5)", "--accept")
	s.want(`SELECT "A" FROM "T"`, "one")
	s.exec(`ALTER TABLE "T" RENAME COLUMN "A" TO "B"`)
	wantError(s, s.run(stop), change.Stop, "SCN 2", "--accept")
	accept()
	wantError(s, s.run(stop), change.Stop, "SCN 4", "--accept")
	accept()
	wantError(s, s.run(stop), change.Stop, "column C is missing")
	s.exec(`ALTER TABLE "T" ADD "C" BIGINT`)
	s.must(s.run(stop))
	s.want(`SELECT * FROM "T"`, "1|one|NULL", "2|two|NULL", "3|three|3")
}

// It has the log to itself, so it is not one of the parallel tests.
func TestIgnoredDDLIsNamedAtEachRun(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	s := newStage(t, "sqlite", nil)
	s.begin("t (a VARCHAR2(5), n NUMBER(5), id NUMBER(9) PRIMARY KEY)")
	s.insert("one", 1, 1)
	s.alter("t (b VARCHAR2(5), n NUMBER(5), id NUMBER(9) PRIMARY KEY)")
	s.alter("t (b VARCHAR2(5), n NUMBER(30), id NUMBER(9) PRIMARY KEY, c NUMBER(5))")
	for id := 2; id <= 3; id++ {
		s.insert("lost", 2, id, 9)
		log.Reset()
		if s.must(s.run("On_DDL~ignore")); !strings.Contains(log.String(), "On_DDL is ignore: B, C") {
			t.Fatal(log.String())
		}
	}
	s.insert("lost", "1234567890123456789012345", 4, 9)
	wantError(t, s.run("On_DDL~ignore"), change.Rejected, "column N")
	s.want("SELECT * FROM T", "NULL|2|2", "NULL|2|3", "one|1|1")
}

func spellsNames(s *stage) {
	lines := []string{"sql~case~lower", "Primary Key~SHOP.T~ROWID"}
	s.begin(`t (id NUMBER(9), "Name" VARCHAR2(5))`)
	s.insert(1, "one")
	s.alter(`t (id NUMBER(9), "Name" VARCHAR2(5), qty NUMBER(5))`)
	s.insert(2, "two", 2)
	s.must(s.run(lines...))
	s.want("SELECT id, name, qty, length(dbkey) FROM t", "1|one|NULL|18", "2|two|2|18")
	wantError(s, s.run("sql~case~upper", lines[1]), change.Stop, "now goes to table T (upper case)", "table t (lower case)")
	s.insert(3, "bad", "0.5")
	wantError(s, s.run(lines...), change.Rejected, "SHOP.T", "column QTY")
	s.alter(`u (a NUMBER(9), "a" NUMBER(9))`)
	l, target := s.loader(lines[0])
	_, err := mapping.New(l.Plan, s.tables, target)
	wantError(s, err, change.Misconfigured, "columns A and a")
}

func usesSchema(s *stage) {
	const line = "sql~schema~other"
	s.begin("t (id NUMBER(9) PRIMARY KEY)")
	s.insert(1)
	s.alter("t (id NUMBER(9) PRIMARY KEY, n NUMBER(5))")
	s.insert(2, 2)
	if s.kind == "sqlite" {
		_, err := New(s.plan(line))
		wantError(s, err, change.Misconfigured, "no schemas")
		return
	}
	for _, statement := range []string{"CREATE SCHEMA other", map[string]string{"mysql": "GRANT ALL ON other.*", "postgres": "GRANT ALL ON SCHEMA other"}[s.kind] + " TO " + dbrig.User} {
		_, err := s.db.ExecContext(s.Context(), statement)
		s.must(err)
	}
	s.must(s.run(line))
	s.want(`SELECT * FROM other."T"`, "1|NULL", "2|2")
	s.want("SELECT COUNT(*) FROM other.redoload_highwater", "1")
	wantError(s, s.run(), change.Stop, "kept its position in the high-water table other.redoload_highwater")
}

func scriptRuns(s *stage) {
	s.begin(`log ("ü; --'x\" NUMBER, d DATE, c CLOB, "/* :a $$" VARCHAR2(5))`)
	s.insert("1.5", nil, nil, "x")
	s.begin("t (id VARCHAR2(5) PRIMARY KEY)")
	s.insert("a")
	s.insert("A ")
	l, target := s.loader()
	mapper, err := mapping.New(l.Plan, s.tables, target)
	s.must(err)
	script := target.Script(mapper.Maps)
	if strings.Count(script, "CREATE TABLE") != 4 || strings.Count(script, "CREATE INDEX") != 1 {
		s.Fatal(script)
	}
	s.feed(script)
	s.must(s.run("sql~create~no"))
	s.want(`SELECT * FROM "LOG"`, "1.5|NULL|NULL|x")
	s.want(`SELECT * FROM "T"`, "A ", "a")
}

func fencedLoaderAltersNothing(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY)")
	l, old := s.loader()
	defer old.Close()
	mapper, err := mapping.New(l.Plan, s.tables, old)
	s.must(err)
	_, err = old.Open(s.Context(), change.Resume)
	s.must(err)
	s.must(old.Prepare(s.Context(), mapper.Maps))
	s.insert(1)
	s.must(s.run())
	s.define("t (id NUMBER(9) PRIMARY KEY, n NUMBER(5))")
	fresh, err := mapper.Follow(s.tables)
	s.must(err)
	wantError(s, old.Prepare(s.Context(), fresh), change.Fenced)
	s.want(`SELECT * FROM "T"`, "1")
}

func checksTables(s *stage) {
	merging := map[string]string{"sqlite": "TEXT COLLATE NOCASE", "postgres": "TEXT COLLATE blind", "mysql": "VARCHAR(5)"}[s.kind]
	if s.kind == "postgres" {
		s.exec("CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
	}
	s.begin("bad (id NUMBER(9) PRIMARY KEY, n NUMBER(9,2), lost DATE)")
	s.begin("merged (id VARCHAR2(5) PRIMARY KEY)")
	s.begin("fair (id NUMBER PRIMARY KEY, n NUMBER(5))")
	s.begin("absent (id NUMBER(9))")
	s.exec(`CREATE TABLE "BAD" ("ID" BIGINT, "N" REAL, mine INT NOT NULL); CREATE TABLE "MERGED" ("ID" ` + merging + ` PRIMARY KEY);
		CREATE TABLE "FAIR" ("ID" BIGINT PRIMARY KEY, "N" BIGINT UNIQUE)`)
	l, _ := s.loader("sql~create~no")
	_, _, err := l.Check(s.Context())
	wantError(s, err, change.Stop, "column LOST is missing", "column N: its type", "column mine is NOT NULL", "table MERGED", "has no table ABSENT")
	if strings.Count(err.Error(), "no primary key or unique index") != 2 || strings.Contains(err.Error(), "FAIR") {
		s.Error(err)
	}
	s.first = s.first[2:]
	l, target := s.loader()
	_, _, err = l.Check(s.Context())
	s.must(err)
	wantError(s, change.Stopf("%q", target.findings), change.Stop, "only some values of NUMBER;", "ABSENT would be created", "FAIR keeps the source's order")
	for _, table := range []string{"ABSENT", "redoload_highwater"} {
		if _, err := s.db.ExecContext(s.Context(), s.quoted(`DELETE FROM "`+table+`"`)); err == nil {
			s.Errorf("the check has created %s", table)
		}
	}

	// The loader's own tables give no cause for a note, and a loader that runs keeps its place.
	s.first = nil
	s.begin(`own (id NUMBER PRIMARY KEY, a NUMBER(38), b NUMBER(5,-2), c NUMBER(3,5), d DATE, e TIMESTAMP(9), f VARCHAR2(4000 CHAR), g NVARCHAR2(9),
		h CLOB, i RAW(9), j BLOB, k BINARY_FLOAT, l TIMESTAMP WITH TIME ZONE, m INTERVAL DAY TO SECOND, n CHAR(3), o FLOAT, p INTEGER, q TIMESTAMP(3))`)
	s.must(s.run())
	_, running := s.loader()
	defer running.Close()
	stored, err := running.Open(s.Context(), change.Resume)
	s.must(err)
	s.must(running.Write(s.Context(), change.List{}))
	l, target = s.loader()
	_, _, err = l.Check(s.Context())
	if s.must(err); strings.Contains(strings.Join(target.findings, ""), "OWN") {
		s.Error(target.findings)
	}
	s.must(running.Commit(s.Context(), *stored.Position, nil))
}

func checksRights(s *stage) {
	if s.kind == "sqlite" {
		return // it has none
	}
	s.begin("t (id NUMBER(9) PRIMARY KEY)")
	statements, schema := []string{"CREATE SCHEMA locked", `CREATE TABLE locked."T" ("ID" BIGINT PRIMARY KEY)`, `GRANT SELECT, INSERT ON locked."T" TO ` + dbrig.User}, "sql~schema~locked"
	if s.kind == "postgres" {
		statements = append(statements, "GRANT USAGE ON SCHEMA locked TO "+dbrig.User)
	}
	for _, statement := range statements {
		_, err := s.db.ExecContext(s.Context(), s.quoted(statement))
		s.must(err)
	}
	l, _ := s.loader(schema)
	_, _, err := l.Check(s.Context())
	wantError(s, err, change.Stop, "lacks UPDATE, DELETE on table T", "may not create tables")
}
