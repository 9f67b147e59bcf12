package sqldb

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// waitingRoom keeps the edits that wait, in a private SQLite database. That is in
// memory up to its cache's size, and beyond it in a file that has no name.
type waitingRoom struct {
	count int64
	// stuck is how many were left after the last try.
	stuck int64
	// newest is the table of the last edit that came in.
	newest *table
	// exposed counts the updates whose rows the target would delete with their old parents.
	exposed int64

	// over is the ordinal through which all statements are known to have ended.
	over int64

	store   *session
	grounds []*ground
	// An edit names its table and its spilled values by their places here.
	tables  []*table
	handles []*io.SectionReader
}

// An edit is due if its turn is not NULL, and the highest is next. wants has the unique values that it needs.
const waitingTables = `PRAGMA journal_mode = OFF; PRAGMA cache_size = -8192;
	CREATE TABLE edits (ordinal INTEGER PRIMARY KEY, place BLOB, turn INTEGER, edit BLOB);
	CREATE INDEX by_place ON edits (place);
	CREATE INDEX by_turn ON edits (turn) WHERE turn IS NOT NULL;
	CREATE TABLE wants (value BLOB, ordinal INTEGER, PRIMARY KEY (value, ordinal)) WITHOUT ROWID;
	BEGIN`

// wokenTurn is above any ordinal.
const wokenTurn = 1 << 62

func (r *waitingRoom) open(ctx context.Context) error {
	db, err := sql.Open("sqlite", "")
	if err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return errors.Join(err, db.Close())
	}
	r.store = &session{db: db, conn: conn, byText: map[string]*statement{}}
	_, err = conn.ExecContext(ctx, waitingTables)
	return err
}

func (r *waitingRoom) close() {
	if r.store != nil {
		_ = r.store.close() // nothing in it is needed again
	}
	*r = waitingRoom{}
}

// roomError hides the driver's error, which is not the target's.
func roomError(err error) error {
	if err == nil {
		return nil
	}
	return change.Stopf("keep rows that wait for a key in a temporary file: %s", err.Error()).
		WithCure("free some space for temporary files, or name another folder in SQLITE_TMPDIR, and run again")
}

func (r *waitingRoom) exec(ctx context.Context, text string, args ...any) error {
	_, err := r.store.exec(ctx, r.store.statement(text), args...)
	return roomError(err)
}

// has reports whether edits of a table may be waiting.
func (r *waitingRoom) has(t *table) bool { return slices.Contains(r.grounds, t.ground) }

// groundOf starts a value in the table wants.
func (r *waitingRoom) groundOf(e *edit) []byte {
	return binary.AppendVarint(nil, int64(slices.Index(r.grounds, e.t.ground)))
}

// place names an edit's row in the source. It starts the edit's packed form.
func (r *waitingRoom) place(e *edit) []byte {
	le := binary.LittleEndian
	place := le.AppendUint32(nil, uint32(slices.Index(r.tables, e.t)))
	return le.AppendUint16(le.AppendUint32(le.AppendUint32(place, e.rowID.Object), e.rowID.Block), e.rowID.Slot)
}

// eachUnique runs a statement on each unique value of an image that the log holds whole, and that the edit changes.
func (r *waitingRoom) eachUnique(ctx context.Context, e *edit, image []change.Value, text string, arg int64) error {
	for n, unique := range e.t.uniques {
		if image == nil || e.op == change.Update && !e.changesAny(unique) ||
			slices.ContainsFunc(unique, func(i int) bool { return len(image[i].Data()) == 0 }) {
			continue
		}
		value := appendKey(append(r.groundOf(e), 0, byte(n)), image, unique)
		if err := r.exec(ctx, text, value, arg); err != nil {
			return err
		}
	}
	return nil
}

// tell counts an edit in or out.
func (r *waitingRoom) tell(e *edit, n int64) {
	if e.op == change.Update && e.t.rows.layout.cascaded {
		r.exposed += n
	}
	if r.count += n; r.count == 0 {
		r.stuck = 0
	}
}

func (r *waitingRoom) put(ctx context.Context, e *edit) error {
	if r.store == nil {
		if err := r.open(ctx); err != nil {
			return roomError(err)
		}
	}
	if r.newest = e.t; !slices.Contains(r.tables, e.t) {
		r.tables, r.grounds = append(r.tables, e.t), append(r.grounds, e.t.ground)
	}
	r.tell(e, 1)
	var place any // the ROWID of a deleted row may be used again
	if e.op != change.Delete {
		place = r.place(e)
	}
	if err := r.exec(ctx, "INSERT INTO edits VALUES (?, ?, NULL, ?)", e.ordinal, place, r.pack(e)); err != nil {
		return err
	}
	const want = "INSERT OR IGNORE INTO wants VALUES (?, ?)"
	if err := r.eachKey(ctx, e, want); err != nil {
		return err
	}
	return r.eachUnique(ctx, e, e.after, want, e.ordinal)
}

