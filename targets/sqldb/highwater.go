package sqldb

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// recordsSuffix makes the name of the records' table from the high-water table's.
const recordsSuffix = "_records"

// highwater is one loader's row in the high-water table, and its records in the
// table beside it. Its methods run in the caller's transaction.
type highwater struct {
	dialect dialect
	name    string
	loader  string
	// epoch is this loader's turn. A later Open raises the stored one past it.
	epoch int64

	lock, save, dropRecord, addRecord, countRecords statement
}

// memo is the target's own part of the position.
type memo struct {
	// Tables are the destinations that have been prepared.
	Tables []string `json:"tables,omitempty"`
	// Records is how many records go with the position, so that a loss shows.
	Records int `json:"records,omitempty"`
}

func newHighwater(d dialect, name, loader string) *highwater {
	positions, records, m := d.table(name), d.table(name+recordsSuffix), d.marker
	return &highwater{
		dialect: d, name: name, loader: loader,
		lock: statement{text: fmt.Sprintf("UPDATE %s SET epoch = epoch WHERE loader = %s AND epoch = %s", positions, m(1), m(2))},
		save: statement{text: fmt.Sprintf("UPDATE %s SET position = %s, updated = %s WHERE loader = %s AND epoch = %s",
			positions, m(1), m(2), m(3), m(4))},
		dropRecord:   statement{text: fmt.Sprintf("DELETE FROM %s WHERE loader = %s AND name = %s", records, m(1), m(2))},
		addRecord:    statement{text: fmt.Sprintf("INSERT INTO %s (loader, name, content) VALUES (%s, %s, %s)", records, m(1), m(2), m(3))},
		countRecords: statement{text: fmt.Sprintf("SELECT COUNT(*) FROM %s WHERE loader = %s", records, m(1))},
	}
}

func (h *highwater) place() string { return fmt.Sprintf("table %s of %s", h.name, h.dialect) }

// mine returns the end of a statement on this loader's rows in one of the two tables.
func (h *highwater) mine(suffix string) string {
	return h.dialect.table(h.name+suffix) + " WHERE loader = " + h.dialect.marker(1)
}

// has reports whether one of the two tables exists, and fails if it is somebody else's.
func (h *highwater) has(ctx context.Context, s *session, suffix string) (bool, error) {
	found, err := h.dialect.describe(ctx, s.conn, h.name+suffix)
	if found == nil || err != nil {
		return false, err
	}
	columns := []string{"loader", "epoch", "position", "updated"}
	if suffix == recordsSuffix {
		columns = []string{"loader", "name", "content"}
	}
	for _, name := range columns {
		if found.find(h.dialect, name) < 0 {
			return false, change.Errorf(change.Misconfigured, "table %s of %s is not one of redoload's: it has no column %s", found.name, h.dialect, name).
				WithCure("choose another name with sql~highwater~TABLE")
		}
	}
	return true, nil
}

