package grammar

import (
	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// fileSyntax is the syntax tree of a file. Every text has one: what is wrong
// with a line, such as an open quote, is found in the tree, so that one bad line
// does not hide the mistakes of the next.
type fileSyntax struct {
	Lines []lineSyntax `parser:"( Break | @@ )*"`
}

type lineSyntax struct {
	Fields []fieldSyntax `parser:"@@+"`
}

// fieldSyntax is a field with the ~ before it. A line's first field has none.
type fieldSyntax struct {
	Tilde  *lexer.Token  `parser:"(  @Tilde"`
	Pieces []pieceSyntax `parser:"   @@* | @@+ )"`
}

type pieceSyntax struct {
	Token  *lexer.Token  `parser:"  @( Word | Sign | Space | Join | Replacement )"`
	Quoted *quotedSyntax `parser:"| @@"`
}

type quotedSyntax struct {
	Open  lexer.Token   `parser:"@( OpenSingle | OpenDouble )"`
	Parts []lexer.Token `parser:"@( ( Text | Space | QuotedJoin | Replacement | TwoSingles | TwoDoubles )+ )?"`
	Close *lexer.Token  `parser:"@( CloseSingle | CloseDouble )?"`
}

const (
	// blanks takes in the no-break and zero-width spaces that come with pasted text.
	blanks = `\t\p{Zs}\x{200B}\x{FEFF}`
	blank  = `[` + blanks + `]`

	wholeLineComment = blank + `*[!#][^\n]*`
	endComment       = blank + `+!(?:` + blank + `[^\n]*|(?m:$))`
	continues        = blank + `+\\`

	typographicQuotes = "‘’‚‛“”„‟«»‹›"
)

// parser reads text that begins and ends with a line break.
type parser struct {
	*participle.Parser[fileSyntax]
	names map[lexer.TokenType]string
}

func newParser() parser {
	replacement := lexer.Rule{Name: "Replacement", Pattern: `\$\{[^}\n]*\}?`}
	space := lexer.Rule{Name: "Space", Pattern: blank + `+`}
	quoted := func(quote, twice, closing string) []lexer.Rule {
		return []lexer.Rule{
			{Name: twice, Pattern: quote + quote},
			{Name: closing, Pattern: quote, Action: lexer.Pop()},
			{Name: "QuotedJoin", Pattern: `(?:` + continues + blank + `*\n)+` + blank + `*`},
			space,
			replacement,
			{Name: "Text", Pattern: `[^\n'"$` + blanks + `]+|[^\n]`},
			lexer.Return(),
		}
	}
	words := lexer.MustStateful(lexer.Rules{
		"Root": {
			{Name: "wholeLineComment", Pattern: `\n` + wholeLineComment},
			{Name: "Break", Pattern: `\n`},
			{Name: "Tilde", Pattern: `~`},
			// A word takes in the quotes that touch it, so O'Brien opens none.
			{Name: "Word", Pattern: `[\pL\pN_][\pL\pN\pM_'"` + typographicQuotes + `]*`},
			{Name: "Join", Pattern: `(?:` + continues + `(?:` + endComment + `|` + blank + `*)\n(?:` + wholeLineComment + `\n)*)+` + blank + `*`},
			{Name: "endComment", Pattern: endComment},
			space,
			replacement,
			{Name: "OpenSingle", Pattern: `'`, Action: lexer.Push("Single")},
			{Name: "OpenDouble", Pattern: `"`, Action: lexer.Push("Double")},
			{Name: "Sign", Pattern: `[^\n]`},
		},
		"Single": quoted(`'`, "TwoSingles", "CloseSingle"),
		"Double": quoted(`"`, "TwoDoubles", "CloseDouble"),
	})
	return parser{participle.MustBuild[fileSyntax](participle.Lexer(words)), lexer.SymbolsByRune(words)}
}
