package grammar

import (
	"regexp"
	"slices"
	"strings"
)

// databaseAddress gives an SQL with only its Dialect and Address.
func databaseAddress() field {
	return field{name: "sqlite:PATH", read: func(v value) (any, *mistake) {
		scheme, rest, found := strings.Cut(v.text(), ":")
		if strings.EqualFold(scheme, "jdbc") {
			scheme, rest, found = strings.Cut(rest, ":")
		}
		switch scheme = strings.ToLower(scheme); {
		case found && scheme == "sqlite":
			path, wrong := sqlitePath(v, rest)
			return SQL{Dialect: scheme, Address: path}, wrong
		case found && slices.Contains(unsupported("database"), scheme):
			return nil, v.mistakef("a target of the kind %s %s (sqlite:PATH)", scheme, notSupported)
		}
		return nil, v.mistakef("%s is not a database's address; write sqlite:PATH", v)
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
