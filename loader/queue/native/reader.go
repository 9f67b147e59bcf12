package native

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/redoload/redoload/loader/change"
)

// Feed is a transport's side of a stream. It gives only frames that the writer has committed.
type Feed interface {
	// Seek goes to the cursor's Place, or anywhere before the unit after the cursor's.
	// With the zero Cursor it goes to the oldest frame.
	Seek(ctx context.Context, after Cursor) error
	// Next returns a frame, which is valid until the next call. It returns io.EOF, without waiting,
	// once it has given all that there was at the first call, and then goes on to what there is by the next.
	Next(ctx context.Context) (Frame, error)
	// Place says where the frame after the last one is, for Seek.
	Place() json.RawMessage
	// String names the transport for people, such as "the queue /data/q".
	String() string
}

// LostCure is the cure for a stream whose units a reader can no longer get.
const LostCure = `bring the target up to date by other means as of an SCN N that the stream holds, ` +
	`and go on with "redoload position FILE --set-scn N"`

// reader puts a feed's frames together into units, and sees to it that none is missing.
type reader struct {
	feed  Feed
	space *space
	// stream, last and check are of the last whole unit. stream is "" until a unit with definitions is found, and check may be 0 for unknown.
	stream string
	last   uint64
	check  uint32
	// seeking says that frames before the wanted unit are passed over.
	seeking bool
	// skims says that the rows are not wanted.
	skims bool

	partial *unit
	index   uint32
	// block is the payload so far of the frames that go on.
	block []byte
}

// next returns io.EOF if no whole unit is at hand. The caller releases the unit.
func (r *reader) next(ctx context.Context) (*unit, error) {
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		frame, err := r.feed.Next(ctx)
		if err != nil {
			return nil, err
		}
		if whole, err := r.take(frame); err != nil || whole != nil {
			return whole, r.explain(err)
		}
	}
}

func (r *reader) explain(err error) error {
	if _, explained := errors.AsType[*change.Error](err); explained || !errors.Is(err, ErrDamaged) {
		return err
	}
	return change.Stopf("%s is damaged after its checkpoint %d: %w", r.feed, r.last, err).WithCure("restore it from a good copy; or " + LostCure)
}

func (r *reader) take(f Frame) (whole *unit, err error) {
	if r.seeking && r.stream == "" {
		if f.Index != 0 || f.Kind != KindTables {
			return nil, nil
		}
		r.last = f.Unit - 1
	}
	switch {
	case r.seeking && f.Unit <= r.last:
		return nil, nil
	case f.Unit > r.last+1:
		return nil, change.Stopf("%s goes on with its checkpoint %d, and this loader needs %d: what lies between is gone", r.feed, f.Unit, r.last+1).
			WithCure("put it back; or " + LostCure)
	case f.Unit <= r.last:
		return nil, r.rewritten()
	case f.Index == 0: // any unfinished unit was given up by its writer
		r.partial.release()
		r.partial, r.index, r.block, r.seeking = &unit{space: r.space}, 0, nil, false
		r.partial.users.Store(1)
	case r.partial == nil || f.Index != r.index:
		return nil, damage("a frame is missing")
	}
	u := r.partial
	if r.index++; r.skims && (f.Kind == KindRows || f.Kind == KindLarge || f.Kind == KindSQL) {
		return nil, nil
	}
	if u.size += int64(HeaderSize + len(f.Payload)); f.Kind == KindLarge {
		return nil, u.large.append(r.space, f.Payload)
	} else if f.Kind == KindSQL {
		return nil, u.text.add(r.space, f.Payload)
	}
	if r.block == nil {
		r.block = r.space.buffer()
	}
	if len(r.block)+len(f.Payload) > maxBlock {
		return nil, damage("a block has no end")
	}
	if r.block = append(r.block, f.Payload...); f.More {
		return nil, nil
	}
	block := r.block
	if r.block = nil; f.Kind == KindRows {
		return nil, u.add(block)
	}
	defer r.space.recycle(block)
	switch f.Kind {
	case KindTables:
		var stored []json.RawMessage
		if err := json.Unmarshal(block, &stored); err != nil {
			return nil, damage("the tables cannot be read: " + err.Error())
		}
		u.defined, err = newCatalog(stored)
		return nil, err
	case KindMark:
		return r.end(u, block)
	}
	return nil, change.Stopf("%s has a frame of the kind %q, which this program does not know", r.feed, rune(f.Kind)).
		WithCure("run the newer redoload that wrote it")
}

