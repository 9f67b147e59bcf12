package model

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"
)

// Options describe a workload. Start from Benchmark or Awkward. A share is from 0 to 1.
type Options struct {
	Seed uint64
	// Rows is the exact number of committed row changes in the selected tables.
	Rows int
	// RowsPerTransaction is the size of a transaction, or with VarySizes the mean size.
	RowsPerTransaction int
	VarySizes          bool
	// Open is how many transactions are interleaved.
	Open int
	// Inserts, Updates and Deletes weigh the mix. A change that finds no row
	// free of locks becomes an insert.
	Inserts, Updates, Deletes int

	// Tables counts the selected tables with a key, and Columns the columns of each.
	Tables, Columns int
	// AllTypes goes through every scalar type, with its extreme values, in place
	// of plain numbers, dates and text. The types run on from table to table.
	AllTypes bool
	// CompositeKeys gives every second table a key of two columns, not in table order.
	CompositeKeys bool
	// Keyless adds a table without a key, and Unselected one that a control file leaves out.
	Keyless, Unselected bool
	// LOBs adds the table DOCS, with a CLOB, an NCLOB, a BLOB and an XMLTYPE. It
	// has BasicFile storage if the seed is odd.
	LOBs bool
	// Longs adds the tables LETTERS and SCANS, with a LONG and a LONG RAW.
	Longs bool
	// IndexOrganized adds two such tables: CODES, whose key is its first column, and AREAS, whose key has two in another order.
	IndexOrganized bool
	// NoBoolean takes BOOLEAN out of AllTypes. LogMiner cannot show a table that has one.
	NoBoolean bool

	// Rollbacks is the share of transactions that roll back, and SavepointRollbacks
	// about the share that roll back to a savepoint.
	Rollbacks, SavepointRollbacks float64
	// SharedSCNs is the share of commits that wait, to take the SCN of the next one.
	SharedSCNs float64
	// KeyChanges is the share of updates that change a key or shift a run of keys
	// by one, and of inserts that try a key which was used before.
	KeyChanges float64
	// Batches is the share of inserts and deletes that are statements on several rows, and Moves
	// the share of updates that take their row to another partition.
	Batches, Moves float64
	// Loads is the share of statements that end their transaction with a direct-path load.
	Loads float64
	// Nulls is the share of NULL values, and of rows that end in a run of NULLs.
	Nulls float64
	// DDL is about the share of statements that create, alter, truncate or drop a table. It needs two tables or more.
	DDL float64
	// Steady is how many of each table's first columns DDL leaves alone, beside the key.
	Steady int
	// LongTransactions is the share of transactions that are twenty times the size.
	LongTransactions float64
	// AwkwardText mixes in quotes, backslashes, control and multi-byte characters.
	AwkwardText bool

	// StartSCN and StartTime lie just before the first event. Zero means as in NewClock.
	StartSCN  uint64
	StartTime time.Time
	// StatementsPerSecond sets the pace of the clock.
	StatementsPerSecond int
}

// Benchmark returns the mixed workload by which speed is measured.
func Benchmark(seed uint64, rows int) Options {
	return Options{
		Seed: seed, Rows: rows, RowsPerTransaction: 10, Open: 8,
		Inserts: 60, Updates: 30, Deletes: 10, Tables: 1, Columns: 10,
		StatementsPerSecond: 10_000,
	}
}

// Awkward returns a workload with every difficulty and every scalar type.
func Awkward(seed uint64, rows int) Options {
	return Options{
		Seed: seed, Rows: rows, RowsPerTransaction: 6, VarySizes: true, Open: 5,
		Inserts: 45, Updates: 40, Deletes: 15, Tables: 3, Columns: 12,
		AllTypes: true, CompositeKeys: true, Keyless: true, Unselected: true,
		Rollbacks: 0.15, SavepointRollbacks: 0.25, SharedSCNs: 0.2, KeyChanges: 0.15,
		Nulls: 0.15, AwkwardText: true, StatementsPerSecond: 100,
	}
}

// Minable returns Awkward with only the types that LogMiner can show.
func Minable(seed uint64, rows int) Options {
	o := Awkward(seed, rows)
	o.NoBoolean = true
	return o
}

