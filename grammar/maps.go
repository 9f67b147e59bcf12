package grammar

import (
	"cmp"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar/expression"
)

const (
	maskKey = "Mask_Key"
	// shortestMaskKey is the length below which a key can be found by trying.
	shortestMaskKey = 16
)

func mapDirectives() []directive {
	return []directive{{
		keywords: "Filter", fields: []field{tablePattern(), sqlField("CONDITION")}, repeats: often,
		meaning: "Lets only the rows through that meet the condition, in every map of the table. A row must meet all its filters.",
		set: func(d *draft, l *line) {
			d.Mapping.Filters = append(d.Mapping.Filters, Filter{Tables: patternArg(l), Condition: l.expression})
		},
	}, {
		keywords: "Mask", fields: []field{tablePattern(), columnPattern(), sqlField("EXPRESSION")}, repeats: oncePerPair,
		meaning: "Replaces the column everywhere: in every map, in `before`, keys, discards and errors. The first line that matches counts.",
		set: func(d *draft, l *line) {
			d.Mapping.Masks = append(d.Mapping.Masks, Mask{Tables: patternArg(l), Column: nameArg(l, 1), Value: l.expression})
		},
	}, {
		keywords: maskKey, fields: []field{secretText("SECRET")},
		meaning: "The key of `MASK_HASH`: 16 or more random characters. Whoever has it can test guesses at a masked value.",
		set:     func(d *draft, l *line) { d.Mapping.MaskKey = arg[string](l, 0) },
	}, {
		keywords: "MapTable", repeats: oncePerPair,
		fields: []field{tablePattern(), mapAndTarget(), choice("action", []string{"Replicate", "Rollup", "Audit"}, []Action{Replicate, Rollup, Audit}).or("Replicate")},
		meaning: "Gives tables a map, in place of the one under their own name. `TARGET` may be `SCHEMA.TABLE`, and defaults to `MAP`; " +
			"`*` in either is the table's name. `Rollup` leaves out deletes, and `Audit` makes a new row of each change.",
		set: func(d *draft, l *line) {
			table := arg[MapTable](l, 1)
			table.Tables, table.Action = patternArg(l), arg[Action](l, 2)
			d.Mapping.Tables = append(d.Mapping.Tables, table)
		},
	}, {
		keywords: string(MapColumn), fields: []field{mapName(), columnName(), newName("NEW_NAME")}, repeats: oncePerPair,
		meaning: "Renames a column. In this and the next lines, `*` in `MAP` stands for any characters.",
		set: func(d *draft, l *line) {
			d.addMapLine(l, MapLine{Columns: []Name{nameArg(l, 1)}, As: nameArg(l, 2)})
		},
	}, {
		keywords: string(MapExclude), fields: []field{mapName(), columnList("COLUMN,...", columnPattern().read)}, repeats: often,
		meaning: "Leaves columns out. `*` stands for any characters.",
		set:     func(d *draft, l *line) { d.addMapLine(l, MapLine{Columns: namesArg(l, 1)}) },
	}, {
		keywords: string(MapKey), fields: []field{mapName(), keyOf(newName("").read)}, repeats: oncePerName,
		meaning: "The map's key, which may have computed and virtual columns. A constant one keeps several sources apart in one table. " +
			"The first line that matches counts.",
		set: func(d *draft, l *line) { d.addMapLine(l, MapLine{Columns: namesArg(l, 1)}) },
	}, {
		keywords: string(MapFilter), fields: []field{mapName(), sqlField("CONDITION")}, repeats: often,
		meaning: "Like `Filter`, for one map.",
		set:     func(d *draft, l *line) { d.addMapLine(l, MapLine{Expression: l.expression}) },
	}, {
		keywords: string(MapResult), fields: []field{mapName(), newName("COLUMN"), sqlField("EXPRESSION")}, repeats: oncePerPair,
		meaning: "Computes a column, which replaces any of that name.",
		set:     func(d *draft, l *line) { d.addMapLine(l, MapLine{As: nameArg(l, 1), Expression: l.expression}) },
	}, {
		keywords: string(VirtualColumn), fields: []field{mapName(), virtualKind(), newName("NAME").orNothing()}, repeats: often,
		meaning:   "Adds a column with a fact about the change: `" + strings.Join(virtualKinds(), "`, `") + "`.",
		otherwise: "`NAME` is the kind in upper case",
		set: func(d *draft, l *line) {
			kind, name := Virtual(arg[string](l, 1)), nameArg(l, 2)
			name.Text = cmp.Or(name.Text, strings.ToUpper(string(kind)))
			d.addMapLine(l, MapLine{Virtual: kind, As: name})
		},
	}, {
		keywords: "On_Truncate",
		fields: []field{
			choice("answer", []string{"apply", "stop", "ignore"}, []OnTruncate{TruncateApply, TruncateStop, TruncateIgnore}).or("apply"),
		},
		meaning: "What becomes of a `TRUNCATE`. With `apply`, `Replicate` empties its target, `Rollup` skips it and `Audit` records it.",
		set:     func(d *draft, l *line) { d.Mapping.OnTruncate = arg[OnTruncate](l, 0) },
	}}
}

func (d *draft) addMapLine(l *line, m MapLine) {
	m.Kind, m.Map = MapLineKind(l.directive.keywords), Name{Text: l.field(0).word(), Spot: l.spot(l.field(0).from)}
	d.Mapping.Lines, d.mapLines = append(d.Mapping.Lines, m), append(d.mapLines, l)
}

func nameArg(l *line, i int) Name {
	return Name{Text: arg[string](l, i), Spot: l.spot(l.field(i).from)}
}

