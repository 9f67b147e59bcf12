package preflight_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/oracle/preflight"
)

// bySide returns the lines of a script that run on each database.
func bySide(t *testing.T, script string) map[string]string {
	sides, asked, side := map[string]string{}, map[string]bool{}, "none"
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, "--") {
			continue
		}
		for _, use := range regexp.MustCompile(`&(\w+)`).FindAllStringSubmatch(line, -1) {
			if !asked[use[1]] {
				t.Errorf("%s is used before it is asked for", use[0])
			}
		}
		if words := strings.Fields(line); strings.HasPrefix(line, "ACCEPT ") {
			asked[words[1]] = true
		} else if login := regexp.MustCompile(`^CONNECT .*@&(\w+)_alias`).FindStringSubmatch(line); login != nil {
			side = login[1]
		} else {
			sides[side] += line
		}
	}
	return sides
}

func TestScriptPutsEachStatementOnItsSide(t *testing.T) {
	const (
		xstream, miner = "input~xstream~XOUT\n", "input~logminer\n"
		plain, cdb     = "oracle~user~loader\n", "oracle~user~c##loader\noracle~pdb~HRPDB\n"
		second         = "downstream~connect~mine.example.com/MINE\ndownstream~dbname~MINE\n"
		shipping       = "SERVICE=&downstream_alias ASYNC NOREGISTER VALID_FOR=(ONLINE_LOGFILES,PRIMARY_ROLE)"
		template       = "TEMPLATE=&foreign_dir/%t_%s_%r.arc"
		cascade        = "VALID_FOR=(STANDBY_LOGFILES,STANDBY_ROLE) DB_UNIQUE_NAME=&downstream_name"
		realTime       = "'downstream_real_time_mine', 'Y'"
		laterRule      = "table_name => 'OWNER.NEW_TABLE'"
	)
	ofTables := []string{"ALTER DATABASE ADD SUPPLEMENTAL LOG DATA;", "ALTER TABLE APP.T ADD SUPPLEMENTAL LOG DATA (ALL)", "FLASHBACK ANY TABLE"}
	ofServer := []string{"streams_pool_size", "server_name => 'XOUT'", "include_ddl => TRUE", "include_tagged_lcr => TRUE", "'ignore_unsupported_table', '-'", "'use_rac_service', 'Y'"}
	ofPair := []string{"CREATE USER", "DG_CONFIG"}
	for name, c := range map[string]struct {
		lines string
		// asides are only in comments, and nowhere is what does not run.
		source, downstream, both, asides, nowhere []string
	}{
		"local": {lines: xstream + plain, source: append(ofServer, "CREATE_OUTBOUND", "table_names => 'APP.T'"),
			asides: []string{laterRule}, nowhere: []string{"CONTAINER", "container", "log_archive_dest"}},
		"local CDB": {lines: xstream + cdb + "Table~HR.*\nExclude~HR.TMP", source: []string{"CREATE USER C##XSADMIN", "container => 'ALL'",
			"source_container_name => 'HRPDB'", "schema_names => 'HR'", "table_name => 'HR.TMP', inclusion_rule => FALSE"}},
		"any owner": {lines: xstream + plain + "Table~ORDERS", source: []string{"ADD_GLOBAL_RULES"}, nowhere: []string{"table_names"}},
		"real-time CDB": {lines: xstream + cdb + second + "downstream~mode~real-time", source: []string{shipping, "ARCHIVE LOG CURRENT"},
			downstream: append(ofServer, realTime, "ADD STANDBY LOGFILE THREAD", "START_CAPTURE", "source_root_name => '&source_name'", "source_database => '&pdb_name'"),
			both:       append(ofPair, "enable_goldengate_replication", "GRANT_ADMIN_PRIVILEGE"),
			asides:     []string{cascade + "'", "fal_server", laterRule}, nowhere: []string{template, "CREATE_OUTBOUND"}},
		"archived-log": {lines: xstream + plain + second + "downstream~mode~archived-log", source: []string{shipping, template, "archive_lag_target"},
			downstream: append(ofServer, "START_CAPTURE", "source_database => '&source_name'"), both: ofPair,
			asides: []string{cascade + " " + template, "after every restart"}, nowhere: []string{realTime, "STANDBY", "source_root_name"}},
		"no mode": {lines: xstream + plain + second, downstream: []string{realTime}, asides: []string{template}},
		"LogMiner": {lines: miner + cdb + second, source: []string{shipping, template, "archive_lag_target"},
			downstream: []string{"GRANT LOGMINING TO C##LOADER CONTAINER = ALL;", "DBMS_LOGMNR"}, both: ofPair,
			asides: []string{cascade + " " + template, "ALTER TABLE OWNER.NEW_TABLE"}, nowhere: []string{"goldengate", "XSADMIN", "STANDBY"}},
	} {
		t.Run(name, func(t *testing.T) {
			script := preflight.Script(plan(t, "oracle~connect~db.example.com/ORCL", "oracle~password~hunter2", "Table~APP.T", c.lines))
			sides := bySide(t, script)
			for want, parts := range map[[2]bool][]string{
				{true, false}: slices.Concat(ofTables, c.source), {false, true}: c.downstream, {true, true}: c.both, {false, false}: slices.Concat(c.asides, c.nowhere),
			} {
				for _, part := range parts {
					if got := [2]bool{strings.Contains(sides["source"], part), strings.Contains(sides["downstream"], part)}; got != want {
						t.Errorf("%s runs on source and downstream: %v, want %v", part, got, want)
					}
				}
			}
			contains(t, script, append(c.asides, "added later")...)
			if strings.Contains(script, "hunter2") || strings.TrimSpace(sides["none"]) != "SET VERIFY OFF" {
				t.Errorf("the password, or a statement before the first login:\n%s", script)
			}
		})
	}
}

func TestScriptForManyTablesHasLinesThatSQLPlusTakes(t *testing.T) {
	lines := []string{"input~xstream~XOUT", "oracle~connect~db.example.com/ORCL", "oracle~user~loader", "oracle~password~x"}
	var names []string
	for i := range 300 {
		names = append(names, fmt.Sprintf("APP.TABLE_%03d", i))
		lines = append(lines, "Table~"+names[i])
	}
	script := preflight.Script(plan(t, lines...))
	for line := range strings.Lines(script) {
		if len(line) > 2499 {
			t.Errorf("a line of %d characters: %.80s", len(line), line)
		}
	}
	contains(t, regexp.MustCompile(`' \|\|\s+'`).ReplaceAllString(script, ""), "table_names => '"+strings.Join(names, ",")+"'")
}