func (r *reader) end(u *unit, mark []byte) (*unit, error) {
	switch err := json.Unmarshal(mark, &u.mark); {
	case err != nil || u.mark.Unit != r.last+1:
		return nil, damage("a mark cannot be read")
	case r.stream != "" && u.mark.Stream != r.stream:
		return nil, Foreign(r.feed.String())
	case r.check != 0 && u.mark.Previous != r.check:
		return nil, r.rewritten()
	}
	for _, stored := range u.mark.Gone {
		table, err := parseTable(stored)
		if err != nil {
			return nil, err
		}
		u.gone = append(u.gone, table)
	}
	u.check, u.place = checksum(mark), r.feed.Place()
	r.stream, r.last, r.check, r.partial = u.mark.Stream, u.mark.Unit, u.check, nil
	return u, nil
}

// AnewCure is the cure for a stream that has taken the place of another.
const AnewCure = `if it holds every commit after the SCN N that "redoload position FILE" shows, go on with "redoload position FILE --set-scn N"`

// Foreign is the error for a stream that is not the one which a position was saved with.
func Foreign(name string) error {
	return change.Stopf("%s is not the one that this loader has been reading: it is another, or has been created anew", name).
		WithCure("name the right one; or, " + AnewCure)
}

func (r *reader) rewritten() error {
	return change.Stopf("%s does not go on from the checkpoint %d that this loader has read: it has been set back and written again", r.feed, r.last).
		WithCure(AnewCure)
}

// Walk visits every unit from the first that has definitions, with all its rows; those are nil if it has none.
// Rows beyond the memory budget spill to dir.
func Walk(ctx context.Context, feed Feed, dir string, memory int64, visit func(Mark, []*change.Table, change.Rows) error) error {
	r := reader{feed: feed, space: &space{dir: dir, budget: memory}, seeking: true}
	defer r.space.close()
	var known *catalog
	err := feed.Seek(ctx, Cursor{})
	for err == nil {
		var u *unit
		if u, err = r.next(ctx); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if u.defined != nil {
			known = u.defined
		}
		var rows change.Rows
		if err = r.explain(known.admit(u)); err == nil && len(u.blocks) > 0 {
			rows = pieces{{unit: u, tables: u.with(known.tables), to: spot{block: len(u.blocks)}}}
		}
		if err == nil {
			err = r.explain(visit(u.mark, known.tables, rows))
		}
		u.release()
	}
	return err
}

// Tables reads a feed from its oldest frame, and returns the last definitions. They are nil if there are none.
func Tables(ctx context.Context, feed Feed) (tables []*change.Table, err error) {
	r := reader{feed: feed, space: new(space), seeking: true, skims: true}
	for err = feed.Seek(ctx, Cursor{}); err == nil; {
		var u *unit
		if u, err = r.next(ctx); errors.Is(err, io.EOF) {
			return tables, nil
		} else if err == nil && u.defined != nil {
			tables = append([]*change.Table{}, u.defined.tables...)
		}
	}
	return nil, err
}

// admit checks that a unit is of these tables, and makes its rows ready. A nil catalog admits none.
func (c *catalog) admit(u *unit) error {
	if c == nil || c.digest != u.mark.Tables {
		return damage(fmt.Sprintf("checkpoint %d is of other table definitions than those at hand", u.mark.Unit))
	}
	return u.translate(c.tables)
}
