package grammar

import (
	"regexp"
	"strings"
)

func sqlDirectives() []directive {
	const builtIn = "the database driver is built in"
	return []directive{{
		keywords: "sql~create", with: sqlOutput, fields: []field{yesNo().or("yes")},
		meaning: "Creates missing tables.",
		set:     func(d *draft, l *line) { d.Output.SQL.Create = arg[bool](l, 0) },
	}, {
		keywords: "sql~highwater", with: sqlOutput, fields: []field{sqlName("TABLE").or("redoload_highwater")},
		meaning: "The table that holds the position.",
		set:     func(d *draft, l *line) { d.Output.SQL.Highwater = arg[string](l, 0) },
	}, {
		keywords: "sql~schema", with: sqlOutput, fields: []field{anyText("NAME").orNothing()},
		meaning:   "The schema of the tables, the high-water table included.",
		otherwise: "the connection's",
		set:       func(d *draft, l *line) { d.Output.SQL.Schema = arg[string](l, 0) },
	}, {
		keywords: "sql~case", with: sqlOutput,
		fields:  []field{choice("case", []string{"keep", "lower", "upper"}, []Case{CaseKeep, CaseLower, CaseUpper}).or("keep")},
		meaning: "How the names of tables and columns are spelled in the target.",
		set:     func(d *draft, l *line) { d.Output.SQL.Case = arg[Case](l, 0) },
	}, {
		keywords: "sql~numbers", with: sqlOutput, fields: []field{either("form", "exact", "decimal")},
		meaning: "What a `NUMBER` without a precision is created as, where the target has no decimal that holds all its values: " +
			"text, or the widest decimal, which rejects the rest.",
		set: func(d *draft, l *line) { d.Output.SQL.DecimalNumbers = arg[bool](l, 0) },
	}, {
		keywords: "sql~times", with: sqlOutput, fields: []field{either("form", "native", "text")},
		meaning: "What dates and timestamps are created as: the target's own types, which reject a day outside their calendar, or text.",
		set:     func(d *draft, l *line) { d.Output.SQL.TextTimes = arg[bool](l, 0) },
	}, {
		keywords: "sql~dialect", with: sqlOutput,
		fields: []field{choice("dialect", []string{"auto", "postgres", "mysql", "sqlserver", "oracle", "sqlite", "ansi"},
			[]string{"", "postgres", "mysql", "sqlserver", "oracle", "sqlite", "ansi"}).or("auto")},
		meaning: "The kind of database behind an `odbc:` address. `auto` asks the server.",
		set:     func(d *draft, l *line) { d.Output.SQL.Behind = arg[string](l, 0) },
	}, {
		keywords: "On_Missing", with: sqlOutput,
		fields:  []field{choice("answer", []string{"error", "insert", "ignore"}, []OnMissing{MissingError, MissingInsert, MissingIgnore}).or("error")},
		meaning: "What becomes of an update or delete that finds no row. `insert` needs every column.",
		set: func(d *draft, l *line) {
			if d.OnMissing = arg[OnMissing](l, 0); l.place().File != "" { // a default is in no file
				d.OnMissingAt = l.place()
			}
		},
	}, {
		keywords: "jdbc~classpath", repeats: often, needless: builtIn,
	}, {
		keywords: "jdbc~driver", repeats: often, needless: builtIn,
	}}
}

// databaseAddress gives an SQL with only its Dialect and Address.
func databaseAddress() field {
	dialects := map[string]string{
		"mysql": "mysql", "mariadb": "mysql", "postgres": "postgres", "postgresql": "postgres",
		"sqlserver": "sqlserver", "oracle": "oracle", "odbc": "odbc",
	}
	return field{name: "ADDRESS", read: func(v value) (any, *mistake) {
		scheme, rest, found := strings.Cut(v.text(), ":")
		if strings.EqualFold(scheme, "jdbc") {
			scheme, rest, found = strings.Cut(rest, ":")
		}
		switch scheme = strings.ToLower(scheme); {
		case found && scheme == "sqlite":
			path, wrong := sqlitePath(v, rest)
			return SQL{Dialect: scheme, Address: path}, wrong
		case found && dialects[scheme] != "":
			return SQL{Dialect: dialects[scheme], Address: v.verbatim()}, nil
		}
		return nil, v.mistakef("%s is not a database's address; write sqlite:PATH, odbc:DSN=NAME, a JDBC URL, "+
			"or one that starts with mysql://, postgres://, sqlserver:// or oracle://", v)
	}}
}

// sqlitePath refuses the forms that other programs read as more than a path.
func sqlitePath(v value, path string) (string, *mistake) {
	switch path = strings.TrimFunc(path, isBlank); {
	case path == ":memory:":
		return "", v.mistakef("a database in memory would lose its rows at the end of the run; name a file")
	case strings.HasPrefix(path, "file:") || strings.Contains(path, "?") || strings.HasPrefix(path, "//") && !strings.HasPrefix(path, "///"):
		return "", v.mistakef("sqlite: takes a plain path, with no host or options, such as sqlite:copy.db or sqlite:/data/copy.db")
	}
	return resolvePath(v, path)
}

// noFormat stands where other outputs have their format.
func noFormat() field {
	return field{optional: true, read: func(v value) (any, *mistake) {
		return nil, v.mistakef("an SQL target takes no format; remove %s", v)
	}}
}

func sqlName(name string) field {
	return field{name: name, read: func(v value) (any, *mistake) {
		if !regexp.MustCompile(`^[\pL_][\pL\pN_$#]*$`).MatchString(v.text()) {
			return nil, v.mistakef("%s cannot name this table; use letters, digits, _, $ and #, and begin with a letter or _", v)
		}
		return v.text(), nil
	}}
}
