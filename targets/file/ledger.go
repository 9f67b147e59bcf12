package file

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// ledger is the file target's state in the position.
type ledger struct {
	layout
	// Owner is in the names of working files. It tells ours from those of another state folder.
	Owner string `json:"owner"`
	// Series are by key. A new one starts as Base, which is past all that earlier paths have had.
	Series map[string]*series `json:"series,omitempty"`
	Base   series             `json:"base,omitzero"`
	// Moves are made once this position is durable.
	Moves []move `json:"moves,omitempty"`
}

// series is the files of one destination, of which one at a time is written.
type series struct {
	// File is nil while none is being filled.
	File *mark `json:"file,omitempty"`
	// N and Date are those of the newest file. Latest is the highest date of a finished one.
	N      uint64 `json:"n,omitempty"`
	Date   string `json:"date,omitempty"`
	Latest string `json:"latest,omitempty"`
}

// mark says where the messages of a file end. Only the document's tail follows.
type mark struct {
	Length int64 `json:"length"`
	// Sum is the checksum of the last bytes up to Length. It keeps us from cutting another file of the same name.
	Sum uint32 `json:"tail_crc32"`
	// Begun is when a working file was made, in milliseconds since 1970.
	Begun int64 `json:"begun,omitempty"`
	// Found marks a file that was taken as it was, and has yet to be checked.
	Found bool `json:"found,omitempty"`
}

// move gives a working file its final name.
type move struct {
	From string `json:"from"`
	To   string `json:"to"`
	Size int64  `json:"size"`
}

// shortLedger is the ledger of one file of JSON lines.
type shortLedger struct {
	Name string `json:"file"`
	mark
}

func (l *ledger) encode() json.RawMessage {
	var stored any = l
	if s := l.Series[l.Pattern]; l.single() && l.Format == "" && l.Base == (series{}) && len(l.Moves) == 0 && s != nil && s.File != nil {
		stored = shortLedger{filepath.Join(l.Root, l.Pattern), *s.File}
	}
	data, _ := json.Marshal(stored) // strings and numbers
	return data
}

func decodeLedger(data json.RawMessage) (l ledger, err error) {
	var short shortLedger
	if len(data) == 0 {
		return l, nil
	} else if err := json.Unmarshal(data, &short); err != nil {
		return l, err
	} else if short.Name == "" {
		err = json.Unmarshal(data, &l)
		return l, err
	}
	l.Root, l.Pattern = filepath.Dir(short.Name), filepath.Base(short.Name)
	l.Series = map[string]*series{l.Pattern: {File: &short.mark}}
	return l, nil
}

const workingEnd = ".part"

// working returns the hidden name of a series' newest file. All are in Root, so that
// one look finds them, and a folder that is named after a date appears with its first file.
func (l *ledger) working(key string, s *series) string {
	shown := shorten(filepath.Base(l.name(key, s)), 160)
	return filepath.Join(l.Root, fmt.Sprintf(".%s%s%d-%s%s", shown, workingTag(key), s.N, l.Owner, workingEnd))
}

// parseWorking reads the name of a working file, if it is one of this ledger's.
func (l *ledger) parseWorking(path string) (tag string, n uint64, ours bool) {
	rest, ours := strings.CutSuffix(path, "-"+l.Owner+workingEnd)
	number := strings.LastIndex(rest, "-") + 1
	n, err := strconv.ParseUint(rest[number:], 10, 64)
	return filepath.Ext(rest[:number]), n, ours && err == nil
}

// workingTag is in the name of each working file of a series, whoever owns it.
func workingTag(key string) string { return "." + digest(key) + "-" }
