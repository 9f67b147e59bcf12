package sqldb

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// recordsSuffix makes the name of the records' table from the high-water table's.
const recordsSuffix = "_records"

// highwater is one loader's row in the high-water table, and its records in the
// table beside it. Its methods run in the caller's transaction, unless they say otherwise.
type highwater struct {
	dialect dialect
	// name and records are the two tables, as the database has them.
	name, records string
	loader        string
	// epoch is this loader's turn. A later Open raises the stored one past it.
	epoch int64
	// known is the stored position as this loader last saw it, and sent one whose commit may or may not have happened.
	known, sent string
}

// memo is the target's own part of the position.
type memo struct {
	// Tables are the destinations that have been prepared, as tableName.stored has them.
	Tables []string `json:"tables,omitempty"`
	// Retyped has, by folded table, the columns whose type has changed while it waited for its load.
	Retyped map[string][]string `json:"retyped,omitempty"`
	// Records is how many records go with the position, so that a loss shows.
	Records int `json:"records,omitempty"`
}

func newHighwater(d dialect, name, loader string) *highwater {
	h := &highwater{dialect: d, name: name, records: name + recordsSuffix, loader: loader}
	if name == strings.ToLower(name) {
		h.name, h.records = h.spell(h.name), h.spell(h.records)
	}
	return h
}

// spell gives one of the loader's own names the case that needs no quotes in an operator's query.
func (h *highwater) spell(name string) string {
	if h.dialect.traits().upperCase {
		return strings.ToUpper(name)
	}
	return name
}

func (h *highwater) place() string { return fmt.Sprintf("table %s of %s", h.name, h.dialect) }

// sql puts a pattern in the dialect: {} is the high-water table, {records} the other, {x} a column and ? a marker.
func (h *highwater) sql(pattern string) string {
	var text strings.Builder
	m := markers{syntax: h.dialect}
	for {
		at := strings.IndexAny(pattern, "{?")
		if at < 0 {
			return text.String() + pattern
		}
		text.WriteString(pattern[:at])
		if pattern[at] == '?' {
			text.WriteString(m.next())
			pattern = pattern[at+1:]
			continue
		}
		var name string
		switch name, pattern, _ = strings.Cut(pattern[at+1:], "}"); name {
		case "":
			text.WriteString(h.dialect.table(tableName{name: h.name}))
		case "records":
			text.WriteString(h.dialect.table(tableName{name: h.records}))
		default:
			text.WriteString(h.dialect.quote(h.spell(name)))
		}
	}
}

func (h *highwater) exec(ctx context.Context, s *session, pattern string, args ...any) (int64, error) {
	return s.exec(ctx, s.statement(h.sql(pattern)), args...)
}

// has reports whether one of the two tables exists, and fails if it is somebody else's.
func (h *highwater) has(ctx context.Context, s *session, table string) (bool, error) {
	found, err := h.dialect.describe(ctx, s.conn, tableName{name: table})
	if found == nil || err != nil {
		return false, err
	}
	columns := []string{"loader", "epoch", "position", "updated"}
	if table == h.records {
		columns = []string{"loader", "name", "content"}
	}
	for _, name := range columns {
		if found.find(h.dialect, h.spell(name)) < 0 {
			return false, change.Errorf(change.Misconfigured, "table %s of %s is not one of redoload's: it has no column %s", found.name, h.dialect, name).
				WithCure("choose another name with sql~highwater~TABLE")
		}
	}
	return true, nil
}

// creation returns the CREATE TABLE of one of the two tables.
func (h *highwater) creation(table string) string {
	name, integer, text := h.dialect.ownTypes()
	c := func(column string) string { return h.sql("{"+column+"}") + " " }
	if table == h.records {
		return h.dialect.createTable(tableName{name: table}, []string{
			c("loader") + name + " NOT NULL", c("name") + name + " NOT NULL", c("content") + text + " NOT NULL", h.sql("PRIMARY KEY ({loader}, {name})"),
		})
	}
	return h.dialect.createTable(tableName{name: table}, []string{
		c("loader") + name + " NOT NULL", c("epoch") + integer + " NOT NULL", c("position") + text, c("updated") + name, h.sql("PRIMARY KEY ({loader})"),
	})
}

// create makes the two tables and the loader's row where they are missing. Each gets
// a transaction of its own, since DDL may commit, and another first run may be quicker.
func (h *highwater) create(ctx context.Context, s *session) error {
	for _, table := range []string{h.name, h.records} {
		if err := s.ensure(ctx, func() (bool, error) { return h.has(ctx, s, table) }, h.creation(table)); err != nil {
			return err
		}
	}
	return s.ensure(ctx, func() (bool, error) {
		_, _, err := h.row(ctx, s)
		if errors.Is(err, sql.ErrNoRows) {
			return false, nil
		}
		return true, err
	}, h.sql("INSERT INTO {} ({loader}, {epoch}) VALUES (?, 0)"), h.loader)
}

