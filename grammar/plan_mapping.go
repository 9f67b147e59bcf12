package grammar

import (
	"strings"

	"github.com/redoload/redoload/grammar/expression"
)

// Mapping is the lines that shape what the target gets of the selected tables, each kind in reading order.
type Mapping struct {
	OnTruncate OnTruncate
	Filters    []Filter
	Masks      []Mask
	// MaskKey must never be shown.
	MaskKey string

	Tables []MapTable
	// Lines are those that name a map.
	Lines []MapLine
}

// OnTruncate says what becomes of a TRUNCATE.
type OnTruncate uint8

// The forms of On_Truncate.
const (
	TruncateApply OnTruncate = iota
	TruncateStop
	TruncateIgnore
)

// Filter is a condition for every map of some tables.
type Filter struct {
	Tables    Pattern
	Condition *Expression
}

// Mask replaces a column in every map of some tables.
type Mask struct {
	Tables Pattern
	Column Name
	Value  *Expression
}

// Action is what a map makes of the changes.
type Action uint8

// The actions.
const (
	Replicate Action = iota
	Rollup
	Audit
)

func (a Action) String() string { return [...]string{"Replicate", "Rollup", "Audit"}[a] }

// MapTable gives some tables a map. In Name, Schema and Target, * stands for the table's name.
type MapTable struct {
	Tables Pattern
	Name   string
	// Schema is empty where the target has none.
	Schema, Target string
	Action         Action
}

// MapLineKind is the keyword of a line that names a map.
type MapLineKind string

// The lines that name a map.
const (
	MapColumn     MapLineKind = "MapColumn"
	MapExclude    MapLineKind = "MapExclude"
	MapKey        MapLineKind = "MapKey"
	MapFilter     MapLineKind = "MapFilter"
	MapResult     MapLineKind = "MapResult"
	VirtualColumn MapLineKind = "VirtualColumn"
)

// MapLine is a line that names a map, or with * several.
type MapLine struct {
	Kind MapLineKind
	Map  Name
	// Columns are the one that MapColumn renames, or those of MapExclude or MapKey. A MapKey without any is the ROWID.
	Columns []Name
	// As is the name that MapColumn, MapResult and VirtualColumn give.
	As         Name
	Expression *Expression
	Virtual    Virtual
}

// IsFor reports whether the line names a map. Case does not count.
func (l *MapLine) IsFor(name string) bool {
	return wildcard(strings.ToUpper(l.Map.Text), strings.ToUpper(name))
}

// Virtual is a fact about a change that can be made a column.
type Virtual string

// The kinds of virtual column.
const (
	VirtualAction     Virtual = "Action"
	VirtualCommitTime Virtual = "Commit_Time"
	VirtualCommitSCN  Virtual = "Commit_SCN"
	VirtualSCN        Virtual = "SCN"
	VirtualXID        Virtual = "XID"
	VirtualDBKey      Virtual = "DBKey"
	VirtualSequence   Virtual = "Sequence"
	VirtualLoadTime   Virtual = "Load_Time"
	VirtualLoaderName Virtual = "LoaderName"
	VirtualUserName   Virtual = "User_Name"
	VirtualSchemaName Virtual = "Schema_Name"
	VirtualTableName  Virtual = "Table_Name"
	VirtualID         Virtual = "ID"
	VirtualClientID   Virtual = "Client_ID"
	VirtualOSUser     Virtual = "OS_User"
	VirtualMachine    Virtual = "Machine"
	VirtualProgram    Virtual = "Program"
)

// OfClient reports whether it tells where a transaction came from, which only the redo reader knows.
func (v Virtual) OfClient() bool {
	return v == VirtualClientID || v == VirtualOSUser || v == VirtualMachine || v == VirtualProgram
}

// Name is a map or a column, and where it is written.
type Name struct {
	Text string
	Spot
}

// IsPattern reports whether the name has a *, and so need not match anything.
func (n Name) IsPattern() bool { return strings.Contains(n.Text, "*") }

// Matches reports whether the name is, or as a pattern takes in, that of a column.
func (n Name) Matches(column string) bool { return wildcard(n.Text, column) }

// Spot is a place with its line, for a mistake that shows only once the tables are known.
type Spot struct {
	At Place
	// Line is as Problem has it.
	Line string
}

// Problem returns a mistake at the spot.
func (s Spot) Problem(message string) Problem {
	return Problem{At: s.At, Message: message, Line: s.Line}
}

// Expression is SQL that has been parsed, and is still to be checked against a table.
type Expression struct {
	Tree *expression.Node
	// Written is the text for people. It has a replacement as ${NAME}.
	Written string
	// pieces say where each stretch of the parsed text was written.
	pieces []expressionPiece
	line   *line
}

type expressionPiece struct {
	// parsed is an offset in the parsed text, and written one in the file's.
	parsed, written int
	// fixed says that the text is not as it was written, so that all of it points to its start.
	fixed bool
	// name is set at the quote that opens a column's name with a replacement in it. Messages have shown in its place.
	name, shown string
}
