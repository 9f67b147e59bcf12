package dictionary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// Unread marks the columns whose values no map, expression or key needs. A source may leave them absent.
func (t *Table) Unread(mapping *grammar.Mapping) []bool {
	unread := make([]bool, len(t.Columns))
	if mapping.HidesAny(t.Owner, t.Name) {
		for i := range unread {
			unread[i] = !slices.Contains(t.Key, i) && !mapping.Reads(t.Owner, t.Name, t.Columns[i].Name)
		}
	}
	return unread
}

// Refusal is a column that cannot be decoded.
type Refusal struct {
	// Column is an index into the table's.
	Column int
	// Has is the reason, as in "the type BFILE", or the words of an Obstacle.
	Has string
}

// Unsupported lists the columns that are read, and cannot be decoded.
func (t *Table) Unsupported(mapping *grammar.Mapping) []Refusal {
	var refusals []Refusal
	for i, unread := range t.Unread(mapping) {
		column := &t.Columns[i]
		_, known := decode.CharsetName(column.Charset)
		switch {
		case unread:
		case column.Type == change.Unsupported:
			refusals = append(refusals, Refusal{i, "the type " + column.Declared})
		case known || !column.Type.IsText():
		case t.Settings.Charset != "" && t.Settings.DatabaseCharset() == 0 && !strings.HasPrefix(column.Declared, "N"):
			refusals = append(refusals, Refusal{i, "the character set " + t.Settings.Charset})
		case column.Charset == 0:
			refusals = append(refusals, Refusal{i, "the database's character set"})
		default:
			refusals = append(refusals, Refusal{i, fmt.Sprintf("the character set with the id %d", column.Charset)})
		}
	}
	return refusals
}

// Obstacles returns what keeps the redo reader from the table. Column is -1 for what no MapExclude can mend.
func (t *Table) Obstacles(mapping *grammar.Mapping) []Refusal {
	whole := t.Obstacle
	if len(t.ofColumns) > 0 {
		whole = t.further
	}
	// The reader tells by the ROWID which row a LOB is in.
	if whole == "" && t.IndexOrganized && slices.ContainsFunc(t.Columns, func(c change.Column) bool { return c.HasLocator() }) {
		whole = "is index-organized with a LOB"
	}
	if whole != "" {
		return []Refusal{{-1, whole}}
	}
	var found []Refusal
	for i, unread := range t.Unread(mapping) {
		if own := slices.IndexFunc(t.ofColumns, func(r Refusal) bool { return r.Column == i }); own >= 0 && !unread {
			found = append(found, t.ofColumns[own])
		}
	}
	return found
}

// addedWithDefault is part of the obstacle of a table whose older rows lack a value that only the dictionary has.
const addedWithDefault = "added with a default"

// GetAround is DoWithout for one of the Obstacles.
func (t *Table) GetAround(mapping *grammar.Mapping, obstacle Refusal, ahead bool) string {
	cure := t.DoWithout(mapping, obstacle.Column, ahead)
	switch {
	case t.IndexOrganized:
		cure += ", and replicate it with input~logminer"
	case strings.Contains(obstacle.Has, addedWithDefault):
		cure += ", and replicate it with input~logminer; or rebuild it with CREATE TABLE AS SELECT or DBMS_REDEFINITION, and load it again"
	}
	return cure
}

// DoWithout returns the cure for a column that cannot be read. ahead says that a DDL is yet to add it.
func (t *Table) DoWithout(mapping *grammar.Mapping, column int, ahead bool) string {
	whole := "leave the table out with Exclude~" + Spell(t.Owner, t.Name)
	if column < 0 || slices.Contains(t.Key, column) {
		return whole
	}
	name := t.Columns[column].Name
	var steps, lines []string
	if mapping.Computes(t.Owner, t.Name, name) {
		steps = append(steps, "take the column out of the expressions that name it")
	}
	if !mapping.Hides(t.Owner, t.Name, name) {
		written := Spell("", name)
		if ahead {
			written = Spell("", name+"*")
		}
		for _, each := range mapping.Keeping(t.Owner, t.Name, name) {
			lines = append(lines, "MapExclude~"+each+"~"+written)
		}
		steps = append(steps, "leave the column out with "+strings.Join(lines, " and "))
	}
	return strings.Join(steps, ", and ") + "; or " + whole
}