// row reads the loader's row. The position is "" while there is none.
func (h *highwater) row(ctx context.Context, s *session) (epoch int64, position string, err error) {
	var text sql.NullString
	err = s.scan(ctx, s.statement(h.sql("SELECT {epoch}, {position} FROM {} WHERE {loader} = ?")), []any{h.loader}, &epoch, &text)
	return epoch, text.String, err
}

// takeOver starts a new epoch, which fences every earlier loader of this name. It waits for
// such a loader's open transaction, so it must come before anything is read.
func (h *highwater) takeOver(ctx context.Context, s *session) (err error) {
	if _, err = h.exec(ctx, s, "UPDATE {} SET {epoch} = {epoch} + 1 WHERE {loader} = ?", h.loader); err == nil {
		h.epoch, h.known, err = h.row(ctx, s)
		h.sent = h.known
	}
	return err
}

// hold locks the row until the transaction ends. It waits for a commit that is still under way, which a
// plain read could overtake. The epoch alone is no proof: a database that was restored hands it out again.
func (h *highwater) hold(ctx context.Context, s *session) error {
	count, err := h.exec(ctx, s, "UPDATE {} SET {epoch} = {epoch} WHERE {loader} = ?", h.loader)
	if err != nil {
		return err
	}
	epoch, position, err := h.row(ctx, s)
	switch {
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return err
	case epoch > h.epoch:
		return h.fenced()
	case epoch < h.epoch || position != h.known && position != h.sent:
		return change.Stopf("%s no longer holds the position that loader %s left there: the database was restored, has failed over, or was edited",
			h.place(), h.loader).WithCure("run again: the next run goes on from the position that the target has, and needs the logs from there on")
	case count == 0:
		return change.Stopf("%s does not count a row that an update leaves as it is, so such a row would seem to be missing", h.dialect).
			WithCure("turn on the driver's option to count found rows, or use the database's own address")
	}
	h.known, h.sent = position, position
	return nil
}

func (h *highwater) fenced() error {
	return change.TakenOver("another loader named %s has taken over: %s is no longer at epoch %d", h.loader, h.place(), h.epoch)
}

// load decodes a position and reads its records. Records without a position count for nothing.
func (h *highwater) load(ctx context.Context, s *session, text string) (change.Stored, memo, error) {
	if text == "" {
		return change.Stored{}, memo{}, nil
	}
	position, err := change.DecodePosition([]byte(text), h.place())
	if err != nil {
		return change.Stored{}, memo{}, err
	}
	var own memo
	if len(position.Target) > 0 {
		if err := json.Unmarshal(position.Target, &own); err != nil {
			return change.Stored{}, memo{}, change.DamagedPosition(h.place(), err)
		}
	}
	records, err := h.loadRecords(ctx, s)
	if err == nil {
		err = change.CheckRecords(records)
	}
	if err != nil {
		return change.Stored{}, memo{}, err
	}
	if len(records) != own.Records {
		return change.Stored{}, memo{}, change.DamagedPosition(h.place(),
			fmt.Errorf("table %s has %d of its records instead of %d", h.records, len(records), own.Records))
	}
	return change.Stored{Position: position, Records: records}, own, nil
}

// peek is load without the lock, for a database that may not have the tables.
func (h *highwater) peek(ctx context.Context, s *session) (stored change.Stored, own memo, err error) {
	if exists, err := h.has(ctx, s, h.name); err != nil || !exists {
		return stored, own, err
	}
	// A running loader may commit between the position and its records. That can only pass for damage.
	for loaded := ""; ; {
		_, text, unread := h.row(ctx, s)
		if unread != nil && !errors.Is(unread, sql.ErrNoRows) {
			return stored, own, unread
		}
		if text == loaded {
			return stored, own, err
		}
		if stored, own, err = h.load(ctx, s, text); change.KindOf(err) != change.Damaged {
			return stored, own, err
		}
		loaded = text
	}
}

// store writes a position and the changed records. A first position drops all
// the records that an earlier, lost one has left.
func (h *highwater) store(ctx context.Context, s *session, position change.Position, own memo, records []change.Record, first bool) (err error) {
	if own.Records, err = h.storeRecords(ctx, s, records, first); err != nil {
		return err
	}
	if position.Target, err = json.Marshal(own); err != nil {
		return err
	}
	encoded, err := position.Encode()
	if err != nil {
		return err
	}
	h.sent = string(encoded)
	n, err := h.exec(ctx, s, "UPDATE {} SET {position} = ?, {updated} = ? WHERE {loader} = ? AND {epoch} = ?",
		h.dialect.ownText(h.sent), time.Now().UTC().Format(time.RFC3339), h.loader, h.epoch)
	if err == nil && n == 0 {
		return h.fenced()
	}
	return err
}
