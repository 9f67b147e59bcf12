package expression

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// reserved are the words that name a column only in double quotes.
const reserved = " AND AS BETWEEN BOTH CASE ELSE END ESCAPE FALSE FROM IN IS LEADING LIKE NOT NULL OR THEN TO TRAILING TRUE WHEN "

func among(words, word string) bool { return strings.Contains(words, " "+word+" ") }

// Words returns what an editor highlights, each list in order.
func Words() (keywords, functions []string) {
	keywords = append(strings.Fields(reserved), "DATE", "INTERVAL", "OLD", "TIMESTAMP")
	slices.Sort(keywords)
	return keywords, slices.Sorted(maps.Keys(signatures()))
}

type signature struct {
	fewest, most int
	arguments    string
}

func signatures() map[string]signature {
	const many = math.MaxInt
	return map[string]signature{
		"ABS":            {1, 1, "number"},
		"CAST":           {1, 1, "value AS type"},
		"COALESCE":       {2, many, "value, value, ..."},
		"CONCAT":         {2, many, "text, text, ..."},
		"DECODE":         {3, many, "value, search, result, ... [, default]"},
		"INSTR":          {2, 4, "text, search [, position [, occurrence]]"},
		"LENGTH":         {1, 1, "text"},
		"LOWER":          {1, 1, "text"},
		"LPAD":           {2, 3, "text, length [, padding]"},
		"LTRIM":          {1, 2, "text [, characters]"},
		"MASK_HASH":      {1, 1, "value"},
		"MOD":            {2, 2, "number, divisor"},
		"NULLIF":         {2, 2, "value, other"},
		"NVL":            {2, 2, "value, default"},
		"REGEXP_LIKE":    {2, 3, "text, pattern [, flags]"},
		"REGEXP_REPLACE": {2, 6, "text, pattern [, replacement [, position [, occurrence [, flags]]]]"},
		"REPLACE":        {2, 3, "text, search [, replacement]"},
		"ROUND":          {1, 2, "number or date [, places or unit]"},
		"RPAD":           {2, 3, "text, length [, padding]"},
		"RTRIM":          {1, 2, "text [, characters]"},
		"SUBSTR":         {2, 3, "text, position [, length]"},
		"TO_CHAR":        {1, 2, "value [, format]"},
		"TO_DATE":        {1, 2, "text [, format]"},
		"TO_NUMBER":      {1, 2, "text [, format]"},
		"TRIM":           {1, 2, "[[LEADING, TRAILING or BOTH] [character] FROM] text"},
		"TRUNC":          {1, 2, "number or date [, places or unit]"},
		"UPPER":          {1, 1, "text"},
	}
}

// refusal says why a word of Oracle's SQL has no place here, or is empty.
func refusal(word string, called bool) string {
	switch {
	case among(" SYSDATE SYSTIMESTAMP CURRENT_DATE CURRENT_TIMESTAMP LOCALTIMESTAMP ", word):
		return word + " is not allowed, since a row must give the same result whenever it is read; write a date such as DATE '2026-01-31', or add the VirtualColumn Commit_Time or Load_Time"
	case among(" SELECT EXISTS ", word):
		return "a subquery is not allowed, since an expression sees one row of the log and no table; list the values with IN (...)"
	case called && among(" AVG COUNT LISTAGG MAX MEDIAN MIN STDDEV SUM VARIANCE LAG LEAD RANK DENSE_RANK ROW_NUMBER ", word):
		return word + " is not allowed, since it needs many rows and an expression sees one; compute it in the target"
	case called && among(" SYS_GUID SYS_CONTEXT USERENV ", word), among(" USER UID ROWNUM ", word):
		return word + " is not allowed, since an expression runs outside any Oracle session; a VirtualColumn gives facts of the change"
	case word == "ROWID":
		return "ROWID is not a column; the VirtualColumn DBKey gives it"
	case word == "WHERE":
		return "WHERE is not part of an expression; write the condition alone"
	}
	return ""
}

func checkCall(n *Node, known map[string]signature) *Error {
	s, ok := known[n.Text]
	if !ok {
		_, names := Words()
		guess := Nearest(n.Text, names)
		if n.Text == "SUBSTRING" { // its name in other databases
			guess = "SUBSTR"
		}
		if guess != "" {
			return errorAt(n.Offset, "unknown function %s; did you mean %s?", n.Text, guess)
		}
		return errorAt(n.Offset, "unknown function %s; the functions are %s", n.Text, strings.Join(names, ", "))
	}
	if len(n.Args) >= s.fewest && len(n.Args) <= s.most {
		return nil
	}
	count := fmt.Sprintf("%d to %d arguments", s.fewest, s.most)
	switch s.most {
	case 1:
		count = "1 argument"
	case s.fewest:
		count = fmt.Sprintf("%d arguments", s.fewest)
	case math.MaxInt:
		count = fmt.Sprintf("%d or more arguments", s.fewest)
	}
	return errorAt(n.Offset, "%s takes %s, not %d; write %[1]s(%[4]s)", n.Text, count, len(n.Args), s.arguments)
}

// Nearest returns the name that word is most likely a slip for, or nothing if none is close.
func Nearest(word string, names []string) string {
	fold := func(name string) string { return strings.ToLower(strings.Join(strings.FieldsFunc(name, isGap), "")) }
	word = fold(word)
	best, least := "", math.MaxInt
	for _, name := range names {
		folded := fold(name)
		if len(word) > 2*len(folded) {
			continue
		}
		distance := levenshtein.ComputeDistance(word, folded)
		near := distance <= (len(folded)+2)/3 || len(word) >= 3 && strings.HasPrefix(folded, word)
		if near && distance < least {
			best, least = name, distance
		}
	}
	return best
}

func isGap(r rune) bool { return r == '_' || unicode.IsSpace(r) }
