package state

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func saveTwice(t *testing.T) (dir, records string) {
	dir = filepath.Join(t.TempDir(), "new", "x.state")
	store := NewStore(dir)
	for serial := range uint64(2) {
		record := change.Record{Key: "k", Value: fmt.Appendf(nil, "%d", serial)}
		if err := store.Save(change.Position{Serial: serial + 1}, []change.Record{record}); err != nil {
			t.Fatal(err)
		}
	}
	files, _ := filepath.Glob(filepath.Join(dir, "records-*"))
	if len(files) != 1 {
		t.Fatalf("record files: %v", files)
	}
	return dir, files[0]
}

func TestCrashBetweenRecordsAndPositionKeepsBoth(t *testing.T) {
	dir, _ := saveTwice(t)
	store := NewStore(dir)
	if _, err := store.Open(change.Resume); err != nil {
		t.Fatal(err)
	}
	if _, _, err := store.writeRecords(3, []change.Record{{Key: "k", Value: []byte("99")}}); err != nil {
		t.Fatal(err)
	}
	stored, err := NewStore(dir).Peek()
	if err != nil || stored.Position.Serial != 2 || string(stored.Records["k"]) != "1" {
		t.Fatalf("got %+v, %v", stored, err)
	}
}

func TestDamageIsNeverAFirstRun(t *testing.T) {
	for name, damage := range map[string]func(dir, records string) error{
		"empty position": func(dir, _ string) error { return os.WriteFile(filepath.Join(dir, positionFile), nil, 0o600) },
		"damaged name": func(dir, _ string) error {
			path := filepath.Join(dir, positionFile)
			data, _ := os.ReadFile(path)
			return os.WriteFile(path, []byte(strings.Replace(string(data), `"records":`, `"rebords":`, 1)), 0o600)
		},
		"missing records": func(_, records string) error { return os.Remove(records) },
		"edited records":  func(_, records string) error { return os.WriteFile(records, []byte(`{"k":2}`), 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			dir, records := saveTwice(t)
			if err := damage(dir, records); err != nil {
				t.Fatal(err)
			}
			if _, err := NewStore(dir).Open(change.Accept); change.KindOf(err) != change.Damaged {
				t.Errorf("got %v", err)
			}
			if stored, err := NewStore(dir).Open(change.Replace); err != nil || stored.Position != nil {
				t.Errorf("replacing gave %+v, %v", stored, err)
			}
		})
	}
}

func TestFilesArePrivate(t *testing.T) {
	dir, records := saveTwice(t)
	for _, path := range []string{dir, records, filepath.Join(dir, positionFile)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}
}

func TestLockNamesItsHolder(t *testing.T) {
	dir := t.TempDir()
	unlock, err := Lock(dir)
	if err != nil {
		t.Fatal(err)
	}
	_, err = Lock(dir)
	if change.KindOf(err) != change.Fenced || !strings.Contains(err.Error(), fmt.Sprintf("process %d ", os.Getpid())) {
		t.Fatalf("got %v", err)
	}
	if err := unlock(); err != nil {
		t.Fatal(err)
	}
	if unlock, err = Lock(dir); err != nil {
		t.Fatal(err)
	}
	_ = unlock()
}
