package sqlredo

import (
	"bytes"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// block reads the PL/SQL of a LOB or 32K row. It may be any part of a block,
// since LogMiner spreads one over several rows.
func (p *Parser) block(code contents.Code) {
	s := &p.statement
	if p.keyword("declare") {
		p.declarations()
	}
	p.keyword("begin")
	filled := false
	for !p.ended() {
		// A second change in one row would be lost, so only END may follow the first.
		open := s.Op == NoText || s.Op == SelectLOB
		switch {
		case p.keyword("end"):
		case !open:
			p.fail("the end of the block")
		case s.Op == NoText && p.keyword("select"):
			s.Op = SelectLOB
			p.selection()
		case !filled && (p.keyword("buf_c") || p.keyword("buf_b") || p.keyword("buf_nc")):
			p.need(":=")
			p.literal(&s.Data)
			filled = true
		case p.keyword("e_len"):
			p.need(":=")
			s.Amount = p.count()
		case p.keyword("stmt"):
			p.need(":=")
			p.extendedBegin()
		case p.prefix("dbms_lob."):
			p.lobCall(filled)
		default:
			p.fail("a statement that LogMiner writes")
		}
		if !p.ended() {
			p.need(";")
		}
	}
	if filled && code == contents.ExtendedWrite && (s.Op == NoText || s.Op == LOBWrite) {
		s.Op = ExtendedWrite
	}
	if filled && s.Op != LOBWrite && s.Op != ExtendedWrite {
		p.fail("a call that writes the buffer")
	}
}

func (p *Parser) declarations() {
	for !p.keyword("begin") {
		size := bytes.IndexByte(p.text[p.at:], ';')
		if size < 0 {
			p.fail(`"begin"`)
			return
		}
		p.at += size + 1
	}
}

// selection reads on from the word SELECT.
func (p *Parser) selection() {
	p.statement.Column, _ = p.column()
	if p.keyword("into") {
		p.name()
	}
	p.need("from")
	p.table()
	p.where()
	if p.keyword("for") {
		p.need("update")
	}
}

// lobCall reads on from "dbms_lob.".
func (p *Parser) lobCall(filled bool) {
	s := &p.statement
	start := p.at
	procedure := p.word()
	p.need("(")
	p.name()
	p.need(",")
	switch {
	case filled && equalFold(procedure, "write"):
		s.Op, s.Amount = LOBWrite, p.count()
		p.need(",")
		s.Offset = p.count()
		p.need(",")
		p.name()
	case filled && s.Op == NoText && equalFold(procedure, "writeappend"):
		s.Op, s.Amount = ExtendedWrite, p.count()
		p.need(",")
		p.name()
	case equalFold(procedure, "trim"):
		s.Op, s.Length = LOBTrim, p.count()
	case equalFold(procedure, "erase"):
		if s.Op = LOBErase; s.Amount == 0 || !p.keyword("e_len") {
			s.Amount = p.count()
		}
		p.need(",")
		s.Offset = p.count()
	case equalFold(procedure, "createtemporary"):
		p.name()
	case !p.failed():
		p.at = start
		p.fail("a trim, an erase, or a write of a buffer that was filled")
	}
	p.need(")")
}

// extendedBegin reads the update that a 32K block holds in a string.
func (p *Parser) extendedBegin() {
	p.peek()
	start := p.at + 1
	text := p.quoted()
	if p.failed() {
		return
	}
	outer := p.scanner
	p.scanner = scanner{text: text}
	p.need("update")
	p.update()
	if p.statement.Op != ExtendedBegin {
		p.fail("a placeholder for the string")
	}
	p.end()
	inner := p.scanner
	if p.scanner = outer; inner.failed() {
		p.at = start + inner.failedAt + bytes.Count(text[:inner.failedAt], []byte("'"))
		p.fail(inner.expected)
	}
}

func (p *Parser) xmlBegin() {
	p.statement.Op = XMLBegin
	p.need("select")
	p.selection()
}

// xmlWrite reads on from "XML_REDO :=".
func (p *Parser) xmlWrite() {
	s := &p.statement
	s.Op = XMLWrite
	switch {
	case p.keyword("null"):
		p.xmlAmount()
	case p.keyword("hextoraw"):
		p.need("(")
		p.need("'")
		start := p.at
		digits := p.run(isWordByte)
		if len(digits)%2 == 1 {
			p.fail("two hexadecimal digits for each byte")
		}
		s.Data = Literal{Kind: Hex, Text: p.unhex(digits, start)}
		p.take('\'') // LogMiner sometimes leaves it out
		p.need(")")
		p.xmlAmount()
	default:
		p.need("'")
		p.xmlString()
	}
}

func (p *Parser) xmlAmount() {
	if p.keyword("amount"); p.take(':') {
		p.statement.Amount = p.count()
	}
}

// xmlString reads a piece up to the last quote of the text. This is not SQL, so
// its quotes need not be doubled: the length after it tells whether they are.
func (p *Parser) xmlString() {
	s := &p.statement
	start := p.at
	size := bytes.LastIndexByte(p.text[start:], '\'')
	if size < 0 {
		p.fail("a string that ends")
		return
	}
	text := p.text[start : start+size : start+size]
	p.at += size + 1
	p.xmlAmount()
	s.Data = Literal{Kind: Text, Text: text}
	quotes := bytes.Count(text, []byte("'"))
	if quotes == 0 {
		return
	}
	fits := func(extra int) bool {
		return s.Amount == int64(len(text)-extra) || s.Amount == int64(utf8.RuneCount(text)-extra)
	}
	if quotes == 2*bytes.Count(text, []byte("''")) && (s.Amount == 0 || fits(quotes/2)) {
		s.Data.Text = p.undouble(text)
	} else if !fits(0) {
		p.at = start
		p.fail("a string of the stated length; its quotes can be read in two ways")
	}
}
