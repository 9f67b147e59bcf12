package grammar

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/redoload/redoload/grammar/expression"
)

const (
	// blanks takes in the no-break and zero-width spaces that come with pasted text.
	blanks = `\t\p{Zs}\x{200B}\x{FEFF}`
	blank  = `[` + blanks + `]`

	wholeLineComment = blank + `*[!#][^\n]*`
	endComment       = blank + `+!(?:` + blank + `[^\n]*|(?m:$))`
	continues        = blank + `+\\`

	typographicQuotes = "‘’‚‛“”„‟«»‹›"
)

// parser reads text that begins and ends with a line break. It takes every such text: what is wrong with
// a line, such as an open quote, is found in its tokens, so that one bad line does not hide the mistakes of the next.
type parser struct {
	words *lexer.StatefulDefinition
	names map[lexer.TokenType]string
}

func newParser(directives []*directive) parser {
	replacement := lexer.Rule{Name: "Replacement", Pattern: `\$\{[^}\n]*\}?`}
	space := lexer.Rule{Name: "Space", Pattern: blank + `+`}
	comment := lexer.Rule{Name: "endComment", Pattern: endComment}
	join := lexer.Rule{Name: "Join", Pattern: joinPast(wholeLineComment)}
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
	inLine := []lexer.Rule{
		{Name: "Tilde", Pattern: `~`},
		// A word takes in the quotes that touch it, so O'Brien opens none.
		{Name: "Word", Pattern: `[\pL\pN_][\pL\pN\pM_'"` + typographicQuotes + `]*`},
		join,
		comment,
		space,
		replacement,
		{Name: "OpenSingle", Pattern: `'`, Action: lexer.Push("Single")},
		{Name: "OpenDouble", Pattern: `"`, Action: lexer.Push("Double")},
		{Name: "Sign", Pattern: `[^\n]`},
	}
	// A continuation line of an expression may begin with !=.
	sqlJoin := joinPast(blank + `*(?:(?:#|![^=\n])[^\n]*|!)`)
	// In a comment of SQL's, a quote opens nothing.
	inRemark := []lexer.Rule{comment, space, replacement, {Name: "Remark", Pattern: `[^\n~]`}, lexer.Return()}
	var withSQL []string
	for _, d := range directives {
		if d.takesSQL() {
			withSQL = append(withSQL, anySpelling(d.keywords, `[_`+blanks+`]*`))
		}
	}
	words := lexer.MustStateful(lexer.Rules{
		"Root": slices.Concat([]lexer.Rule{
			{Name: "wholeLineComment", Pattern: `\n` + wholeLineComment},
			{Name: "Break", Pattern: `\n`, Action: lexer.Push("Start")},
		}, inLine),
		// Start and Keyword lead to SQL, where a line begins with a directive that takes an expression.
		"Start":   {join, comment, space, {Name: "SQLStart", Pattern: `(?i:` + strings.Join(withSQL, "|") + `)`, Action: lexer.Push("Keyword")}, lexer.Return()},
		"Keyword": {join, comment, space, {Name: "Tilde", Pattern: `~`, Action: lexer.Push("SQL")}, lexer.Return()},
		"SQL": slices.Concat([]lexer.Rule{
			{Name: "QText", Pattern: `[nN]?[qQ]'(?m:` + qTexts(`%s.*?(?:%s'|$)`, `|`) + `)`},
			// A quote that touches one of these does open a text.
			{Name: "SQLWord", Pattern: `(?i:` + strings.Join(quoteOpeners(), "|") + `)\b`},
			{Name: "SQLJoin", Pattern: sqlJoin},
			{Name: "Dashes", Pattern: `--`, Action: lexer.Push("LineRemark")},
			{Name: "OpenRemark", Pattern: `/\*`, Action: lexer.Push("BlockRemark")},
			{Name: "SplitSign", Pattern: blank + `+!` + blank + `+=`},
		}, inLine, []lexer.Rule{lexer.Return()}),
		"LineRemark":  slices.Concat([]lexer.Rule{{Name: "SQLJoin", Pattern: sqlJoin, Action: lexer.Pop()}}, inRemark),
		"BlockRemark": slices.Concat([]lexer.Rule{{Name: "SQLJoin", Pattern: sqlJoin}, {Name: "CloseRemark", Pattern: `\*/`, Action: lexer.Pop()}}, inRemark),
		"Single":      quoted(`'`, "TwoSingles", "CloseSingle"),
		"Double":      quoted(`"`, "TwoDoubles", "CloseDouble"),
	})
	return parser{words, lexer.SymbolsByRune(words)}
}

// lines yields the tokens of each line that has some. They are valid only until the next.
func (p parser) lines(file *source) iter.Seq[[]lexer.Token] {
	return func(yield func([]lexer.Token) bool) {
		words, _ := p.words.LexString(file.name, file.text) // it reads nothing yet
		var tokens []lexer.Token
		for {
			switch token, err := words.Next(); {
			case err != nil:
				panic(err) // each state has a rule for any character, or returns to one that has
			case token.EOF():
				return
			case p.names[token.Type] != "Break":
				tokens = append(tokens, token)
			case len(tokens) > 0 && !yield(tokens):
				return
			default:
				tokens = tokens[:0]
			}
		}
	}
}

// joinPast is the pattern of a continuation, with the comment lines that it passes over.
func joinPast(comment string) string {
	return `(?:` + continues + `(?:` + endComment + `|` + blank + `*)\n(?:` + comment + `\n)*)+` + blank + `*`
}

// anySpelling is the pattern of a keyword with gaps between its letters.
func anySpelling(keyword, gap string) string {
	return strings.Join(strings.Split(fold(keyword), ""), gap)
}

// quoteOpeners are the words that a literal may follow without a space, as in LIKE'a%' and N'a'.
func quoteOpeners() []string {
	keywords, _ := expression.Words()
	return append(keywords, "N")
}

// qTexts joins a pattern for each pair of brackets of Oracle's q'[text]'.
func qTexts(format, or string) string {
	var patterns []string
	for _, pair := range qBrackets() {
		patterns = append(patterns, fmt.Sprintf(format, pair[0], pair[1]))
	}
	return strings.Join(patterns, or)
}

func qBrackets() [][2]string {
	return [][2]string{{`\[`, `\]`}, {`\{`, `\}`}, {`\(`, `\)`}, {`[<]`, `[>]`}, {`!`, `!`}, {`#`, `#`}, {`\|`, `\|`}}
}