func namesArg(l *line, i int) (names []Name) {
	items := l.field(i).list()
	for n, text := range arg[[]string](l, i) {
		names = append(names, Name{Text: text, Spot: l.spot(items[n].from)})
	}
	return names
}

func virtualKinds() (words []string) {
	for _, kind := range []Virtual{
		VirtualAction, VirtualCommitTime, VirtualCommitSCN, VirtualSCN, VirtualXID, VirtualDBKey, VirtualSequence, VirtualLoadTime,
		VirtualLoaderName, VirtualUserName, VirtualSchemaName, VirtualTableName, VirtualID,
		VirtualClientID, VirtualOSUser, VirtualMachine, VirtualProgram,
	} {
		words = append(words, string(kind))
	}
	return words
}

func virtualKind() field {
	f := keyword("kind", virtualKinds()...)
	f.name = "KIND"
	return f
}

// single refuses a list where one name belongs.
func single(name string, read reader) field {
	return field{name: name, read: func(v value) (any, *mistake) {
		switch {
		case len(v.split(",", inDoubleQuotes)) > 1:
			return nil, v.mistakef("%s is a list; give each name a line of its own", v)
		case v.word() == "":
			return nil, v.mistakef("%s is an empty name; write one", v)
		}
		return read(v)
	}}
}

// mapName is in upper case, since case does not count.
func mapName() field { return single("MAP", upperCase("").read) }

func columnPattern() field {
	return single("COLUMN", func(v value) (any, *mistake) { return oracleName(v) })
}

func columnName() field {
	return field{name: "COLUMN", read: func(v value) (any, *mistake) {
		if strings.Contains(v.text(), "*") {
			return nil, v.mistakef("%s does not name one column; write it without *", v)
		}
		return columnPattern().read(v)
	}}
}

// newName is a name in the target, which keeps its case.
func newName(name string) field {
	return single(name, func(v value) (any, *mistake) {
		if v.quoted() {
			return v.text(), nil
		}
		return v.word(), nil
	})
}

func mapAndTarget() field {
	return field{name: "MAP[,TARGET]", read: func(v value) (any, *mistake) {
		parts := v.split(",", inDoubleQuotes)
		if len(parts) > 2 || parts[0].word() == "" {
			return nil, v.mistakef("%s is not a map and its target; write MAP or MAP,TARGET, and give each map a line of its own", v)
		}
		target := parts[len(parts)-1]
		if target.word() == "" {
			target = parts[0]
		}
		names := target.split(".", inDoubleQuotes)
		if len(names) > 2 || slices.ContainsFunc(names, func(name value) bool { return name.word() == "" }) {
			return nil, target.mistakef("%s is not a target's name; write TABLE or SCHEMA.TABLE", target)
		}
		table := MapTable{Name: parts[0].word(), Target: names[len(names)-1].word()}
		if len(names) == 2 {
			table.Schema = names[0].word()
		}
		return table, nil
	}}
}

// finishMapping makes the checks that need no table.
func (d *draft) finishMapping() {
	hashes := false
	for _, l := range d.lines {
		if l.expression == nil || len(l.mistakes) > 0 || !l.expression.Tree.Calls("MASK_HASH") {
			continue
		}
		if hashes = true; d.lacks(maskKey) {
			l.fail(l.field(len(l.args) - 1).mistakef("MASK_HASH needs a key; add a line such as Mask_Key~${file:secrets/mask}"))
		}
	}
	if l := d.line(maskKey); l != nil && !hashes {
		d.note(l, l.from, "Mask_Key has no effect: no expression uses MASK_HASH")
	} else if l != nil && len(d.Mapping.MaskKey) < shortestMaskKey {
		d.note(l, l.from, "a Mask_Key this short can be guessed, and the masked values with it; use %d or more random characters", shortestMaskKey)
	}
	faulty := func(l *line) bool {
		return len(l.mistakes) > 0 && (l.directive == nil || !slices.Contains(d.mapLines, l))
	}
	if slices.ContainsFunc(d.lines, faulty) || len(d.Selection.Tables) == 0 {
		return // a faulty line may be the one that gives a map
	}
	d.checkMapNames()
}

// checkMapNames refuses the names that no MapTable line gives and that no selected table can have.
func (d *draft) checkMapNames() {
	var known, patterns []string
	for _, table := range d.Mapping.Tables {
		known = append(known, table.Name)
	}
	for _, pattern := range d.Selection.Tables {
		known = append(known, pattern.Table)
	}
	exact := map[string]bool{}
	for _, name := range known {
		if name = strings.ToUpper(name); !exact[name] && strings.Contains(name, "*") {
			patterns = append(patterns, name)
		}
		exact[name] = true
	}
	for i, l := range d.mapLines {
		name, upper := d.Mapping.Lines[i].Map, arg[string](l, 0)
		if name.IsPattern() || exact[upper] || slices.ContainsFunc(patterns, func(p string) bool { return wildcard(p, upper) }) {
			continue
		}
		l.fail(l.field(0).mistakef("%s", NoSuchMap(name.Text, known)))
		if d.faults++; d.overwhelmed() {
			return
		}
	}
}

// NoSuchMap is the message for a line that names none of the known maps.
func NoSuchMap(name string, known []string) string {
	text := "there is no map " + name
	if _, table, owned := strings.Cut(name, "."); owned {
		name = table
	}
	if guess := expression.Nearest(name, known); guess != "" {
		return text + "; did you mean " + guess + "?"
	}
	return text + "; write a MAP of a MapTable line, or the name, without its owner, of a table that has no such line"
}
