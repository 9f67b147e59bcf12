package script

import (
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

type source struct {
	Statements []*statement `parser:"@@*"`
}

type statement struct {
	Tokens []lexer.Token

	Session   name       `parser:"((?= Word ':') @Word ':')?"`
	Create    *create    `parser:"( 'CREATE' @@"`
	Insert    *insert    `parser:"| 'INSERT' @@"`
	Update    *update    `parser:"| 'UPDATE' @@"`
	Delete    *deletion  `parser:"| 'DELETE' @@"`
	Lock      *selection `parser:"| 'SELECT' '*' 'FROM' @@ 'FOR' 'UPDATE'"`
	Savepoint name       `parser:"| 'SAVEPOINT' @Word"`
	Rollback  *rollback  `parser:"| @@"`
	Commit    *commit    `parser:"| @@"`
	Truncate  *tableName `parser:"| 'TRUNCATE' 'TABLE' @@"`
	Switch    bool       `parser:"| 'ALTER' ( 'SYSTEM' 'SWITCH' @'LOGFILE'"`
	Alter     *alter     `parser:"          | 'TABLE' @@ )"`
	Drop      *tableName `parser:"| 'DROP' 'TABLE' @@ (~';')*"`
	Rename    *rename    `parser:"| 'RENAME' @@"`
	Other     *otherDDL  `parser:"| 'DDL' 'ON' @@"`
	Call      *lobCall   `parser:"| 'DBMS_LOB' '.' @@"`
	Set       *setting   `parser:"| 'SET' @@ ) ';'"`
}

// name is an identifier, folded as Oracle folds it.
type name string

// Capture implements participle.Capture.
func (n *name) Capture(tokens []string) error {
	if *n = name(strings.ToUpper(tokens[0])); tokens[0][0] == '"' {
		*n = name(strings.Trim(tokens[0], `"`))
	}
	return nil
}

// text is a literal without its quotes.
type text string

// Capture implements participle.Capture.
func (t *text) Capture(tokens []string) error {
	joined := strings.Join(tokens, "")
	if joined[0] == '\'' {
		joined = strings.ReplaceAll(joined[1:len(joined)-1], "''", "'")
	}
	*t += text(joined)
	return nil
}

type tableName struct {
	Owner name `parser:"((?= Word '.') @Word '.')?"`
	Name  name `parser:"@Word"`
}

type columnName struct {
	Name name `parser:"@Word"`
}

type create struct {
	Hint      string    `parser:"@Hint? 'TABLE'"`
	Table     tableName `parser:"@@"`
	Items     []item    `parser:"'(' @@ (',' @@)* ')'"`
	Index     bool      `parser:"(@'ORGANIZATION' 'INDEX')?"`
	BasicFile bool      `parser:"('LOB' '(' (~')')+ ')' 'STORE' 'AS' (@'BASICFILE' | 'SECUREFILE'))?"`
}

type alter struct {
	Table tableName `parser:"@@"`
	Words []string  `parser:"(@~';')+"`
}

// reshaping is the end of an ALTER TABLE that changes the definition.
type reshaping struct {
	Add     []item       `parser:"  'ADD' ('(' @@ (',' @@)* ')' | @@)"`
	Modify  []item       `parser:"| 'MODIFY' ('(' @@ (',' @@)* ')' | @@)"`
	DropKey bool         `parser:"| 'DROP' ( @'PRIMARY' 'KEY'"`
	Drop    []columnName `parser:"         | 'COLUMN' @@ | '(' @@ (',' @@)* ')' )"`
	Column  name         `parser:"| 'RENAME' ('COLUMN' @Word)?"`
	To      name         `parser:"  'TO' @Word"`
}

type rename struct {
	Table tableName `parser:"@@"`
	To    name      `parser:"'TO' @Word"`
}

type otherDDL struct {
	Table tableName `parser:"@@"`
	SQL   text      `parser:"@String"`
}

type lobCall struct {
	Procedure name      `parser:"@('APPEND' | 'WRITE' | 'TRIM' | 'ERASE')"`
	Column    name      `parser:"'(' @Word"`
	Arguments []literal `parser:"(',' @@)+ ')'"`
	Rows      selection `parser:"'ON' @@"`
}

type item struct {
	Key     []columnName `parser:"  ('CONSTRAINT' Word)? 'PRIMARY' 'KEY' '(' @@ (',' @@)* ')'"`
	Name    name         `parser:"| @Word"`
	Type    []string     `parser:"  ((?! 'NOT' | 'NULL' | 'PRIMARY' | 'CONSTRAINT' | 'DEFAULT' | 'UNIQUE') @Word | @'(' (@~')')+ @')')*"`
	Default *literal     `parser:"  ('DEFAULT' @@)?"`
	NotNull bool         `parser:"  (@'NOT' 'NULL'"`
	Null    bool         `parser:"  | @'NULL'"`
	IsKey   bool         `parser:"  | ('CONSTRAINT' Word)? @'PRIMARY' 'KEY')*"`
}

type insert struct {
	Hint    string       `parser:"@Hint? 'INTO'"`
	Table   tableName    `parser:"@@"`
	Columns []columnName `parser:"('(' @@ (',' @@)* ')')?"`
	Rows    []tuple      `parser:"'VALUES' @@ (',' @@)*"`
}

type tuple struct {
	Values []literal `parser:"'(' @@ (',' @@)* ')'"`
}

type update struct {
	Hint  string       `parser:"@Hint?"`
	Table tableName    `parser:"@@"`
	Set   []assignment `parser:"'SET' @@ (',' @@)*"`
	Where []condition  `parser:"('WHERE' @@ ('AND' @@)*)?"`
}

type assignment struct {
	Column name     `parser:"@Word '='"`
	From   name     `parser:"( (?= Word ('+' | '-')) @Word"`
	Add    string   `parser:"  @('+' | '-') @Number"`
	Value  *literal `parser:"| @@ )"`
}

type condition struct {
	Column name    `parser:"@Word '='"`
	Value  literal `parser:"@@"`
}

type selection struct {
	Table tableName   `parser:"@@"`
	Where []condition `parser:"('WHERE' @@ ('AND' @@)*)?"`
}

type deletion struct {
	Hint string    `parser:"@Hint? 'FROM'"`
	Rows selection `parser:"@@"`
}

type rollback struct {
	To name `parser:"'ROLLBACK' ('TO' 'SAVEPOINT'? @Word)?"`
}

type commit struct {
	Hint string `parser:"'COMMIT' @Hint?"`
}

type setting struct {
	Name  name `parser:"@Word '='"`
	Value text `parser:"@(Word | Number | String)"`
}

type literal struct {
	Function name     `parser:"( @('HEXTORAW' | 'UNISTR' | 'BYTES' | 'XMLTYPE') '('"`
	Argument text     `parser:"  @String ')'"`
	Repeated text     `parser:"| 'REPEAT' '(' @String"`
	Times    uint32   `parser:"  ',' @Number ')'"`
	Empty    bool     `parser:"| @('EMPTY_CLOB' | 'EMPTY_BLOB') '(' ')'"`
	Text     text     `parser:"| 'NULL' | @('TRUE' | 'FALSE' | ('+' | '-')? Number) | ('DATE' | 'TIMESTAMP' | 'INTERVAL' | 'N')? @String (('YEAR' | 'DAY') 'TO' ('MONTH' | 'SECOND'))? )"`
	More     *literal `parser:"('|' '|' @@)?"`
}

func parse[Syntax any](script string) (*Syntax, error) {
	words, err := lexer.NewSimple([]lexer.SimpleRule{
		{Name: "Hint", Pattern: `/\*\+(?s:.*?)\*/`},
		{Name: "skip", Pattern: `\s+|--.*|/\*(?s:.*?)\*/`},
		{Name: "String", Pattern: `'(?:[^']|'')*'`},
		{Name: "Number", Pattern: `(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`},
		{Name: "Word", Pattern: `\pL[\pL\d_$#]*|"[^"]+"`},
		{Name: "Sign", Pattern: `[-+*/(),.:;=<>|]`},
	})
	if err != nil {
		return nil, err
	}
	parser, err := participle.Build[Syntax](participle.Lexer(words), participle.CaseInsensitive("Word"), participle.UseLookahead(0))
	if err != nil {
		return nil, err
	}
	return parser.ParseString("", script)
}

// sql returns the statement as it was written, without its session and semicolon.
func (s *statement) sql(script string) string {
	first, last := s.Tokens[0], s.Tokens[len(s.Tokens)-2]
	if s.Session != "" {
		first = s.Tokens[2]
	}
	return script[first.Pos.Offset : last.Pos.Offset+len(last.Value)]
}