func (r *waitingRoom) remove(ctx context.Context, e *edit) error {
	r.tell(e, -1)
	if err := r.exec(ctx, "DELETE FROM edits WHERE ordinal = ?", e.ordinal); err != nil {
		return err
	}
	const forget = "DELETE FROM wants WHERE value = ? AND ordinal = ?"
	if err := r.eachKey(ctx, e, forget); err != nil {
		return err
	}
	return r.eachUnique(ctx, e, e.after, forget, e.ordinal)
}

// moved notes that a waiting edit's row has taken a step. One that has lost its ROWID to a newer row does not get it back.
func (r *waitingRoom) moved(ctx context.Context, e, step *edit) error {
	var deleted bool
	if err := r.store.scan(ctx, r.store.statement("SELECT place IS NULL FROM edits WHERE ordinal = ?"), []any{e.ordinal}, &deleted); err != nil {
		return roomError(err)
	}
	if err := r.remove(ctx, e); err != nil {
		return err
	}
	for _, i := range step.changed(nil) {
		e.before[i] = step.after[i]
	}
	if err := r.put(ctx, e); err != nil || !deleted {
		return err
	}
	return r.exec(ctx, "UPDATE edits SET place = NULL WHERE ordinal = ?", e.ordinal)
}

// wake makes those edits next that want a value which e's row has given up.
func (r *waitingRoom) wake(ctx context.Context, e *edit) error {
	return r.eachUnique(ctx, e, e.before, "UPDATE edits SET turn = ?2 - ordinal WHERE ordinal IN (SELECT ordinal FROM wants WHERE value = ?1)", wokenTurn)
}

func (r *waitingRoom) wakeAll(ctx context.Context, backward bool) error {
	return r.exec(ctx, "UPDATE edits SET turn = iif(?, ordinal, -ordinal)", backward)
}

// next returns an edit that is due, or nil. It stays in the room, and is due no more.
func (r *waitingRoom) next(ctx context.Context) (*edit, error) {
	e, err := r.get(ctx, "SELECT ordinal, edit FROM edits WHERE turn IS NOT NULL ORDER BY turn DESC LIMIT 1")
	if e != nil {
		err = r.exec(ctx, "UPDATE edits SET turn = NULL WHERE ordinal = ?", e.ordinal)
	}
	return e, err
}

// find returns the edit that waits for the same row as e, or nil.
func (r *waitingRoom) find(ctx context.Context, e *edit) (*edit, error) {
	return r.get(ctx, "SELECT ordinal, edit FROM edits WHERE place = ?", r.place(e))
}

func (r *waitingRoom) get(ctx context.Context, query string, args ...any) (*edit, error) {
	var ordinal int64
	var packed []byte
	if err := r.store.scan(ctx, r.store.statement(query), args, &ordinal, &packed); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, roomError(err)
	}
	e := r.unpack(packed)
	e.ordinal = ordinal
	return e, nil
}

// packedRekeyed shares the byte of the operation.
const packedRekeyed = 0x80

// pack gives each value a number: its length, -1 if it is absent, or -2 less the place of its handle.
func (r *waitingRoom) pack(e *edit) []byte {
	op := byte(e.op)
	if e.rekeyed {
		op |= packedRekeyed
	}
	packed := binary.LittleEndian.AppendUint64(append(r.place(e), op), e.scn)
	for _, value := range slices.Concat(e.before, e.after) {
		n := len(value.Data())
		if value.IsAbsent() {
			n = -1
		} else if value.IsSpilled() {
			n, r.handles = -2-len(r.handles), append(r.handles, value.Handle())
		}
		packed = append(binary.AppendVarint(packed, int64(n)), value.Data()...)
	}
	return packed
}

func (r *waitingRoom) unpack(packed []byte) *edit {
	le := binary.LittleEndian
	e := &edit{t: r.tables[le.Uint32(packed)], op: change.Op(packed[14] &^ packedRekeyed), rekeyed: packed[14]&packedRekeyed != 0, scn: le.Uint64(packed[15:]),
		rowID: change.RowID{Object: le.Uint32(packed[4:]), Block: le.Uint32(packed[8:]), Slot: le.Uint16(packed[12:])}}
	var values []change.Value
	for packed = packed[23:]; len(packed) > 0; {
		n, size := binary.Varint(packed)
		var value change.Value
		if packed = packed[size:]; n >= 0 {
			value, packed = change.Bytes(packed[:n:n]), packed[n:]
		} else if n < -1 {
			value = change.Spilled(r.handles[-2-n])
		}
		values = append(values, value)
	}
	if width := len(e.t.columns); e.op.HasBefore() {
		e.before, values = values[:width], values[width:]
	}
	if e.op.HasAfter() {
		e.after = values
	}
	return e
}
