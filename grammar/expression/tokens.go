package expression

import (
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// The limits of an expression.
const (
	MostBytes   = 1 << 20
	MostNesting = 100
	mostName    = 128
	// mostDepth bounds the stack of all that walks the tree. It counts signs, as other operations take more bytes.
	mostDepth = 10_000
)

const plainName = `\pL[\pL\pM\pN_$#]*`

func newLexer() *lexer.StatefulDefinition {
	return lexer.MustSimple([]lexer.SimpleRule{
		{Name: "space", Pattern: `[\s\p{Zs}]+|--[^\n]*|/\*(?s:.*?)\*/`},
		{Name: "Symbol", Pattern: `<>|!=|\^=|<=|>=|\|\||[-+*(),=<>]`},
		{Name: "Number", Pattern: `(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?:[fFdD]\b)?`},
		{Name: "String", Pattern: `[nN]?(?:'(?:[^']|'')*'|[qQ]'(?s:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|!.*?!|#.*?#|\|.*?\|)')`},
		{Name: "Name", Pattern: plainName},
		{Name: "Quoted", Pattern: `"[^"]*"`},
		// Nothing is read past what is left open, so that the search for its end is made once.
		{Name: "Open", Pattern: `(?s:(?:/\*|['"]).*)`},
		{Name: "Other", Pattern: `(?s:.)`},
		// The lexer never gets here: names become keywords by what follows them.
		{Name: "Keyword", Pattern: `(?s:.)`},
	})
}

// tokens hands the parser what scan has read and checked.
type tokens struct {
	list  []lexer.Token
	types map[string]lexer.TokenType
	next  int
}

func (t *tokens) Next() (lexer.Token, error) {
	t.next++
	return t.list[min(t.next, len(t.list))-1], nil
}

func (t *tokens) is(i int, kind string) bool { return t.list[i].Type == t.types[kind] }

// scan reads all tokens, with names in upper case and one spelling of each operator.
func scan(definition *lexer.StatefulDefinition, text string) (*tokens, *Error) {
	if len(text) > MostBytes {
		return nil, errorAt(0, "the expression is longer than %d bytes; shorten it", MostBytes)
	}
	if !utf8.ValidString(text) {
		return nil, errorAt(0, "the expression is not valid UTF-8; save the file as UTF-8")
	}
	t := &tokens{types: definition.Symbols()}
	source, err := definition.LexString("", text)
	for err == nil && (len(t.list) == 0 || !t.list[len(t.list)-1].EOF()) {
		var token lexer.Token
		token, err = source.Next()
		if token.Type == t.types["Name"] && strings.HasPrefix(text[token.Pos.Offset+len(token.Value):], "'") && among(" Q NQ ", strings.ToUpper(token.Value)) {
			return nil, errorAt(token.Pos.Offset, "this q'...' text is not closed; write q'[text]', or with {}, (), <>, !!, ## or ||")
		}
		t.list = append(t.list, token)
	}
	if err != nil {
		return nil, errorAt(0, "the expression cannot be read")
	}
	depth := 0
	for i := range len(t.list) - 1 {
		token := &t.list[i]
		if cause := t.settle(i); cause != "" {
			return nil, errorAt(token.Pos.Offset, "%s", cause)
		}
		switch token.Value {
		case "(", "CASE":
			if depth++; depth > MostNesting {
				return nil, errorAt(token.Pos.Offset, "parentheses and CASE nest more than %d deep; flatten the expression", MostNesting)
			}
		case ")", "END":
			depth--
		}
	}
	return t, nil
}

// settle gives a token its final type and spelling, or says why it cannot stand.
func (t *tokens) settle(i int) string {
	token, next := &t.list[i], t.list[i+1].Value
	switch value := token.Value; {
	case t.is(i, "Name"), t.is(i, "Quoted"):
		if length := utf8.RuneCountInString(strings.Trim(value, `"`)); length == 0 || length > mostName {
			return "a name has 1 to 128 characters; text goes in single quotes"
		} else if t.is(i, "Quoted") {
			return ""
		}
		word := strings.ToUpper(value)
		token.Value = word
		if among(reserved, word) || word == "OLD" && next == "." || among(" CAST TRIM ", word) && next == "(" ||
			among(" DATE TIMESTAMP INTERVAL ", word) && t.is(i+1, "String") {
			token.Type = t.types["Keyword"]
		}
		return refusal(word, next == "(")
	case t.is(i, "Number"):
		token.Value = strings.ToUpper(value)
	case value == "!=", value == "^=":
		token.Value = "<>"
	case t.is(i, "Open") && value[0] == '/':
		return "this comment is not closed; end it with */"
	case t.is(i, "Open"):
		return "this quote is not closed; close it, and write a single quote within text twice"
	case value == "." && (i == 0 || t.list[i-1].Value != "OLD"):
		return "a column takes no prefix but OLD.; write its name alone"
	case value == ":", value == "?", value == "&" && next != "&":
		return "a bind variable is not allowed, since nothing would give it a value; write the value, or OLD.COLUMN for a column before an update"
	case t.is(i, "Other") && strings.ContainsAny(value, "‘’‚“”„´`"):
		return "this is a typographic quote; write ' around text and \" around a name"
	case value == ";":
		return "an expression has no semicolon; remove it"
	case value == "%":
		return "% is not an operator; write MOD(number, divisor), or put a pattern in single quotes"
	case t.is(i, "Other") && value != "/" && value != ".":
		return "this character has no meaning here; put text in single quotes, and write AND, OR and NOT as words"
	}
	return ""
}
