// Package grammar turns a control file into a checked Plan. It reads files and
// the environment, and does no other I/O.
package grammar

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// Plan is a control file after parsing and checking, with every default filled
// in. Its paths are absolute.
type Plan struct {
	// File is the control file's path as it was given, and Dir its folder.
	File string
	Dir  string

	Name       string
	State      string
	Start      Start
	Checkpoint Checkpoint
	// Memory is the budget for buffered changes, in bytes.
	Memory        int64
	InputFailure  Retry
	OutputFailure Retry
	Discards      Discards
	OnMissing     OnMissing
	OnMissingAt   Place
	OnDDL         OnDDL
	Parallel      Parallel
	// Throttle is in rows a second, or 0 for no limit.
	Throttle int
	Logging  Logging
	// Heartbeat is 0 for none.
	Heartbeat time.Duration
	Metrics   Metrics

	Input     Input
	Output    Output
	Selection Selection
	// Keys are the Primary Key lines. The first that matches a table counts.
	Keys    []Key
	Mapping Mapping
	// TableLines are the lines that select and shape the tables, as they were written, but each on one line. None holds a secret.
	TableLines []Spot

	// Notes are remarks for "check", such as a line that is accepted but not needed.
	Notes []Note
}

// Place is a spot in a control file. The zero Place stands for a default.
type Place struct {
	File   string
	Line   int
	Column int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Compare orders places by file, line and column.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Line, other.Line), cmp.Compare(p.Column, other.Column))
}

// Note is a remark on a line.
type Note struct {
	At   Place
	Text string
}

// Path is a file, folder or pattern, and the line that names it.
type Path struct {
	Path string
	At   Place
}

// StartKind is the form of a Start line.
type StartKind uint8

// The forms of Start.
const (
	StartEarliest StartKind = iota
	StartNow
	StartSCN
	StartTime
	StartSnapshot
)

// Start says where a loader without a position begins: with the commits after
// SCN, or with those at or after Time.
type Start struct {
	Kind StartKind
	SCN  uint64
	Time time.Time
	At   Place
}

// Checkpoint says when to commit.
type Checkpoint struct {
	Transactions int
	Interval     time.Duration
}

// Retry says how often a step is tried in all, and the first wait between tries.
type Retry struct {
	Wait  time.Duration
	Tries int
	// Limited says that the control file gave Tries, which then holds under --follow too.
	Limited bool
}

// Endless returns the policy for a run that follows its source.
func (r Retry) Endless() Retry {
	if !r.Limited {
		r.Tries = math.MaxInt
	}
	return r
}

// Discards says what becomes of a row that the target rejects.
type Discards struct {
	// On sets such a row aside in the file at Path. Otherwise the run stops.
	On bool
	// Limit is the most unresolved discards, across runs.
	Limit int
	Path  string
}

// OnMissing says what becomes of an update or delete that finds no row.
type OnMissing uint8

// The forms of On_Missing.
const (
	MissingError OnMissing = iota
	MissingInsert
	MissingIgnore
)

// OnDDL says what the target does when a selected table changes.
type OnDDL uint8

// The forms of On_DDL.
const (
	DDLFollow OnDDL = iota
	DDLStop
	DDLIgnore
)

// InputKind is a kind of source.
type InputKind uint8

// The kinds of source.
const (
	InputRedo InputKind = iota
	InputLogMiner
	InputSavedRows
	InputQueue
	InputKafka
	InputXStream
)

// Staged reports whether the source is what another loader has captured.
func (k InputKind) Staged() bool { return k == InputQueue || k == InputKafka }

// SavedRows is an export of V$LOGMNR_CONTENTS.
type SavedRows struct {
	Path Path
	// Committed is the operator's word that an export without START and COMMIT rows holds only committed work.
	Committed bool
	// DateFormat is the NLS_DATE_FORMAT of the export, or "" to tell it from the values.
	DateFormat string
}

// Key is a Primary Key line. With no Columns, the ROWID is the key.
type Key struct {
	Tables  Pattern
	Columns []string
	// Implied says that it stands for kafka~Partition~DBKey, and so need not match any table.
	Implied bool
}

// KeyOf returns the Primary Key line that counts for a table, or nil.
func (p *Plan) KeyOf(owner, table string) *Key {
	for i := range p.Keys {
		if p.Keys[i].Tables.Matches(owner, table) {
			return &p.Keys[i]
		}
	}
	return nil
}

// Input is the source.
type Input struct {
	Kind         InputKind
	Redo         Redo
	Saved        SavedRows
	Queue        Path
	Kafka        KafkaInput
	XStream      XStream
	Oracle       Oracle
	Dictionaries []Path
	Objects      []Object
}

// Redo is the settings of the native reader.
type Redo struct {
	Paths []Path
	// Checksums is false for a database that runs with DB_BLOCK_CHECKSUM=OFF.
	Checksums bool
	// Threads are those that a run must wait for. Without any, it waits for each that it has seen.
	Threads []uint16
	// Wait is how long a run that follows waits for a log that is missing or unfinished.
	Wait time.Duration
	// Follow is set by the command line, not by the control file.
	Follow bool
}

// Oracle is what the control file says of the source database. A zero field was
// not given: a dictionary may say, and otherwise the default holds.
type Oracle struct {
	// HostZone is the zone of the host's clock, in which the redo gives times.
	HostZone *time.Location
	// DatabaseZone is DBTIMEZONE.
	DatabaseZone *time.Location
	// Charset and NationalCharset are Oracle's names, in upper case.
	Charset         string
	NationalCharset string
	// Container is the CON_ID of the selected tables.
	Container uint16

	Connection Connection
	// DBName is the name that the database must have, and PDB the container of the selected tables.
	DBName string
	PDB    string
	// Archives are where to find archived logs, in order of preference.
	Archives []Archive
	// Downstream is nil where the source does its own capture.
	Downstream *Downstream
}

// Connection says how to log in to a database. Password must never be shown.
type Connection struct {
	// Connect is HOST[:PORT]/SERVICE, a TNS descriptor or a JDBC URL, as it was written.
	Connect  string
	At       Place
	User     string
	Password string
	TLS      TLS
	// Wallet is the folder of a cwallet.sso.
	Wallet string
}

// TLS is how a connection is protected.
type TLS uint8

// The TLS modes.
const (
	TLSDisable TLS = iota
	TLSOneWay
	TLSTwoWay
)

// Archive is an archive destination by its DEST_ID, or a folder on the database's host.
type Archive struct {
	DestID int
	Dir    string
}

// Object gives the object ids of a table that CREATE TABLE text defines.
type Object struct {
	Owner string
	Table string
	IDs   []uint32
	At    Place
}
