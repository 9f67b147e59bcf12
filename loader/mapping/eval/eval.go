// Package eval checks an expression against a table's columns, compiles it once, and
// evaluates it on Oracle's own bytes by Oracle's rules. No error quotes a value, which may be masked.
package eval

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
)

// Scope is what an expression can see.
type Scope struct {
	Columns []change.Column
	// Find returns the index into Columns of a name, or -1. If it is nil, names are taken as they are.
	Find    func(name string) int
	MaskKey []byte
}

func (s *Scope) find(name string) int {
	if s.Find != nil {
		return s.Find(name)
	}
	return slices.IndexFunc(s.Columns, func(c change.Column) bool { return c.Name == name })
}

// Absent is the error for a result that depends on a column which the log does not hold.
type Absent struct {
	// Column is an index into the scope's Columns.
	Column int
}

func (Absent) Error() string { return "the result depends on a column that the log does not hold" }

// isAbsent needs no unwrapping: an Absent is passed on as it is.
func isAbsent(err error) bool {
	_, absent := err.(Absent) //nolint:errorlint // errors.As would allocate
	return absent
}

// Program is a compiled expression. It keeps buffers, so one goroutine uses it at a time.
type Program struct {
	// Result is a type that holds every result. It has no Name.
	Result change.Column
	// Inputs are the columns that it reads, new or old, as ascending indexes into the scope's Columns.
	Inputs []int

	fingerprint string
	row         row
	test        testFunc
	bytes       bytesFunc
	again       func() (*Program, error)
}

// Copy returns a Program that may be used beside p.
func (p *Program) Copy() *Program {
	twin, _ := p.again() // it has compiled once, from the same tree and columns
	return twin
}

// row is the images that an evaluation reads.
type row struct {
	old, now []change.Value
	// serial counts evaluations, so that a part which is used twice is evaluated once.
	serial uint64
}

// Condition compiles a filter. Its error is an *expression.Error.
func Condition(n *expression.Node, s Scope) (*Program, error) {
	c := compiler{Scope: s}
	t := c.boolean(c.compile(n))
	return c.program(n, &Program{Result: t.column(), test: t.test(), bytes: t.bytes}, Condition)
}

// Value compiles a computed column or a mask. Its error is an *expression.Error.
func Value(n *expression.Node, s Scope) (*Program, error) {
	c := compiler{Scope: s}
	t := c.compile(n)
	p := &Program{Result: t.column(), bytes: t.bytes}
	if t.source != nil {
		p.Result, p.bytes = *t.source.column, t.source.stored()
		p.Result.Name, p.Result.NotNull = "", p.Result.NotNull && !n.Old
	}
	return c.program(n, p, Value)
}

func (c *compiler) program(n *expression.Node, p *Program, compile func(*expression.Node, Scope) (*Program, error)) (*Program, error) {
	if c.mistake != nil {
		return nil, c.mistake
	}
	slices.Sort(c.inputs)
	p.Inputs = slices.Compact(c.inputs)
	found := map[string]int{}
	p.fingerprint = n.Renamed(func(name string) string {
		found[name] = c.find(name)
		return c.Columns[found[name]].Name
	})
	// The caller's Find may do more than find, and may not answer the same later.
	settled := Scope{Columns: c.Columns, MaskKey: c.MaskKey, Find: func(name string) int { return found[name] }}
	p.again = func() (*Program, error) { return compile(n, settled) }
	if n.Calls("MASK_HASH") {
		// No value's text is invalid UTF-8, so this is no value's hash.
		mac := hmac.New(sha256.New, c.MaskKey)
		mac.Write([]byte("\xfffingerprint"))
		p.fingerprint += fmt.Sprintf(" key %x", mac.Sum(nil)[:8])
	}
	return p, nil
}

// Holds reports whether a Condition is TRUE for a row. OLD.COLUMN reads old, all of which is NULL if it is nil.
func (p *Program) Holds(old, now []change.Value) (bool, error) {
	p.row.old, p.row.now, p.row.serial = old, now, p.row.serial+1
	t, err := p.test(&p.row)
	if t.most != yes || t.least == yes {
		return t.most == yes, nil
	}
	return false, err
}

// Append appends the storage bytes of the result, and nothing for NULL or after an error.
func (p *Program) Append(dst []byte, old, now []change.Value) ([]byte, error) {
	p.row.old, p.row.now, p.row.serial = old, now, p.row.serial+1
	data, err := p.bytes(&p.row)
	if err != nil {
		return dst, err
	}
	return append(dst, data...), nil
}

// Fingerprint returns a text that changes when the expression or its key does, and does not show the key.
// It is stored, so it stays the same from version to version.
func (p *Program) Fingerprint() string { return p.fingerprint }
