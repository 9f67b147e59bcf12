package sqlredo

import (
	"bytes"
	"encoding/hex"
	"unicode/utf16"
	"unicode/utf8"
)

// literal reads a value into v, which is zero.
func (p *Parser) literal(v *Literal) {
	c := p.peek()
	if c == '/' && p.comment() {
		c = p.peek()
	}
	switch {
	case c == '\'':
		v.Kind, v.Text = Text, p.quoted()
	case isDigit(c) || c == '-' || c == '+' || c == '.':
		v.Kind, v.Text = Number, p.number()
	default:
		p.call(v)
	}
}

// call reads a value that starts with a word.
func (p *Parser) call(v *Literal) {
	start := p.at
	switch word := p.word(); {
	case equalFold(word, "null"):
	case equalFold(word, "to_date"):
		p.arguments(v, Date)
	case equalFold(word, "to_timestamp"):
		p.arguments(v, Timestamp)
	case equalFold(word, "to_timestamp_tz"):
		p.arguments(v, TimestampZoned)
	case equalFold(word, "to_yminterval"):
		v.Kind, v.Text = IntervalYear, p.argument()
	case equalFold(word, "to_dsinterval"):
		v.Kind, v.Text = IntervalDay, p.argument()
	case equalFold(word, "hextoraw"):
		v.Kind, v.Text = Hex, p.unhex(p.argument(), start)
	case equalFold(word, "unistr"):
		v.Kind, v.Text = Text, p.unistr()
	case equalFold(word, "chartorowid"):
		v.Kind, v.Text = Text, p.argument()
	case equalFold(word, "empty_clob"), equalFold(word, "empty_blob"):
		v.Kind = EmptyLOB
		p.need("(")
		p.need(")")
	case equalFold(word, "xmltype"):
		p.need("(")
		if v.Kind = XML; p.keyword("unistr") {
			v.Text = p.unistr()
		} else {
			v.Text = p.quoted()
		}
		p.need(")")
	case equalFold(word, "true"), equalFold(word, "false"):
		v.Kind, v.Text = Number, word
	case equalFold(word, "unsupported"):
		v.Kind = Unsupported
		p.keyword("type")
	default:
		p.at = start
		p.fail("a value")
	}
}

func (p *Parser) argument() []byte {
	p.need("(")
	text := p.quoted()
	p.need(")")
	return text
}

func (p *Parser) arguments(v *Literal, kind Kind) {
	p.need("(")
	if v.Kind, v.Text = kind, p.quoted(); p.take(',') {
		v.Format = p.quoted()
	}
	p.need(")")
}

func (p *Parser) number() []byte {
	start := p.at
	text := p.run(func(c byte) bool { return isDigit(c) || c == '.' || c == '-' || c == '+' || c|0x20 == 'e' })
	if _, err := splitDecimal(text); err != nil {
		p.at = start
		p.fail("a number")
	}
	return text
}

// quoted takes a string. It is copied only if it holds a doubled quote.
func (p *Parser) quoted() []byte {
	if !p.take('\'') {
		p.fail("a string")
		return nil
	}
	start, doubled := p.at, false
	for {
		size := bytes.IndexByte(p.text[p.at:], '\'')
		if size < 0 {
			p.at = start - 1
			p.fail("a string that ends")
			return nil
		}
		if p.at += size + 1; p.here() != '\'' {
			break
		}
		p.at++
		doubled = true
	}
	text := p.text[start : p.at-1 : p.at-1]
	if c := p.here(); c > ' ' && c != ',' && c != ')' && c != ';' {
		p.fail("the end of the value; LogMiner may have left a quote in it undoubled")
		return nil
	}
	if doubled {
		return p.undouble(text)
	}
	return text
}

// undouble copies a text in which every quote is doubled.
func (p *Parser) undouble(text []byte) []byte {
	mark := len(p.arena)
	for {
		i := bytes.IndexByte(text, '\'')
		if i < 0 {
			p.arena = append(p.arena, text...)
			return p.since(mark)
		}
		p.arena, text = append(p.arena, text[:i+1]...), text[i+2:]
	}
}

// since returns the end of the arena. It stays valid when the arena grows,
// since the old array is left as it is.
func (p *Parser) since(mark int) []byte { return p.arena[mark:len(p.arena):len(p.arena)] }

// unhex reads an odd number of digits as Oracle does, with a zero before them.
func (p *Parser) unhex(digits []byte, start int) []byte {
	mark := len(p.arena)
	var err error
	if len(digits)%2 == 1 {
		p.arena, err = hex.AppendDecode(p.arena, []byte{'0', digits[0]})
		digits = digits[1:]
	}
	if err == nil {
		p.arena, err = hex.AppendDecode(p.arena, digits)
	}
	if err != nil {
		p.at = start
		p.fail("hexadecimal digits")
	}
	return p.since(mark)
}

// unistr reads on from the word UNISTR, through all the pieces that || joins.
// They are joined first, because a surrogate pair may lie across two of them.
func (p *Parser) unistr() []byte {
	start := p.at
	text := p.argument()
	if p.peek() == '|' {
		mark := len(p.arena)
		p.arena = append(p.arena, text...)
		for p.prefix("||") {
			p.need("unistr")
			end := len(p.arena)
			piece := p.argument() // may itself lie in the arena, from end on
			p.arena = append(p.arena[:end], piece...)
		}
		text = p.since(mark)
	}
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	mark := len(p.arena)
	var ok bool
	if p.arena, ok = appendUnescaped(p.arena, text); !ok {
		p.at = start
		p.fail("whole UTF-16 characters in UNISTR")
	}
	return p.since(mark)
}

func appendUnescaped(dst, text []byte) ([]byte, bool) {
	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 {
			return append(dst, text...), true
		}
		dst, text = append(dst, text[:i]...), text[i:]
		if len(text) > 1 && text[1] == '\\' {
			dst, text = append(dst, '\\'), text[2:]
			continue
		}
		r, ok := codeUnit(text)
		if ok && utf16.IsSurrogate(r) {
			text = text[escapeSize:]
			low, _ := codeUnit(text)
			r = utf16.DecodeRune(r, low)
			ok = r != utf8.RuneError
		}
		if !ok {
			return dst, false
		}
		dst, text = utf8.AppendRune(dst, r), text[escapeSize:]
	}
}

const escapeSize = len(`\00E9`)

func codeUnit(text []byte) (rune, bool) {
	if len(text) < escapeSize || text[0] != '\\' {
		return 0, false
	}
	var unit [2]byte
	if _, err := hex.Decode(unit[:], text[1:escapeSize]); err != nil {
		return 0, false
	}
	return rune(unit[0])<<8 | rune(unit[1]), true
}
