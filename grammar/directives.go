package grammar

import (
	"math"
	"time"
)

const (
	redoInput   = "input~redo"
	kafkaOutput = "output~kafka"
	fileOutput  = "output~file"
	apiOutput   = "output~api"
	sqlOutput   = "output~sql"

	// The keywords that the checks across lines ask for.
	include       = "Include"
	kafkaConnect  = "kafka~connect"
	kafkaTopic    = "kafka~Topic"
	kafkaModel    = "kafka~Model"
	tombstones    = "kafka~tombstones"
	positionTopic = "kafka~position_topic"
)

// section is one table of the reference page.
type section struct {
	title      string
	directives []directive
}

// language is the table that drives the parsing, the checks, the suggestions and
// the reference page. A new directive is one entry in the list of its section.
func language() []section {
	return []section{
		{"The loader", loaderDirectives()},
		{"Pace and log", runningDirectives()},
		{"Lanes", parallelDirectives()},
		{"Input", inputDirectives()},
		{"The database connection", connectionDirectives()},
		{"Downstream capture", downstreamDirectives()},
		{"Output", outputDirectives()},
		{"Formats", formatDirectives()},
		{"Kafka", kafkaDirectives()},
		{"Avro on Kafka", avroDirectives()},
		{"Files", fileDirectives()},
		{"The API target", apiDirectives()},
		{"SQL", sqlDirectives()},
		{"Queues", queueDirectives()},
		{"Tables", tableDirectives()},
		{"Maps", mapDirectives()},
	}
}

