package dictionary

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// checkpoint is OpenLogReplicator's copy of rows from Oracle's SYS tables.
type checkpoint struct {
	path grammar.Path
	zone *time.Location

	SCN           uint64
	Resetlogs     uint32
	Context       string
	Container     uint16 `json:"con-id"`
	ContainerName string `json:"con-name"`
	Zone          string `json:"db-timezone"`
	Charset       string `json:"nls-character-set"`
	National      string `json:"nls-nchar-character-set"`
	Incarnations  []struct{ Resetlogs uint32 }

	Users []struct {
		User uint32
		Name string
	} `json:"sys-user"`
	Objects     []objectRow `json:"sys-obj"`
	Tables      []tableRow  `json:"sys-tab"`
	Columns     []columnRow `json:"sys-col"`
	Constraints []struct {
		Con, Type uint32
	} `json:"sys-cdef"`
	ConstraintColumns []struct {
		Con, Obj uint32
		Internal int `json:"int-col"`
	} `json:"sys-ccol"`
	AddedColumns []struct {
		Obj      uint32 `json:"tab-obj"`
		Internal int    `json:"col-num"`
	} `json:"sys-ecol"`
	Partitions    []partitionRow `json:"sys-tabpart"`
	Composites    []partitionRow `json:"sys-tabcompart"`
	Subpartitions []partitionRow `json:"sys-tabsubpart"`
	lobRows
}

type objectRow struct {
	Obj, Owner uint32
	Data       uint32 `json:"data-obj"`
	Name       string
	Flags      flags
}

type tableRow struct {
	Obj      uint32
	Data     uint32 `json:"data-obj"`
	Property flags
}

type partitionRow struct {
	Obj       uint32
	Data      uint32 `json:"data-obj"`
	Table     uint32 `json:"bo"`
	Composite uint32 `json:"p-obj"`
}

// flags is a number of 128 bits, low half first.
type flags [2]uint64

func (f flags) has(bit int) bool { return f[0]>>bit&1 != 0 }

// Bits of OBJ$.FLAGS and TAB$.PROPERTY, and values of CDEF$.TYPE#.
const (
	objectTemporary = 1
	objectDropped   = 7

	tablePartitioned    = 5
	tableIndexOrganized = 6
	tableOverflow       = 9
	tableNested         = 13

	primaryKey = 2
)

const cureCheckpoint = "use a whole checkpoint that holds the schema, as OpenLogReplicator wrote it"

func parseCheckpoint(path grammar.Path, content []byte) (*checkpoint, error) {
	c := &checkpoint{path: path}
	if err := json.Unmarshal(content, c); err != nil {
		offset := int64(0)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = syntax.Offset
		} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			offset = mismatch.Offset
		}
		line := 1 + bytes.Count(content[:min(int(offset), len(content))], []byte("\n"))
		return nil, misconfigured("%s:%d: not an OpenLogReplicator checkpoint: %w", path.Path, line, err).WithCure(cureCheckpoint)
	}
	if len(c.Tables) == 0 || c.Constraints == nil || c.ConstraintColumns == nil {
		return nil, c.damaged("it holds no table definitions (sys-tab, sys-cdef and sys-ccol)")
	}
	if c.Zone != "" {
		var err error
		if c.zone, err = decode.ParseZone(c.Zone); err != nil {
			return nil, c.damaged("its db-timezone %q is not a time zone", c.Zone)
		}
	}
	return c, nil
}

func (c *checkpoint) damaged(format string, args ...any) error {
	return misconfigured("%s: cannot use the checkpoint %s: "+format, append([]any{c.path.At, c.path.Path}, args...)...).
		WithCure(cureCheckpoint)
}

func (c *checkpoint) tables(db *database) ([]*Table, error) {
	users := map[uint32]string{}
	for _, user := range c.Users {
		users[user.User] = user.Name
	}
	objects := map[uint32]objectRow{}
	for _, object := range c.Objects {
		objects[object.Obj] = object
	}
	columns, partitions := c.columnsByTable(), c.partitionsByTable()
	lobs := c.lobsByTable(objects)
	var tables []*Table
	for _, row := range c.Tables {
		object, found := objects[row.Obj]
		owner, owned := users[object.Owner]
		if !found || !owned || object.Name == "" {
			return nil, c.damaged("the table with the object id %d has no name or no owner", row.Obj)
		}
		// Overflow segments and nested tables are parts of other tables.
		if object.Flags.has(objectDropped) || row.Property.has(tableOverflow) || row.Property.has(tableNested) {
			continue
		}
		t := &Table{Table: change.Table{Owner: owner, Name: object.Name}, Defined: c.path.Path, Partitioned: row.Property.has(tablePartitioned)}
		t.LOBs, t.OwnerID = lobs[row.Obj], object.Owner
		switch {
		case object.Flags.has(objectTemporary):
			t.obstruct(temporary)
		case row.Property.has(tableIndexOrganized):
			t.IndexOrganized = true
			t.obstruct("is index-organized with an index that the checkpoint does not name")
		case t.Partitioned && partitions[row.Obj] == nil:
			t.obstruct("is partitioned, but the checkpoint lists none of its partitions")
		}
		for _, part := range append([]partitionRow{{Obj: row.Obj, Data: row.Data}}, partitions[row.Obj]...) {
			t.Objects = append(t.Objects, part.Obj)
			if part.Data != 0 && !slices.Contains(t.DataObjects, part.Data) {
				t.DataObjects = append(t.DataObjects, part.Data)
			}
		}
		if !t.layOut(db, columns[row.Obj]) {
			t.problem = c.damaged("the columns of %s are missing or contradict each other", t.FullName())
			t.obstruct("has a definition that cannot be read")
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// columnsByTable also marks the columns that other SYS tables name.
func (c *checkpoint) columnsByTable() map[uint32][]columnRow {
	type columnID struct {
		table    uint32
		internal int
	}
	isKey := map[uint32]bool{}
	for _, constraint := range c.Constraints {
		isKey[constraint.Con] = constraint.Type == primaryKey
	}
	inKey, added := map[columnID]bool{}, map[columnID]bool{}
	for _, column := range c.ConstraintColumns {
		if isKey[column.Con] {
			inKey[columnID{column.Obj, column.Internal}] = true
		}
	}
	for _, column := range c.AddedColumns {
		added[columnID{column.Obj, column.Internal}] = true
	}
	columns := map[uint32][]columnRow{}
	for _, row := range c.Columns {
		id := columnID{row.Obj, row.Internal}
		row.inKey, row.added = inKey[id], added[id] || row.Property.has(columnAdded)
		columns[row.Obj] = append(columns[row.Obj], row)
	}
	return columns
}

func (c *checkpoint) partitionsByTable() map[uint32][]partitionRow {
	partitions, tableOf := map[uint32][]partitionRow{}, map[uint32]uint32{}
	for _, row := range slices.Concat(c.Partitions, c.Composites) {
		partitions[row.Table], tableOf[row.Obj] = append(partitions[row.Table], row), row.Table
	}
	for _, row := range c.Subpartitions {
		table := tableOf[row.Composite]
		partitions[table] = append(partitions[table], row)
	}
	return partitions
}
