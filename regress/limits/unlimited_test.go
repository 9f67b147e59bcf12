package limits

import (
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/require"
)

func TestOraclesWidestTableWithItsLongestNames(t *testing.T) {
	const others = 4096 - 2
	name := `"` + strings.Repeat("C", 124) + `%04d"`
	s := newSite(t)
	s.fromRedo(numbered(others, ", "+name+" NUMBER"), "INSERT INTO shop.part VALUES (2, 'bolt'"+numbered(others, ", %d")+"); COMMIT;")
	s.run().Want(t, 0)
	if s.wantBoth(); !strings.Contains(s.Read("out.jsonl"), numbered(others, ","+name+":%[1]d")) {
		t.Error("the row lacks columns")
	}
}

// Each of these would pass the caps if its time or its stack grew faster than its length.
func TestLongAndDeepDDL(t *testing.T) {
	n := require.Size(20_000, 1_000_000)
	for name, parts := range map[string][]any{
		"parentheses":  {"ALTER TABLE shop.part MODIFY name DEFAULT ", repeated{"(", n}, "1", repeated{")", n}, ";"},
		"quoted names": {"GRANT SELECT ON shop.part TO ", repeated{`"A",`, n}, "b;"},
		"commands":     {repeated{"COMMIT;", n}},
		"open quotes":  {repeated{"q'[\n", n}},
		"clauses":      {"ALTER TABLE shop.part", repeated{" ADD PARTITION p MODIFY CONSTRAINT c RELY", n / 2}, ";"},
		"a long name":  {"CREATE TABLE shop.", repeated{"t", n}, " (", repeated{"c", n}, " DATE);"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.memory = 1024
			s.fill("dictionary.sql", append([]any{createPart + ");\n"}, parts...)...)
			s.plain(1, withDictionary)
			s.run().Want(t, 0)
			s.wantBoth()
		})
	}
}

// Operators in a row make a tree as deep as they are many, without any parenthesis.
func TestLongChainsInAnExpression(t *testing.T) {
	n := require.Size(1000, 999_000)
	for name, parts := range map[string][]any{
		"signs": {repeated{"+", n}, "ID > 0"},
		"NOT":   {repeated{"NOT NOT ", n / 8}, "ID > 0"},
		"sums":  {"ID", repeated{"+ID", n / 3}, " > 0"},
		"OR":    {"ID > 0", repeated{" OR ID=0", n / 8}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.raiseCaps(2048)
			s.fill("dictionary.sql", createPart+");")
			s.plain(1, append([]any{withDictionary, "Filter~SHOP.PART~"}, parts...)...)
			s.run().Want(t, 0)
			s.wantBoth()
		})
	}
}

func TestCallsInSQLRedoDoNotNest(t *testing.T) {
	const n = 100_000
	s := newSite(t)
	s.plain(0)
	s.run().Want(t, 0)
	nested := strings.Replace(insertBolt, "'bolt'", strings.Repeat("UNISTR(", n)+"'bolt'"+strings.Repeat(")", n), 1)
	s.fill("rows", firstRow(), "20,0,"+cell(nested)+"\n")
	if s.run().Want(t, 1, "rows:3", "expected a string", "cure:"); s.position() >= secondCommit {
		t.Error("the position has passed the row")
	}
}
