package grammar

import (
	"slices"
	"strings"
)

// Selection is the Table and Exclude lines.
type Selection struct {
	Tables   []Pattern
	Excludes []Pattern
}

// Pattern names tables. In both parts, * stands for any characters. An empty
// Owner is any user's schema.
type Pattern struct {
	Owner string
	Table string
	At    Place
	// Line is as Problem has it.
	Line string
}

// Spot returns where the pattern is written.
func (p Pattern) Spot() Spot { return Spot{At: p.At, Line: p.Line} }

func (p Pattern) String() string {
	if p.Owner == "" {
		return p.Table
	}
	return p.Owner + "." + p.Table
}

// IsExact reports whether the pattern has no *, and so must match a table.
func (p Pattern) IsExact() bool { return !strings.Contains(p.String(), "*") }

// Selects reports whether a Table line matches the table and no Exclude line does.
func (s Selection) Selects(owner, table string) bool {
	matches := func(p Pattern) bool { return p.Matches(owner, table) }
	return slices.ContainsFunc(s.Tables, matches) && !slices.ContainsFunc(s.Excludes, matches)
}

// ByName returns a function that gives the selection as it bears on the tables of one name.
// It is for going through many tables, which may each have a Table line.
func (s Selection) ByName() func(table string) Selection {
	var starred []Pattern
	exact := map[string][]Pattern{}
	for _, p := range s.Tables {
		if strings.Contains(p.Table, "*") {
			starred = append(starred, p)
		} else {
			exact[p.Table] = append(exact[p.Table], p)
		}
	}
	return func(table string) Selection {
		return Selection{Tables: slices.Concat(exact[table], starred), Excludes: s.Excludes}
	}
}

// Matches reports whether the pattern names the table. One of Oracle's own
// schemas matches only where the pattern spells it out. SYSTEM, where people do
// put tables, also matches a pattern without an owner.
func (p Pattern) Matches(owner, table string) bool {
	if !wildcard(p.Table, table) {
		return false
	}
	if p.Owner == "" {
		return !oracleSchema(owner)
	}
	return p.Owner == owner || owner != "SYSTEM" && !oracleSchema(owner) && wildcard(p.Owner, owner)
}

func wildcard(pattern, name string) bool {
	head, rest, starred := strings.Cut(pattern, "*")
	if !starred {
		return pattern == name
	}
	name, ok := strings.CutPrefix(name, head)
	for ok {
		var part string
		if part, rest, starred = strings.Cut(rest, "*"); !starred {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}

func oracleSchema(owner string) bool {
	switch owner {
	case "SYS", "XDB", "AUDSYS", "OUTLN", "DBSNMP", "APPQOSSYS", "CTXSYS", "MDSYS", "ORDSYS", "ORDDATA",
		"OLAPSYS", "WMSYS", "LBACSYS", "DVSYS", "OJVMSYS", "GSMADMIN_INTERNAL", "DBSFWUSER", "GGSHAREDCAP", "VECSYS":
		return true
	}
	return false
}
