// Package dictionary gives names and types to the numbers by which the redo
// knows tables and columns. It reads files, and needs no connection.
package dictionary

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

// Dictionary is the tables that the Dictionary files define.
type Dictionary struct {
	// Tables are sorted by name. One that is defined for any schema, and that no
	// Object line names, has no Owner.
	Tables []*Table
	// Container is the tables' CON_ID, or 0 if it is unknown.
	Container uint16
	// Database is the pluggable database, else the database, or empty if it is unknown.
	Database string
	// Resetlogs and SCN say when a checkpoint was taken. They are 0 without one.
	Resetlogs uint32
	SCN       uint64
	// Incarnations are all the resetlogs ids that a checkpoint lists.
	Incarnations []uint32
	// Assumed are the defaults that were taken because nothing said.
	Assumed []string
}

// Table is a table, and how to find it in the redo.
type Table struct {
	change.Table
	// DataObjects are the dataobj# of the table and its partitions where these are known, else the Objects.
	DataObjects []uint32
	// LOBs are the segments and indexes that hold its LOBs outside the rows, with their partitions.
	// CREATE TABLE text does not give them.
	LOBs []LOBSegment
	// OwnerID is the number by which Oracle's own tables know the owner, or 0 if it is not known.
	OwnerID uint32
	// Stored maps segcol#-1 to an index in Columns, or to -1 for a hidden or unused column.
	// It is nil where the order is not known; the table then has an Obstacle.
	Stored      []int
	Partitioned bool
	// IndexOrganized and RowMovement say that a ROWID does not identify a row for good.
	IndexOrganized, RowMovement bool
	// Cluster is the cluster that holds the table, if any.
	Cluster string

	// Constraint is where Key comes from. It is kept while it is disabled.
	Constraint ddl.Key
	// Virtual names the virtual columns.
	Virtual []string
	// Unused lists the indexes into Stored that unused columns take up. UnusedLong says that the last one is a LONG.
	Unused     []int
	UnusedLong bool
	// Settings serve the columns that DDL adds.
	Settings Settings

	// Obstacle is empty, or says why the table's rows cannot be read from the
	// redo with this definition, as in "is index-organized".
	Obstacle string
	// Defined is the file, and for text the line, as file:line.
	Defined string

	// ofColumns are the obstacles that lie in one column, and further is the first of any others.
	ofColumns []Refusal
	further   string
	// problem is why the definition is unusable. It stops only a run that selects the table.
	problem error
	// anySchema is true where the text names no owner.
	anySchema bool
}

// LOBSegment is a LOB segment or a LOB index, or a partition of either.
type LOBSegment struct {
	Object uint32 `json:"object"`
	// DataObject is 0 for one that only has partitions, or whose id is not known.
	DataObject uint32 `json:"data_object,omitempty"`
	Index      bool   `json:"index,omitempty"`
}

// obstruct keeps the first obstacle.
func (t *Table) obstruct(obstacle string) {
	t.Obstacle, t.further = cmp.Or(t.Obstacle, obstacle), cmp.Or(t.further, obstacle)
}

// obstructColumn is for an obstacle that does not count if nothing reads the column.
func (t *Table) obstructColumn(column int, obstacle string) {
	if len(t.ofColumns) == 0 {
		t.further = t.Obstacle
	}
	t.Obstacle, t.ofColumns = cmp.Or(t.Obstacle, obstacle), append(t.ofColumns, Refusal{column, obstacle})
}

// Load reads the Dictionary files, and applies the Object lines and the
// oracle~ settings. It reports all the problems of a step at once.
func Load(input grammar.Input) (*Dictionary, error) {
	var checkpoints []*checkpoint
	var saved []*savedFile
	var texts scripts
	var problems []error
	for _, path := range input.Dictionaries {
		content, err := readFile(path)
		switch {
		case err != nil:
		case isSaved(content):
			var f *savedFile
			f, err = parseSaved(path, content)
			saved = append(saved, f)
		case bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")):
			var c *checkpoint
			c, err = parseCheckpoint(path, content)
			checkpoints = append(checkpoints, c)
		default:
			err = texts.read(path, string(content))
		}
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}

	d := &Dictionary{}
	db, err := d.settle(input.Oracle, checkpoints, saved)
	if err != nil {
		return nil, err
	}
	var tables []*Table
	for _, c := range checkpoints {
		found, err := c.tables(db)
		tables, problems = append(tables, found...), append(problems, err)
	}
	for _, f := range saved {
		tables = append(tables, f.tables...)
	}
	texts.placeStrays(tables)
	found, err := texts.tables(db, input.Objects)
	if err := errors.Join(append(problems, err, d.add(append(tables, found...)))...); err != nil {
		return nil, err
	}
	d.Assumed = db.assumptions()
	return d, nil
}

// largestFile is the most bytes of one Dictionary file.
const largestFile = 1 << 30

func readFile(path grammar.Path) ([]byte, error) {
	content, err := grammar.ReadUpTo(path.Path, largestFile)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	}
	if err != nil {
		return nil, misconfigured("%s: cannot read the dictionary: %s: %w", path.At, path.Path, err).
			WithCure("name a file with CREATE TABLE statements, one that redoload dictionary wrote, or an OpenLogReplicator checkpoint")
	}
	return content, nil
}

func misconfigured(format string, args ...any) *change.Error {
	return change.Errorf(change.Misconfigured, format, args...)
}

// add takes each table once, and sees that no object id is in two of them.
func (d *Dictionary) add(tables []*Table) error {
	slices.SortStableFunc(tables, func(a, b *Table) int {
		return cmp.Or(strings.Compare(a.Owner, b.Owner), strings.Compare(a.Name, b.Name))
	})
	var problems []error
	holders := map[uint32]*Table{}
	for _, table := range tables {
		table.Database = d.Database
		if n := len(d.Tables); n > 0 && d.Tables[n-1].Owner == table.Owner && d.Tables[n-1].Name == table.Name {
			problems = append(problems, d.Tables[n-1].merge(table))
			continue
		}
		d.Tables = append(d.Tables, table)
		for _, id := range table.Objects {
			if other := holders[id]; other != nil {
				problems = append(problems, misconfigured("the object id %d is given to both %s (%s) and %s (%s)",
					id, other.FullName(), other.Defined, table.FullName(), table.Defined).
					WithCure("correct the Object line with the ids from: %s", objectQuery(table.Owner, table.Name)))
			}
			holders[id] = table
		}
	}
	return errors.Join(problems...)
}

// merge accepts a second definition that agrees with the first. A checkpoint's
// comes first and knows more, except for the order of the key's columns.
func (t *Table) merge(other *Table) error {
	var differs string
	switch {
	case t.problem != nil || other.problem != nil:
		t.problem = cmp.Or(t.problem, other.problem)
	case !slices.Equal(t.Columns, other.Columns) || !slices.Equal(t.Stored, other.Stored):
		differs = "columns"
	case !sameSet(t.Key, other.Key):
		differs = "primary keys"
	case other.Objects != nil && !sameSet(t.Objects, other.Objects):
		differs = "object ids"
	default:
		t.Key, t.Partitioned = other.Key, t.Partitioned || other.Partitioned
		t.Constraint = other.Constraint
		t.obstruct(other.Obstacle)
	}
	if differs == "" {
		return nil
	}
	return misconfigured("%s: %s is also defined in %s, with other %s", other.Defined, t.FullName(), t.Defined, differs).
		WithCure("keep only the definition that held when the logs were written")
}

func sameSet[T cmp.Ordered](a, b []T) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