// create makes the two tables where they are missing.
func (h *highwater) create(ctx context.Context, s *session) error {
	name, integer, text := h.dialect.ownTypes()
	for _, t := range []struct{ suffix, columns string }{
		{"", fmt.Sprintf("loader %[1]s NOT NULL PRIMARY KEY, epoch %[2]s NOT NULL, position %[3]s, updated %[1]s", name, integer, text)},
		{recordsSuffix, fmt.Sprintf("loader %[1]s NOT NULL, name %[1]s NOT NULL, content %[2]s NOT NULL, PRIMARY KEY (loader, name)", name, text)},
	} {
		exists, err := h.has(ctx, s, t.suffix)
		if err == nil && !exists {
			_, err = s.conn.ExecContext(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", h.dialect.table(h.name+t.suffix), t.columns))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// takeOver starts a new epoch, which fences every earlier loader of this name.
func (h *highwater) takeOver(ctx context.Context, s *session) error {
	table, marker := h.dialect.table(h.name), h.dialect.marker(1)
	n, err := s.exec(ctx, &statement{text: "UPDATE " + table + " SET epoch = epoch + 1 WHERE loader = " + marker}, h.loader)
	if err == nil && n == 0 {
		_, err = s.conn.ExecContext(ctx, "INSERT INTO "+table+" (loader, epoch) VALUES ("+marker+", 1)", h.loader)
	}
	if err != nil {
		return err
	}
	return s.conn.QueryRowContext(ctx, "SELECT epoch FROM "+h.mine(""), h.loader).Scan(&h.epoch)
}

// hold locks the row until the transaction ends. It waits for a commit that is
// still under way, which a plain read could overtake.
func (h *highwater) hold(ctx context.Context, s *session) error {
	return h.stillMine(s.exec(ctx, &h.lock, h.loader, h.epoch))
}

func (h *highwater) stillMine(matched int64, err error) error {
	if err == nil && matched == 0 {
		return change.Errorf(change.Fenced, "another loader named %s has taken over: %s is no longer at epoch %d", h.loader, h.place(), h.epoch).
			WithCure("run one loader of this name at a time, or give each its own LoaderName")
	}
	return err
}

// load reads the position and its records. Records without a position count for nothing.
func (h *highwater) load(ctx context.Context, s *session) (change.Stored, memo, error) {
	var text sql.NullString
	err := s.conn.QueryRowContext(ctx, "SELECT position FROM "+h.mine(""), h.loader).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	if err != nil || !text.Valid {
		return change.Stored{}, memo{}, err
	}
	position, err := change.DecodePosition([]byte(text.String), h.place())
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
	if err != nil {
		return change.Stored{}, memo{}, err
	}
	if len(records) != own.Records {
		return change.Stored{}, memo{}, change.DamagedPosition(h.place(),
			fmt.Errorf("table %s has %d of its records instead of %d", h.name+recordsSuffix, len(records), own.Records))
	}
	return change.Stored{Position: position, Records: records}, own, nil
}

func (h *highwater) loadRecords(ctx context.Context, s *session) (map[string]json.RawMessage, error) {
	if exists, err := h.has(ctx, s, recordsSuffix); err != nil || !exists {
		return nil, err
	}
	records := map[string]json.RawMessage{}
	return records, eachRow(ctx, s.conn, "SELECT name, content FROM "+h.mine(recordsSuffix), h.loader, func(rows *sql.Rows) error {
		var name, content string
		if err := rows.Scan(&name, &content); err != nil {
			return err
		}
		if records[name] = json.RawMessage(content); !json.Valid(records[name]) {
			return change.DamagedPosition(h.place(), fmt.Errorf("its record %q is not JSON", name))
		}
		return nil
	})
}

// peek is load for a database that may not have the tables.
func (h *highwater) peek(ctx context.Context, s *session) (change.Stored, memo, error) {
	if exists, err := h.has(ctx, s, ""); err != nil || !exists {
		return change.Stored{}, memo{}, err
	}
	return h.load(ctx, s)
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
	now := time.Now().UTC().Format(time.RFC3339)
	return h.stillMine(s.exec(ctx, &h.save, string(encoded), now, h.loader, h.epoch))
}

// storeRecords returns how many records there are afterwards.
func (h *highwater) storeRecords(ctx context.Context, s *session, records []change.Record, first bool) (count int, err error) {
	if first {
		if _, err := s.conn.ExecContext(ctx, "DELETE FROM "+h.mine(recordsSuffix), h.loader); err != nil {
			return 0, err
		}
	}
	for _, record := range records {
		_, err := s.exec(ctx, &h.dropRecord, h.loader, record.Key)
		if err == nil && record.Value != nil {
			_, err = s.exec(ctx, &h.addRecord, h.loader, record.Key, string(record.Value))
		}
		if err != nil {
			return 0, err
		}
	}
	err = s.scan(ctx, &h.countRecords, []any{h.loader}, &count)
	return count, err
}
