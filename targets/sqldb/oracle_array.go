package sqldb

import (
	"fmt"
	"slices"

	goora "github.com/sijms/go-ora/v2"
)

// oracleArray gathers the executions of one round trip.
type oracleArray struct {
	text       string
	rows, size int
	values     []any
}

func isTemporaryLOB(bind any) bool {
	switch bind.(type) {
	case goora.Clob, goora.NClob, goora.Blob:
		return true
	}
	return false
}

func (a *oracleArray) takes(text string, binds []any) bool {
	const mostRows = 1000
	return text == a.text && len(binds) > 0 && a.rows < mostRows && a.size < statementBytes && !slices.ContainsFunc(binds, isTemporaryLOB)
}

func (a *oracleArray) add(text string, binds []any) {
	a.text, a.rows, a.size, a.values = text, a.rows+1, a.size+sizeOf(binds), append(a.values, binds...)
	if slices.ContainsFunc(binds, isTemporaryLOB) {
		a.size = statementBytes
	}
}

// binds returns a slice for each marker, of one type: go-ora takes the character set from the last element.
func (a *oracleArray) binds() []any {
	if a.rows == 1 {
		return a.values
	}
	binds := make([]any, len(a.values)/a.rows)
	for i := range binds {
		var texts []string
		var nationals []goora.NVarChar
		var raws [][]byte
		for row := range a.rows {
			switch v := a.values[row*len(binds)+i].(type) {
			case nil:
			case string:
				texts = setAt(texts, row, a.rows, v)
			case goora.NVarChar:
				nationals = setAt(nationals, row, a.rows, v)
			case []byte:
				raws = setAt(raws, row, a.rows, v)
			default:
				texts = setAt(texts, row, a.rows, fmt.Sprint(v))
			}
		}
		switch {
		case nationals != nil:
			binds[i] = nationals
		case raws != nil:
			binds[i] = raws
		case texts != nil:
			binds[i] = texts
		default:
			binds[i] = make([]string, a.rows)
		}
	}
	return binds
}

// setAt makes the slice if it is nil.
func setAt[T any](values []T, i, size int, v T) []T {
	if values == nil {
		values = make([]T, size)
	}
	values[i] = v
	return values
}
