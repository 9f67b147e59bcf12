package xstream

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/sqlcheck"
)

// everyUse has a load, a LOB that is read back, a table that DDL brings, one that just appears, and one that is selected later.
func everyUse(t *testing.T) *load {
	l := withDownstream().script(t, shopDoc+`CREATE TABLE shop.bin (id NUMBER(5) PRIMARY KEY); CREATE TABLE shop.stray (id NUMBER(5) PRIMARY KEY);
		INSERT INTO shop.doc VALUES (1, 'a', 'ab'); INSERT INTO shop.bin VALUES (7); COMMIT;
		DBMS_LOB.APPEND(body, 'cd') ON shop.doc; COMMIT;
		CREATE TABLE shop.fresh (id NUMBER(10) PRIMARY KEY); INSERT INTO shop.fresh VALUES (3); COMMIT;
		INSERT INTO shop.stray VALUES (5); COMMIT; INSERT INTO shop.bin VALUES (8); COMMIT;`, toSQLite, "Exclude~SHOP.BIN")
	rename := func(from, to string) {
		for _, view := range []string{"DBA_TABLES", "DBA_TAB_COLS", "DBA_OBJECTS"} {
			column := map[bool]string{true: "OBJECT_NAME", false: "TABLE_NAME"}[view == "DBA_OBJECTS"]
			l.Must(l.source.Exec(fmt.Sprintf("UPDATE %s SET OWNER = '%s' WHERE OWNER = '%s' AND %s = 'STRAY'", view, to, from, column)))
		}
	}
	rename("SHOP", "ELSEWHERE")
	l.playCommit()
	l.run(0, "loaded")
	rename("ELSEWHERE", "SHOP")
	l.playAll()
	l.run(0, "SHOP.STRAY is new in the stream")
	l.control(toSQLite)
	l.run(0, "loaded")
	for table, rows := range map[string]string{"DOC": "1|'a'|'abcd'", "FRESH": "3", "STRAY": "5", "BIN": "7\n8"} {
		l.wantRows(table, rows)
	}
	return l
}

func TestEachSideGetsItsOwnQueries(t *testing.T) {
	l := everyUse(t)
	sent := map[string][]string{"source": l.source.Statements(), "downstream": l.outbound.Capture().Statements()}
	for owner, patterns := range map[string][]string{
		"source": {
			`SET CONTAINER`, `^LOCK TABLE "SHOP"."DOC"`, `^LOCK TABLE`, `current_scn, database_role`, `_tab_cols`, `_constraints`, `_log_groups`, `_support_mode`,
			`"DOC" AS OF`, `"BIN" AS OF`, `"STRAY" AS OF`, `AS OF|"SHOP"`,
		},
		"downstream": {`dba_xstream_outbound `, `dba_xstream_outbound_progress`, `dba_xstream_rules`, `dba_capture `, `dba_capture_parameters`},
	} {
		for _, pattern := range patterns {
			for side, statements := range sent {
				if got := slices.ContainsFunc(statements, regexp.MustCompile("(?i)"+pattern).MatchString); got != (side == owner) {
					t.Errorf("%s belongs to the %s; asked of the %s: %t", pattern, owner, side, got)
				}
			}
		}
	}
	if require.Size(0, 1) == 0 {
		return // Java takes seconds to start
	}
	shapes := sqlcheck.Shapes(slices.Concat(sent["source"], sent["downstream"]))
	for i, verdict := range sqlcheck.Oracle(t, shapes) {
		if verdict != "" {
			t.Errorf("%s\n  %s", shapes[i], verdict)
		}
	}
}

func TestEachTopologyStreamsAndIsNamedInTheLog(t *testing.T) {
	single, rac := oraclerig.Options{}, oraclerig.Options{Threads: 2}
	racCDB := oraclerig.Options{Threads: 2, PDB: "PDB1"}
	for name, test := range map[string]struct {
		site site
		mode string
	}{
		"local on RAC":                 {site{database: racCDB}, "local capture"},
		"real time, RAC to single":     {site{database: rac, downstream: &single}, "real-time downstream"},
		"real time, RAC to RAC":        {site{database: racCDB, downstream: &rac}, "real-time downstream"},
		"archived logs, single":        {site{database: oraclerig.Options{PDB: "PDB1"}, downstream: &single, wholeLogs: true}, "archived-log downstream"},
		"archived logs, single to RAC": {site{downstream: &rac, wholeLogs: true}, "archived-log downstream"},
	} {
		t.Run(name, func(t *testing.T) {
			l := test.site.script(t, shopPart+nut+bolt, toSQLite)
			l.playCommit()
			l.run(0)
			l.playAll()
			l.run(0, test.mode, l.source.Address(), l.outbound.Capture().Address())
			l.wantRows("PART", both)
			if got := l.outbound.Descriptors()[0]; !strings.Contains(got, l.outbound.Capture().Service()) {
				t.Error(got)
			}
		})
	}
}
