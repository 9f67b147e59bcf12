package sqlredo

import (
	"bytes"
	"fmt"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// Parser reads one text after another, and allocates only while its buffers
// grow. The zero value is ready for use, by one goroutine at a time.
type Parser struct {
	scanner
	statement Statement
	// arena holds the values that differ from their spelling in the text.
	arena []byte
}

// SyntaxError is a text that is cut short, ambiguous or of an unknown form.
type SyntaxError struct {
	// Offset counts bytes from 0.
	Offset   int
	Expected string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("SQL_REDO cannot be read at byte %d: expected %s", e.Offset, e.Expected)
}

// Parse reads the whole text of a row, with its continuation rows joined. With
// the code Internal, the text alone tells the operation.
//
// The result points into text, which is not modified, and into the Parser, so
// it is valid until the next call. An error is a *SyntaxError.
func (p *Parser) Parse(code contents.Code, text []byte) (*Statement, error) {
	p.scanner = scanner{text: text}
	p.arena = p.arena[:0]
	p.statement = Statement{Op: NoText, Set: p.statement.Set[:0], Where: p.statement.Where[:0]}
	switch {
	case len(text) == 0 || code == contents.XMLEnd || code == contents.ExtendedEnd:
	case p.prefix("xml_redo :="):
		p.xmlWrite()
	case code == contents.XMLWrite && string(text) != "Unsupported":
		p.statement.Op, p.statement.Data = XMLWrite, Literal{Kind: Text, Text: text}
		p.at = len(text)
	case p.dml():
		p.checkCode(code)
	case p.keyword("unsupported"), p.prefix("/* no sql_redo for temporary tables */"):
	case p.prefix("xml doc begin:"):
		p.xmlBegin()
	default:
		p.block(code)
	}
	if !p.failed() && code != contents.XMLEnd && code != contents.ExtendedEnd {
		p.end()
	}
	if p.failed() {
		return nil, &SyntaxError{Offset: p.failedAt, Expected: p.expected}
	}
	return &p.statement, nil
}

func (p *Parser) end() {
	p.take(';')
	if !p.ended() {
		p.fail("the end of the statement")
	}
}

func (p *Parser) checkCode(code contents.Code) {
	op := p.statement.Op
	if code == contents.Insert && op != Insert || code == contents.Delete && op != Delete ||
		code == contents.Update && (op == Insert || op == Delete) {
		p.at = 0
		p.fail("the kind of statement that OPERATION_CODE names")
	}
}

// dml reports whether an insert, update or delete starts here, and reads it.
func (p *Parser) dml() bool {
	switch {
	case p.keyword("insert"):
		p.insert()
	case p.keyword("update"):
		p.update()
	case p.keyword("delete"):
		p.statement.Op = Delete
		p.need("from")
		p.table()
		p.where()
	default:
		return false
	}
	return true
}

func (p *Parser) insert() {
	s := &p.statement
	s.Op = Insert
	p.need("into")
	p.table()
	p.need("(")
	for more := true; more; more = p.take(',') {
		name, _ := p.column()
		s.Set = p.list(s.Set, name)
	}
	p.need(")")
	p.need("values")
	p.need("(")
	for i := range s.Set {
		if i > 0 && !p.take(',') {
			p.fail("a value for each column")
			return
		}
		p.literal(&s.Set[i].Value)
	}
	p.need(")")
}

func (p *Parser) update() {
	s := &p.statement
	s.Op = Update
	p.table()
	p.need("set")
	for more := true; more; more = p.take(',') {
		name, _ := p.column()
		p.equals()
		if op, bound := p.bind(); !bound {
			s.Set = p.list(s.Set, name)
			p.literal(&s.Set[len(s.Set)-1].Value)
		} else if s.Column == nil {
			s.Op, s.Column = op, name
		} else {
			p.fail("only one column whose value follows in other rows")
		}
	}
	p.where()
}

// list adds a column, which takes far more memory than its shortest spelling.
func (p *Parser) list(columns []Column, name []byte) []Column {
	if len(columns) == change.MostColumns {
		p.fail(fmt.Sprintf("no more than the limit of %d columns", change.MostColumns))
	}
	return append(columns, Column{Name: name})
}

func (p *Parser) equals() {
	if !p.take('=') {
		p.fail(`"="`)
	}
}

// bind takes a placeholder for a value that the next rows bring.
func (p *Parser) bind() (Op, bool) {
	if p.peek() == '\'' {
		return Update, false
	}
	start := p.at
	if p.take(':') {
		p.name()
		return ExtendedBegin, true
	}
	if p.keyword("xmltype") && p.take('(') && p.take(':') {
		p.name()
		p.need(")")
		return XMLBegin, true
	}
	p.at = start
	return Update, false
}

// table takes a table's name and its alias.
func (p *Parser) table() {
	s := &p.statement
	if s.Table = p.name(); p.take('.') {
		s.Owner, s.Table = s.Table, p.name()
	}
	start := p.at
	if word := p.word(); equalFold(word, "set") || equalFold(word, "where") || equalFold(word, "for") {
		p.at = start
	}
}

// column takes a column's name, without the alias before it.
func (p *Parser) column() (name []byte, quoted bool) {
	if p.peek() == '"' {
		return p.name(), true
	}
	if name = p.name(); !p.take('.') {
		return name, false
	}
	quoted = p.peek() == '"'
	return p.name(), quoted
}

func (p *Parser) where() {
	s := &p.statement
	for more := p.keyword("where"); more; more = p.keyword("and") {
		name, quoted := p.column()
		if !quoted && equalFold(name, "rowid") {
			p.equals()
			s.RowID = p.quoted()
			continue
		}
		s.Where = p.list(s.Where, name)
		if p.take('=') {
			p.literal(&s.Where[len(s.Where)-1].Value)
		} else if !p.keyword("is") || !p.keyword("null") {
			p.fail(`"=" or IS NULL`)
		}
	}
}

// comment skips a comment, such as the one that marks a JSON value.
func (p *Parser) comment() bool {
	if !p.prefix("/*") {
		return false
	}
	size := bytes.Index(p.text[p.at:], []byte("*/"))
	if size < 0 {
		p.fail("the end of the comment")
		return false
	}
	p.at += size + len("*/")
	return true
}
