package expression

import "github.com/alecthomas/participle/v2/lexer"

// The grammar decides by one token and never goes back, so its time is linear.
// Only parentheses and CASE recur, and scan bounds their depth.
// What repeats is a struct of its own: participle keeps neither the number of
// tokens in a slice, nor the order of two captures in a repeated group.

type disjunction struct {
	Terms []*conjunction `parser:"@@ ('OR' @@)*"`
}

type conjunction struct {
	Terms []*predicate `parser:"@@ ('AND' @@)*"`
}

type predicate struct {
	Nots []*negation `parser:"@@*"`
	Left *sum        `parser:"@@"`
	Test *test       `parser:"@@?"`
}

type negation struct {
	Token lexer.Token `parser:"@'NOT'"`
}

type sign struct {
	Token lexer.Token `parser:"@('+' | '-')"`
}

type test struct {
	Pos     lexer.Position
	Compare string         `parser:"  @('=' | '<>' | '<' | '<=' | '>' | '>=')"`
	Right   *sum           `parser:"  @@"`
	Is      bool           `parser:"| @'IS'"`
	IsNot   bool           `parser:"  @'NOT'? 'NULL'"`
	Not     bool           `parser:"| @'NOT'?"`
	In      []*disjunction `parser:"  ( 'IN' '(' @@ (',' @@)* ')'"`
	Between []*sum         `parser:"  | 'BETWEEN' @@ 'AND' @@"`
	Like    []*sum         `parser:"  | 'LIKE' @@ ('ESCAPE' @@)? )"`
}

// As in Oracle, || binds like + and -.
type sum struct {
	First *product  `parser:"@@"`
	Rest  []*addend `parser:"@@*"`
}

type addend struct {
	Operator lexer.Token `parser:"@('+' | '-' | '||')"`
	Value    *product    `parser:"@@"`
}

type product struct {
	First *primary  `parser:"@@"`
	Rest  []*factor `parser:"@@*"`
}

type factor struct {
	Operator lexer.Token `parser:"@('*' | '/')"`
	Value    *primary    `parser:"@@"`
}

type primary struct {
	Signs   []*sign      `parser:"@@*"`
	Number  lexer.Token  `parser:"( @Number"`
	String  lexer.Token  `parser:"| @String"`
	Word    lexer.Token  `parser:"| @('NULL' | 'TRUE' | 'FALSE')"`
	Name    *named       `parser:"| @@"`
	Column  lexer.Token  `parser:"| @Quoted"`
	Old     lexer.Token  `parser:"| 'OLD' '.' @(Name | Quoted)"`
	Group   *disjunction `parser:"| '(' @@ ')'"`
	Literal *typed       `parser:"| @@"`
	Case    *choice      `parser:"| @@"`
	Cast    *cast        `parser:"| @@"`
	Trim    *trim        `parser:"| @@ )"`
}

type named struct {
	Name   lexer.Token    `parser:"@Name"`
	Called bool           `parser:"( @'('"`
	Args   []*disjunction `parser:"  (@@ (',' @@)*)? ')' )?"`
}

// An interval's leading precision is read and dropped: it says nothing of the value.
type typed struct {
	Type     lexer.Token `parser:"  @('DATE' | 'TIMESTAMP')"`
	Text     string      `parser:"  @String"`
	Interval lexer.Token `parser:"| @'INTERVAL'"`
	Span     string      `parser:"  @String"`
	Fields   []string    `parser:"  @('YEAR' | 'MONTH' | 'DAY' | 'HOUR' | 'MINUTE' | 'SECOND') ('(' Number ')')? (@'TO' @('MONTH' | 'HOUR' | 'MINUTE' | 'SECOND'))?"`
}

type choice struct {
	Pos      lexer.Position
	Value    *disjunction `parser:"'CASE' @@?"`
	Branches []*branch    `parser:"@@+"`
	Else     *disjunction `parser:"('ELSE' @@)? 'END'"`
}

type branch struct {
	When *disjunction `parser:"'WHEN' @@"`
	Then *disjunction `parser:"'THEN' @@"`
}

type cast struct {
	Pos    lexer.Position
	Value  *disjunction `parser:"'CAST' '(' @@ 'AS'"`
	First  lexer.Token  `parser:"@Name"`
	Name   []string     `parser:"@Name*"`
	Size   string       `parser:"( '(' @Number"`
	Scale  string       `parser:"  (',' @'-'? @Number)?"`
	Unit   string       `parser:"  @('BYTE' | 'CHAR')? ')'"`
	Suffix []string     `parser:"  @Name* )? ')'"`
}

type trim struct {
	Pos   lexer.Position
	Side  string       `parser:"'TRIM' '(' ( @('LEADING' | 'TRAILING' | 'BOTH')"`
	Chars *disjunction `parser:"  @@? 'FROM'"`
	Text  *disjunction `parser:"  @@"`
	First *disjunction `parser:"| @@"`
	From  *disjunction `parser:"  ('FROM' @@)? ) ')'"`
}
