package native

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Cursor is a reader's place in a stream.
type Cursor struct {
	Version int    `json:"version"`
	Stream  string `json:"stream"`
	// Unit is the last that is wholly delivered, Check its mark's checksum, and Place the feed's after it.
	Unit  uint64          `json:"unit"`
	Check uint32          `json:"check,omitempty"`
	Place json.RawMessage `json:"place,omitempty"`
	// Passed counts the transactions of the next unit that are dealt with.
	Passed uint64 `json:"passed,omitempty"`
	// After and NotBefore are a start point that no commit has reached yet.
	After     uint64    `json:"after,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
	// Gaps were passed on the way to the start, and wait for the first checkpoint.
	Gaps []Gap `json:"gaps,omitempty"`
	// Held says why the reader must not go on until the operator accepts it.
	Held string `json:"held,omitempty"`
}

// ReadCursor returns the cursor in a progress of a Replay of this kind.
func ReadCursor(progress change.Progress, kind string) (c Cursor, err error) {
	err = progress.ReadCursor(kind, &c)
	return c, err
}

// Describe says where a reader is, as pairs of a label and a text. place is the transport's own, such as "at offset 7", or "".
func (c *Cursor) Describe(label, place string) [][2]string {
	text := fmt.Sprintf("after its checkpoint %d", c.Unit)
	if place != "" {
		text += ", " + place
	}
	if c.Passed > 0 {
		text += fmt.Sprintf(", and transaction %d of the next", c.Passed)
	}
	lines := [][2]string{{label, text}}
	if c.Held != "" {
		lines = append(lines, [2]string{"waits for --accept", c.Held})
	}
	return lines
}

func (c *Cursor) precedesStart(commit *change.Commit) bool {
	return c.After != 0 && commit.SCN <= c.After || !commit.Time.IsZero() && commit.Time.Before(c.NotBefore)
}

// ErrEmpty is in the chain of Open's error while the stream has no definitions.
var ErrEmpty = errors.New("holds no table definitions yet")

// Open implements change.Source. It may be called again after an error.
func (r *Replay) Open(ctx context.Context, from change.Stored, mode change.OpenMode) (change.Opened, error) {
	r.progress, r.cursor, r.known, r.pending = change.Progress{}, Cursor{Version: change.PartVersion}, new(catalog), nil
	if from.Position != nil {
		r.progress = from.Position.Snapshot()
	}
	var err error
	if len(r.progress.Cursor) > 0 {
		err = r.resume(ctx, from.Records, mode)
	} else {
		err = r.begin(ctx)
	}
	if err != nil {
		return change.Opened{}, r.reader.explain(err)
	}
	opened := change.Opened{Progress: r.reached(), Tables: r.selected(), Records: r.records(from.Records)}
	loads, err := r.progress.ReadLoads()
	for _, table := range opened.Tables {
		if l, loading := loads[table.FullName()]; loading && l.Through == nil {
			opened.Loading = append(opened.Loading, table)
		}
	}
	return opened, err
}

func (r *Replay) seek(ctx context.Context) error {
	c := r.cursor
	r.unfit = nil
	r.reader = reader{feed: r.feed, space: &r.space, stream: c.Stream, last: c.Unit, check: c.Check, seeking: true}
	return r.feed.Seek(ctx, c)
}

func (r *Replay) resume(ctx context.Context, records map[string]json.RawMessage, mode change.OpenMode) (err error) {
	if r.cursor, err = ReadCursor(r.progress, r.kind); err != nil {
		return err
	}
	if mode != change.Resume && r.cursor.Held != "" {
		slog.Info("accepted: " + r.cursor.Held)
		r.cursor.Held = ""
	} else if r.cursor.Held != "" {
		return r.held()
	}
	var stored []json.RawMessage
	for key, value := range records {
		if strings.HasPrefix(key, recordPrefix) {
			stored = append(stored, value)
		}
	}
	known, err := newCatalog(stored)
	if errors.Is(err, ErrDamaged) {
		return change.DamagedPosition("the target", err)
	} else if err != nil {
		return err
	}
	r.adopt(known)
	r.progress.Loads = maps.Clone(r.progress.Loads)
	maps.DeleteFunc(r.progress.Loads, func(name string, _ json.RawMessage) bool { return !r.names[name] })
	return r.seek(ctx)
}

// begin finds the start: by the position's SCN, else by the control file's Start line. It reads up to the first commit after that.
func (r *Replay) begin(ctx context.Context) error {
	wish, database := r.plan.Start, r.progress.Source
	if r.progress.SCN != 0 {
		wish = grammar.Start{Kind: grammar.StartSCN, SCN: r.progress.SCN}
	}
	r.progress, r.cursor.After, r.cursor.NotBefore = change.Progress{Skips: r.progress.Skips}, wish.SCN, wish.Time.UTC()
	if err := r.seek(ctx); err != nil {
		return err
	}
	for first := true; ; first = false {
		err := r.fetch(ctx)
		if errors.Is(err, io.EOF) && first {
			return change.Errorf(change.Passing, "%s %w", r.feed, ErrEmpty).WithCure("check its name, and run the loader that writes it first")
		} else if errors.Is(err, io.EOF) {
			return r.checkSelection()
		} else if err != nil {
			return err
		}
		p, known, tables, names := r.pending, r.known, r.tables, r.names
		if first {
			if err := r.enter(p, wish, database); err != nil {
				return err
			}
		}
		if p.defined != nil {
			r.adopt(p.defined)
		}
		if r.cursor.skipsStart(&p.mark) { // Next objects to it
			return r.checkSelection()
		}
		for !p.ended() && wish.Kind != grammar.StartNow {
			if err := p.peek(&r.transaction, r.tables); err != nil {
				return err
			} else if r.cursor.precedesStart(&r.transaction.Commit) {
				p.pass(&r.transaction)
				continue
			}
			if !first && p.passed == 0 {
				r.known, r.tables, r.names = known, tables, names // so that a DDL here finds the table as it was
			} else {
				clear(p.gone)
			}
			return r.checkSelection()
		}
		if r.finish(); wish.Kind == grammar.StartNow {
			r.cursor.Gaps = nil
		}
	}
}

// enter stands before the oldest unit.
func (r *Replay) enter(p *pending, wish grammar.Start, database change.Identity) error {
	mark := &p.mark
	r.cursor.Stream, r.cursor.Unit, r.cursor.Check = mark.Stream, mark.Unit-1, mark.Previous
	r.progress.Source, r.progress.SCN = mark.Source, max(mark.From, r.cursor.After)
	switch {
	case database.DBID != 0 && mark.Source.DBID != 0 && database.DBID != mark.Source.DBID:
		return change.Stopf("%s is of the database %s, DBID %d, and the position of %s, DBID %d", r.feed, mark.Source.Name, mark.Source.DBID,
			database.Name, database.DBID).WithCure(`name the right input, or start again with "redoload position FILE --reset"`)
	case wish.Kind == grammar.StartSCN && wish.SCN < mark.From:
		return change.Stopf("the start is after SCN %d, but %s begins after SCN %d", wish.SCN, r.feed, mark.From).
			WithCure("put its earlier part back, or start at SCN %d or later", mark.From)
	case wish.Kind == grammar.StartTime && mark.Unit > 1 && !mark.Before.Before(wish.Time):
		return change.Stopf("the start is %s, but %s no longer holds the commits up to %s", wish.Time.Format(time.RFC3339), r.feed,
			mark.Before.Format(time.RFC3339)).WithCure("put its earlier part back, or start later")
	case wish.Kind == grammar.StartEarliest && mark.Unit > 1:
		slog.Warn(fmt.Sprintf("the beginning of %s is gone, so this loader starts with the commits after SCN %d", r.feed, mark.From))
	}
	return nil
}

// checkSelection is for a first run. Later, a table may well have been dropped.
func (r *Replay) checkSelection() error {
	const shown = 10
	var names []string
	for _, table := range r.known.tables[:min(shown, len(r.known.tables))] {
		names = append(names, fmt.Sprintf("%q.%q", table.Owner, table.Name))
	}
	if len(r.known.tables) > shown {
		names = append(names, "and more")
	}
	for _, p := range r.plan.Selection.Tables {
		matches := func(t *change.Table) bool { return p.Matches(t.Owner, t.Name) }
		if (p.IsExact() || len(r.names) == 0) && len(names) > 0 && !slices.ContainsFunc(r.known.tables, matches) {
			return &change.Error{Kind: change.Misconfigured, Cause: grammar.Problems{p.Spot().Problem(
				fmt.Sprintf("%s has no table %s; it has %s", r.feed, p, strings.Join(names, ", ")))}}
		}
	}
	return nil
}

// records returns what brings the stored definitions up to date.
func (r *Replay) records(stored map[string]json.RawMessage) (records []change.Record) {
	r.saved = make(map[string]json.RawMessage, len(r.known.tables))
	for i, table := range r.known.tables {
		key := recordKey(table)
		if r.saved[key] = r.known.stored[i]; !bytes.Equal(stored[key], r.known.stored[i]) {
			records = append(records, change.Record{Key: key, Value: r.known.stored[i]})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		if strings.HasPrefix(key, recordPrefix) && r.saved[key] == nil {
			records = append(records, change.Record{Key: key})
		}
	}
	return records
}
