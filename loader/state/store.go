// Package state is a loader's state folder: the lock, and the position of the
// targets that cannot keep it themselves.
package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/redoload/redoload/loader/change"
)

const positionFile = "position.json"

// Store keeps a position and its records in a folder. The records have a file
// of their own, named after their checksum, so that a checkpoint that changes
// none does not write them again. Renaming the position's file commits both.
type Store struct {
	dir     string
	records map[string]json.RawMessage
	file    string
	serial  uint64
}

// saved is the content of positionFile. Its version is that of the position.
type saved struct {
	Position json.RawMessage `json:"position"`
	Records  string          `json:"records,omitempty"`
}

// NewStore returns the store in a state folder, without touching it.
func NewStore(dir string) *Store { return &Store{dir: dir} }

// Open reads the store and readies it for Save.
func (s *Store) Open(mode change.OpenMode) (change.Stored, error) {
	stored, file, err := s.read()
	if err != nil && (mode != change.Replace || change.KindOf(err) != change.Damaged) {
		return change.Stored{}, err
	}
	s.records, s.file, s.serial = maps.Clone(stored.Records), file, 0
	if stored.Position == nil {
		return stored, nil
	}
	s.serial = stored.Position.Serial
	// The last Save may have ended between its rename and its sync, and the caller is about to act on the position.
	if err := SyncDir(s.dir); err != nil {
		return change.Stored{}, fmt.Errorf("sync the position: %w", err)
	}
	return stored, nil
}

// Peek reads the store, also while another process saves to it.
func (s *Store) Peek() (change.Stored, error) {
	stored, _, err := s.read()
	if errors.Is(err, fs.ErrNotExist) {
		// A Save may have replaced the records between our two reads.
		stored, _, err = s.read()
	}
	return stored, err
}

// Serial returns the Serial of the position that was last opened or saved.
func (s *Store) Serial() uint64 { return s.serial }

func (s *Store) read() (change.Stored, string, error) {
	path := filepath.Join(s.dir, positionFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return change.Stored{}, "", nil
	} else if err != nil {
		return change.Stored{}, "", fmt.Errorf("read the position: %w", err)
	}
	var content saved
	misshapen := json.Unmarshal(data, &content)
	position, err := change.DecodePosition(content.Position, path)
	if misshapen != nil && !errors.Is(err, change.ErrNewer) {
		err = change.DamagedPosition(path, misshapen)
	}
	if err != nil {
		return change.Stored{}, "", err
	}
	// The checksum is only the position's. A damaged name beside it would pass for a position without records.
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&content); err != nil {
		return change.Stored{}, "", change.DamagedPosition(path, err)
	}
	records, err := s.readRecords(content.Records)
	if err != nil {
		return change.Stored{}, "", change.DamagedPosition(path, err)
	}
	if err := change.CheckRecords(records); err != nil {
		return change.Stored{}, "", err
	}
	return change.Stored{Position: position, Records: records}, content.Records, nil
}

func (s *Store) readRecords(name string) (map[string]json.RawMessage, error) {
	records := map[string]json.RawMessage{}
	if name == "" {
		return records, nil
	}
	data, err := os.ReadFile(filepath.Join(s.dir, filepath.Base(name)))
	if err != nil {
		return nil, err
	}
	var serial uint64
	if _, err := fmt.Sscanf(name, "records-%d-", &serial); err != nil || name != recordsFile(serial, data) {
		return nil, fmt.Errorf("the checksum of %s does not match", name)
	}
	return records, json.Unmarshal(data, &records)
}

func recordsFile(serial uint64, data []byte) string {
	return fmt.Sprintf("records-%d-%08x.json", serial, crc32.ChecksumIEEE(data))
}

// Save stores the position and the changed records, both or neither. After an
// error either state may be on disk; Open tells which.
func (s *Store) Save(position change.Position, changed []change.Record) error {
	encoded, err := position.Encode()
	if err != nil {
		return err
	}
	records, file := s.records, s.file
	if len(changed) > 0 {
		if records, file, err = s.writeRecords(position.Serial, changed); err != nil {
			return err
		}
	}
	data, err := json.Marshal(saved{Position: encoded, Records: file})
	if err != nil {
		return err
	}
	if err := writeFile(s.dir, positionFile, append(data, '\n')); err != nil {
		return err
	}
	if file != s.file {
		s.removeRecordsBut(file)
	}
	s.records, s.file, s.serial = records, file, position.Serial
	return nil
}

func (s *Store) writeRecords(serial uint64, changed []change.Record) (map[string]json.RawMessage, string, error) {
	records := map[string]json.RawMessage{}
	maps.Copy(records, s.records)
	for _, record := range changed {
		if record.Value == nil {
			delete(records, record.Key)
		} else {
			records[record.Key] = record.Value
		}
	}
	data, err := json.Marshal(records)
	if err != nil {
		return nil, "", fmt.Errorf("encode the position's records: %w", err)
	}
	file := recordsFile(serial, data)
	return records, file, writeFile(s.dir, file, data)
}

// removeRecordsBut only tidies up, so it reports no failure.
func (s *Store) removeRecordsBut(keep string) {
	old, _ := fs.Glob(os.DirFS(s.dir), "records-*.json")
	for _, name := range old {
		if name != keep {
			_ = os.Remove(filepath.Join(s.dir, name))
		}
	}
}
