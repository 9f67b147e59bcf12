package sqldb

import (
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/dbrig"
)

func keepsValuesInTheWay(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(5))")
	s.insert(1, "one")
	s.must(s.run())
	s.exec(`ALTER TABLE "T" ADD "NOTE" VARCHAR(9); ALTER TABLE "T" ADD "B" VARCHAR(9); UPDATE "T" SET "NOTE" = 'my note', "B" = 'my b'`)
	s.alter("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(5), note VARCHAR2(5))")
	s.alter("t (id NUMBER(9) PRIMARY KEY, b VARCHAR2(5), note VARCHAR2(5))")
	s.insert(2, "two", "new")
	s.must(s.runWithCrashes())
	s.want(`SELECT "ID", "B", "NOTE", redoload_old_1, redoload_old_2 FROM "T"`, "1|one|NULL|my note|my b", "2|two|new|NULL|NULL")
}

func swapsNames(s *stage) {
	const table = "t (id NUMBER(9) PRIMARY KEY, "
	s.begin(table + "a VARCHAR2(5), b NUMBER(5))")
	s.insert(1, "one", 11)
	for _, columns := range []string{"x VARCHAR2(5), b", "a VARCHAR2(5), b", "x VARCHAR2(5), b", "x VARCHAR2(5), a", "b VARCHAR2(5), a"} {
		s.alter(table + columns + " NUMBER(5))")
	}
	s.insert(2, "two", 22)
	s.must(s.runWithCrashes())
	s.want(`SELECT "ID", "A", "B" FROM "T"`, "1|11|one", "2|22|two")
}

func keepsAStrangersRows(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY)")
	s.exec(`CREATE TABLE "LOG" ("N" BIGINT); INSERT INTO "LOG" VALUES (1)`)
	s.alter("log (n NUMBER(5))")
	s.insert(7)
	for range 2 {
		wantError(s, s.run(), change.Stop, "table LOG", "did not write")
	}
	s.want(`SELECT * FROM "LOG"`, "1")
	s.exec(`DELETE FROM "LOG"`)
	s.must(s.run())
	s.want(`SELECT * FROM "LOG"`, "7")
}

func keepsWhatTheOperatorAdded(s *stage) {
	const plain = `CREATE TABLE "T" ("ID" BIGINT PRIMARY KEY, "N" BIGINT`
	tables := []string{plain + " DEFAULT 4)", plain + ` CHECK ("N" > 0))`, plain + `, g BIGINT GENERATED ALWAYS AS ("N" + 1) STORED)`}
	for _, rest := range map[string][]string{
		"postgres": {`; GRANT SELECT ON "T" TO PUBLIC`, `; GRANT SELECT ("N") ON "T" TO PUBLIC`, `; COMMENT ON COLUMN "T"."N" IS 'mine'`, `; CREATE VIEW v AS SELECT * FROM "T"`},
		"mysql":    {" WITH SYSTEM VERSIONING", ` PARTITION BY HASH ("ID") PARTITIONS 2`, " COMMENT 'mine'"},
	}[s.kind] {
		tables = append(tables, plain+")"+rest)
	}
	s.begin("t (id NUMBER(9) PRIMARY KEY, n NUMBER(5))")
	s.exec(plain + ")")
	s.insert(1, 1)
	s.must(s.run())
	s.alter("t (id NUMBER(9), n NUMBER(5) PRIMARY KEY)")
	s.resync()
	s.insert(2, 2)
	for _, table := range append(tables, plain+")") {
		s.exec(`DROP VIEW IF EXISTS v; DROP TABLE "T"; ` + table + `; INSERT INTO "T" ("ID", "N") VALUES (1, 1)`)
		if err := s.run(); table == plain+")" {
			s.must(err)
		} else if err == nil || !strings.Contains(err.Error(), "make the table match") {
			s.Fatalf("%s: %v", table, err)
		}
	}
	s.want(`SELECT * FROM "T"`, "2|2")
}

func allowsNullBesideADefault(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY, n NUMBER(5) NOT NULL)")
	s.exec(`CREATE TABLE "T" ("ID" BIGINT PRIMARY KEY, "N" BIGINT NOT NULL DEFAULT 4)`)
	s.alter("t (id NUMBER(9) PRIMARY KEY, n NUMBER(5))")
	s.insert(1, nil)
	s.must(s.run())
	s.want(`SELECT * FROM "T"`, "1|NULL")
}

func widensWithoutAKey(s *stage) {
	var long strings.Builder // it must not compress
	for n := uint32(1); long.Len() < 4000; n = n*1664525 + 1013904223 {
		long.WriteByte('0' + byte(n>>26))
	}
	s.begin("t (a VARCHAR2(5), b VARCHAR2(5), n NUMBER(5))")
	s.insert("one", "one", 1)
	s.alter("t (a VARCHAR2(4000), b VARCHAR2(5), n NUMBER(5))")
	s.alter("t (a VARCHAR2(4000), b VARCHAR2(4000), n NUMBER)")
	s.insert(long.String(), long.String(), "0.5")
	s.must(s.runWithCrashes())
	s.want(`SELECT length("A"), length("B"), "N" FROM "T"`, "3|3|1", "4000|4000|0.5")
}

func checksForReadOnly(s *stage) {
	s.begin("t (id NUMBER(9) PRIMARY KEY)")
	s.must(s.run())
	set := func(statement string) {
		_, err := s.db.ExecContext(s.Context(), statement)
		s.must(err)
	}
	switch s.kind {
	case "postgres":
		set("ALTER ROLE " + dbrig.User + " SET default_transaction_read_only = on")
		defer set("ALTER ROLE " + dbrig.User + " RESET default_transaction_read_only")
	case "mysql":
		set("SET GLOBAL read_only = 1")
		defer set("SET GLOBAL read_only = 0")
	default:
		return
	}
	if s.insert(1); s.kind == "mysql" {
		l, target := s.loader()
		_, _, err := l.Check(s.Context())
		s.must(err)
		wantError(s, change.Stopf("%q", target.findings), change.Stop, "read-only")
		return
	}
	l, _ := s.loader()
	_, _, err := l.Check(s.Context())
	wantError(s, err, change.Stop, "read-only")
}

func widensTheOperatorsColumn(s *stage) {
	collation := map[string]string{"sqlite": "NOCASE", "postgres": `"en-x-icu"`, "mysql": "utf8mb4_general_ci"}[s.kind]
	s.begin("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(3) NOT NULL)")
	s.exec(`CREATE TABLE "T" ("ID" BIGINT PRIMARY KEY, "A" VARCHAR(3) COLLATE ` + collation + ` NOT NULL CHECK ("A" <> 'it''s'))`)
	s.insert(1, "a")
	s.alter("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(9) NOT NULL)")
	s.alter("t (id NUMBER(9) PRIMARY KEY, a VARCHAR2(9))")
	s.insert(2, "Banana")
	s.insert(3, "it's")
	wantError(s, s.run(), change.Rejected, "ID=3")
	s.want(`SELECT MIN("A") FROM "T"`, "a")
}
