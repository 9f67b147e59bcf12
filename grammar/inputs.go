package grammar

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	logMinerInput = "input~logminer"
	oracleConnect = "oracle~connect"
)

func inputDirectives() []directive {
	return []directive{{
		keywords: redoInput, fields: []field{filePath("PATH")}, rivals: true, repeats: often,
		meaning: "Reads archived and online redo logs: a file, a folder or a pattern. The tables' definitions come through " +
			"`oracle~connect`, or else from a `Dictionary`.",
		set: func(d *draft, l *line) { d.Input.Redo.Paths = append(d.Input.Redo.Paths, pathArg(l)) },
	}, {
		keywords: logMinerInput, fields: []field{filePath("PATH").orNothing(), keyword("word", "committed").orNothing()}, rivals: true,
		meaning: "Mines a live database; with `oracle~connect` the line may be left out. With a path, it replays saved rows of " +
			"`V$LOGMNR_CONTENTS`; `committed` vouches for an export without START and COMMIT rows.",
		set: (*draft).setLogMiner,
	}, xstreamInputDirective(), queueInputDirective(), kafkaInputDirective(), xstreamLibraryDirective(), {
		keywords: "logminer~date_format", fields: []field{anyText("FORMAT")}, inputs: []InputKind{InputSavedRows},
		meaning:   "The `NLS_DATE_FORMAT` with which the rows were saved.",
		otherwise: "what the values show, where that is not ambiguous",
		set:       func(d *draft, l *line) { d.Input.Saved.DateFormat = arg[string](l, 0) },
	}, {
		keywords: "redo~checksums", fields: []field{yesNo().or("yes")}, inputs: []InputKind{InputRedo},
		meaning: "Checks each block's checksum. Say `no` for a database that runs with `DB_BLOCK_CHECKSUM=OFF`.",
		set:     func(d *draft, l *line) { d.Input.Redo.Checksums = arg[bool](l, 0) },
	}, {
		keywords: "redo~threads", fields: []field{listOf[uint16]("THREAD,...", number[uint16]("a thread", 1, math.MaxUint16).read)},
		inputs:    []InputKind{InputRedo},
		meaning:   "The redo threads of a RAC database that a run waits for. Another is read as far as its logs go.",
		otherwise: "each thread whose logs have been seen",
		set:       func(d *draft, l *line) { d.Input.Redo.Threads = arg[[]uint16](l, 0) },
	}, {
		keywords: "redo~wait", fields: []field{duration("TIME", time.Millisecond).or("10m")}, inputs: []InputKind{InputRedo},
		meaning: "How long `--follow` waits for a log that is missing before later ones, or whose copy has stopped growing.",
		set:     func(d *draft, l *line) { d.Input.Redo.Wait = arg[time.Duration](l, 0) },
	}, {
		keywords: "oracle~timezone", fields: []field{zone().orNothing()},
		meaning:   "The zone of the database host's clock, in which the redo gives its times.",
		otherwise: "what the logs say (from Oracle 23) or a live database's present offset, else UTC",
		set:       func(d *draft, l *line) { d.Input.Oracle.HostZone = arg[*time.Location](l, 0) },
	}, {
		keywords: "oracle~dbtimezone", fields: []field{zone().orNothing()}, inputs: []InputKind{InputRedo, InputSavedRows},
		meaning:   "The database's `DBTIMEZONE`, in which it stores `TIMESTAMP WITH LOCAL TIME ZONE`.",
		otherwise: "the dictionary's, else UTC",
		set:       func(d *draft, l *line) { d.Input.Oracle.DatabaseZone = arg[*time.Location](l, 0) },
	}, {
		keywords: "oracle~charset", fields: []field{upperCase("NAME").orNothing(), upperCase("NATIONAL").orNothing()},
		inputs:    []InputKind{InputRedo, InputSavedRows},
		meaning:   "The database's character set and national character set, by Oracle's names.",
		otherwise: "the dictionary's, else `AL32UTF8` and `AL16UTF16`",
		set: func(d *draft, l *line) {
			d.Input.Oracle.Charset, d.Input.Oracle.NationalCharset = arg[string](l, 0), arg[string](l, 1)
		},
	}, {
		keywords: "oracle~container", fields: []field{number[uint16]("CON_ID", 0, math.MaxUint16).orNothing()},
		inputs:    []InputKind{InputRedo, InputSavedRows},
		meaning:   "The container of the selected tables, where the logs hold several pluggable databases.",
		otherwise: "the dictionary's, else the one in which a selected object id is first seen",
		set:       func(d *draft, l *line) { d.Input.Oracle.Container = arg[uint16](l, 0) },
	}, {
		keywords: "Dictionary", fields: []field{filePath("PATH")}, repeats: often, inputs: []InputKind{InputRedo, InputSavedRows},
		meaning: "Table definitions: a file from `redoload dictionary`, `CREATE TABLE` statements, or an OpenLogReplicator checkpoint.",
		set:     func(d *draft, l *line) { d.Input.Dictionaries = append(d.Input.Dictionaries, pathArg(l)) },
	}, {
		keywords: "Object", fields: []field{tableName(), objectIDs()}, repeats: often, inputs: []InputKind{InputRedo, InputSavedRows},
		meaning: "The object ids of a table that `CREATE TABLE` text defines. An id belongs to one table.",
		set:     (*draft).addObject,
	}}
}

