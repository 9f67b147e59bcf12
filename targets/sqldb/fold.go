package sqldb

import (
	"encoding/binary"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// folder turns edits into batches. Edits to different keys of a table that is not ordered
// commute, so it keeps one net change for each key. Counts then prove what folding took for granted.
type folder struct {
	// tables have net changes, in the order in which they were met.
	tables []*folded
	// run is consecutive inserts into one table, the first of which is opener. It precedes the net changes.
	run    batch
	opener *edit
	// sent gives the outcome of the run before, if that is under way, and spent is its arguments.
	sent  chan error
	spent []any
	// values backs those of the net changes, and key is scratch.
	values []any
	key    []byte
}

// folded is the net changes of one table.
type folded struct {
	t     *table
	byKey map[string]int
	nets  []netChange
	// changed marks the columns that any update sets.
	changed []bool
}

// netChange is all that happened to one key: what must be so at first, and then an insert, an update or nothing.
type netChange struct {
	// oldest and newest are its first and last edit, and values has a place for each column, or unset.
	oldest, newest *edit
	values         []any
	first          premise
	op             change.Op
}

// premise is what a net change needs of the row that has its key, beyond what its op tests.
type premise uint8

const (
	anyRow premise = iota
	// noRow is left of an insert and its delete. A duplicate must not go unnoticed.
	noRow
	// deletedRow is there, and goes.
	deletedRow
	// deadRow goes, if there is one.
	deadRow
)

// unset stands for a column that a net update leaves alone.
type unset struct{}

func (f *folder) reset() {
	for _, table := range f.tables {
		*table.t.folded, table.t.ground.folders = folded{}, nil
	}
	clear(f.values)
	clear(f.spent)
	clear(f.run.args)
	f.tables, f.values, f.run.args, f.opener = f.tables[:0], f.values[:0], f.run.args[:0], nil
}

// appendKey appends an image's values in these columns, so that only equal ones give equal bytes.
func appendKey(key []byte, image []change.Value, columns []int) []byte {
	for _, i := range columns {
		data := image[i].Data()
		key = append(binary.AppendUvarint(key, uint64(len(data))), data...)
	}
	return key
}

// plainKey reports whether an image's key is all in memory, with no NULL.
func (t *table) plainKey(image []change.Value) bool {
	return image == nil || !slices.ContainsFunc(t.m.Key, func(i int) bool { return len(image[i].Data()) == 0 })
}

// folds reports whether an edit commutes with those to other keys.
func (e *edit) folds() bool {
	t := e.t
	return !t.ordered && e.op != change.Read && !e.unsure() && !e.changesAny(t.m.Key) && t.plainKey(e.before) && t.plainKey(e.after)
}

// holds reports whether there is a net change to the key of an image, which may be nil.
func (f *folder) holds(t *table, image []change.Value) bool {
	if image == nil || len(t.folded.nets)+len(t.ground.folders) == 0 {
		return false
	}
	f.key = appendKey(f.key[:0], image, t.key)
	_, held := t.folded.byKey[string(f.key)]
	return held || t.ground.folders[string(f.key)] != nil
}

// contested reports whether another map of the table holds a net change to the key of an edit that folds.
func (f *folder) contested(e *edit) bool {
	image := e.before
	if image == nil {
		image = e.after
	}
	return e.t.mixed && f.holds(e.t, image) && e.t.ground.folders[string(f.key)] != e.t
}

// fold converts every value, also one that a later edit replaces: whether it fits must not depend on the segment.
func (f *folder) fold(e *edit) (err error) {
	t, table, image := e.t, e.t.folded, e.before
	if table.t == nil {
		*table = folded{t: t, byKey: map[string]int{}, changed: make([]bool, len(t.columns))}
		f.tables = append(f.tables, table)
	}
	if e.op == change.Insert {
		image = e.after
	}
	f.key = appendKey(f.key[:0], image, t.key)
	at, known := table.byKey[string(f.key)]
	if !known {
		if !t.claim(f.key) {
			return errApart
		}
		at = len(table.nets)
		table.byKey[string(f.key)], table.nets = at, append(table.nets, netChange{oldest: e})
	}
	n := &table.nets[at]
	switch exists, replaces := n.op != 0, e.op == change.Insert && t.replaces(); {
	case replaces && n.op == change.Update:
		n.first = deletedRow
	case replaces && !known:
		n.first = deadRow
	case !replaces && known && exists == (e.op == change.Insert):
		return errApart
	}
	n.newest = e
	f.values = withRoom(f.values, len(t.columns))
	start := len(f.values)
	switch e.op {
	case change.Insert:
		if f.values, err = e.bind(f.values, e.after, t.all); err == nil {
			n.op, n.values = change.Insert, f.values[start:]
		}
	case change.Delete:
		if n.op != change.Insert {
			n.first = deletedRow
		} else if n.first == anyRow {
			n.first = noRow
		}
		n.op = 0
	default:
		if !known {
			for range t.columns {
				f.values = append(f.values, unset{})
			}
			n.op, n.values = change.Update, f.values[start:]
		}
		for i := 0; i < len(e.after) && err == nil; i++ {
			if e.changes(i) {
				n.values[i], err = e.convert(e.after[i], i)
				table.changed[i] = table.changed[i] || n.op == change.Update
			}
		}
	}
	return err
}
