// Package sqlredo reads the SQL_REDO texts of LogMiner. A Parser takes a text
// apart without knowing the table, and a Converter turns each literal into the
// bytes that Oracle stores for the column's type.
//
// What can be read in two ways is an error, never a guess. An error does not
// quote a value, and the caller adds the table, column and row to it.
package sqlredo

// Op is what a statement does.
type Op uint8

// The operations.
const (
	Insert Op = iota
	Update
	Delete
	// SelectLOB names the row and Column that the next LOB rows change.
	SelectLOB
	// LOBWrite puts Data, which is Amount long, at Offset.
	LOBWrite
	// LOBTrim cuts the value to Length.
	LOBTrim
	// LOBErase blanks Amount characters or bytes from Offset on.
	LOBErase
	// XMLBegin names the row and Column that the next XMLWrite rows fill.
	XMLBegin
	// XMLWrite has a piece in Data: Text, Null, or Hex in the database character set.
	XMLWrite
	// ExtendedBegin names the row and Column of a 32K string.
	ExtendedBegin
	// ExtendedWrite has a piece of a 32K string in Data.
	ExtendedWrite
	// NoText is a row that holds no statement: it is empty, says "Unsupported",
	// belongs to a temporary table, or only ends a value that came in pieces.
	NoText
)

// Kind is the way in which a literal is written.
type Kind uint8

// The kinds of literal.
const (
	Null Kind = iota
	// Text is a quoted string or UNISTR, as UTF-8 without its escapes.
	Text
	// Number is written without quotes. TRUE and FALSE count as one.
	Number
	Date
	Timestamp
	// TimestampZoned has no zone in its text if the column is WITH LOCAL TIME ZONE.
	TimestampZoned
	IntervalYear
	IntervalDay
	// Hex is HEXTORAW, with the bytes in Text.
	Hex
	EmptyLOB
	XML
	// Unsupported stands for a value that LogMiner does not show.
	Unsupported
)

// Literal is a value as LogMiner wrote it.
type Literal struct {
	Kind Kind
	// Text is the string or first argument, and Format a date's second argument.
	Text, Format []byte
}

// Column is a column's name and value.
type Column struct {
	Name  []byte
	Value Literal
}

// Statement is one SQL_REDO text. A column that it does not name is unknown,
// which differs from NULL.
type Statement struct {
	Op Op
	// RowID is from a ROWID condition, which is never among Where.
	Owner, Table, RowID []byte
	// Set has an insert's values too.
	Set, Where []Column

	// Column is the LOB, XML or 32K column, and is never among Set. A write,
	// trim or erase has it, and Owner, Table and Where, if it repeats the select.
	Column []byte
	Data   Literal
	// Offset starts at 1. Amount is 0 where the text does not state it.
	Amount, Offset, Length int64
}