func connectionDirectives() []directive {
	live := []InputKind{InputLogMiner, InputRedo, InputXStream}
	return []directive{{
		keywords: oracleConnect, fields: []field{anyText("HOST:PORT/SERVICE")}, inputs: live,
		meaning: "The source database. The port defaults to 1521. Also a TNS descriptor or a JDBC URL.",
		set: func(d *draft, l *line) {
			d.Input.Oracle.Connection.Connect, d.Input.Oracle.Connection.At = arg[string](l, 0), l.field(0).place()
		},
	}, {
		keywords: "oracle~user", fields: []field{userName("USER")}, inputs: live,
		meaning: "The user. In a CDB it is a common one, such as `C##LOADER`.",
		set:     func(d *draft, l *line) { d.Input.Oracle.Connection.User = arg[string](l, 0) },
	}, {
		keywords: "oracle~password", fields: []field{secretText("PASSWORD")}, inputs: live,
		meaning: "The password. Keep it out of the file with `${file:PATH}`.",
		set:     func(d *draft, l *line) { d.Input.Oracle.Connection.Password = arg[string](l, 0) },
	}, {
		keywords: "oracle~dbname", fields: []field{upperCase("NAME")}, inputs: live,
		meaning: "The name that the database must have.",
		set:     func(d *draft, l *line) { d.Input.Oracle.DBName = arg[string](l, 0) },
	}, {
		keywords: "oracle~pdb", fields: []field{upperCase("NAME")}, inputs: []InputKind{InputLogMiner, InputRedo, InputXStream, InputSavedRows},
		meaning: "The pluggable database of the selected tables.",
		set:     func(d *draft, l *line) { d.Input.Oracle.PDB = arg[string](l, 0) },
	}, {
		keywords: "oracle~tls", inputs: live,
		fields:  []field{choice("mode", []string{"disable", "one-way", "two-way"}, []TLS{TLSDisable, TLSOneWay, TLSTwoWay}).or("disable")},
		meaning: "`one-way` verifies the server, and `two-way` also shows the wallet's certificate.",
		set:     func(d *draft, l *line) { d.Input.Oracle.Connection.TLS = arg[TLS](l, 0) },
	}, {
		keywords: "oracle~wallet", fields: []field{filePath("DIR")}, inputs: live,
		meaning:   "The folder of a `cwallet.sso`.",
		otherwise: "the system's trusted certificates",
		set:       func(d *draft, l *line) { d.Input.Oracle.Connection.Wallet = arg[string](l, 0) },
	}, {
		keywords: "oracle~archive", fields: []field{anyText("DEST_ID|DIR")}, repeats: often, inputs: []InputKind{InputLogMiner},
		meaning:   "Where to find archived logs, in order of preference. A folder is one on the database's host.",
		otherwise: "every valid local destination",
		set:       (*draft).addArchive,
	}}
}

