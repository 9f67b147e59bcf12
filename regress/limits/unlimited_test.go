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

// Operators in a row make a tree as deep as they are many, without any parenthesis. Only signs have a limit.
func TestLongChainsInAnExpression(t *testing.T) {
	n := require.Size(1000, 999_000)
	for name, chain := range map[string]struct {
		signs bool
		parts []any
	}{
		"signs": {true, []any{repeated{"+", n}, "ID > 0"}},
		"NOT":   {true, []any{repeated{"NOT NOT ", n / 8}, "ID > 0"}},
		"sums":  {false, []any{"ID", repeated{"+ID", n / 3}, " > 0"}},
		"OR":    {false, []any{"ID > 0", repeated{" OR ID=0", n / 8}}},
		"IN":    {false, []any{"ID IN (1", repeated{",2", n / 2}, ")"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.raiseCaps(2048)
			s.fill("dictionary.sql", createPart+");")
			s.plain(1, append([]any{withDictionary, "Filter~SHOP.PART~"}, chain.parts...)...)
			if chain.signs && isFull() {
				s.run().Want(t, 2, "more than 10000 signs")
				return
			}
			s.run().Want(t, 0)
			s.wantBoth()
		})
	}
}

// Each of these would pass the caps if its time grew faster than its length.
func TestLongSpools(t *testing.T) {
	n := require.Size(20_000, 900_000)
	const heading = "\nSQL_REDO\n--------------------------------------------------------------------------------\n"
	const bands = heading + "SQL_UNDO\n--------\n"
	for name, parts := range map[string][]any{
		"rows that are all NULL": {bands, insertNut, repeated{"\n", n}, insertBolt, "\n\n"},
		"other headings":         {heading, insertNut, "\nSQL>\n", repeated{"A\n-\n", n / 20}, heading, insertBolt, "\n"},
		"a long query": {"SQL> select ", repeated{"(", n}, repeated{")", n}, " from v$logmnr_contents\n", repeated{"  2  and so on\n", n},
			repeated{"text\n", n}, heading, insertNut, "\n", insertBolt, "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.memory = 1024
			s.plain(0)
			s.fill("rows", append([]any{"SQL>\n"}, parts...)...)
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