func loaderDirectives() []directive {
	return []directive{{
		keywords: "LoaderName", fields: []field{loaderName().orNothing()},
		meaning:   "The name under which the position is kept: letters, digits, `.`, `_` and `-`.",
		otherwise: "the control file's name without its extension",
		set:       func(d *draft, l *line) { d.Name = arg[string](l, 0) },
	}, {
		keywords: include, fields: []field{filePath("PATH")}, repeats: often,
		meaning: "Reads another control file at this point.",
		set:     (*draft).include,
	}, {
		keywords: "State", fields: []field{filePath("DIR").orNothing()},
		meaning:   "The folder for the lock, the local position and spilled changes.",
		otherwise: "`NAME.state` beside the control file",
		set:       func(d *draft, l *line) { d.State = arg[string](l, 0) },
	}, {
		keywords: "Start~earliest", rivals: true, implied: true,
		meaning:   "Begins with the oldest log at hand. A `Start` line counts only while there is no position.",
		otherwise: "this, without `oracle~connect`",
		set:       func(d *draft, l *line) { d.Start = Start{Kind: StartEarliest, At: l.place()} },
	}, {
		keywords: "Start~snapshot", rivals: true, inputs: []InputKind{InputLogMiner, InputRedo, InputXStream},
		meaning:   "Loads the tables as they are now, and goes on with the commits after that.",
		otherwise: "this, with `oracle~connect`",
		set:       func(d *draft, l *line) { d.Start = Start{Kind: StartSnapshot, At: l.place()} },
	}, {
		keywords: "Start~now", rivals: true,
		meaning: "Begins after what the source holds now.",
		set:     func(d *draft, l *line) { d.Start = Start{Kind: StartNow, At: l.place()} },
	}, {
		keywords: "Start~scn", rivals: true, fields: []field{number[uint64]("N", 0, math.MaxUint64)},
		meaning: "Begins with the commits after this SCN.",
		set:     func(d *draft, l *line) { d.Start = Start{Kind: StartSCN, SCN: arg[uint64](l, 0), At: l.place()} },
	}, {
		keywords: "Start~time", rivals: true, fields: []field{moment("TIME")},
		meaning: "Begins with the commits at or after this time.",
		set:     func(d *draft, l *line) { d.Start = Start{Kind: StartTime, At: l.place()} },
	}, {
		keywords: "Checkpoint",
		fields:   []field{number("TRANSACTIONS", 1, math.MaxInt32).or("10000"), duration("INTERVAL", time.Millisecond).or("1s")},
		meaning:  "Commits after this many source transactions or this long, and when the source is idle.",
		set:      func(d *draft, l *line) { d.Checkpoint = Checkpoint{arg[int](l, 0), arg[time.Duration](l, 1)} },
	}, {
		keywords: "Memory", fields: []field{size(1 << 20).or("32MiB")},
		meaning: "The budget for buffered changes, at least 1MiB. The rest spills to the state folder.",
		set:     func(d *draft, l *line) { d.Memory = arg[int64](l, 0) },
	}, {
		keywords: "Input_Failure", fields: retryFields(), inputs: []InputKind{InputLogMiner, InputRedo, InputXStream, InputQueue, InputKafka},
		meaning:   "After a passing fault of the source: the first wait, and the number of tries in all.",
		otherwise: retryDefault,
		set:       func(d *draft, l *line) { d.InputFailure = retryArg(l) },
	}, {
		keywords: "Output_Failure", fields: retryFields(),
		meaning:   "After a passing fault of the target: the first wait, and the number of tries in all.",
		otherwise: retryDefault,
		set:       func(d *draft, l *line) { d.OutputFailure = retryArg(l) },
	}, {
		keywords: "On_Error",
		fields: []field{
			either("answer", "stop", "discard"), number("LIMIT", 1, math.MaxInt32).or("1000"),
		},
		meaning: "What becomes of a row that the target rejects. `LIMIT` counts unresolved discards, across runs.",
		set:     func(d *draft, l *line) { d.Discards.On, d.Discards.Limit = arg[bool](l, 0), arg[int](l, 1) },
	}, {
		keywords: "Discard", fields: []field{filePath("PATH").orNothing()},
		meaning:   "The file for discarded rows.",
		otherwise: "`NAME.discards` beside the control file",
		set:       func(d *draft, l *line) { d.Discards.Path = arg[string](l, 0) },
	}, {
		keywords: "On_DDL",
		fields:   []field{choice("answer", []string{"follow", "stop", "ignore"}, []OnDDL{DDLFollow, DDLStop, DDLIgnore}).or("follow")},
		meaning:  "What the target does when a selected table changes. `follow` drops no table or column.",
		set:      func(d *draft, l *line) { d.OnDDL = arg[OnDDL](l, 0) },
	}}
}

const retryDefault = "`1s`, `4`; without end under `--follow`"

func retryFields() []field {
	return []field{duration("WAIT", 0).or("1s"), number("TRIES", 1, math.MaxInt32).or("4")}
}

func retryArg(l *line) Retry {
	return Retry{Wait: arg[time.Duration](l, 0), Tries: arg[int](l, 1), Limited: !l.field(1).empty()}
}

func tableDirectives() []directive {
	return []directive{{
		keywords: "Table", fields: []field{tablePattern()}, repeats: often,
		meaning: "Selects tables. `*` stands for any characters. Without an owner: in any user's schema.",
		set:     func(d *draft, l *line) { d.Selection.Tables = append(d.Selection.Tables, patternArg(l)) },
	}, {
		keywords: "Exclude", fields: []field{tablePattern()}, repeats: often,
		meaning: "Leaves out tables that a `Table` line selects.",
		set:     func(d *draft, l *line) { d.Selection.Excludes = append(d.Selection.Excludes, patternArg(l)) },
	}, {
		keywords: "Primary Key", fields: []field{tablePattern(), keyColumns()}, repeats: oncePerName,
		meaning: "The key, where the table has none or another is wanted. `ROWID` keys by the row's address, which an SQL " +
			"target keeps in the column `DBKEY`. The first line that matches counts.",
		set: func(d *draft, l *line) {
			d.Keys = append(d.Keys, Key{Tables: patternArg(l), Columns: arg[[]string](l, 1)})
		},
	}}
}
