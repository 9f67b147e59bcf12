package sqldb

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// stepAside frees the unique values that a waiting update is to give up, by moving its row to
// NULL or an unused value. The row is never deleted, so its children and other columns stay.
func (a *applier) stepAside(ctx context.Context, e *edit) (moved bool, err error) {
	const tries = 64
	t := e.t
	for try := range tries {
		step, idle := *e, false
		step.after = slices.Clone(e.before)
		for _, unique := range t.uniques {
			if e.changesAny(unique) {
				movable := slices.DeleteFunc(slices.Clone(unique), func(i int) bool { return !e.mayMove(i, try >= tries/2) })
				i := movable[len(movable)-1-try%len(movable)]
				step.after[i] = change.Null()
				if try > 0 || t.columns[i].notNull || slices.Contains(t.m.Key, i) {
					step.after[i] = spare(&t.m.Columns[i], try)
				}
				idle = idle || !step.changes(i) && !step.after[i].IsNull()
			}
		}
		if idle {
			continue
		}
		objection, err := a.guarded(ctx, true, func() error {
			n, err := a.modifyUnchecked(ctx, &step, try >= tries/2)
			return expect(1, min(n, 1), err)
		})
		if err != nil {
			return false, err
		} else if objection != nil {
			continue
		}
		if err := a.waiting.wake(ctx, e); err != nil {
			return false, err
		}
		return true, a.waiting.moved(ctx, e, &step)
	}
	return false, nil
}

// mayMove reports whether a column can step aside, since the update puts it right afterwards.
// At a pinch, so can one that keeps its value, unless children might follow it.
func (e *edit) mayMove(i int, pinch bool) bool {
	return e.changes(i) || pinch && !e.after[i].IsAbsent() && !e.t.m.Columns[i].IsLong() && !e.t.rows.layout.referenced
}

// modifyUnchecked is modify, at a pinch with no CHECK constraints, which may leave no value unused.
func (a *applier) modifyUnchecked(ctx context.Context, e *edit, pinch bool) (int64, error) {
	if !pinch || a.traits.uncheck == "" {
		return a.modify(ctx, e)
	}
	if _, err := a.session.conn.ExecContext(ctx, a.traits.uncheck); err != nil {
		return 0, err
	}
	n, err := a.modify(ctx, e)
	if _, err := a.session.conn.ExecContext(ctx, a.traits.recheck); err != nil {
		return 0, err
	}
	return n, err
}

// spare returns a value, as Oracle stores it, that a column may hold and few rows have. Its
// size varies with the try, since the column's room and checks are the server's to judge.
func spare(c *change.Column, try int) change.Value {
	size := 8 >> (try % 4)
	data := make([]byte, size)
	random := func(least, most int) byte { return byte(least + rand.IntN(most-least+1)) }
	switch t := c.Type; {
	case t == change.Number || t == change.Float:
		negative := try%8 >= 4
		for i := range data {
			if data[i] = random(2, 100); size == 1 && try%16 < 8 {
				data[i] = random(2, 10)
			}
			if negative {
				data[i] = 102 - data[i]
			}
		}
		if negative {
			return change.Bytes(slices.Concat([]byte{^byte(192 + size)}, data, []byte{102}))
		}
		data = slices.Insert(data, 0, byte(192+size))
	case t == change.Date || t == change.Timestamp || t == change.TimestampLocal || t == change.TimestampZoned:
		if data = []byte{random(120, 189), random(100, 199), random(1, 12), random(1, 28), 1, 1, 1}; t == change.TimestampZoned {
			data = append(data, 20, 60) // +00:00
		}
	case t == change.IntervalYear:
		data = []byte{0x80, 0, 0, random(0, 255), random(60, 71)}
	case t == change.IntervalDay:
		data = []byte{0x80, 0, 0, random(0, 255), random(60, 83), random(60, 119), random(60, 119), 0x80, 0, 0, 0}
	case t == change.BinaryFloat:
		data = []byte{0xC4, random(0, 255), random(0, 255), random(0, 255)}
	case t == change.BinaryDouble:
		data = binary.BigEndian.AppendUint32([]byte{0xC0, 0x90, 0, 0}, rand.Uint32())
	case t == change.RowIDType || t == change.URowID:
		data = binary.BigEndian.AppendUint64([]byte{2, 0}, rand.Uint64())
	case t.IsText() || t.IsBinary():
		if data = nil; try%8 >= 4 && c.Length > 0 {
			size = min(c.Length, 2000) // a column of fixed length takes no less
		}
		for range size {
			if letter := random('0', 'z'); c.Charset == change.AL16UTF16 {
				data = binary.BigEndian.AppendUint16(data, uint16(letter))
			} else {
				data = append(data, letter)
			}
		}
	default:
		return change.Null()
	}
	return change.Bytes(data)
}
