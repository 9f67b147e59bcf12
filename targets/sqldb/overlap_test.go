package sqldb

import (
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func TestSwapCommitsNothingAlone(t *testing.T) {
	r, m := newRig(t), partMap()
	r.exec(`CREATE TABLE part (id INT PRIMARY KEY, name TEXT UNIQUE);
		INSERT INTO part VALUES (1, 'nut'), (2, 'bolt');
		CREATE TRIGGER named BEFORE UPDATE ON part WHEN new.name IS NULL BEGIN SELECT RAISE(ROLLBACK, 'it needs a name'); END`)
	err := r.load(r.prepared(m), insert(m, 3, 3, "pin"), update(m, 1, 1, "nut", 1, "bolt"), update(m, 2, 2, "bolt", 2, "nut"))
	r.want("SELECT * FROM part", "1|nut", "2|bolt")
	r.want("SELECT position FROM redoload_highwater", "NULL")
	wantError(t, err, change.Stop, "it needs a name")
}

func TestWaitingDeleteCommitsNothingAlone(t *testing.T) {
	r, m := newRig(t), partMap()
	r.exec(`CREATE TABLE part (id INT PRIMARY KEY, name TEXT); CREATE TABLE gone (id INT PRIMARY KEY ON CONFLICT ROLLBACK);
		INSERT INTO part VALUES (1, 'nut'), (2, 'bolt'); INSERT INTO gone VALUES (1);
		CREATE TRIGGER audit AFTER DELETE ON part BEGIN INSERT INTO gone VALUES (old.id); END`)
	err := r.load(r.prepared(m), remove(m, 1, 1, "nut"), remove(m, 2, 2, "bolt"))
	r.want("SELECT * FROM part", "1|nut", "2|bolt")
	wantError(t, err, change.Stop, "gone.id")
}

func TestInsertWithoutRowIDFollowsAShift(t *testing.T) {
	r, m, no := newRig(t), partMap(), absent{}
	target, first := r.prepared(m), insert(m, 0, 1, "pin")
	first.RowID = change.RowID{}
	r.must(r.load(target, insert(m, 1, 1, "nut"), insert(m, 2, 2, "bolt")))
	r.must(r.load(target, update(m, 1, 1, no, 2, no), update(m, 2, 2, no, 3, no), first))
	r.want("SELECT * FROM part", "1|pin", "2|nut", "3|bolt")
}

func TestKeysOfAnyTypeSwap(t *testing.T) {
	const day, no = "\x78\x7e\x03\x07\x01\x01", "\x80\x00\x00"
	for kind, keys := range map[change.Type][2]string{
		change.BinaryFloat:    {"\xbf\x80\x00\x00", "\xc0\x00\x00\x00"},
		change.BinaryDouble:   {"\xbf\xf0\x00\x00\x00\x00\x00\x00", "\xc0\x00\x00\x00\x00\x00\x00\x00"},
		change.Boolean:        {"\x00", "\x01"},
		change.TimestampZoned: {day + "\x01\x14\x3c", day + "\x02\x14\x3c"},
		change.IntervalYear:   {no + "\x01<", no + "\x02<"},
		change.IntervalDay:    {no + "\x01<<<" + no + "\x00", no + "\x02<<<" + no + "\x00"},
		change.RowIDType:      {"0123456789", "1123456789"},
		change.URowID:         {"\x02a", "\x02b"},
	} {
		r, m := newRig(t), newMap("PAIR", []int{0}, typed("K", kind), whole("N"), short("NAME"))
		if kind == change.Boolean { // it has no third value, so the rest of the key must move
			m = newMap("PAIR", []int{0, 1}, m.Columns...)
		}
		target, a, b := r.prepared(m), keys[0], keys[1]
		r.must(r.load(target, insert(m, 1, a, 7, "nut"), insert(m, 2, b, 7, "bolt")))
		before := r.query("SELECT k FROM pair ORDER BY name")
		r.must(r.load(target, update(m, 1, a, 7, absent{}, b, 7, absent{}), update(m, 2, b, 7, absent{}, a, 7, absent{})))
		r.want("SELECT * FROM pair", before[0][0].String+"|7|nut", before[1][0].String+"|7|bolt")
	}
}

func TestSwapWhereACheckLeavesNoSpareValue(t *testing.T) {
	r, m := newRig(t), partMap()
	r.exec(`CREATE TABLE part (id INT PRIMARY KEY, name TEXT NOT NULL UNIQUE CHECK (name IN ('left', 'right')));
		INSERT INTO part VALUES (1, 'left'), (2, 'right')`)
	target := r.prepared(m)
	r.must(r.load(target, update(m, 1, 1, "left", 1, "right"), update(m, 2, 2, "right", 2, "left")))
	r.want("SELECT * FROM part", "1|right", "2|left")
	wantError(t, r.load(target, insert(m, 3, 3, "up")), change.Rejected, "CHECK")
}

func TestEmptyingAParentKeepsItsChildrenWhole(t *testing.T) {
	s := sqliteSite(t)
	parent, child := newMap("parent", []int{0}, whole("id")), newMap("child", []int{0}, whole("id"), whole("parent"))
	s.start([]string{"CREATE TABLE parent (id INT PRIMARY KEY)",
		"CREATE TABLE child (id INT PRIMARY KEY, parent INT REFERENCES parent ON DELETE SET NULL)"}, parent, child)
	s.must(s.load(s.target, insert(parent, 1, 1), insert(child, 2, 7, 1)))
	s.fails([]change.Row{rowOf(parent, change.Truncate, 0, nil, nil), rowOf(parent, change.Read, 1, nil, []any{1})}, change.Stop, "child", "SET NULL")
	s.holds(child, "7 1")
}

// A retried change has NULL for a column that was added since, whatever the row holds.
func TestBatchWritesNoNullThatNoUpdateSets(t *testing.T) {
	r, m := newRig(t), newMap("PART", []int{0}, whole("ID"), whole("QTY"), short("NAME"))
	target := r.prepared(m)
	r.must(r.load(target, insert(m, 1, 1, 0, "nut"), insert(m, 2, 2, 0, nil), insert(m, 3, 3, 0, nil)))
	r.must(r.load(target, update(m, 1, 1, 0, nil, 1, 5, nil), update(m, 2, 2, 0, nil, 2, 5, "bolt"), update(m, 3, 3, 0, nil, 3, 5, nil)))
	r.want("SELECT * FROM part", "1|5|nut", "2|5|bolt", "3|5|NULL")
}

func TestRowsThatShareAROWIDAreNotTakenForOne(t *testing.T) {
	r, m, no := newRig(t), partMap(), absent{}
	r.must(r.load(r.prepared(m), insert(m, 1, 1, "nut"), insert(m, 2, 2, "bolt"), insert(m, 3, 5, "pin")))
	shift := []change.Row{update(m, 0, 1, no, 2, no), update(m, 0, 2, no, 3, no)}
	for i := range shift {
		shift[i].RowID = change.RowID{Object: 7}
	}
	wantError(t, r.load(r.prepared(m), shift...), change.Rejected, "ID=1", "duplicate key")
	wantError(t, r.load(r.prepared(m), update(m, 9, 1, no, 2, no), update(m, 9, 5, no, 6, no)), change.Rejected, "ID=5", "ROWID")
	r.want("SELECT * FROM part", "1|nut", "2|bolt", "5|pin")
}