// Workload is a stream of events that is the same each time it is read.
type Workload struct {
	// Tables has the selected tables first.
	Tables  []*Table
	options Options
}

// New checks the options and defines the tables.
func New(o Options) (*Workload, error) {
	shares := []float64{o.Rollbacks, o.SavepointRollbacks, o.SharedSCNs, o.KeyChanges, o.Nulls, o.Batches, o.Moves, o.Loads, o.LongTransactions}
	switch {
	case min(o.RowsPerTransaction, o.Open, o.Tables, o.StatementsPerSecond) < 1:
		return nil, errors.New("rows per transaction, open transactions, tables and statements per second must each be 1 or more")
	case min(o.Rows, o.Inserts, o.Updates, o.Deletes) < 0 || o.Inserts+o.Updates+o.Deletes == 0:
		return nil, errors.New("the rows and the weights of the mix must not be negative, and one weight must be above 0")
	case o.DDL > 0 && (o.Tables < 2 || o.Columns < max(3, o.Steady+1)):
		return nil, errors.New("DDL needs two tables or more, of three columns or more, not all of them steady")
	case o.Columns < 2 || o.Columns > 1000:
		return nil, fmt.Errorf("a table has 2 to 1000 columns, not %d", o.Columns)
	case slices.Min(shares) < 0 || slices.Max(shares) > 1 || o.Rollbacks == 1:
		return nil, errors.New("a share must be from 0 to 1, and some transactions must commit")
	}
	w := &Workload{options: o}
	types := columnTypes(o.AllTypes)
	if o.NoBoolean {
		types = slices.DeleteFunc(types, func(c Column) bool { return c.Type.Kind == KindBoolean })
	}
	for i := range o.Tables {
		table := w.define(fmt.Sprintf("T%d", i+1), types)
		if o.CompositeKeys && i%2 == 1 && o.Columns > 2 {
			table.Columns[1] = Column{Name: "REGION", Type: ParseType("VARCHAR2(10)"), NotNull: true}
			table.Key = []int{1, 0}
		}
	}
	if o.Keyless {
		table := w.define("KEYLESS", types)
		table.Key, table.Columns[0].NotNull = nil, false
	}
	if o.LOBs {
		table := w.define("DOCS", types)
		table.Columns = append(table.Columns[:1],
			declare("TITLE VARCHAR2(40)", "BODY CLOB", "SUMMARY NCLOB", "IMAGE BLOB", "OUTLINE XMLTYPE")...)
		table.BasicFile = o.Seed%2 == 1
	}
	if o.Longs {
		w.defineLongs(types)
	}
	if o.IndexOrganized {
		w.defineIndexOrganized(types)
	}
	if o.Unselected {
		w.define("UNSELECTED", types).Unselected = true
	}
	return w, nil
}

// define adds a table whose first column, ID, is its key.
func (w *Workload) define(name string, types []Column) *Table {
	table := &Table{Owner: "APP", Name: name, Object: 70001 + uint32(len(w.Tables)), Key: []int{0}}
	table.Columns = []Column{{Name: "ID", Type: Type{Kind: KindNumber, Declared: "NUMBER(12)", Sizes: []int{12}}, NotNull: true}}
	for i := range w.options.Columns - 1 {
		column := types[(len(w.Tables)*(w.options.Columns-1)+i)%len(types)]
		column.Name = fmt.Sprintf("%s_%d", column.Name, i+2)
		table.Columns = append(table.Columns, column)
	}
	w.Tables = append(w.Tables, table)
	return table
}

// Events yields every event in the order in which it happens. No transaction is
// left open. Without KeyChanges, memory does not grow with Rows.
func (w *Workload) Events() iter.Seq[Event] {
	return func(yield func(Event) bool) { newRun(w, yield).play() }
}

// Changes yields the committed changes of the selected tables, in commit order.
func (w *Workload) Changes() iter.Seq[Change] { return Committed(w.Events()) }

// Final returns the rows of the selected tables at the end, by OWNER.TABLE and ROWID.
func (w *Workload) Final() map[string]map[RowID][]Value { return Final(w.Changes()) }
