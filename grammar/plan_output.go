package grammar

import (
	"strings"
	"time"
)

// OutputKind is a kind of target.
type OutputKind uint8

// The kinds of target.
const (
	OutputKafka OutputKind = iota + 1
	OutputFile
	OutputSQL
	OutputAPI
	OutputQueue
)

// String returns the keywords of the kind's output line.
func (k OutputKind) String() string {
	return [...]string{"", kafkaOutput, fileOutput, sqlOutput, apiOutput, queueOutput}[k]
}

// Output is the target. Only the settings of its Kind are filled in.
type Output struct {
	Kind     OutputKind
	At       Place
	Messages Messages
	Login    Login
	Kafka    Kafka
	File     File
	API      API
	SQL      SQL
	Queue    Queue
}

// Login is a user and a password, which must never be shown. The zero Login is none.
type Login struct {
	User     string
	Password string
}

// Format is a way to write messages.
type Format uint8

// The formats.
const (
	JSON Format = iota
	XML
	Avro
	Debezium
	CSV
	SQLText
	Native
)

func (f Format) String() string {
	return [...]string{"JSON", "XML", "Avro", "Debezium", "CSV", "SQL", "Native"}[f]
}

// Messages says what the messages look like. Its zero value is JSON, one for each row.
type Messages struct {
	Format Format
	// PerTransaction makes one message of each source transaction.
	PerTransaction bool

	// Namespace is that of Avro's records, or "" for the default.
	Namespace string
	Avro      AvroOptions
	// Formulas leaves CSV cells as they are, even where a spreadsheet would run them.
	Formulas bool
	Debezium DebeziumOptions
}

// AvroOptions are the choices within Avro's schemas.
type AvroOptions struct {
	// NumberStrings and TimeStrings write text in place of numeric and logical types.
	NumberStrings, TimeStrings bool
	// EscapeNames writes a code for each character that a name may not hold.
	EscapeNames bool
}

// DebeziumOptions are the choices within Debezium's envelope.
type DebeziumOptions struct {
	// Bare leaves out the schema that Kafka Connect wraps around key and value.
	Bare bool
	// DecimalStrings writes decimals as text, like decimal.handling.mode=string.
	DecimalStrings bool
	// TimeStrings and IntervalStrings are like time.precision.mode=isostring and interval.handling.mode=string.
	TimeStrings, IntervalStrings bool
	// FloatStrings writes BINARY_FLOAT and BINARY_DOUBLE as text, which can hold NaN.
	FloatStrings bool
	// Unavailable stands for a LOB that the log does not hold, or is "" for Debezium's placeholder.
	Unavailable string
	// Name is the source's name in each message, or "" for the loader's.
	Name string
}

// File is the settings of the file target.
type File struct {
	// Path is "-" for standard output. It may hold placeholders.
	Path string
	// Pattern is the end of Path, from the first name that has a placeholder, or "".
	// Its placeholders are in lower case.
	Pattern string
	// RotateSize and RotateAge are 0 for no limit.
	RotateSize int64
	RotateAge  time.Duration
}

// API is the settings of the API target. It has a URL or a Program.
type API struct {
	URL string
	// Program is the command and its arguments.
	Program []string
	// Headers' values must never be shown.
	Headers []Property
	// CA, Certificate and Key are the paths of PEM files, or "".
	CA, Certificate, Key string
	// Timeout is how long the receiver may take to read or to answer.
	Timeout time.Duration
	// RequestSize is the size at which a request ends with its transaction.
	RequestSize int64
}

// SQL is the settings of an SQL target.
type SQL struct {
	// Dialect is sqlite, mysql, postgres, sqlserver, oracle or odbc.
	Dialect string
	// Behind is the dialect that ODBC leads to: one of those, ansi, or "" to ask the server.
	Behind string
	// Address is SQLite's file, or any other's URL as it was written. It may hold a password.
	Address   string
	Create    bool
	Highwater string
	// Schema is "" for the connection's.
	Schema string
	Case   Case
	// DecimalNumbers creates a NUMBER without a precision as a decimal, even where none holds every value.
	DecimalNumbers bool
	// TextTimes creates dates and timestamps as text.
	TextTimes bool
}

// Case says how the names of tables and columns are spelled in an SQL target.
type Case uint8

// The forms of sql~case.
const (
	CaseKeep Case = iota
	CaseLower
	CaseUpper
)

// Spell returns a source's name as the target has it.
func (c Case) Spell(name string) string {
	switch c {
	case CaseLower:
		return strings.ToLower(name)
	case CaseUpper:
		return strings.ToUpper(name)
	default:
		return name
	}
}

// Model is how a Kafka checkpoint is made.
type Model uint8

// The Kafka models.
const (
	Flush Model = iota + 1
	Transaction
	ExactlyOnce
)

func (m Model) String() string { return [...]string{"", "Flush", "Transaction", "ExactlyOnce"}[m] }

// Kafka is the settings of the Kafka target.
type Kafka struct {
	Brokers         []string
	Topic           []TopicPart
	Model           Model
	TransactionalID string
	PositionTopic   string
	// Create allows missing topics to be made. Partitions and Replicas are 0 for the broker's numbers.
	Create     bool
	Partitions int
	Replicas   int
	Properties []Property
	// JavaProperties are Java properties files.
	JavaProperties []Path
	// ByDBKey keys every table by its ROWID.
	ByDBKey    bool
	Tombstones bool
	// Split lets a source transaction that is too large go out in parts.
	Split    bool
	Registry Registry
}

// Registry is a Schema Registry.
type Registry struct {
	URLs  []string
	Login Login
	// Token is a bearer token, which must never be shown.
	Token string
	// CA is a PEM file with the certificates to trust, or has no Path.
	CA Path
	// LookupOnly says that others register the schemas.
	LookupOnly bool
	// RecordSubjects names subjects after their records even where a topic has one table.
	RecordSubjects bool
}

// TopicPartKind says where a part of a topic's name comes from.
type TopicPartKind uint8

// The parts of a topic's name.
const (
	TopicText TopicPartKind = iota
	TopicTableName
	TopicSchemaName
	TopicTargetName
	TopicLoaderName
)

// TopicPart is one part of a topic's name. Text is set for TopicText.
type TopicPart struct {
	Kind TopicPartKind
	Text string
}

// Property is one setting of the Kafka client.
type Property struct {
	Name  string
	Value string
	At    Place
	// Dir is the folder of the file that holds the line.
	Dir string
}
