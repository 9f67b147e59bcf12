package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// Action is what a clause of ALTER TABLE does.
type Action uint8

// The actions, with the fields of Change that each one sets.
const (
	// AddKey sets Key.
	AddKey Action = iota
	// SwitchConstraint, DropConstraint and RenameConstraint set Name, or Key for UNIQUE (...), or neither for PRIMARY KEY.
	SwitchConstraint
	DropConstraint
	RenameConstraint
	// AddColumn and ModifyColumn set Column, with only what the text says.
	AddColumn
	ModifyColumn
	// DropColumn, SetUnused and RenameColumn set Name.
	DropColumn
	SetUnused
	RenameColumn
	// DropUnused frees the places of unused columns, as DropColumn does too.
	DropUnused
	// AlterHidden adds or drops columns that the text does not name.
	AlterHidden
	RenameTable
	// Partition makes the table a partitioned one, or one with other partitions. Rows move.
	Partition
	// AddPartition brings new object ids.
	AddPartition
	// MoveRows gives rows other ROWIDs, and may bring new object ids.
	MoveRows
	// ReplaceRows removes or swaps rows, and logs none of them. An exchange sets Other.
	ReplaceRows
	SwitchRowMovement
)

// Change is one clause of ALTER TABLE.
type Change struct {
	Action Action
	// Clause is how it begins, for messages.
	Clause string
	Name   string
	// To is the new name of a column, a constraint or the table.
	To     string
	Column Column
	Key    Key
	Other  Name
	// On is the new state for a switch.
	On bool
}

// IsOnConstraint reports whether the clause acts on a constraint that is already there.
func (c Change) IsOnConstraint() bool {
	return c.Action == SwitchConstraint || c.Action == DropConstraint || c.Action == RenameConstraint
}

// IsOnStorage reports whether the clause leaves name, columns and key alone.
func (c Change) IsOnStorage() bool { return c.Action >= Partition }

// Meant reports whether a clause on a constraint surely means this key, and whether it may.
func (k Key) Meant(c Change) (surely, maybe bool) {
	switch {
	case k.Columns == nil:
	case c.Key.Unique:
		surely = k.Unique && slices.Equal(k.Columns, c.Key.Columns)
	case c.Name == "":
		surely = !k.Unique
	case k.AnyName, k.Name == "" && strings.HasPrefix(c.Name, "SYS_C"):
		return false, true
	default:
		surely = c.Name == k.Name
	}
	return surely, surely
}

// Apply is Follow for the clauses that only complete a CREATE TABLE, as exports
// write them. It refuses the others, since a script does not say when they ran.
func (t *Table) Apply(c Change) error {
	_, onKey := t.Key.Meant(c)
	switch column := c.Column; {
	case c.Action == SwitchConstraint && onKey:
		t.Key.Disabled = !c.On
		return nil
	case c.IsOnConstraint() && onKey:
		return fmt.Errorf("%s may change the primary key", c.Clause)
	case c.IsOnConstraint(), c.IsOnStorage(), c.Action == AddKey,
		c.Action == ModifyColumn && column.Type.Name == "" && !column.Encrypted && !column.Virtual && !column.Invisible:
		return t.Follow(c)
	}
	return fmt.Errorf("%s changes the table after its CREATE TABLE", c.Clause)
}

// Follow changes the table as the clause does, or says why it cannot. The table is then of no more use.
func (t *Table) Follow(c Change) error {
	switch c.Action {
	case AddKey:
		if t.Key.Columns != nil && !t.Key.Unique && !slices.Equal(t.Key.Columns, c.Key.Columns) {
			return fmt.Errorf("the table already has the primary key (%s)", strings.Join(t.Key.Columns, ", "))
		}
		if !c.Key.Disabled || !t.Key.Unique {
			t.Key = c.Key
		}
		return t.check()
	case SwitchConstraint, DropConstraint, RenameConstraint:
		return t.followConstraint(c)
	case AddColumn:
		return t.add(c.Column)
	case ModifyColumn, DropColumn, SetUnused, RenameColumn:
		return t.followColumn(c)
	case AlterHidden:
		return fmt.Errorf("%s adds or drops hidden columns", c.Clause)
	case Partition:
		t.Partitioned = c.On
	case SwitchRowMovement:
		t.RowMovement = c.On
	}
	return nil
}

// add does without check, since one statement may add thousands.
func (t *Table) add(column Column) error {
	switch {
	case t.column(column.Name) >= 0:
		return listedTwice(column.Name)
	case len(t.Columns) >= change.MostColumns:
		return fmt.Errorf("the table would have more than the limit of %d columns", change.MostColumns)
	}
	t.Columns = append(t.Columns, column)
	return nil
}

func (t *Table) followConstraint(c Change) error {
	switch surely, maybe := t.Key.Meant(c); {
	case !maybe:
	case !surely && c.Action == RenameConstraint:
		t.Key.AnyName = true
	case c.Action == RenameConstraint:
		t.Key.Name = c.To
	case c.Action == SwitchConstraint && c.On != t.Key.Disabled:
	case !surely:
		return fmt.Errorf("%s may be the table's key, whose name is not known", c.Name)
	case c.Action == SwitchConstraint:
		t.Key.Disabled = !c.On
	default:
		t.Key = Key{}
	}
	return nil
}

func (t *Table) followColumn(c Change) error {
	i := t.column(c.Name)
	switch {
	case i < 0 && strings.HasPrefix(c.Name, "SYS_"):
		return nil // a virtual column that Oracle made, for statistics or an index
	case i < 0:
		return fmt.Errorf("%s: the table has no column %s", c.Clause, c.Name)
	}
	column, inKey := &t.Columns[i], slices.Index(t.Key.Columns, c.Name)
	switch c.Action {
	case RenameColumn:
		if column.Name = c.To; inKey >= 0 {
			t.Key.Columns = slices.Clone(t.Key.Columns)
			t.Key.Columns[inKey] = c.To
		}
	case ModifyColumn:
		if column.modify(c.Column); inKey >= 0 && t.Key.Unique && c.Column.Null {
			t.Key = Key{}
		}
	default:
		if t.Columns = slices.Delete(t.Columns, i, i+1); inKey >= 0 {
			t.Key = Key{}
		}
	}
	return t.check()
}

func (c *Column) modify(stated Column) {
	if stated.Type.Name != "" {
		c.Type = stated.Type
	}
	if stated.NotNull || stated.Null {
		c.NotNull, c.Null = stated.NotNull, stated.Null
	}
	c.DefaultOnNull = stated.DefaultOnNull || c.DefaultOnNull && !stated.Default && !stated.Null
	c.Invisible, c.Encrypted = c.Invisible || stated.Invisible, c.Encrypted || stated.Encrypted
}
