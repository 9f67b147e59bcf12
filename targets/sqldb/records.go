package sqldb

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// A key that some server's name column would cut, or take for another, is stored under hashMark
// and its hash. The content is then a JSON array of the key and the value.
const (
	hashMark   = "#"
	longestKey = 255
)

func recordName(key string) string {
	if len(key) > longestKey || strings.HasPrefix(key, hashMark) || strings.HasSuffix(key, " ") {
		return fmt.Sprintf("%s%x", hashMark, sha256.Sum256([]byte(key)))
	}
	return key
}

func (h *highwater) loadRecords(ctx context.Context, s *session) (map[string]json.RawMessage, error) {
	if exists, err := h.has(ctx, s, h.records); err != nil || !exists {
		return nil, err
	}
	records := map[string]json.RawMessage{}
	return records, eachRow(ctx, s.conn, h.sql("SELECT {name}, {content} FROM {records} WHERE {loader} = ?"), h.loader, func(rows *sql.Rows) error {
		var key, content string
		if err := rows.Scan(&key, &content); err != nil {
			return err
		}
		value := json.RawMessage(content)
		sound := json.Valid(value)
		if strings.HasPrefix(key, hashMark) {
			var pair [2]json.RawMessage
			sound = json.Unmarshal(value, &pair) == nil && json.Unmarshal(pair[0], &key) == nil && pair[1] != nil
			value = pair[1]
		}
		if !sound {
			return change.DamagedPosition(h.place(), fmt.Errorf("its record %q is not JSON", key))
		}
		records[key] = value
		return nil
	})
}

// storeRecords returns how many records there are afterwards.
func (h *highwater) storeRecords(ctx context.Context, s *session, records []change.Record, first bool) (count int, err error) {
	if first {
		if _, err := h.exec(ctx, s, "DELETE FROM {records} WHERE {loader} = ?", h.loader); err != nil {
			return 0, err
		}
	}
	for _, record := range records {
		if err := h.storeRecord(ctx, s, record); err != nil {
			return 0, err
		}
	}
	err = s.scan(ctx, s.statement(h.sql("SELECT COUNT(*) FROM {records} WHERE {loader} = ?")), []any{h.loader}, &count)
	return count, err
}

func (h *highwater) storeRecord(ctx context.Context, s *session, record change.Record) error {
	name, content := recordName(record.Key), string(record.Value)
	names := []string{name}
	if name != record.Key {
		key, err := json.Marshal(record.Key)
		if err != nil {
			return err
		}
		content = fmt.Sprintf("[%s,%s]", key, content)
		// SQLite has no limit, and may hold the record under its key.
		if _, unlimited := h.dialect.(*sqlite); unlimited {
			names = append(names, record.Key)
		}
	}
	for _, name := range names {
		if _, err := h.exec(ctx, s, "DELETE FROM {records} WHERE {loader} = ? AND {name} = ?", h.loader, name); err != nil {
			return err
		}
	}
	if record.Value == nil {
		return nil
	}
	_, err := h.exec(ctx, s, "INSERT INTO {records} ({loader}, {name}, {content}) VALUES (?, ?, ?)", h.loader, name, h.dialect.ownText(content))
	return err
}