func (k InputKind) String() string {
	return [...]string{
		"redo logs (input~redo)", "a live database (input~logminer)", "saved rows (input~logminer~PATH)", "a queue (input~queue)", "a topic (input~kafka)",
		"an outbound server (input~xstream)",
	}[k]
}

func inputNames(kinds []InputKind) string {
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.String())
	}
	return strings.Join(names, " or ")
}

func (d *draft) setLogMiner(l *line) {
	committed := arg[string](l, 1) != ""
	if d.Input.Kind = InputLogMiner; arg[string](l, 0) != "" {
		d.Input.Kind, d.Input.Saved.Path, d.Input.Saved.Committed = InputSavedRows, pathArg(l), committed
	} else if committed {
		l.fail(l.field(1).mistakef("committed is for saved rows; give their PATH before it"))
	}
}

func (d *draft) addArchive(l *line) {
	archive := Archive{Dir: arg[string](l, 0)}
	if id, err := strconv.Atoi(archive.Dir); err == nil {
		if archive = (Archive{DestID: id}); id < 1 || id > 31 {
			l.fail(l.field(0).mistakef("DEST_ID must be from 1 to 31, not %s", l.field(0)))
		}
	}
	d.Input.Oracle.Archives = append(d.Input.Oracle.Archives, archive)
}

// finishInput settles the kind of source, and what follows from it.
func (d *draft) finishInput() {
	if d.first["input"] == nil && d.first[oracleConnect] != nil {
		d.Input.Kind, d.tried["input"] = InputLogMiner, true
	}
	if d.Input.Kind != InputLogMiner && d.Input.Kind != InputXStream && (d.Input.Kind != InputRedo || d.first[oracleConnect] == nil) {
		return
	}
	if d.line("Start") == nil {
		d.Start.Kind = StartSnapshot
	}
	d.require(oracleConnect, oracleConnect+"~HOST:PORT/SERVICE")
	d.require("oracle~user", "oracle~user~NAME")
	d.require("oracle~password", "oracle~password~${file:PATH}")
}

// servesInput reports whether a directive goes with the source, or that is unclear.
func (d *draft) servesInput(directive *directive) bool {
	known := d.line("input") != nil || d.Input.Kind == InputLogMiner
	return directive.inputs == nil || !known || slices.Contains(directive.inputs, d.Input.Kind)
}

// checkRedoLine holds the two ways apart in which the redo reader learns its tables. With a
// connection it takes the lines of a live database, and without one those of a Dictionary.
func (d *draft) checkRedoLine(l *line) {
	directive, connect := l.directive, d.first[oracleConnect]
	switch ofLive := slices.Contains(directive.inputs, InputLogMiner); {
	case d.Input.Kind != InputRedo || d.line("input") == nil:
	case l == d.first["input"] && d.lacks("Dictionary") && d.lacks(oracleConnect):
		l.fail(mistakef(l.from, "%s needs a Dictionary line; add Dictionary~PATH, or %s~HOST:PORT/SERVICE", directive.keywords, oracleConnect))
	case ofLive && d.lacks(oracleConnect):
		l.fail(mistakef(l.from, "%s needs a live database; put %s~HOST:PORT/SERVICE in place of the Dictionary, or remove this line",
			directive.keywords, oracleConnect))
	case !ofLive && connect != nil && slices.Contains(directive.inputs, InputSavedRows):
		l.fail(mistakef(l.from, "%s is for logs without a connection, but %s says %s; remove one of the two",
			directive.keywords, connect.place(), oracleConnect))
	}
}

// Live reports whether the source has a database to ask, and so can load tables.
func (i *Input) Live() bool { return i.Kind == InputLogMiner || i.Oracle.Connection.Connect != "" }
