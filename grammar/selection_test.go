package grammar

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPatternMatches(t *testing.T) {
	for _, c := range []struct {
		pattern      Pattern
		owner, table string
		want         bool
	}{
		{Pattern{Owner: "HR", Table: "EMP"}, "HR", "EMP", true},
		{Pattern{Owner: "HR", Table: "EMP"}, "HR", "EMPS", false},
		{Pattern{Owner: "HR", Table: "EMP"}, "HR", "emp", false},
		{Pattern{Owner: "HR", Table: "EMP"}, "HR2", "EMP", false},
		{Pattern{Owner: "H*", Table: "*_LOG"}, "HR", "_LOG", true},
		{Pattern{Owner: "HR", Table: "A*A"}, "HR", "A", false},
		{Pattern{Table: "EMP"}, "SALES", "EMP", true},
		{Pattern{Table: "*"}, "SYS", "OBJ$", false},
		{Pattern{Owner: "SYS*", Table: "*"}, "SYSTEM", "HELP", false},
		{Pattern{Owner: "SYS*", Table: "*"}, "SYSADM", "JOBS", true},
		{Pattern{Owner: "SYSTEM", Table: "*"}, "SYSTEM", "HELP", true},
	} {
		if got := c.pattern.Matches(c.owner, c.table); got != c.want {
			t.Errorf("%s matches %s.%s: got %t", c.pattern, c.owner, c.table, got)
		}
	}
}

func TestExcludeWinsOverTable(t *testing.T) {
	s := Selection{
		Tables:   []Pattern{{Owner: "HR", Table: "*"}, {Owner: "SALES", Table: "TMP_1"}},
		Excludes: []Pattern{{Table: "TMP_*"}},
	}
	same(t, []bool{s.Selects("HR", "EMP"), s.Selects("HR", "TMP_1"), s.Selects("SALES", "TMP_1"), s.Selects("SALES", "EMP")},
		[]bool{true, false, false, false})
}

func TestPatternString(t *testing.T) {
	same(t, []string{Pattern{Table: "T*"}.String(), Pattern{Owner: "HR", Table: "T"}.String()}, []string{"T*", "HR.T"})
}

func TestWildcardAgreesWithRegexp(t *testing.T) {
	patterns, names := rapid.StringMatching(`[AB*]{0,6}`), rapid.StringMatching(`[AB]{0,6}`)
	for seed := range 2000 {
		pattern, name := patterns.Example(seed), names.Example(seed+2000)
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(name)
		if wildcard(pattern, name) != want {
			t.Errorf("%q against %q: want %t", pattern, name, want)
		}
	}
}

func TestByNameKeepsOnlyTheLinesThatCanMatch(t *testing.T) {
	all := Selection{
		Tables:   []Pattern{{Owner: "A", Table: "T1"}, {Table: "T2"}, {Owner: "B", Table: "T*"}, {Owner: "*", Table: "U"}},
		Excludes: []Pattern{{Owner: "B", Table: "T2"}},
	}
	linesFor := all.ByName()
	for table, lines := range map[string]int{"T1": 2, "T2": 2, "T3": 1, "U": 2, "T*": 1} {
		some := linesFor(table)
		if len(some.Tables) != lines {
			t.Errorf("%s has the lines %v, want %d", table, some.Tables, lines)
		}
		for _, owner := range []string{"A", "B", "C", "SYS"} {
			if got := some.Selects(owner, table); got != all.Selects(owner, table) {
				t.Errorf("%s.%s is selected: %t", owner, table, got)
			}
		}
	}
}
